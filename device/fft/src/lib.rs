//! The kernels behind `ruddle-fft`. Use that crate; this one has no stable interface.

#![no_std]

mod butterfly;
mod halves;
mod place;
pub mod program;
mod real;
mod reorder;
mod ticket;
mod tile;
mod transform;

pub use butterfly::{RADICES, root};
pub use real::Real;
pub use reorder::*;
pub use transform::*;

/// A loop over `0..$count`, a constant of at most 16, that is unrolled whatever its size. That keeps
/// an array in registers. After `few`, the constant is at most 5.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {
        unrolled!($index < $count => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (few $index:ident < $count:expr => $body:expr) => {
        unrolled!($index < $count => $body; 0 1 2 3 4)
    };
    ($index:ident < $count:expr => $body:expr; $($value:literal)*) => {{
        const { assert!($count <= [$($value),*].len(), "the loop is too long to unroll") };
        $(if const { $count > $value } {
            // Not a literal, or rustc would refuse the passes that never run as out of bounds.
            let $index: usize = core::convert::identity($value);
            $body;
        })*
    }};
}
use unrolled;

ruddle_device::embed_kernels!();
