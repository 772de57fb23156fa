//! The algorithms whose outputs have a length that only the GPU knows.

use ruddle::{Buffer, Device, Pod, Result, Stream};
use ruddle_algorithm_tests::*;
use ruddle_algorithms::table::{BLOCK, SEGMENT_ITEMS};
use ruddle_algorithms::*;
use ruddle_bench_instances::Odd;
use ruddle_device::Operation;
use ruddle_harness::{Family, same};

use crate::data::*;
use crate::properties;

pub fn cases(family: &mut Family) {
    properties!(family:
        a_filter_writes_only_what_it_keeps,
        both_sides_of_a_partition_keep_their_order,
        a_run_ends_at_each_nan_and_not_between_zeros,
        runs_have_their_lengths_and_totals,
    );
}

fn start<T: Pod>(stream: &Stream, output: &Buffer<T>, count: u64) -> Result<Vec<T>> {
    stream.download(output.slice(..count as usize))
}

fn a_filter_writes_only_what_it_keeps(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, Tuning::of(device).tile::<u32>()) {
        let (items, mut output) = (skewed(len, &mut random), stream.zeros(len)?);
        let count = one(&stream, filter(&stream, &stream.upload(&items)?, Odd, &mut output))?;
        let mut wanted = Vec::from_iter(items.into_iter().filter(|it| it % 2 == 1));
        assert_eq!(count, wanted.len() as u64);
        wanted.resize(len, 0);
        same(&stream.download(&output)?, wanted);
    }
    Ok(())
}

fn both_sides_of_a_partition_keep_their_order(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, Tuning::of(device).tile::<Triangle>()) {
        let (items, limit) = (triangles(len, &mut random), [0, 30_000, 65_000, 99][len % 4]);
        let (low, high): (Vec<_>, Vec<_>) = items.iter().partition(|it| it[0] < limit);
        let (mut kept, mut rest) = (stream.temporary(low.len())?, stream.temporary(high.len())?);
        let count =
            partition(&stream, &stream.upload(&items)?, Below { limit }, &mut kept, &mut rest);
        assert_eq!(one(&stream, count)?, low.len() as u64);
        same(&stream.download(&kept)?, low);
        same(&stream.download(&rest)?, high);
    }
    Ok(())
}

/// Runs of floats, in which zeros have either sign.
fn repeated(len: usize, random: &mut fastrand::Rng) -> Vec<f32> {
    let lengths = runs(len, random);
    let items = floats(lengths.len(), random)
        .into_iter()
        .zip(lengths)
        .flat_map(|(item, len)| vec![item; len]);
    items.map(|item| if item == 0.0 && random.bool() { -item } else { item }).collect()
}

fn a_run_ends_at_each_nan_and_not_between_zeros(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, Tuning::of(device).tile::<u32>()) {
        let (mut items, mut output) = (repeated(len, &mut random), stream.temporary(len)?);
        let count = one(&stream, dedup(&stream, &stream.upload(&items)?, Equal, &mut output))?;
        items.dedup();
        same(&bits(start(&stream, &output, count)?), bits(items));
    }
    Ok(())
}

fn runs_have_their_lengths_and_totals(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, BLOCK * SEGMENT_ITEMS) {
        let (keys, values) = (repeated(len, &mut random), affines(len, &mut random));
        let pairs = Vec::from_iter(keys.iter().copied().zip(values.iter().copied()));
        let wanted = || pairs.chunk_by(|a, b| a.0 == b.0);
        let (keys, values) = (stream.upload(&keys)?, stream.upload(&values)?);

        let (mut firsts, mut sizes) = (stream.temporary(len)?, stream.temporary(len)?);
        let count = one(&stream, run_lengths(&stream, &keys, Equal, &mut firsts, &mut sizes))?;
        same(&bits(start(&stream, &firsts, count)?), bits(wanted().map(|run| run[0].0)));
        same(&start(&stream, &sizes, count)?, wanted().map(|run| run.len() as u64));

        let (mut firsts, mut totals) = (stream.zeros(len)?, stream.temporary(len)?);
        let count = one(
            &stream,
            reduce_by_key(&stream, &keys, &values, Equal, Compose, &mut firsts, &mut totals),
        )?;
        same(&bits(start(&stream, &firsts, count)?), bits(wanted().map(|run| run[0].0)));
        let total =
            |run: &[(f32, Affine)]| run.iter().map(|it| it.1).reduce(|a, b| Compose.call((a, b)));
        same(&start(&stream, &totals, count)?, wanted().flat_map(total));
    }
    Ok(())
}
