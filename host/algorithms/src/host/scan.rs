//! Scans, of a whole slice and of its segments.

use ruddle::{Pod, Result, Slice, SliceMut, Stream};
use ruddle_device::Operation;

use super::launch::{Links, blocks, invalid, same_length};
use crate::kernels::{self, form};
use crate::table::{BLOCK, SEGMENT_ITEMS};
use crate::{Indexed, Scan, Segmented, Tuning};

/// The type of the offsets between segments: `u32` or `u64`.
pub trait Offset: Pod + Sealed {}

mod sealed {
    pub trait Sealed {}
}
use sealed::Sealed;

impl Offset for u32 {}
impl Sealed for u32 {}
impl Offset for u64 {}
impl Sealed for u64 {}

fn scan<T: Pod, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: Slice<T>,
    init: Option<T>,
    operation: O,
    output: SliceMut<T>,
) -> Result
where
    Stream: Scan<T, O, Home>,
{
    same_length(("input", input.len()), ("output", output.len()))?;
    let tiles = input.len().div_ceil(Tuning::of(stream.device()).tile::<T>());
    let (links, seed) = (Links::new::<T>(stream, tiles)?, init.unwrap_or(T::zeroed()));
    kernels::scan(
        stream,
        blocks(tiles),
        links.tickets(),
        links.slots(),
        input,
        operation,
        seed,
        init.is_some(),
        output,
    )
}

/// Sets each item of `output` to the combination of the input up to and including it. `operation` must be associative, and
/// need not commute.
#[doc(alias = "DeviceScan", alias = "InclusiveSum", alias = "cumsum")]
pub fn inclusive_scan<'a, T: Pod, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    operation: O,
    output: impl Into<SliceMut<'a, T>>,
) -> Result
where
    Stream: Scan<T, O, Home>,
{
    scan(stream, input.into(), None, operation, output.into())
}

/// Sets each item of `output` to the combination of `init` and the input before it.
#[doc(alias = "ExclusiveSum")]
pub fn exclusive_scan<'a, T: Pod, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    init: T,
    operation: O,
    output: impl Into<SliceMut<'a, T>>,
) -> Result
where
    Stream: Scan<T, O, Home>,
{
    scan(stream, input.into(), Some(init), operation, output.into())
}

fn segmented<T: Pod, I: Offset, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    (input, offsets): (Slice<T>, Slice<I>),
    (form, init): (u32, T),
    operation: O,
    output: SliceMut<T>,
) -> Result
where
    Stream: Segmented<T, O, Home>,
{
    let Some(segments) = offsets.len().checked_sub(1) else {
        return invalid(
            "there are no offsets; give one for the start of each segment, and one for the end",
        );
    };
    match form {
        form::TOTALS => same_length(("offsets[1..]", segments), ("output", output.len()))?,
        _ => same_length(("input", input.len()), ("output", output.len()))?,
    }
    // Blocks beyond the tiles look only at the offsets.
    let count = input.len().max(segments).div_ceil(BLOCK * SEGMENT_ITEMS).max(1);
    let (links, words) = (Links::new::<Indexed<T>>(stream, count)?, offsets.cast::<u32>()?);
    let are_wide = size_of::<I>() == size_of::<u64>();
    kernels::segmented(
        stream,
        blocks(count),
        links.tickets(),
        links.slots(),
        input,
        words,
        are_wide,
        operation,
        init,
        form,
        output,
    )
}

/// A [`fold`](crate::fold) of each segment, which is the input from one of the `offsets` to the next. An empty one gives `init`.
///
/// The offsets begin with 0, never fall, and end with the input's length. Otherwise the kernel panics and says so.
#[doc(alias = "DeviceSegmentedReduce", alias = "segmented_reduce")]
pub fn segmented_fold<'a, T: Pod, I: Offset, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    offsets: impl Into<Slice<'a, I>>,
    init: T,
    operation: O,
    output: impl Into<SliceMut<'a, T>>,
) -> Result
where
    Stream: Segmented<T, O, Home>,
{
    segmented(
        stream,
        (input.into(), offsets.into()),
        (form::TOTALS, init),
        operation,
        output.into(),
    )
}

/// An [`inclusive_scan`] of each segment. The offsets are as in [`segmented_fold`].
pub fn segmented_inclusive_scan<'a, T: Pod, I: Offset, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    offsets: impl Into<Slice<'a, I>>,
    operation: O,
    output: impl Into<SliceMut<'a, T>>,
) -> Result
where
    Stream: Segmented<T, O, Home>,
{
    segmented(
        stream,
        (input.into(), offsets.into()),
        (form::INCLUSIVE, T::zeroed()),
        operation,
        output.into(),
    )
}

/// An [`exclusive_scan`] of each segment. The offsets are as in [`segmented_fold`].
pub fn segmented_exclusive_scan<'a, T: Pod, I: Offset, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    offsets: impl Into<Slice<'a, I>>,
    init: T,
    operation: O,
    output: impl Into<SliceMut<'a, T>>,
) -> Result
where
    Stream: Segmented<T, O, Home>,
{
    segmented(
        stream,
        (input.into(), offsets.into()),
        (form::EXCLUSIVE, init),
        operation,
        output.into(),
    )
}
