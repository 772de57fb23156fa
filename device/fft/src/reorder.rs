//! Strided copies, which pack and unpack what devices exchange.

use bytemuck::{Pod, Zeroable};
use ruddle_device::{Wide, block_idx, kernel, thread_idx};

use crate::program::Divisor;

/// Threads in a block of [`reorder()`].
const BLOCK: u32 = 256;
/// Items that a thread of it moves.
pub const REORDER_ITEMS: u32 = 8;

/// Where one end of a copy keeps its rows. A row is cut into runs, and item `i` of run `a` of row `b`
/// is at `a × run + b × row + i`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Strides {
    /// See above.
    pub run: usize,
    /// See above.
    pub row: usize,
    /// The items of a run.
    pub period: Divisor,
    /// The items of the first run that come before the row starts.
    pub skipped: u32,
}

impl Strides {
    /// Where an item of a row is.
    #[inline(always)]
    pub fn find(self, row: u32, column: u32) -> usize {
        let (run, rest) = self.period.split(self.skipped + column);
        run as usize * self.run + row as usize * self.row + rest as usize
    }
}

/// Copies `items` items of `BYTES` each, as rows of `width`.
///
/// # Safety
///
/// There is a thread for every [`REORDER_ITEMS`] items, of which there are at most 2³⁰. Each lies in
/// its array, aligned to its size, and no two have one place in the destination.
#[kernel(block = BLOCK, instances(<4>, <8>, <16>))]
pub unsafe fn reorder<const BYTES: usize>(
    from: *const u8,
    source: Strides,
    to: *mut u8,
    destination: Strides,
    width: Divisor,
    items: u32,
) {
    let first = block_idx().x * BLOCK * REORDER_ITEMS;
    let mut item = first + thread_idx().x;
    while item < items.min(first + BLOCK * REORDER_ITEMS) {
        let (row, column) = width.split(item);
        // SAFETY: the caller vouches for the rows, and each item belongs to one thread.
        unsafe {
            let from = from.add(source.find(row, column) * BYTES);
            let to = to.add(destination.find(row, column) * BYTES);
            match BYTES {
                4 => *to.cast::<u32>() = *from.cast(),
                8 => *to.cast::<u64>() = *from.cast(),
                _ => *to.cast::<Wide<[u64; 2]>>() = *from.cast(),
            }
        }
        item += BLOCK;
    }
}
