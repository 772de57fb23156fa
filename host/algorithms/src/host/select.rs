//! The algorithms whose outputs have a length that only the GPU knows. Each returns that as a buffer of one item.
//!
//! They write the start of an output, and leave the rest as it was. If an output is too short, the kernel panics and says so.

use ruddle::{Buffer, Launch, Pod, Result, Slice, SliceMut, Stream};
use ruddle_device::Operation;

use super::launch::{Links, blocks, same_length, zeroed};
use crate::table::{BLOCK, SEGMENT_ITEMS};
use crate::{Dedup, Filter, Indexed, ReduceByKey, RunLengths, Tuning, kernels};

/// Launches `work` with a block for each tile, of which a thread has so many `items`. The tiles pass an `S` on.
fn counted<S: Pod>(
    stream: &Stream,
    (len, items): (usize, usize),
    work: impl FnOnce(Launch, &Links, &mut Buffer<u64>) -> Result,
) -> Result<Buffer<u64>> {
    if len == 0 {
        return zeroed(stream, 1);
    }
    let (tiles, mut count) = (len.div_ceil(BLOCK * items), stream.temporary(1)?);
    work(blocks(tiles), &Links::new::<S>(stream, tiles)?, &mut count)?;
    Ok(count)
}

fn select<T: Pod, P: Operation<(T,), Output = bool>, Home>(
    stream: &Stream,
    input: Slice<T>,
    keeps: P,
    kept: SliceMut<T>,
    (rest, partitions): (SliceMut<T>, bool),
) -> Result<Buffer<u64>>
where
    Stream: Filter<T, P, Home>,
{
    counted::<u64>(
        stream,
        (input.len(), Tuning::of(stream.device()).run::<T>()),
        |launch, links, count| {
            kernels::select(
                stream,
                launch,
                links.tickets(),
                links.slots(),
                input,
                keeps,
                kept,
                rest,
                partitions,
                count,
            )
        },
    )
}

/// Writes the items that the predicate `keeps` to the start of `output`, in their order, and returns how many they are.
#[doc(alias = "select", alias = "DeviceSelect", alias = "copy_if")]
pub fn filter<'a, T: Pod, P: Operation<(T,), Output = bool>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    keeps: P,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<Buffer<u64>>
where
    Stream: Filter<T, P, Home>,
{
    let mut nothing = stream.temporary(0)?;
    select(stream, input.into(), keeps, output.into(), (nothing.slice_mut(..), false))
}

/// As [`filter`], and writes the other items to the start of `rest`, also in their order.
#[doc(alias = "DevicePartition", alias = "partition_two_way")]
pub fn partition<'a, T: Pod, P: Operation<(T,), Output = bool>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    keeps: P,
    kept: impl Into<SliceMut<'a, T>>,
    rest: impl Into<SliceMut<'a, T>>,
) -> Result<Buffer<u64>>
where
    Stream: Filter<T, P, Home>,
{
    select(stream, input.into(), keeps, kept.into(), (rest.into(), true))
}

/// Writes the first item of each *run* to the start of `output`, and returns how many runs there are. A run goes on while
/// each item is the `same` as the one before it.
#[doc(alias = "unique", alias = "Unique")]
pub fn dedup<'a, T: Pod, E: Operation<(T, T), Output = bool>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    same: E,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<Buffer<u64>>
where
    Stream: Dedup<T, E, Home>,
{
    let (input, output) = (input.into(), output.into());
    counted::<u64>(
        stream,
        (input.len(), Tuning::of(stream.device()).run::<T>()),
        |launch, links, count| {
            kernels::dedup(
                stream,
                launch,
                links.tickets(),
                links.slots(),
                input,
                same,
                output,
                count,
            )
        },
    )
}

/// As [`dedup`], and writes each run's length too.
#[doc(alias = "run_length_encode", alias = "DeviceRunLengthEncode")]
pub fn run_lengths<'a, T: Pod, E: Operation<(T, T), Output = bool>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    same: E,
    firsts: impl Into<SliceMut<'a, T>>,
    lengths: impl Into<SliceMut<'a, u64>>,
) -> Result<Buffer<u64>>
where
    Stream: RunLengths<T, E, Home>,
{
    let (input, firsts, lengths) = (input.into(), firsts.into(), lengths.into());
    counted::<Indexed<u64>>(stream, (input.len(), SEGMENT_ITEMS), |launch, links, count| {
        kernels::run_lengths(
            stream,
            launch,
            links.tickets(),
            links.slots(),
            input,
            same,
            firsts,
            lengths,
            count,
        )
    })
}

/// As [`dedup`] of the `keys`, and writes the [`reduce`](crate::reduce) of each run's `values` too.
#[doc(alias = "ReduceByKey")]
pub fn reduce_by_key<'a, K: Pod, V: Pod, E, O, Home>(
    stream: &Stream,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, V>>,
    same: E,
    operation: O,
    firsts: impl Into<SliceMut<'a, K>>,
    totals: impl Into<SliceMut<'a, V>>,
) -> Result<Buffer<u64>>
where
    E: Operation<(K, K), Output = bool>,
    O: Operation<(V, V), Output = V>,
    Stream: ReduceByKey<K, V, E, O, Home>,
{
    let (keys, values, firsts, totals) = (keys.into(), values.into(), firsts.into(), totals.into());
    same_length(("keys", keys.len()), ("values", values.len()))?;
    counted::<Indexed<V>>(stream, (keys.len(), SEGMENT_ITEMS), |launch, links, count| {
        let (tickets, slots) = (links.tickets(), links.slots());
        kernels::reduce_by_key(
            stream, launch, tickets, slots, keys, values, same, operation, firsts, totals, count,
        )
    })
}
