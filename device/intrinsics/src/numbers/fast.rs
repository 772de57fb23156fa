//! The hardware's approximations, for `f32`: HIP's `__expf` and its kin.
//!
//! Each is a few instructions. Subnormal inputs and results count as zero, and the last bits differ
//! between processors. On the host, `libm` stands in for those instructions.

use core::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

mod raw {
    crate::ir::ir! {
        safe fn exp2(x: f32) -> f32 {
            amd: "llvm.amdgcn.exp2.f32", ptx: "llvm.nvvm.ex2.approx.ftz.f32", host: libm::exp2f(x)
        }
        safe fn log2(x: f32) -> f32 {
            amd: "llvm.amdgcn.log.f32", ptx: "llvm.nvvm.lg2.approx.ftz.f", host: libm::log2f(x)
        }
        // AMD's instructions take turns, and LLVM knows which processors need them reduced.
        safe fn sin(x: f32) -> f32 {
            amd: "%r = call afn float @llvm.sin.f32(float %0)",
            ptx: "llvm.nvvm.sin.approx.ftz.f",
            host: libm::sinf(x)
        }
        safe fn cos(x: f32) -> f32 {
            amd: "%r = call afn float @llvm.cos.f32(float %0)",
            ptx: "llvm.nvvm.cos.approx.ftz.f",
            host: libm::cosf(x)
        }
        safe fn recip(x: f32) -> f32 {
            amd: "llvm.amdgcn.rcp.f32", ptx: "llvm.nvvm.rcp.approx.ftz.f", host: 1.0 / x
        }
        safe fn sqrt(x: f32) -> f32 {
            amd: "llvm.amdgcn.sqrt.f32", ptx: "llvm.nvvm.sqrt.approx.ftz.f", host: libm::sqrtf(x)
        }
        safe fn rsqrt(x: f32) -> f32 {
            amd: "llvm.amdgcn.rsq.f32",
            ptx: "llvm.nvvm.rsqrt.approx.ftz.f",
            host: 1.0 / libm::sqrtf(x)
        }
    }
}

macro_rules! fast {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($argument: f32),*) -> f32 {
            $body
        }
    )*};
}

fast! {
    /// 2 to the power `x`.
    exp2(x) = raw::exp2(x);
    /// e to the power `x`. The error grows with the magnitude of `x`.
    exp(x) = exp2(x * LOG2_E);
    /// 10 to the power `x`. The error grows with the magnitude of `x`.
    exp10(x) = exp2(x * LOG2_10);
    /// The logarithm to base 2. Near 1, only the absolute error is small.
    log2(x) = raw::log2(x);
    /// The natural logarithm. Near 1, only the absolute error is small.
    ln(x) = log2(x) * LN_2;
    /// The logarithm to base 10. Near 1, only the absolute error is small.
    log10(x) = log2(x) * LOG10_2;
    /// `x`, which must be positive, to the power `n`.
    powf(x, n) = exp2(n * log2(x));
    /// The sine. Only the absolute error is small, and it grows beyond ±π.
    sin(x) = raw::sin(x);
    /// The cosine. Only the absolute error is small, and it grows beyond ±π.
    cos(x) = raw::cos(x);
    /// The tangent, as [`sin`] over [`cos`].
    tan(x) = div(sin(x), cos(x));
    /// `1 / x`.
    recip(x) = raw::recip(x);
    /// `x / y`. It is zero if the magnitude of `y` exceeds 2^126.
    div(x, y) = x * recip(y);
    /// The square root.
    sqrt(x) = raw::sqrt(x);
    /// `1 / sqrt(x)`.
    rsqrt(x) = raw::rsqrt(x);
}
