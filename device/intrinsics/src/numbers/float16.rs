//! The two 16-bit floating-point formats.

use core::cmp::Ordering;
use core::fmt;

use super::instructions16::{brain, convert, single};
use crate::{Pod, Zeroable};

/// An IEEE half-precision number: HIP's `__half`. It has 11 bits of precision, and reaches 65504.
///
/// Conversions and arithmetic round correctly, to nearest, and keep subnormal numbers. On the host
/// it converts to and from `half::f16`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct F16(u16);

/// The upper half of an `f32`: HIP's `__hip_bfloat16`. It has 8 bits of precision, and an `f32`'s
/// range.
///
/// Conversions and operators round correctly, to nearest, and keep subnormal numbers. Arithmetic is
/// done in `f32`, so a long computation is both faster and better in that. On the host it converts
/// to and from `half::bf16`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bf16(u16);

/// Implements the four operators, and their assigning forms, with the methods of `$raw`.
macro_rules! operators {
    ($ty:ident, $raw:ident) => {
        operators!(@each $ty, $raw:
            Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
            Mul mul MulAssign mul_assign, Div div DivAssign div_assign
        );
    };
    (@each $ty:ident, $raw:ident: $($Op:ident $op:ident $Assign:ident $assign:ident),*) => {$(
        impl core::ops::$Op for $ty {
            type Output = Self;

            #[inline(always)]
            fn $op(self, other: Self) -> Self {
                Self($raw::$op(self.0, other.0))
            }
        }

        impl core::ops::$Assign for $ty {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                self.0 = $raw::$op(self.0, other.0);
            }
        }
    )*};
}
pub(super) use operators;

const SIGN: u16 = 0x8000;

macro_rules! scalar {
    ($ty:ident, $raw:ident, $narrow:path, $widen:path, $foreign:ident, $fraction_bits:literal) => {
        impl $ty {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self(0x3fff & Self::INFINITY.0);
            /// The largest finite number.
            pub const MAX: Self = Self(Self::INFINITY.0 - 1);
            /// Positive infinity.
            pub const INFINITY: Self = Self(0x7fff >> $fraction_bits << $fraction_bits);

            /// The number that has these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u16 {
                self.0
            }

            /// The number nearest to `x`.
            #[inline(always)]
            pub fn from_f32(x: f32) -> Self {
                Self($narrow(x))
            }

            /// The number nearest to `x`, which going through an `f32` could miss.
            #[inline(always)]
            pub fn from_f64(x: f64) -> Self {
                Self::from_f32(convert::round_to_odd(x))
            }

            /// The same number as an `f32`.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                $widen(self.0)
            }

            /// Whether it is not a number.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.abs().0 > Self::INFINITY.0
            }

            /// The magnitude.
            #[inline(always)]
            pub const fn abs(self) -> Self {
                Self(self.0 & !SIGN)
            }

            /// The lesser of two numbers. If one is NaN, the other.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                Self($raw::min(self.0, other.0))
            }

            /// The greater of two numbers. If one is NaN, the other.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                Self($raw::max(self.0, other.0))
            }

            /// `self * a + b`, with the product exact. An [`F16`] is rounded once, and a [`Bf16`] to
            /// `f32` first.
            #[inline(always)]
            pub fn mul_add(self, a: Self, b: Self) -> Self {
                Self($raw::mul_add(self.0, a.0, b.0))
            }
        }

        operators!($ty, $raw);

        impl core::ops::Neg for $ty {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ SIGN)
            }
        }

        impl PartialEq for $ty {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $ty {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl From<$ty> for f32 {
            #[inline(always)]
            fn from(x: $ty) -> Self {
                x.to_f32()
            }
        }

        impl From<$ty> for f64 {
            #[inline(always)]
            fn from(x: $ty) -> Self {
                x.to_f32().into()
            }
        }

        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }

        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        impl From<half::$foreign> for $ty {
            fn from(x: half::$foreign) -> Self {
                Self(x.to_bits())
            }
        }

        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        impl From<$ty> for half::$foreign {
            fn from(x: $ty) -> Self {
                Self::from_bits(x.0)
            }
        }
    };
}

scalar!(F16, single, convert::to_f16, convert::from_f16, f16, 10);
scalar!(Bf16, brain, convert::to_bf16, convert::from_bf16, bf16, 7);
