//! Clock readings, the work of the cooperative launches.

use ruddle_device::{Disjoint, clock, kernel, wall_clock};

/// Sets each slot to a reading of the cycle counter.
#[kernel]
pub fn read_clock(mut slots: Disjoint<u64>) {
    for (_, slot) in slots.grid_stride() {
        *slot = clock();
    }
}

/// Sets each slot to a reading of the constant-rate clock.
#[kernel]
pub fn read_wall_clock(mut slots: Disjoint<u64>) {
    for (_, slot) in slots.grid_stride() {
        *slot = wall_clock();
    }
}
