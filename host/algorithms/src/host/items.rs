//! Maps, searches and random numbers.

use core::cmp::Ordering;

use ruddle::{Pod, Result, Slice, SliceMut, Stream};
use ruddle_device::Operation;

use super::launch::{blocks, invalid, same_length, striding};
use crate::table::{BLOCK, MAP_ITEMS};
use crate::{Distribution, Map, MapInPlace, Philox, Random, Search, Zip, kernels};

/// The blocks for each multiprocessor, of a kernel that strides.
const OVERSUBSCRIPTION: usize = 64;

fn over(len: usize) -> ruddle::Launch {
    blocks(len.div_ceil(BLOCK * MAP_ITEMS))
}

/// Sets each item of `output` to `f` of that of `input`.
#[doc(alias = "transform", alias = "DeviceTransform")]
pub fn map<'a, T: Pod, F: Operation<(T,), Output: Pod>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    f: F,
    output: impl Into<SliceMut<'a, F::Output>>,
) -> Result
where
    Stream: Map<T, F, Home>,
{
    let (input, output) = (input.into(), output.into());
    same_length(("input", input.len()), ("output", output.len()))?;
    kernels::map(stream, over(input.len()), input, f, output)
}

/// Replaces each item by `f` of it.
#[doc(alias = "for_each")]
pub fn map_in_place<'a, T: Pod, F: Operation<(T,), Output = T>, Home>(
    stream: &Stream,
    items: impl Into<SliceMut<'a, T>>,
    f: F,
) -> Result
where
    Stream: MapInPlace<T, F, Home>,
{
    let items = items.into();
    kernels::map_in_place(stream, over(items.len()), items, f)
}

/// Sets each item of `output` to `f` of those of `left` and `right`.
#[doc(alias = "zip_with")]
pub fn zip<'a, A: Pod, B: Pod, F: Operation<(A, B), Output: Pod>, Home>(
    stream: &Stream,
    left: impl Into<Slice<'a, A>>,
    right: impl Into<Slice<'a, B>>,
    f: F,
    output: impl Into<SliceMut<'a, F::Output>>,
) -> Result
where
    Stream: Zip<A, B, F, Home>,
{
    let (left, right, output) = (left.into(), right.into(), output.into());
    same_length(("left", left.len()), ("right", right.len()))?;
    same_length(("left", left.len()), ("output", output.len()))?;
    kernels::zip(stream, over(left.len()), left, right, f, output)
}

macro_rules! searches {
    ($($(#[$doc:meta])* $name:ident: $passes_equals:literal, $must_match:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Pod, C: Operation<(T, T), Output = Ordering>, Home>(
            stream: &Stream,
            sorted: impl Into<Slice<'a, T>>,
            needles: impl Into<Slice<'a, T>>,
            compare: C,
            places: impl Into<SliceMut<'a, u64>>,
        ) -> Result
        where
            Stream: Search<T, C, Home>,
        {
            let (sorted, needles, places) = (sorted.into(), needles.into(), places.into());
            same_length(("needles", needles.len()), ("places", places.len()))?;
            let launch = striding(stream, needles.len(), (BLOCK, BLOCK), OVERSUBSCRIPTION);
            kernels::search(stream, launch, sorted, needles, compare, $passes_equals, $must_match, places)
        }
    )*};
}

searches! {
    /// For each needle, the place of the first equal item in `sorted`. If there is none, it is `!place` for the place where
    /// the needle would go, which is negative as an `i64`.
    binary_search: false, true;
    /// For each needle, how many items of `sorted` are less.
    #[doc(alias = "partition_point", alias = "searchsorted")]
    lower_bound: false, false;
    /// For each needle, how many items of `sorted` are less or equal.
    upper_bound: true, false;
}

/// Fills `output` with random numbers, and moves the generator past the draws that it took.
///
/// The numbers depend only on the generator and the distribution, on every device. So each replay of a graph gives the same.
#[doc(alias = "curand", alias = "rocrand")]
pub fn fill_random<'a, D: Distribution, Home>(
    stream: &Stream,
    generator: &mut Philox,
    distribution: D,
    output: impl Into<SliceMut<'a, D::Item>>,
) -> Result
where
    Stream: Random<D, Home>,
{
    if let Some(flaw) = distribution.flaw() {
        return invalid(flaw);
    }
    let output = output.into();
    let draws = output.len().div_ceil(D::COUNT);
    let launch = striding(stream, draws, (BLOCK, BLOCK), OVERSUBSCRIPTION);
    kernels::generate(stream, launch, *generator, distribution, output)?;
    generator.position = generator.position.wrapping_add(draws as u64);
    Ok(())
}
