//! What a tiling costs, in instructions for each point.
//!
//! The constants were fitted to the times of 4,600 tilings on an H200, so that the cheapest is nearly the quickest.

use ruddle_fft_kernels::MOVED;
use ruddle_fft_kernels::program::NARROW;

use super::banks::Padded;
use super::factors::{instructions, threads_for};
use super::limits::{LINE_BYTES, Limits};
use super::method::{Algorithm, COPY_COST, Method, SHORT};
use super::task::Task;
use super::tiling::Tiling;

/// A bank conflict among the threads that are sampled.
const CONFLICT: f64 = 0.3;
/// How many times as much a tiling with no conflict may cost on AMD, and still be chosen. No cost was fitted there.
const AMD_CONFLICTING: f64 = 1.1;
/// A swizzle, in each stage.
const SWIZZLE: f64 = 1.0;
/// An access to a whole line of global memory, for each of its points.
const LINE: f64 = 10.0;
/// The same for reading a short row on NVIDIA, whose first cache still has the line from the point before.
const CACHED_LINE: f64 = 1.0;
/// A thread's start.
const START: f64 = 25.0;
/// A thread's wait for a butterfly of the first stage, which is all that it has in flight.
const LATENCY: f64 = 250.0;
/// Each round of that stage.
const ROUND: f64 = 2.0;
/// Each wave that a barrier waits for.
const WAVE: f64 = 0.6;
/// The ticket of a fused pass's block.
const TICKET: f64 = 16_000.0;
/// Leaving room for only half of the threads that would hide that wait.
const HALF_EMPTY: f64 = 70.0;
/// A large block whose waves do not spread evenly over a multiprocessor's [`SIMDS`].
const UNEVEN: f64 = 10.0;
const SIMDS: usize = 4;

/// Until the tile has been `padded`, it is expected to have little padding and no conflict.
pub fn cost(
    tiling: &Tiling,
    padded: Option<&Padded>,
    task: &Task,
    method: &Method,
    limits: &Limits,
) -> f64 {
    let (radices, threads) = (&tiling.radices[..], tiling.threads);
    let points = tiling.sequences() * method.points;
    // A wave costs as much when some of its lanes are idle, and an idle wave costs a third.
    let stage = |(&radix, butterflies): (&usize, usize)| {
        let [busy, all] = [limits.wave, threads].map(|it| butterflies.next_multiple_of(it));
        instructions(&[radix]) * (radix * (2 * busy + all)) as f64
            / (3 * points * threads_for(radix)) as f64
    };
    let stages: f64 = radices.iter().zip(tiling.shares(method)).map(stage).sum();

    let is_chirp = method.algorithm == Algorithm::Chirp;
    let ends = [radices[0], radices[if is_chirp { 0 } else { radices.len() - 1 }]];
    let copies = if is_chirp && ends[0] != NARROW { COPY_COST } else { 0.0 };
    // The part of a line that an access leaves out.
    let waste = |end: usize| {
        let is_spectrum = method.algorithm == Algorithm::Halved && task.kind.parts()[end] == 2;
        let piece = (method.points / ends[end] * limits.bytes).min(LINE_BYTES);
        let is_direct = !is_spectrum && !task.has_columns(end);
        let is_cached = end == 0 && method.points <= SHORT && !limits.is_amd;
        let line = if is_cached { CACHED_LINE } else { LINE };
        if is_direct { line * (LINE_BYTES - piece) as f64 / piece as f64 } else { 0.0 }
    };
    let rounds = (points / if ends[0] == 1 { MOVED } else { ends[0] }).div_ceil(threads);
    let waits =
        (START + LATENCY * rounds as f64) * threads as f64 / points as f64 + ROUND * rounds as f64;
    let ticket = if task.units.is_empty() { 0.0 } else { TICKET / points as f64 };
    let block = WAVE * (threads / limits.wave) as f64 + ticket;
    let is_uneven = threads > SIMDS * limits.wave && !threads.is_multiple_of(SIMDS * limits.wave);
    let least = tiling.sequences() * method.kept(radices) * 17 / 16;
    let (len, conflicts) = padded.map_or((least, 0), |it| (it.len.max(least), it.conflicts));
    let shape = HALF_EMPTY * vacancy(len, threads, limits) + if is_uneven { UNEVEN } else { 0.0 };
    let swizzles = padded.and_then(|it| it.swizzle).map_or(0.0, |_| SWIZZLE * radices.len() as f64);
    let banks = swizzles + CONFLICT * conflicts as f64;
    let sum = stages + copies + waste(0) + waste(1) + waits + block + shape + banks;
    if conflicts > 0 && limits.is_amd { AMD_CONFLICTING * sum } else { sum }
}

/// The threads that a multiprocessor lacks, over those that it has, for tiles of `len`. It is not expected to have
/// more than one for each of the largest butterflies that its shared memory holds.
fn vacancy(len: usize, threads: usize, limits: &Limits) -> f64 {
    // NVIDIA's loads are in flight in what shared memory leaves of the cache.
    let room = limits.room * 7 / 8;
    let blocks = (limits.threads / threads).min(room / len).max(1);
    let wanted = limits.threads.min(room / limits.radix) * 15 / 16;
    (wanted as f64 / (blocks * threads) as f64 - 1.0).max(0.0)
}
