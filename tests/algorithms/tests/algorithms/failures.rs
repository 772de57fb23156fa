//! Bad input, and operations that panic.

use fastrand::Rng;
use ruddle::{Code, Device, Result};
use ruddle_algorithm_tests::*;
use ruddle_algorithms::*;
use ruddle_bench_instances::Odd;
use ruddle_harness::{Family, cases, refused, same, says};

use crate::data::*;

pub fn cases(family: &mut Family) {
    cases!(family:
        the_blocks_that_wait_for_one_that_panics_end,
        what_the_host_can_see_is_refused_before_any_work,
        bad_offsets_and_short_outputs_are_named,
        a_comparison_that_is_no_order_loses_nothing_silently,
    );
}

fn the_blocks_that_wait_for_one_that_panics_end(device: Device) -> Result {
    let (stream, tile) = (device.stream()?, Tuning::of(device).tile::<u32>());
    let (mut items, mut output) = (vec![1; 70 * tile], stream.temporary(70 * tile)?);
    // The first wave of a block is the one that tells the others.
    items[3 * tile + 1] = POISON;
    inclusive_scan(&stream, &stream.upload(&items)?, Picky, &mut output)?;
    says(&refused(stream.synchronize(), Code::Assert), &["an item is bad", "lib.rs"]);
    items[3 * tile + 1] = 1;
    inclusive_scan(&stream, &stream.upload(&items)?, Picky, &mut output)?;
    same(&stream.download(&output)?, 1..=items.len() as u32);
    Ok(())
}

fn what_the_host_can_see_is_refused_before_any_work(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut three, mut two) = (stream.upload(&[3u32, 2, 1])?, stream.upload(&[5u32, 4])?);
    let named = |result: Result, parts: &[&str]| says(&refused(result, Code::InvalidValue), parts);
    let (floats, mut counts) = (stream.zeros::<f32>(9)?, stream.zeros(4)?);
    for (low, high, bins, part) in [
        (0.0, 8.0, 8, "8 bins for 4 counts"),
        (0.0, 8.0, 0, "0 bins"),
        (8.0, 0.0, 4, "8.0..0.0"),
        (1.0, 1.0, 4, "1.0..1.0"),
        (f64::NAN, 1.0, 4, "NaN..1.0"),
        (0.0, f64::INFINITY, 4, "0.0..inf"),
        (0.0, 1e308, 4, "finite"),
    ] {
        named(histogram(&stream, &floats, Even { low, high, bins }, &mut counts), &[part]);
    }
    named(
        inclusive_scan(&stream, &three, Sum, &mut two),
        &["`input` has 3 items and `output` has 2"],
    );
    named(
        sort_pairs(&stream, &mut three, &mut two, Direction::Ascending),
        &["`keys` has 3 items and `values` has 2"],
    );
    named(min(&stream, three.slice(..0)).map(drop), &["empty"]);
    named(argmax(&stream, three.slice(..0)).map(drop), &["empty"]);
    named(segmented_fold(&stream, &three, three.slice(..0), 0, Sum, &mut two), &["no offsets"]);
    let mut generator = Philox::new(0);
    named(
        fill_random(&stream, &mut generator, Uniform { low: 4u32, high: 4 }, &mut two),
        &["`low` below `high`"],
    );
    let odd = Normal { mean: 0.0, deviation: f32::NAN };
    named(fill_random(&stream, &mut generator, odd, &mut stream.zeros(1)?), &["deviation"]);
    assert_eq!(
        (stream.download(&three)?, stream.download(&two)?, generator.position),
        (vec![3, 2, 1], vec![5, 4], 0)
    );
    Ok(())
}

fn bad_offsets_and_short_outputs_are_named(device: Device) -> Result {
    let stream = device.stream()?;
    let (input, mut output) = (stream.upload(&Vec::from_iter(0..20_000u32))?, stream.zeros(3)?);
    let named = |part| says(&refused(stream.synchronize(), Code::Assert), &[part]);
    for (offsets, part) in [
        ([1u32, 5, 9, 20_000], "begin with 0"),
        ([0, 5, 9, 20_001], "input's length"),
        ([0, 9, 5, 20_000], "less than"),
    ] {
        segmented_fold(&stream, &input, &stream.upload(&offsets)?, 0, Sum, &mut output)?;
        named(part);
    }
    filter(&stream, &input, Odd, &mut output)?;
    named("too short");
    run_lengths(&stream, &input, Equal, &mut output, &mut stream.zeros(20_000)?)?;
    named("too short");
    Ok(())
}

fn a_comparison_that_is_no_order_loses_nothing_silently(device: Device) -> Result {
    let (stream, mut panics) = (device.stream()?, 0);
    for len in [3, 9, 100, 5000] {
        let mut items = affines(len, &mut Rng::with_seed(len as u64));
        let mut buffer = stream.upload(&items)?;
        sort_by(&stream, &mut buffer, ByScale { is_careless: 1 })?;
        match stream.download(&buffer) {
            Ok(mut found) => {
                [&mut found, &mut items].into_iter().for_each(|it| it.sort_by_key(|it| it.scale));
                same(&found, items);
            }
            Err(error) => {
                says(&error, &["no total order"]);
                panics += 1;
            }
        }
    }
    assert_ne!(panics, 0);
    Ok(())
}
