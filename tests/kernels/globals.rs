//! Kernels that use device globals.

use ruddle_device::Ordering::Relaxed;
use ruddle_device::{Atomic, Disjoint, Scope, global, kernel};

/// The coefficients of a line, which only the host changes.
#[global]
pub static LINE: [f32; 2] = [2.0, 1.0];

/// Items that [`apply_line()`] has seen.
#[global]
pub static SEEN: Atomic<u64> = Atomic::new(0);

/// How many of them were at even and at odd indices.
#[global]
pub static PARITIES: [Atomic<u32>; 2] = [Atomic::new(10), Atomic::new(20)];

/// No kernel uses it.
#[global]
pub static UNUSED: u8 = 5;

/// Puts each item through [`LINE`], and counts it.
#[kernel]
pub fn apply_line(mut items: Disjoint<f32>) {
    for (index, item) in items.grid_stride() {
        *item = LINE[0] * *item + LINE[1];
        SEEN.fetch_add(1, Relaxed, Scope::Device);
        PARITIES[index % 2].fetch_add(1, Relaxed, Scope::Device);
    }
}
