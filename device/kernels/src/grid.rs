//! A computation that is right only if the whole grid synchronises.

use ruddle_device::{Grid, global_rank, global_size, kernel};

/// In each of `rounds`, every thread takes the value `distance` slots on, wrapping, and adds one.
///
/// # Safety
///
/// `values` must have a slot for each thread.
#[kernel(cooperative)]
pub unsafe fn rotate(mut grid: Grid, values: *mut u32, distance: u32, rounds: u32) {
    let own = global_rank() as u32;
    let other = (own + distance) % global_size() as u32;
    for _ in 0..rounds {
        // SAFETY: both slots exist, and a sync parts every read of a slot from every write to it.
        unsafe {
            let value = values.add(other as usize).read();
            grid.sync();
            values.add(own as usize).write(value + 1);
            grid.sync();
        }
    }
}
