//! Reductions and scans, whole and by segments.

use std::fmt::Debug;

use fastrand::Rng;
use ruddle::{Device, Pod, Result, Stream};
use ruddle_algorithm_tests::*;
use ruddle_algorithms::table::{BLOCK, MOST_PARTIALS, SEGMENT_ITEMS};
use ruddle_algorithms::*;
use ruddle_device::Operation;
use ruddle_harness::{Family, cases, same};

use crate::data::*;
use crate::properties;

pub fn cases(family: &mut Family) {
    properties!(family:
        pairs_combine_in_their_order,
        items_of_six_bytes_combine_in_their_order,
        words_add_up_from_any_alignment,
        an_operation_sees_nothing_but_the_items,
        extremes_pass_over_nans_and_tell_the_zeros_apart,
        segments_of_any_length_combine_apart,
    );
    cases!(family: a_wave_reduces_many_stages, floats_round_alike_whichever_block_is_first);
}

fn tile<T>(device: Device) -> usize {
    Tuning::of(device).tile::<T>()
}

/// Reduces and scans in both ways, without the first `skipped` items of each buffer.
fn check<T: Pod + PartialEq + Debug, O: Operation<(T, T), Output = T>, A, B>(
    device: Device,
    operation: O,
    make: impl Fn(usize, &mut Rng) -> Vec<T>,
    skipped: usize,
) -> Result
where
    Stream: Reduce<T, O, A> + Scan<T, O, B>,
{
    let (stream, combine) = (device.stream()?, |a, b| operation.call((a, b)));
    for (len, mut random) in lengths(device, tile::<T>(device)) {
        let (all, init) = (make(skipped + len, &mut random), make(1, &mut random)[0]);
        let (buffer, items, mut output) =
            (stream.upload(&all)?, &all[skipped..], stream.temporary(all.len())?);
        let (input, through) = (buffer.slice(skipped..), running(items.iter().copied(), combine));
        inclusive_scan(&stream, input, operation, output.slice_mut(skipped..))?;
        same(&stream.download(output.slice(skipped..))?, through.iter().copied());
        if let Some(&total) = through.last() {
            assert_eq!(one(&stream, reduce(&stream, input, operation))?, total, "{len}");
        }

        let mut before = running([init].iter().chain(items).copied(), combine);
        assert_eq!(
            Some(one(&stream, fold(&stream, input, init, operation))?),
            before.pop(),
            "{len}"
        );
        exclusive_scan(&stream, input, init, operation, output.slice_mut(skipped..))?;
        same(&stream.download(output.slice(skipped..))?, before);
    }
    Ok(())
}

fn pairs_combine_in_their_order(device: Device) -> Result {
    check(device, Compose, affines, 0)
}

fn items_of_six_bytes_combine_in_their_order(device: Device) -> Result {
    check(device, Multiply, triangles, 0)
}

fn words_add_up_from_any_alignment(device: Device) -> Result {
    [0, 1].into_iter().try_for_each(|skipped| check(device, Sum, skewed, skipped))
}

fn an_operation_sees_nothing_but_the_items(device: Device) -> Result {
    check(device, Picky, |len, random| many(len, || random.u32(1..100)), 0)
}

fn a_wave_reduces_many_stages(device: Device) -> Result {
    let (stream, mut random) = (device.stream()?, Rng::with_seed(5));
    let items = affines(MOST_PARTIALS * tile::<Affine>(device) + 1234, &mut random);
    let total = one(&stream, reduce(&stream, &stream.upload(&items)?, Compose))?;
    assert_eq!(Some(total), items.into_iter().reduce(|a, b| Compose.call((a, b))));
    Ok(())
}

fn extremes_pass_over_nans_and_tell_the_zeros_apart(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, tile::<f32>(device)).filter(|it| it.0 > 0) {
        // In some, the zeros are the least.
        let mut items = floats(len, &mut random);
        items.iter_mut().filter(|it| len % 2 == 1 && **it < 0.0).for_each(|it| *it = -*it);
        let input = stream.upload(&items)?;
        let numbers = || items.iter().copied().enumerate().filter(|it| !it.1.is_nan());
        let least = numbers().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, items[0]));
        let greatest = numbers().min_by(|a, b| b.1.total_cmp(&a.1)).unwrap_or((0, items[0]));
        let found =
            [one(&stream, argmin(&stream, &input))?, one(&stream, argmax(&stream, &input))?];
        assert_eq!(found.map(Indexed::index), [least.0, greatest.0], "{len}");
        assert_eq!(bits(found.map(Indexed::value)), bits([least.1, greatest.1]), "{len}");
        let found = [one(&stream, min(&stream, &input))?, one(&stream, max(&stream, &input))?];
        assert_eq!(bits(found), bits([least.1, greatest.1]), "{len}");
    }
    let (zeros, none) = (stream.upload(&[-0.0f32; 9])?, stream.zeros::<f32>(0)?);
    assert_eq!(
        bits([one(&stream, sum(&stream, &zeros))?, one(&stream, sum(&stream, &none))?]),
        bits([-0.0, 0.0])
    );
    Ok(())
}

/// Under weak ordering each launch has another seed, and on a GPU the blocks race.
fn floats_round_alike_whichever_block_is_first(device: Device) -> Result {
    let tiles = if device.properties().emulated { 100 } else { 5000 };
    let mut random = Rng::with_seed(9);
    let items = many(tiles * tile::<f32>(device), || random.f32());
    let run = |device: Device| {
        let stream = device.stream()?;
        let (input, mut output) = (stream.upload(&items)?, stream.temporary(items.len())?);
        inclusive_scan(&stream, &input, Sum, &mut output)?;
        Ok::<_, ruddle::Error>(
            [stream.download(&output)?, vec![one(&stream, sum(&stream, &input))?]].concat(),
        )
    };
    let (first, exact) =
        (run(device)?, running(items.iter().map(|&it| f64::from(it)), |a, b| a + b));
    for (found, exact) in first.iter().zip(exact.iter().chain(exact.last())) {
        assert!((f64::from(*found) - exact).abs() <= 1e-5 * exact, "{found} for {exact}");
    }
    let again = |device| run(device).map(|it| same(&bits(it), bits(first.iter().copied())));
    (0..5).try_for_each(|_| again(device))?;
    if ruddle_harness::is_emulator(device) {
        ruddle_harness::observed(device, again)
    } else {
        Ok(())
    }
}

fn segments_of_any_length_combine_apart(device: Device) -> Result {
    let (stream, compose) = (device.stream()?, |a, b| Compose.call((a, b)));
    for (len, mut random) in lengths(device, BLOCK * SEGMENT_ITEMS) {
        let (items, init) = (affines(len, &mut random), affines(1, &mut random)[0]);
        let offsets = running(runs(len, &mut random).into_iter().map(|it| it as u64), |a, b| a + b);
        let segments =
            || offsets.windows(2).map(|it| items[it[0] as usize..it[1] as usize].iter().copied());
        let narrow = stream.upload(&Vec::from_iter(offsets.iter().map(|&it| it as u32)))?;
        let (input, wide, mut output) =
            (stream.upload(&items)?, stream.upload(&offsets)?, stream.temporary(len)?);

        segmented_inclusive_scan(&stream, &input, &narrow, Compose, &mut output)?;
        same(&stream.download(&output)?, segments().flat_map(|it| running(it, compose)));
        segmented_exclusive_scan(&stream, &input, &wide, init, Compose, &mut output)?;
        let before = segments().flat_map(|it| {
            running([init].into_iter().chain(it.clone()), compose).into_iter().take(it.len())
        });
        same(&stream.download(&output)?, before);
        let mut totals = stream.temporary(offsets.len() - 1)?;
        segmented_fold(&stream, &input, &wide, init, Compose, &mut totals)?;
        same(&stream.download(&totals)?, segments().map(|it| it.fold(init, compose)));
    }
    Ok(())
}
