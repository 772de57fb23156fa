//! Counting items by their bins.

use std::any::Any;
use std::format;

use ruddle::{Pod, Result, Slice, SliceMut, Stream};
use ruddle_device::Operation;

use super::launch::{invalid, striding};
use crate::table::HISTOGRAM_BLOCK;
use crate::{Even, Histogram, kernels};

/// A block clears and adds up its counters, which pays only for so many items.
pub(super) const LEAST_SHARE: usize = 8192;

/// Sets each of the `counts` to the number of items for which `bin` gives its place. An item whose bin is past their end is
/// not counted.
///
/// Up to 8192 bins are counted in shared memory. More are counted in global memory, which is slower.
#[doc(alias = "DeviceHistogram", alias = "bincount")]
pub fn histogram<'a, T: Pod, B: Operation<(T,), Output = usize>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    bin: B,
    counts: impl Into<SliceMut<'a, u64>>,
) -> Result
where
    Stream: Histogram<T, B, Home>,
{
    let (input, mut counts) = (input.into(), counts.into());
    if let Some(&even) = (&bin as &dyn Any).downcast_ref() {
        check_even(even, counts.len())?;
    }
    stream.fill_bytes(&mut counts, 0)?;
    // A second block on a multiprocessor doubles the additions at the end, which only a long input makes up for.
    let each = if input.len() >> 26 == 0 { 1 } else { 2 };
    kernels::histogram(
        stream,
        striding(stream, input.len(), (HISTOGRAM_BLOCK, LEAST_SHARE), each),
        input,
        bin,
        &counts,
    )
}

fn check_even(Even { low, high, bins }: Even, counts: usize) -> Result {
    if bins == 0 || bins != counts {
        return invalid(format!(
            "`Even` has {bins} bins for {counts} counts; it needs as many, and at least one"
        ));
    }
    // That is the largest product by which it finds a bin.
    match low < high && ((high - low) * bins as f64).is_finite() {
        true => Ok(()),
        false => invalid(format!(
            "`Even` needs a finite range that is not empty, and has {low:?}..{high:?}"
        )),
    }
}
