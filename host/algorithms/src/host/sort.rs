//! Stable sorts. Each moves the items to and fro between the output and a temporary copy.

use core::cmp::Ordering;

use ruddle::{Buffer, Pod, Result, Slice, SliceMut, Stream};
use ruddle_algorithms_kernels::key::Flip;
use ruddle_device::{Operation, Zeroable};

use super::histogram::LEAST_SHARE;
use super::launch::{blocks, same_length, striding, zeroed};
use crate::block::DIGITS;
use crate::kernels::{self, Pass};
use crate::table::{BLOCK, RADIX_PORTION, merge_tile};
use crate::{Bits, Key, Sort, SortBy, Tuning};

/// The direction of a radix sort. Equal keys keep their order in both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// The least key first.
    #[default]
    Ascending,
    /// The greatest key first.
    Descending,
}

/// The way of some items through so many steps, of which the last writes the output.
struct Route<'a, T> {
    input: Option<Slice<'a, T>>,
    output: SliceMut<'a, T>,
    spare: Buffer<T>,
    steps: usize,
}

impl<'a, T: Pod> Route<'a, T> {
    /// With no `input`, the items begin in the output.
    fn new(
        stream: &Stream,
        input: Option<Slice<'a, T>>,
        output: SliceMut<'a, T>,
        steps: usize,
    ) -> Result<Self> {
        let mut spare =
            stream.temporary(if input.is_some() && steps == 1 { 0 } else { output.len() })?;
        if input.is_none() && steps % 2 == 1 {
            stream.copy(&output, &mut spare)?;
        }
        Ok(Self { input, output, spare, steps })
    }

    /// What a step reads and writes.
    fn step(&mut self, step: usize) -> (Slice<'_, T>, SliceMut<'_, T>) {
        let (from, to) = match (self.steps - step) % 2 {
            1 => (self.spare.slice(..), self.output.slice_mut(..)),
            _ => (self.output.slice(..), self.spare.slice_mut(..)),
        };
        (self.input.filter(|_| step == 0).unwrap_or(from), to)
    }
}

/// An input, unless the sort is in place, and the output.
type Ends<'a, T> = (Option<Slice<'a, T>>, SliceMut<'a, T>);

fn cast<'a, T, U: Pod>((input, output): Ends<'a, T>) -> Result<Ends<'a, U>> {
    Ok((input.map(Slice::cast).transpose()?, output.cast()?))
}

/// Sorts by each byte in turn, from the lowest, with a launch for each `portion` of the keys.
fn radix_sort<B: Bits, Home>(
    stream: &Stream,
    flip: Flip<B>,
    (input, output): Ends<B>,
    (values, value_bytes): (Ends<u8>, usize),
    portion: usize,
) -> Result
where
    Stream: Sort<B, Home>,
{
    let (len, passes) = (output.len(), size_of::<B>());
    let (tile, shared_bytes) = Tuning::of(stream.device()).radix_tile::<B>(value_bytes > 0);
    let portion = portion.next_multiple_of(tile);
    let portions = len.div_ceil(portion);
    // Each digit's starts for each pass of each portion, then each launch's tickets, and then the tiles' slots.
    let (tickets, slots) =
        ((portions + 1) * passes * DIGITS, (portions + 1) * passes * (DIGITS + 1));
    let memory =
        zeroed::<u64>(stream, slots.next_multiple_of(DIGITS) + len.div_ceil(tile) * DIGITS / 2)?;
    let slots = memory.slice(slots.next_multiple_of(DIGITS)..).cast::<u32>()?;
    let mut keys = Route::new(stream, input, output, passes)?;
    let mut values = Route::new(stream, values.0, values.1, passes)?;

    let launch = striding(stream, len, (BLOCK, LEAST_SHARE), 8);
    kernels::count_digits::<B, Home>(stream, launch, keys.step(0).0, flip.0, &memory)?;
    for byte in 0..passes {
        let ((keys, mut sorted_keys), (values, mut sorted_values)) =
            (keys.step(byte), values.step(byte));
        let pass = Pass { byte: byte as u32, value_bytes: value_bytes as u32 };
        let unflip = if byte + 1 == passes { flip.0 } else { Zeroable::zeroed() };
        let starts =
            |portion: usize| memory.slice((portion * passes + byte) * DIGITS..).slice(..DIGITS);
        for index in 0..portions {
            let (first, end) = (index * portion, len.min((index + 1) * portion));
            let launcher = match value_bytes {
                0 => kernels::radix_pass::<B, false, Home>,
                _ => kernels::radix_pass::<B, true, Home>,
            };
            launcher(
                stream,
                blocks((end - first).div_ceil(tile)).shared_bytes(shared_bytes as u32),
                memory.slice(tickets + index * passes + byte..),
                slots.slice(first / tile * DIGITS..),
                starts(index),
                starts(index + 1),
                pass,
                flip.0,
                unflip,
                keys.slice(first..end),
                values.slice(first * value_bytes..end * value_bytes),
                sorted_keys.slice_mut(..),
                sorted_values.slice_mut(..),
            )?;
        }
    }
    Ok(())
}

/// The radix sorts, with launches of about `portion` keys. Tests make that small.
#[doc(hidden)]
pub fn sort_in_portions<K: Key, V: Pod, Home>(
    stream: &Stream,
    direction: Direction,
    keys: Ends<K>,
    values: Ends<V>,
    portion: usize,
) -> Result
where
    Stream: Sort<K::Bits, Home>,
{
    let len = keys.0.map_or(keys.1.len(), Slice::len);
    same_length(("keys", len), ("sorted_keys", keys.1.len()))?;
    if size_of::<V>() > 0 {
        same_length(("keys", len), ("values", values.0.map_or(values.1.len(), Slice::len)))?;
        same_length(("keys", len), ("sorted_values", values.1.len()))?;
    }
    let flip = if direction == Direction::Descending { K::FLIP.reversed() } else { K::FLIP };
    radix_sort(stream, flip, cast(keys)?, (cast(values)?, size_of::<V>()), portion)
}

fn sort_keys<K: Key, Home>(stream: &Stream, direction: Direction, keys: Ends<K>) -> Result
where
    Stream: Sort<K::Bits, Home>,
{
    let mut nothing = stream.temporary::<()>(0)?;
    sort_in_portions(stream, direction, keys, (None, nothing.slice_mut(..)), RADIX_PORTION)
}

/// Sorts integers or floats in place, with the least first. [`Key`] gives the order of floats.
#[doc(alias = "radix_sort_keys", alias = "SortKeys", alias = "DeviceRadixSort")]
pub fn sort<'a, K: Key, Home>(stream: &Stream, keys: impl Into<SliceMut<'a, K>>) -> Result
where
    Stream: Sort<K::Bits, Home>,
{
    sort_keys(stream, Direction::Ascending, (None, keys.into()))
}

/// As [`sort`], with the greatest first.
#[doc(alias = "radix_sort_keys_desc", alias = "SortKeysDescending")]
pub fn sort_descending<'a, K: Key, Home>(
    stream: &Stream,
    keys: impl Into<SliceMut<'a, K>>,
) -> Result
where
    Stream: Sort<K::Bits, Home>,
{
    sort_keys(stream, Direction::Descending, (None, keys.into()))
}

/// As [`sort`], into another slice and in either direction.
pub fn sort_into<'a, K: Key, Home>(
    stream: &Stream,
    keys: impl Into<Slice<'a, K>>,
    direction: Direction,
    sorted_keys: impl Into<SliceMut<'a, K>>,
) -> Result
where
    Stream: Sort<K::Bits, Home>,
{
    sort_keys(stream, direction, (Some(keys.into()), sorted_keys.into()))
}

/// Sorts keys in place and stably, and moves each value with its key. Values of any type will do, and those of four bytes
/// are the fastest.
#[doc(alias = "radix_sort_pairs", alias = "SortPairs", alias = "sort_by_key")]
pub fn sort_pairs<'a, K: Key, V: Pod, Home>(
    stream: &Stream,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    direction: Direction,
) -> Result
where
    Stream: Sort<K::Bits, Home>,
{
    sort_in_portions(stream, direction, (None, keys.into()), (None, values.into()), RADIX_PORTION)
}

/// As [`sort_pairs`], into other slices.
pub fn sort_pairs_into<'a, K: Key, V: Pod, Home>(
    stream: &Stream,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, V>>,
    direction: Direction,
    sorted_keys: impl Into<SliceMut<'a, K>>,
    sorted_values: impl Into<SliceMut<'a, V>>,
) -> Result
where
    Stream: Sort<K::Bits, Home>,
{
    let (keys, values) =
        ((Some(keys.into()), sorted_keys.into()), (Some(values.into()), sorted_values.into()));
    sort_in_portions(stream, direction, keys, values, RADIX_PORTION)
}

/// Sorts any items in place and stably, by merging.
///
/// If `compare` is no total order, the items end in some order, or else the kernel panics and the slice is unspecified.
#[doc(alias = "merge_sort", alias = "DeviceMergeSort", alias = "stable_sort")]
pub fn sort_by<'a, T: Pod, C: Operation<(T, T), Output = Ordering>, Home>(
    stream: &Stream,
    items: impl Into<SliceMut<'a, T>>,
    compare: C,
) -> Result
where
    Stream: SortBy<T, C, Home>,
{
    let items = items.into();
    let tiles = items.len().div_ceil(merge_tile(size_of::<T>()));
    let levels = tiles.next_power_of_two().ilog2();
    let mut route = Route::new(stream, None, items, 1 + levels as usize)?;
    let (from, to) = route.step(0);
    kernels::sort_tiles(stream, blocks(tiles), from, compare, to)?;
    (0..levels).try_for_each(|level| {
        let (from, to) = route.step(1 + level as usize);
        kernels::merge_tiles(stream, blocks(tiles), from, compare, level, to)
    })
}
