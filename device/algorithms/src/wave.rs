//! The algorithms of a wave. Every lane of a full wave makes each call together.
//!
//! Unlike `ruddle_device::wave`'s, they need no identity. Only the first `lanes` have values, and `operation` never sees
//! the others'. A value has at most 64 bytes.

use ruddle_device::wave::{ballot, broadcast, count_below, lane, match_any, shuffle, size};
use ruddle_device::{Pod, unrolled};

/// Combines the values of the lanes up to and including this one.
#[inline(always)]
#[doc(alias = "WarpScan", alias = "warp_scan")]
pub fn inclusive_scan<T: Pod>(value: T, lanes: u32, operation: impl Fn(T, T) -> T) -> T {
    scan_within(size(), value, lanes, operation)
}

/// The same, where `lanes` is at most the constant `most`.
#[inline(always)]
pub(crate) fn scan_within<T: Pod>(
    most: u32,
    mut value: T,
    lanes: u32,
    operation: impl Fn(T, T) -> T,
) -> T {
    let reach = if lane() < lanes { lane() } else { 0 };
    for step in unrolled(0..most.ilog2()) {
        let before = shuffle(value, lane().wrapping_sub(1 << step));
        if reach >= 1 << step {
            value = operation(before, value);
        }
    }
    value
}

/// Combines the values of the lanes before this one. The first lane gets none, and so do those with no value.
#[inline(always)]
pub fn exclusive_scan<T: Pod>(value: T, lanes: u32, operation: impl Fn(T, T) -> T) -> Option<T> {
    previous(inclusive_scan(value, lanes, operation), lanes)
}

/// The value of the lane before this one.
#[inline(always)]
pub(crate) fn previous<T: Pod>(value: T, lanes: u32) -> Option<T> {
    let before = shuffle(value, lane().wrapping_sub(1));
    (lane() > 0 && lane() < lanes).then_some(before)
}

/// Combines the values, of which there is at least one, and gives the result to all.
#[inline(always)]
#[doc(alias = "WarpReduce", alias = "warp_reduce")]
pub fn reduce<T: Pod>(value: T, lanes: u32, operation: impl Fn(T, T) -> T) -> T {
    broadcast(inclusive_scan(value, lanes, operation), lanes.wrapping_sub(1))
}

/// How many lanes before this one keep their item, and how many do in all.
#[inline(always)]
pub fn select(keeps: bool) -> (u32, u32) {
    let keepers = ballot(keeps);
    (count_below(keepers), keepers.count_ones())
}

/// How many lanes before this one have its digit, and how many have it in all.
#[inline(always)]
#[doc(alias = "multisplit")]
pub fn rank(digit: u8) -> (u32, u32) {
    let peers = match_any(digit);
    (count_below(peers), peers.count_ones())
}
