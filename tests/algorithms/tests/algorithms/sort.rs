//! The sorts.

use std::cmp::{Ordering, Reverse};
use std::fmt::Debug;

use bytemuck::cast_slice;
use fastrand::Rng;
use ruddle::{Device, Emulation, Pod, Result, Runtime, Stream};
use ruddle_algorithm_tests::*;
use ruddle_algorithms::kernels::RadixPassKernel;
use ruddle_algorithms::table::{BLOCK, merge_tile};
use ruddle_algorithms::*;
use ruddle_bench_instances as _;
use ruddle_harness::{Family, cases, is_amd, same};

use crate::data::*;
use crate::properties;

pub fn cases(family: &mut Family) {
    properties!(family:
        skewed_words_sort_in_place_and_into_another_slice,
        pairs_are_stable_in_both_directions_across_portions,
        a_comparison_sorts_stably,
    );
    cases!(family: every_kind_of_number_has_its_order, values_of_any_size_and_alignment_follow_their_keys);
    let needs_amd = (!is_amd(family.device)).then_some("needs an AMD GPU");
    family.case_unless(needs_amd, "two_blocks_of_a_pass_fit", two_blocks_of_a_pass_fit);
    cases!(family unless needs_emulation: tiles_that_start_together_look_far_back);
}

/// A lone block leaves its multiprocessor idle whenever it waits.
fn two_blocks_of_a_pass_fit(device: Device) -> Result {
    fn check<B>(device: Device, passes: [&ruddle::Kernel; 2]) -> Result {
        for (pass, has_values) in passes.into_iter().zip([false, true]) {
            let bytes = Tuning::of(device).radix_tile::<B>(has_values).1 as u32;
            let blocks = pass.occupancy(BLOCK as u32, bytes)?;
            assert!(blocks >= 2, "{blocks} fits, of keys of {} bytes", size_of::<B>());
        }
        Ok(())
    }
    macro_rules! check {
        ($($bits:ty),*) => {$(
            let keys = device.instance::<RadixPassKernel<$bits, false>, _>()?;
            check::<$bits>(device, [keys, device.instance::<RadixPassKernel<$bits, true>, _>()?])?;
        )*};
    }
    check!(u8, u32, u64, u128);
    Ok(())
}

/// Under an estimate all these tiles are resident at once, so most find no running count in their first window.
fn tiles_that_start_together_look_far_back(device: Device) -> Result {
    let len = 45 * Tuning::of(device).radix_tile::<u32>(false).0 + 5;
    let items = any::<u32>(len, &mut Rng::with_seed(5));
    let mut wanted = items.clone();
    wanted.sort_unstable();
    let bytes_read = |is_estimated: bool| -> Result<u64> {
        let mut emulation = Emulation::default();
        (emulation.estimate, emulation.counters, emulation.check) = (is_estimated, true, true);
        let name = format!("emu:{}", device.properties().processor());
        let stream = Runtime::open_with(&name, emulation)?.device(0)?.stream()?;
        let mut keys = stream.upload(&items)?;
        sort(&stream, &mut keys)?;
        same(&stream.download(&keys)?, wanted.iter().copied());
        Ok(stream.take_counters()?.iter().map(|it| it.global.bytes_read).sum())
    };
    let (in_turn, together) = (bytes_read(false)?, bytes_read(true)?);
    assert!(together > in_turn + in_turn / 10, "{together} bytes, and {in_turn} in turn");
    Ok(())
}

fn skewed_words_sort_in_place_and_into_another_slice(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, Tuning::of(device).radix_tile::<u32>(false).0) {
        let mut items = skewed(len, &mut random);
        let (mut keys, mut sorted) = (stream.upload(&items)?, stream.temporary(len)?);
        sort_into(&stream, &keys, Direction::Descending, &mut sorted)?;
        same(&stream.download(&keys)?, items.iter().copied());
        sort(&stream, &mut keys)?;
        items.sort_unstable();
        same(&stream.download(&sorted)?, items.iter().rev().copied());
        same(&stream.download(&keys)?, items);
    }
    Ok(())
}

fn pairs_are_stable_in_both_directions_across_portions(device: Device) -> Result {
    let (stream, tile) = (device.stream()?, Tuning::of(device).radix_tile::<u32>(true).0);
    for (len, mut random) in lengths(device, tile) {
        let (items, direction) =
            (floats(len, &mut random), [Direction::Ascending, Direction::Descending][len % 2]);
        let mut order = Vec::from_iter(0..len as u32);
        let (mut keys, mut values) = (stream.upload(&items)?, stream.upload(&order)?);
        let portion = if len > 3 * tile { len / 3 } else { tile };
        sort_in_portions(
            &stream,
            direction,
            (None, keys.slice_mut(..)),
            (None, values.slice_mut(..)),
            portion,
        )?;
        order.sort_by(|&a, &b| {
            let [a, b] = if direction == Direction::Ascending { [a, b] } else { [b, a] };
            items[a as usize].total_cmp(&items[b as usize])
        });
        same(&bits(stream.download(&keys)?), bits(order.iter().map(|&it| items[it as usize])));
        same(&stream.download(&values)?, order);
    }
    Ok(())
}

/// Any bits, which for floats includes NaNs.
fn any<T: Pod>(len: usize, random: &mut Rng) -> Vec<T> {
    let mut items = vec![T::zeroed(); len];
    random.fill(bytemuck::cast_slice_mut(&mut items));
    items
}

fn every_kind_of_number_has_its_order(device: Device) -> Result {
    fn check<K: Key, Home>(stream: &Stream, compare: fn(&K, &K) -> Ordering) -> Result
    where
        Stream: Sort<K::Bits, Home>,
    {
        let mut items = any::<K>(
            2 * Tuning::of(stream.device()).radix_tile::<K>(false).0 + 5,
            &mut Rng::with_seed(3),
        );
        let mut keys = stream.upload(&items)?;
        sort(stream, &mut keys)?;
        items.sort_by(compare);
        same::<u8>(cast_slice(&stream.download(&keys)?), cast_slice(&items).to_vec());
        sort_descending(stream, &mut keys)?;
        items.reverse();
        same::<u8>(cast_slice(&stream.download(&keys)?), cast_slice(&items).to_vec());
        Ok(())
    }
    let stream = &device.stream()?;
    check(stream, u8::cmp)?;
    check(stream, i8::cmp)?;
    check(stream, i32::cmp)?;
    check(stream, f32::total_cmp)?;
    check(stream, usize::cmp)?;
    check(stream, i64::cmp)?;
    check(stream, f64::total_cmp)?;
    check(stream, i128::cmp)
}

fn values_of_any_size_and_alignment_follow_their_keys(device: Device) -> Result {
    fn check<K: Key + Ord + Debug, V: Pod + PartialEq + Debug, Home>(
        stream: &Stream,
        skipped: usize,
    ) -> Result
    where
        Stream: Sort<K::Bits, Home>,
    {
        let (len, mut random) =
            (2 * Tuning::of(stream.device()).radix_tile::<K>(true).0 + 5, Rng::with_seed(4));
        let (keys, values) = (any::<K>(len, &mut random), any::<V>(len, &mut random));
        let bytes = stream.upload(&[&vec![0u8; skipped], cast_slice(&values)].concat())?;
        let (input, mut sorted, mut moved) =
            (stream.upload(&keys)?, stream.temporary(len)?, stream.temporary(len)?);
        sort_pairs_into(
            stream,
            &input,
            bytes.slice(skipped..).cast::<V>()?,
            Direction::Descending,
            &mut sorted,
            &mut moved,
        )?;
        let mut pairs = Vec::from_iter(keys.into_iter().zip(values));
        pairs.sort_by_key(|it| Reverse(it.0));
        same(
            &Vec::from_iter(stream.download(&sorted)?.into_iter().zip(stream.download(&moved)?)),
            pairs,
        );
        Ok(())
    }
    let stream = &device.stream()?;
    check::<u8, u32, _>(stream, 0)?;
    check::<i8, [u8; 4], _>(stream, 1)?;
    check::<u8, Triangle, _>(stream, 0)?;
    check::<u32, u64, _>(stream, 0)?;
    check::<u64, [u32; 3], _>(stream, 0)?;
    check::<u128, u32, _>(stream, 0)
}

fn a_comparison_sorts_stably(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, merge_tile(size_of::<Affine>())) {
        let scales = skewed(len, &mut random).into_iter().zip(0..);
        let mut items =
            Vec::from_iter(scales.map(|(scale, shift)| Affine { scale: !scale % 1000, shift }));
        let mut buffer = stream.upload(&items)?;
        sort_by(&stream, &mut buffer, ByScale { is_careless: 0 })?;
        items.sort_by_key(|it| it.scale);
        same(&stream.download(&buffer)?, items);
    }
    Ok(())
}
