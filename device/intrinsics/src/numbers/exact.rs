//! The operations that IEEE 754 defines to the last bit, and that LLVM gets right on every target.
//! They have libm's names, and stand for libm on the host.

use crate::ir::ir;

macro_rules! exact {
    ($($intrinsic:literal: $single:ident, $double:ident($($argument:ident),*);)*) => {$(
        ir! {
            safe fn $single($($argument: f32),*) -> f32 {
                gpu: concat!("llvm.", $intrinsic, ".f32"), host: libm::$single($($argument),*)
            }
            safe fn $double($($argument: f64),*) -> f64 {
                gpu: concat!("llvm.", $intrinsic, ".f64"), host: libm::$double($($argument),*)
            }
        }
    )*};
}

exact! {
    "floor": floorf, floor(x);
    "ceil": ceilf, ceil(x);
    "round": roundf, round(x);
    "roundeven": roundevenf, roundeven(x);
    "trunc": truncf, trunc(x);
    "sqrt": sqrtf, sqrt(x);
    "fma": fmaf, fma(a, b, c);
}

ir! {
    safe fn ldexpf(x: f32, n: i32) -> f32 { gpu: "llvm.ldexp.f32.i32", host: libm::ldexpf(x, n) }
    safe fn ldexp(x: f64, n: i32) -> f64 { gpu: "llvm.ldexp.f64.i32", host: libm::ldexp(x, n) }
}

/// libm's own is recursive, and so needs a stack.
macro_rules! frexp {
    ($($name:ident: $ty:ident as $ir:literal),*) => {$(
        #[inline(always)]
        pub fn $name(x: $ty) -> ($ty, i32) {
            ir! {
                safe fn split(x: $ty, exponent: &mut i32) -> $ty {
                    gpu: concat!(
                        "%both = call {", $ir, ", i32} @llvm.frexp(", $ir, " %0)\n",
                        "%exponent = extractvalue {", $ir, ", i32} %both, 1\n",
                        "store i32 %exponent, ptr %1\n",
                        "%r = extractvalue {", $ir, ", i32} %both, 0"
                    ),
                    host: {
                        let fraction;
                        (fraction, *exponent) = libm::$name(x);
                        fraction
                    }
                }
            }
            // LLVM leaves the exponent of an infinity or a NaN unspecified.
            let mut exponent = 0;
            let fraction = if x.is_finite() { split(x, &mut exponent) } else { x };
            (fraction, exponent)
        }
    )*};
}
frexp!(frexpf: f32 as "float", frexp: f64 as "double");
