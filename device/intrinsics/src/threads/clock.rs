//! The device's two clocks.

use crate::marker;

/// The cycle counter of this thread's multiprocessor: HIP's `clock64`.
///
/// On gfx11 it has 20 bits, so it wraps within a millisecond; use [`wall_clock`] there.
#[inline(always)]
pub fn clock() -> u64 {
    marker::clock()
}

/// A counter that the whole device shares and that ticks at a constant rate, the host's
/// `Properties::wall_clock_khz`: HIP's `wall_clock64`.
#[inline(always)]
pub fn wall_clock() -> u64 {
    marker::wall_clock()
}
