//! The two precisions.

use num_complex::Complex;
use num_traits::Signed;
use ruddle_device::{Float, Pod, Scatter, Wide};

use crate::roots::roots;

/// `f32` or `f64`.
pub trait Real: Float + Signed {
    /// A complex number, aligned so that it moves in one access.
    #[doc(hidden)]
    type Pair: Pod;

    /// The nearest value.
    #[doc(hidden)]
    fn nearest(value: f64) -> Self;

    /// The `N` powers of `root(1, N)`, which the compiler works out.
    #[doc(hidden)]
    fn roots<const N: usize>() -> &'static [Self::Pair; N];
}

macro_rules! reals {
    ($($real:ty: $pair:ty),*) => {$(
        impl Real for $real {
            type Pair = $pair;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn roots<const N: usize>() -> &'static [$pair; N] {
                &const {
                    let exact = roots::<N>();
                    let (mut all, mut k) = ([bytemuck::must_cast([0.0 as Self; 2]); N], 0);
                    while k < N {
                        all[k] = bytemuck::must_cast([exact[k].re as Self, exact[k].im as Self]);
                        k += 1;
                    }
                    all
                }
            }
        }
    )*};
}
reals!(f32: u64, f64: Wide<[f64; 2]>);

/// An array as complex numbers.
#[inline(always)]
pub fn pairs<T: Real>(reals: Scatter<T>) -> Scatter<T::Pair> {
    reals.try_cast().expect("complex numbers are not aligned to their size")
}

#[inline(always)]
pub fn pack<T: Real>(number: Complex<T>) -> T::Pair {
    bytemuck::must_cast([number.re, number.im])
}

#[inline(always)]
pub fn unpack<T: Real>(pair: T::Pair) -> Complex<T> {
    let [re, im] = bytemuck::must_cast(pair);
    Complex::new(re, im)
}

/// `a × b`, in four instructions.
#[inline(always)]
pub fn times<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re.mul_add(b.re, -(a.im * b.im)), a.re.mul_add(b.im, a.im * b.re))
}

/// `z × −i`.
#[inline(always)]
pub fn quarter<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.im, -z.re)
}

/// `a × factor + b`.
#[inline(always)]
pub fn scale_add<T: Real>(a: Complex<T>, factor: T, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re.mul_add(factor, b.re), a.im.mul_add(factor, b.im))
}
