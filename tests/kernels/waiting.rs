//! A kernel that holds its stream up, so that a test can see what waits for it.

use ruddle_device::Ordering::Acquire;
use ruddle_device::{Atomic, Scope, kernel, pause, wall_clock};

/// Waits until `flag[0]` is set. It panics after `patience` ticks, so that no test can hang.
#[kernel]
pub fn wait_for(flag: &[Atomic<u32>], patience: u64) {
    let start = wall_clock();
    while flag[0].load(Acquire, Scope::System) == 0 {
        assert!(wall_clock() - start < patience, "the flag was never set");
        pause();
    }
}
