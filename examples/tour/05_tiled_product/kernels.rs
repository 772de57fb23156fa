//! Matrix product and transpose, through tiles in shared memory.

use ruddle_device::{Disjoint2D, barrier, block_idx, kernel, shared, thread_idx};

/// An item of a matrix that is stored row by row, or zero outside it.
fn item(matrix: &[f32], columns: usize, (row, column): (usize, usize)) -> f32 {
    matrix.get(row * columns + column).copied().filter(|_| column < columns).unwrap_or(0.0)
}

/// Sets `product` to `a` times `b`. A row of `a` has `depth` items.
#[kernel(block = (TILE, TILE), instances(<16>))]
pub fn multiply<const TILE: usize>(
    a: &[f32],
    b: &[f32],
    depth: usize,
    mut product: Disjoint2D<f32>,
) {
    let (left, right) = (shared!([f32; TILE * TILE]), shared!([f32; TILE * TILE]));
    let (x, y) = (thread_idx().x as usize, thread_idx().y as usize);
    let ((row, column), mut sum) = (product.position(), 0.0);
    for start in (0..depth).step_by(TILE) {
        left.set(y * TILE + x, item(a, depth, (row, start + x)));
        right.set(y * TILE + x, item(b, product.columns(), (start + y, column)));
        barrier();
        sum += (0..TILE).map(|k| left.get(y * TILE + k) * right.get(k * TILE + x)).sum::<f32>();
        barrier();
    }
    if let Some(out) = product.get_mut((row, column)) {
        *out = sum;
    }
}

/// Sets `to` to the transpose of `from`. Neighbouring threads read neighbouring items, and write them.
#[kernel(block = (16, 16))]
pub fn transpose(from: &[f32], mut to: Disjoint2D<f32>) {
    // The spare item of each row puts the items of a column into different banks.
    let tile = shared!([f32; 16 * 17]);
    let (x, y) = (thread_idx().x as usize, thread_idx().y as usize);
    let (top, left) = (block_idx().x as usize * 16, block_idx().y as usize * 16);
    tile.set(y * 17 + x, item(from, to.rows(), (top + y, left + x)));
    barrier();
    if let Some(out) = to.get_mut(to.position()) {
        *out = tile.get(x * 17 + y);
    }
}
