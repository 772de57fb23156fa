//! A transpose through shared memory.

use ruddle_device::Ordering::Relaxed;
use ruddle_device::{Atomic, Scope, View2D, barrier, block_idx, kernel, shared, thread_rank};

use crate::BLOCK;

/// The side of the square that a block transposes.
pub const TRANSPOSE_TILE: u32 = 32;
/// A spare item in each row spreads a column over the banks.
const PITCH: u32 = TRANSPOSE_TILE + 1;
/// The rows that a block takes at once.
const ROWS: u32 = BLOCK / TRANSPOSE_TILE;

/// Transposes a matrix of `rows` by `columns`. The grid has a block for each tile of `input`.
///
/// A block writes far from where the grid would deal it items, so the output is atomic. At this
/// ordering and scope, its stores are plain ones.
#[kernel(block = BLOCK)]
pub fn transpose(input: &[f32], output: &[Atomic<f32>], rows: u32, columns: u32) {
    let (input, output) = (View2D::new(input, rows, columns), View2D::new(output, columns, rows));
    let tile = shared!([f32; (TRANSPOSE_TILE * PITCH) as usize]);
    let (x, y) = (thread_rank() % TRANSPOSE_TILE, thread_rank() / TRANSPOSE_TILE);
    let (top, left) = (block_idx().y * TRANSPOSE_TILE, block_idx().x * TRANSPOSE_TILE);
    for y in (0..TRANSPOSE_TILE / ROWS).map(|part| y + part * ROWS) {
        if let Some(&item) = input.get((top + y, left + x)) {
            tile.set((y * PITCH + x) as usize, item);
        }
    }
    barrier();
    for y in (0..TRANSPOSE_TILE / ROWS).map(|part| y + part * ROWS) {
        if let Some(item) = output.get((left + y, top + x)) {
            item.store(tile.get((x * PITCH + y) as usize), Relaxed, Scope::Block);
        }
    }
}
