//! Matrix product on the matrix cores: MFMA on gfx9, WMMA on gfx11 and gfx12, and NVIDIA's.

use ruddle_device::matrix::Tile;
use ruddle_device::{Disjoint2D, F16, barrier, block_idx, kernel, shared, thread_idx, wave};

/// The side of the square of the product that a block computes.
pub const SIDE: usize = 32;

/// Sets `product` to `a` times `b`. A row of `a` has `depth` items, a multiple of 16, and both sides
/// of the product are multiples of [`SIDE`].
#[kernel(block = (SIDE, SIDE / 8))]
pub fn multiply_halves(a: &[F16], b: &[F16], depth: usize, mut product: Disjoint2D<f32, 8, 1>) {
    let (square, columns) = (shared!([f32; SIDE * SIDE]), product.columns());
    let (top, left) = (block_idx().y as usize * SIDE, block_idx().x as usize * SIDE);
    // A wave works on a tile together. The block has two waves or four, and the square four tiles.
    for tile in (wave::id() as usize..4).step_by(wave::count() as usize) {
        let (y, x) = (tile / 2 * 16, tile % 2 * 16);
        let mut sum = Tile::zero();
        for k in (0..depth).step_by(16) {
            let rows = Tile::load(&a[(top + y) * depth + k..], depth);
            sum.add_product(rows, Tile::load(&b[k * columns + left + x..], columns));
        }
        // Which lane holds which item depends on the processor, so they go through shared memory.
        sum.for_each(|row, column, value| square.set((y + row) * SIDE + x + column, value));
    }
    barrier();
    let (y, x) = (thread_idx().y as usize * 8, thread_idx().x as usize);
    for row in y..y + 8 {
        product[(top + row, left + x)] = square.get(row * SIDE + x);
    }
}
