//! Strided copies, which pack and unpack what devices exchange.

use ruddle_device::{block_idx, kernel, thread_idx};

use crate::{BLOCK, Real};

/// Items that a thread of [`reorder()`] moves.
pub const REORDER_ITEMS: u32 = 8;

/// Copies `items` items as rows of `width`. Row `a * rows + b` starts at `a * from_plane + b *
/// from_row` in the source, and likewise in the destination. An item is `PARTS` numbers.
///
/// # Safety
///
/// There is a block of [`BLOCK`] threads for every `BLOCK * REORDER_ITEMS` items. Every row lies in
/// its array, no row of the destination overlaps another row, and items are aligned to their size.
#[kernel(max_block = 256, instances(<f32, 1>, <f32, 2>, <f64, 1>, <f64, 2>))]
pub unsafe fn reorder<T: Real, const PARTS: u32>(
    from: *const T,
    from_plane: u32,
    from_row: u32,
    to: *mut T,
    to_plane: u32,
    to_row: u32,
    rows: u32,
    width: u32,
    items: u32,
) {
    let first = block_idx().x * (BLOCK * REORDER_ITEMS) + thread_idx().x;
    for item in (0..REORDER_ITEMS).map(|i| first + i * BLOCK).take_while(|&item| item < items) {
        let (row, column) = (item / width, item % width);
        let (a, b) = (row / rows, row % rows);
        let source = (a * from_plane + b * from_row + column) as usize;
        let destination = (a * to_plane + b * to_row + column) as usize;
        // SAFETY: the caller vouches for the rows, and each item belongs to one thread.
        unsafe {
            if PARTS == 2 {
                to.cast::<T::Pair>()
                    .add(destination)
                    .write(from.cast::<T::Pair>().add(source).read());
            } else {
                to.add(destination).write(from.add(source).read());
            }
        }
    }
}
