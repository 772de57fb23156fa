//! Reductions. Each returns a buffer of one item.

use core::cmp::Ordering;

use ruddle::{Buffer, Launch, Launches, Pod, Result, Slice, Stream};
use ruddle_device::Operation;

use super::launch::{blocks, invalid};
use crate::kernels::{self, MapReduceKernel};
use crate::table::MOST_PARTIALS;
use crate::{Argmin, Extreme, Identity, Indexed, MapFold, Max, Min, Number, Reduce, Sum, Tuning};

const EMPTY: &str = "an empty input has no item to give; `fold` takes a value for that case";

/// A reduction's grid and memory, for a result of `S`.
struct Plan<S> {
    launch: Launch,
    /// The stages of each wave.
    stages: usize,
    tickets: Buffer<u64>,
    partials: Buffer<S>,
    result: Buffer<S>,
}

impl<S: Pod> Plan<S> {
    fn new<T: Pod>(stream: &Stream, input: Slice<T>) -> Result<Self> {
        let (device, tuning) = (stream.device(), Tuning::of(stream.device()));
        let most =
            MOST_PARTIALS.min(tuning.reduce_blocks * device.properties().multiprocessors as usize);
        let tiles = input.len().div_ceil(tuning.tile::<T>()).max(1);
        let stages = tiles.div_ceil(most);
        let (count, mut tickets) = (tiles.div_ceil(stages), stream.temporary(1)?);
        // One block takes no ticket.
        if count > 1 {
            stream.fill_bytes(&mut tickets, 0)?;
        }
        let (partials, result) = (stream.temporary(count)?, stream.temporary(1)?);
        Ok(Self { launch: blocks(count), stages, tickets, partials, result })
    }
}

fn map_reduce<T: Pod, S: Pod, F, O, Home>(
    stream: &Stream,
    input: Slice<T>,
    f: F,
    init: Option<S>,
    operation: O,
) -> Result<Buffer<S>>
where
    F: Operation<(T,), Output = S>,
    O: Operation<(S, S), Output = S>,
    Stream: Launches<MapReduceKernel<T, F, O>, Home>,
{
    if input.is_empty() && init.is_none() {
        return invalid(EMPTY);
    }
    let Plan { launch, stages, tickets, mut partials, mut result } = Plan::new(stream, input)?;
    let (has_init, init) = (init.is_some(), init.unwrap_or(S::zeroed()));
    kernels::map_reduce(
        stream,
        launch,
        &tickets,
        &mut partials,
        input,
        stages,
        f,
        operation,
        init,
        has_init,
        &mut result,
    )?;
    Ok(result)
}

/// Combines the items in their order. `operation` must be associative, and need not commute. It is an error if there are none.
#[doc(alias = "DeviceReduce")]
pub fn reduce<'a, T: Pod, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    operation: O,
) -> Result<Buffer<T>>
where
    Stream: Reduce<T, O, Home>,
{
    map_reduce(stream, input.into(), Identity, None, operation)
}

/// As [`reduce`], with `init` before the items. That is used once, so it need not be an identity.
pub fn fold<'a, T: Pod, O: Operation<(T, T), Output = T>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    init: T,
    operation: O,
) -> Result<Buffer<T>>
where
    Stream: Reduce<T, O, Home>,
{
    map_reduce(stream, input.into(), Identity, Some(init), operation)
}

/// As [`fold`], over `f` of each item.
#[doc(alias = "TransformReduce", alias = "transform_reduce")]
pub fn map_fold<'a, T: Pod, S: Pod, F, O, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    f: F,
    init: S,
    operation: O,
) -> Result<Buffer<S>>
where
    F: Operation<(T,), Output = S>,
    O: Operation<(S, S), Output = S>,
    Stream: MapFold<T, F, O, Home>,
{
    map_reduce(stream, input.into(), f, Some(init), operation)
}

/// The sum of the items, which is zero if there are none. Integers wrap.
pub fn sum<'a, T: Number, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
) -> Result<Buffer<T>>
where
    Stream: Reduce<T, Sum, Home>,
{
    let input = input.into();
    // Adding a zero to a sum of `-0.0` would change its sign.
    map_reduce(stream, input, Identity, input.is_empty().then(T::zeroed), Sum)
}

/// The least item, by [`Min`]. It is an error if there are none.
pub fn min<'a, T: Number, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
) -> Result<Buffer<T>>
where
    Stream: Reduce<T, Min, Home>,
{
    reduce(stream, input, Min)
}

/// The greatest item, by [`Max`]. It is an error if there are none.
pub fn max<'a, T: Number, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
) -> Result<Buffer<T>>
where
    Stream: Reduce<T, Max, Home>,
{
    reduce(stream, input, Max)
}

/// The first of the items that `compare` finds least, with its place. It is an error if there are none.
#[doc(alias = "min_by", alias = "position_min_by")]
pub fn argmin_by<'a, T: Pod, C: Operation<(T, T), Output = Ordering>, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    compare: C,
) -> Result<Buffer<Indexed<T>>>
where
    Stream: Argmin<T, C, Home>,
{
    let input = input.into();
    if input.is_empty() {
        return invalid("an empty input has no least or greatest item");
    }
    let Plan { launch, stages, tickets, mut partials, mut result } = Plan::new(stream, input)?;
    kernels::argmin(stream, launch, &tickets, &mut partials, input, stages, compare, &mut result)?;
    Ok(result)
}

/// The first item that is the [`min`], with its place.
#[doc(alias = "ArgMin", alias = "arg_min")]
pub fn argmin<'a, T: Number, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
) -> Result<Buffer<Indexed<T>>>
where
    Stream: Argmin<T, Extreme, Home>,
{
    argmin_by(stream, input, Extreme { is_greatest: 0 })
}

/// The first item that is the [`max`], with its place.
#[doc(alias = "ArgMax", alias = "arg_max")]
pub fn argmax<'a, T: Number, Home>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
) -> Result<Buffer<Indexed<T>>>
where
    Stream: Argmin<T, Extreme, Home>,
{
    argmin_by(stream, input, Extreme { is_greatest: 1 })
}
