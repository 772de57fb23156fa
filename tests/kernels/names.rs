//! Kernels whose names, or the way that they are written, could mislead the macros.

use bytemuck::{Pod, Zeroable};
use ruddle_device::{Disjoint, barrier, kernel, shared, thread_rank};

/// A user's own type, and not that of a cooperative launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Grid {
    /// Added to each item.
    pub spacing: u32,
}

/// `shared!` must not take this for `core`'s.
const fn size_of<T>() -> usize {
    core::mem::size_of::<[T; 0]>()
}

macro_rules! written_by_a_macro {
    ($name:ident, $input:ty, $block:expr) => {
        /// Sets each item to its neighbour's input, and the spacing. A parameter has the kernel's name.
        #[kernel(block = $block)]
        pub fn $name(grid: Grid, $name: $input, mut output: Disjoint<u32>) {
            let (tile, own) = (shared!([u32; 4]), thread_rank() as usize + size_of::<u32>());
            tile.set(own, $name[own]);
            barrier();
            output[own] = tile.get(own ^ 1) + grid.spacing;
        }
    };
}
written_by_a_macro!(namesake, &[u32], (2, 2));
