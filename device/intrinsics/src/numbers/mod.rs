//! Intrinsics that compute.

pub(crate) mod amd;
pub mod bits;
pub mod dot;
mod exact;
pub mod fast;
mod float;
mod float16;
mod instructions16;
pub mod matrix;
pub mod non_temporal;
mod packed;
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod reduction;
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod substitutes;
mod wide;

pub use float::Float;
pub use float16::{Bf16, F16};
pub use packed::{Bf16x2, F16x2};
pub use wide::Wide;
