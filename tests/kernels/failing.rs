//! Kernels that panic or fault.

use ruddle_device::{Disjoint, Grid, barrier, global_rank, kernel};

/// The line on which [`unwrap_in_one_thread()`] panics.
pub const UNWRAP_LINE: u32 = line!() + 7;

/// Thread `culprit` unwraps the item past the end, and uses nothing of it.
#[kernel]
pub fn unwrap_in_one_thread(items: &[u32], culprit: usize) {
    let index = if global_rank() == culprit { items.len() } else { 0 };
    #[allow(clippy::get_unwrap)]
    let _ = items.get(index).unwrap();
}

/// Copies with a checked index, however short `from` is.
#[kernel]
pub fn copy_checked(from: &[u32], mut to: Disjoint<u32>) {
    for (i, out) in to.grid_stride() {
        *out = from[i];
    }
}

/// Thread `culprit` panics before a barrier and a grid sync that the others reach.
#[kernel(cooperative)]
pub fn panic_before_sync(mut grid: Grid, culprit: usize) {
    assert!(global_rank() != culprit, "this thread gives up");
    barrier();
    grid.sync();
}

/// Thread `culprit` stores to `target`.
///
/// # Safety
///
/// `target` is valid, or the device is the emulator.
#[kernel]
pub unsafe fn store_through(target: *mut u32, culprit: usize) {
    if global_rank() == culprit {
        // SAFETY: the caller vouches for it.
        unsafe { target.write_volatile(7) }
    }
}
