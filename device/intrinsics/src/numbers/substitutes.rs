//! What the link step calls in place of some of libm's functions, in whichever crate uses them.
//!
//! Each gives the bits that libm's own would. `__ruddle.libm.<name>.<type>` replaces the functions
//! of libm that have that name, or that name and an `f`, and the same signature.

use super::{exact, reduction};

macro_rules! substitutes {
    ($($name:literal: $single:path, $double:path [$($argument:ident),*];)*) => {$(
        substitutes!(@one $name f32 $single [$($argument),*]);
        substitutes!(@one $name f64 $double [$($argument),*]);
    )*};
    (@one $name:literal $ty:ident $function:path [$($argument:ident),*]) => {
        const _: () = {
            #[unsafe(export_name = concat!("__ruddle.libm.", $name, ".", stringify!($ty)))]
            fn substitute($($argument: $ty),*) -> $ty {
                $function($($argument),*)
            }
        };
    };
}

// Knowing of no instructions on a GPU, libm computes these with integers.
substitutes! {
    "sqrt": exact::sqrtf, exact::sqrt [x];
    "fma": exact::fmaf, exact::fma [a, b, c];
    "floor": exact::floorf, exact::floor [x];
    "ceil": exact::ceilf, exact::ceil [x];
    "round": exact::roundf, exact::round [x];
    "trunc": exact::truncf, exact::trunc [x];
}

/// libm's own keeps 560 bytes of arrays in scratch memory, which every kernel that calls `sin`
/// would then need.
#[unsafe(export_name = "__ruddle.libm.rem_pio2_large.f64")]
fn rem_pio2_large(angle: &[f64], reduced: &mut [f64], exponent: i32, precision: usize) -> i32 {
    let digits = [0, 1, 2].map(|at| angle.get(at).map_or(0, |&digit| digit as u32));
    let (quarters, parts) = reduction::reduce(digits, exponent, precision != 0);
    for (slot, &part) in reduced.iter_mut().zip(&parts) {
        *slot = part;
    }
    quarters as i32
}

/// What `%` becomes in PTX, where LLVM's own form is wrong once the quotient is inexact.
#[cfg(target_arch = "nvptx64")]
mod remainder {
    #[unsafe(export_name = "__ruddle.remainder.f32")]
    fn single(x: f32, y: f32) -> f32 {
        libm::fmodf(x, y)
    }

    #[unsafe(export_name = "__ruddle.remainder.f64")]
    fn double(x: f64, y: f64) -> f64 {
        libm::fmod(x, y)
    }
}
