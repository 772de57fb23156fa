//! Pairs of 16-bit floats in one register.

use core::fmt;

use super::float16::operators;
use super::instructions16::{brain_pair, pair};
use crate::{Bf16, F16, Pod, Zeroable};

/// Two [`F16`]s, laid out as an array but aligned to 4 bytes: HIP's `__half2`.
///
/// Operators work on each, and except for division one instruction does both.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct F16x2(u32);

/// Two [`Bf16`]s, laid out as an array but aligned to 4 bytes: HIP's `__hip_bfloat162`.
///
/// Operators work on each.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bf16x2(u32);

const SIGNS: u32 = 0x8000_8000;

macro_rules! packed {
    ($ty:ident of $item:ident, $raw:ident) => {
        impl $ty {
            /// A pair whose first number is in the low half.
            #[inline(always)]
            pub const fn new(first: $item, second: $item) -> Self {
                Self(first.to_bits() as u32 | (second.to_bits() as u32) << 16)
            }

            /// The same number twice.
            #[inline(always)]
            pub const fn splat(item: $item) -> Self {
                Self::new(item, item)
            }

            /// Both numbers.
            #[inline(always)]
            pub const fn to_array(self) -> [$item; 2] {
                [$item::from_bits(self.0 as u16), $item::from_bits((self.0 >> 16) as u16)]
            }

            /// The numbers nearest to two `f32`s.
            #[inline(always)]
            pub fn from_f32([first, second]: [f32; 2]) -> Self {
                Self::new($item::from_f32(first), $item::from_f32(second))
            }

            /// Both numbers as `f32`s.
            #[inline(always)]
            pub fn to_f32(self) -> [f32; 2] {
                let [first, second] = self.to_array();
                [first.to_f32(), second.to_f32()]
            }

            /// The magnitude of each.
            #[inline(always)]
            pub const fn abs(self) -> Self {
                Self(self.0 & !SIGNS)
            }

            #[doc = concat!("[`", stringify!($item), "::min`] of each.")]
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                Self($raw::min(self.0, other.0))
            }

            #[doc = concat!("[`", stringify!($item), "::max`] of each.")]
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                Self($raw::max(self.0, other.0))
            }

            #[doc = concat!("[`", stringify!($item), "::mul_add`] of each.")]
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
                Self(self.0 ^ SIGNS)
            }
        }

        impl PartialEq for $ty {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_array().fmt(f)
            }
        }
    };
}

packed!(F16x2 of F16, pair);
packed!(Bf16x2 of Bf16, brain_pair);
