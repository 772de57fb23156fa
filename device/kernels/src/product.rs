//! A matrix product, the emulator's benchmark of arithmetic and shared memory.

use ruddle_device::{Disjoint2D, Float, barrier, block_idx, kernel, shared, thread_idx};

/// The side of the square of the product that a block computes.
pub const SGEMM_TILE: usize = 64;
/// How far along the shared dimension one pair of tiles reaches.
const DEPTH: usize = 16;
/// Four spare items in each row of the transposed tile spread its writes over the banks.
const PITCH: usize = SGEMM_TILE + 4;

/// Sets `c` to `a` times `b`. All are square, with a side that is a multiple of [`SGEMM_TILE`], and
/// the grid has a block for each tile.
#[kernel(block = (16, 16))]
pub fn sgemm(a: &[f32], b: &[f32], mut c: Disjoint2D<f32, 4, 4>) {
    let (left, right) = (shared!([f32; DEPTH * PITCH]), shared!([f32; DEPTH * SGEMM_TILE]));
    let (x, y, n) = (thread_idx().x as usize, thread_idx().y as usize, c.columns());
    let [top, first] = [block_idx().y, block_idx().x].map(|block| block as usize * SGEMM_TILE);
    let mut sums = [[0.0f32; 4]; 4];
    for start in (0..n).step_by(DEPTH) {
        for part in 0..4 {
            let across = 16 * part;
            left.set(x * PITCH + y + across, a[(top + y + across) * n + start + x]);
            right.set(y * SGEMM_TILE + x + across, b[(start + y) * n + first + x + across]);
        }
        barrier();
        for k in 0..DEPTH {
            for (i, row) in sums.iter_mut().enumerate() {
                for (j, sum) in row.iter_mut().enumerate() {
                    let factor = left.get(k * PITCH + 4 * y + i);
                    *sum = Float::mul_add(factor, right.get(k * SGEMM_TILE + 4 * x + j), *sum);
                }
            }
        }
        barrier();
    }
    let (row, column) = c.position();
    for (i, sums) in sums.iter().enumerate() {
        for (j, &sum) in sums.iter().enumerate() {
            c[(row + i, column + j)] = sum;
        }
    }
}

/// Does nothing, to time a launch.
#[kernel]
pub fn empty() {}
