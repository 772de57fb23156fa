//! A cooperative solver: Jacobi's iteration, to convergence, in one launch.

use ruddle_device::Ordering::Relaxed;
use ruddle_device::{Atomic, Grid, Scope, global_rank, global_size, kernel, wave};

/// What the matrix has on its diagonal. The two items beside that are -1.
pub const DIAGONAL: f32 = 3.0;

/// Solves the system for the right side `b`, until no item moves by more than `tolerance`.
///
/// Threads read what others wrote, so the vectors are atomics; relaxed ones are enough between
/// syncs. `changes` comes zeroed, and gets each round's largest move. Its length limits the rounds.
#[kernel(cooperative, max_block = 256)]
pub fn solve(
    mut grid: Grid,
    b: &[f32],
    x: &[Atomic<f32>],
    spare: &[Atomic<f32>],
    changes: &[Atomic<f32>],
    tolerance: f32,
) {
    for change in changes {
        sweep(b, x, spare);
        grid.sync();
        let largest = wave::max(sweep(b, spare, x));
        if wave::lane() == 0 {
            change.fetch_max(largest, Relaxed, Scope::Device);
        }
        grid.sync();
        // Every thread reads the same number, so all leave together.
        if change.load(Relaxed, Scope::Device) <= tolerance {
            break;
        }
    }
}

/// Improves this thread's items, and returns their largest move.
fn sweep(b: &[f32], from: &[Atomic<f32>], to: &[Atomic<f32>]) -> f32 {
    let old = |i: usize| from.get(i).map_or(0.0, |item| item.load(Relaxed, Scope::Device));
    (global_rank()..b.len()).step_by(global_size()).fold(0.0, |largest, i| {
        let new = (b[i] + old(i.wrapping_sub(1)) + old(i + 1)) / DIAGONAL;
        to[i].store(new, Relaxed, Scope::Device);
        largest.max((new - old(i)).abs())
    })
}
