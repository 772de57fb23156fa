//! The numbers that waves and blocks can sum and compare.

use bytemuck::Pod;

pub trait Operations: Pod {
    /// The identities of the three operations.
    const NOTHING: Self;
    const NO_LEAST: Self;
    const NO_GREATEST: Self;

    fn plus(a: Self, b: Self) -> Self;
    fn least(a: Self, b: Self) -> Self;
    fn greatest(a: Self, b: Self) -> Self;
}

/// What `sum`, `min` and `max` of a [`wave`](crate::wave) or a [`block`](crate::block) take: the
/// integers up to 64 bits, `f32` and `f64`.
///
/// Sums of integers wrap, and a sum of negative zeros may be positive. The least and the greatest of
/// floats ignore NaN, as `f32::min` does.
pub trait Number: Operations {}

macro_rules! numbers {
    ($($ty:ty),*: $plus:expr, $nothing:expr, $no_least:expr, $no_greatest:expr) => {$(
        impl Number for $ty {}

        impl Operations for $ty {
            const NOTHING: Self = $nothing;
            const NO_LEAST: Self = $no_least;
            const NO_GREATEST: Self = $no_greatest;

            #[inline(always)]
            fn plus(a: Self, b: Self) -> Self {
                $plus(a, b)
            }
            #[inline(always)]
            fn least(a: Self, b: Self) -> Self {
                a.min(b)
            }
            #[inline(always)]
            fn greatest(a: Self, b: Self) -> Self {
                a.max(b)
            }
        }
    )*};
}

numbers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize: Self::wrapping_add, 0, Self::MAX, Self::MIN);
// A positive zero is what DPP supplies for nothing, so the move can fold into the addition.
numbers!(f32, f64: core::ops::Add::add, 0.0, Self::NAN, Self::NAN);

/// Defines the sums and extremes of a group from its `reduce` and its scans.
macro_rules! conveniences {
    ($members:literal) => {
        $crate::threads::number::conveniences! { @
            sum: reduce(NOTHING, plus) "The sum of `value` over " $members ".",
            min: reduce(NO_LEAST, least) "The least `value` of " $members ".",
            max: reduce(NO_GREATEST, greatest) "The greatest `value` of " $members ".",
            inclusive_sum: inclusive_scan(NOTHING, plus)
                "The sum of `value` over " $members ", up to and including this one.",
            exclusive_sum: exclusive_scan(NOTHING, plus)
                "The sum of `value` over " $members " before this one.",
        }
    };
    (@ $($name:ident: $general:ident($identity:ident, $operation:ident) $($doc:literal)*,)*) => {$(
        #[doc = concat!($($doc),*)]
        #[inline(always)]
        pub fn $name<T: $crate::Number>(value: T) -> T {
            $general(value, T::$identity, T::$operation)
        }
    )*};
}
pub(super) use conveniences;
