//! The operations that come with the library, and the values that its kernels combine.

use core::cmp::Ordering;

use ruddle_device::{Operation, Pod, Zeroable};

use crate::key::Key;

/// A primitive integer or float.
pub trait Number: Key + PartialOrd {
    /// The sum. Integers wrap.
    fn plus(self, other: Self) -> Self;

    /// The value of `self as f64`.
    fn to_f64(self) -> f64;
}

macro_rules! numbers {
    ($($plus:path: $($ty:ty),*;)*) => {$($(
        impl Number for $ty {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*)*};
}

numbers! {
    Self::wrapping_add: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize;
    core::ops::Add::add: f32, f64;
}

#[inline(always)]
fn total_order<K: Key>(a: K, b: K) -> Ordering {
    K::FLIP.apply(bytemuck::cast(a)).cmp(&K::FLIP.apply(bytemuck::cast(b)))
}

/// The total order or its reverse, but with every NaN last.
#[inline(always)]
fn nan_last<T: Number>(a: T, b: T, is_reversed: bool) -> Ordering {
    match [a, b].map(|it| it.partial_cmp(&it).is_none()) {
        [false, false] if is_reversed => total_order(b, a),
        [false, false] => total_order(a, b),
        [a, b] => a.cmp(&b),
    }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident<$bound:path> = |$($argument:ident),*| -> $output:ty $body:block)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name;

        impl<T: $bound> Operation<($(operations!(@item $argument),)*)> for $name {
            type Output = $output;

            #[inline(always)]
            fn call(self, ($($argument,)*): ($(operations!(@item $argument),)*)) -> $output $body
        }
    )*};
    (@item $argument:ident) => { T };
}

operations! {
    /// Adds numbers. Integers wrap.
    #[doc(alias = "plus")]
    Sum<Number> = |a, b| -> T { a.plus(b) }
    /// The lesser number. Of floats, a NaN loses and `-0.0` is less than `0.0`.
    #[doc(alias = "minimum")]
    Min<Number> = |a, b| -> T { if nan_last(b, a, false).is_lt() { b } else { a } }
    /// The greater number. Of floats, a NaN loses and `0.0` is greater than `-0.0`.
    #[doc(alias = "maximum")]
    Max<Number> = |a, b| -> T { if nan_last(b, a, true).is_lt() { b } else { a } }
    /// Compares numbers in the order of [`Key`], which is the order of a sort.
    #[doc(alias = "less")]
    Ascending<Key> = |a, b| -> Ordering { total_order(a, b) }
    /// Compares numbers in the opposite order.
    #[doc(alias = "greater")]
    Descending<Key> = |a, b| -> Ordering { total_order(b, a) }
    /// Whether `a == b`.
    #[doc(alias = "equal_to")]
    Equal<PartialEq> = |a, b| -> bool { a == b }
    /// Its argument.
    Identity<Copy> = |a| -> T { a }
}

/// The order in which `argmin` or `argmax` looks for the first.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Extreme {
    /// Zero for the least.
    pub is_greatest: u32,
}

impl<T: Number> Operation<(T, T)> for Extreme {
    type Output = Ordering;

    #[inline(always)]
    fn call(self, (a, b): (T, T)) -> Ordering {
        nan_last(a, b, self.is_greatest != 0)
    }
}

/// Counts an unsigned integer in the bin of its own value.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ByValue;

impl<T: Into<u64>> Operation<(T,)> for ByValue {
    type Output = usize;

    #[inline(always)]
    fn call(self, (item,): (T,)) -> usize {
        item.into() as usize
    }
}

/// Cuts the numbers from `low` to below `high` into bins of one width, reckoned in `f64`. Any other number, or a NaN, is in
/// no bin. `histogram` refuses one whose range is empty or endless, or whose `bins` are not as many as its counts.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "HistogramEven", alias = "histogram_even")]
pub struct Even {
    /// The start of the first bin.
    pub low: f64,
    /// The end of the last.
    pub high: f64,
    /// How many there are.
    pub bins: usize,
}

impl<T: Number> Operation<(T,)> for Even {
    type Output = usize;

    #[inline(always)]
    fn call(self, (item,): (T,)) -> usize {
        let (Self { low, high, bins }, item) = (self, item.to_f64());
        // Multiplying first keeps a whole number that starts a bin in that bin.
        let bin = ((item - low) * bins as f64 / (high - low)) as usize;
        if low <= item && item < high { bin.min(bins.wrapping_sub(1)) } else { usize::MAX }
    }
}

/// An item, and its place in a slice.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
#[doc(alias = "KeyValuePair")]
pub struct Indexed<T>
where
    T: Copy,
{
    pub(crate) index: u64,
    pub(crate) value: T,
}

impl<T: Copy> Indexed<T> {
    /// Its place.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The item.
    #[inline(always)]
    pub fn value(self) -> T {
        self.value
    }
}
