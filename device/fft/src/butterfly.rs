//! Small forward transforms of the points that a thread holds in registers.

use core::convert::identity;

use num_complex::Complex;

use crate::Real;
use crate::real::{quarter, scale_add, times};
use crate::repeat::{unrolled, zeros};
use crate::roots::roots;

/// `z × root(k, N)`, for a constant `k`.
#[inline(always)]
fn turn<T: Real, const N: usize>(z: Complex<T>, k: usize) -> Complex<T> {
    if k == 0 {
        z
    } else if 4 * k == N {
        quarter(z)
    } else {
        let Complex { re, im } = const { &roots::<N>() }[k % N];
        times(z, Complex::new(T::nearest(re), T::nearest(im)))
    }
}

/// A transform of `N` points.
pub trait Dft<const N: usize>: Real {
    fn dft(x: [Complex<Self>; N]) -> [Complex<Self>; N];
}

#[inline(always)]
fn two<T: Real>([a, b]: [Complex<T>; 2]) -> [Complex<T>; 2] {
    [a + b, a - b]
}

/// Outputs `k` and `N − k` share their products, as do inputs `n` and `N − n`.
#[inline(always)]
fn odd<T: Real, const N: usize>(x: [Complex<T>; N]) -> [Complex<T>; N] {
    let (mut y, mut pairs) = (x, zeros::<_, 6>());
    unrolled!(n < N => if n < N / 2 {
        pairs[n] = two([x[n + 1], x[N - 1 - n]]);
        y[0] = y[0] + pairs[n][0];
    });
    unrolled!(k < N => if k < N / 2 {
        // The odd part is summed over its first factor, which then goes into the last additions for nothing.
        let (roots, mut even, mut odd) = (const { &roots::<N>() }, x[0], pairs[0][1]);
        let sine = roots[k + 1].im;
        unrolled!(n < N => if n < N / 2 {
            let (root, [sum, difference]) = (roots[(k + 1) * (n + 1) % N], pairs[n]);
            even = scale_add(sum, T::nearest(root.re), even);
            odd = if n == 0 { odd } else { scale_add(difference, T::nearest(root.im / sine), odd) };
        });
        y[k + 1] = scale_add(quarter(odd), T::nearest(-sine), even);
        y[N - 1 - k] = scale_add(quarter(odd), T::nearest(sine), even);
    });
    y
}

/// Cooley and Tukey's step, for `N = A × B`.
#[inline(always)]
fn product<T: Dft<A> + Dft<B>, const A: usize, const B: usize, const N: usize>(
    x: [Complex<T>; N],
) -> [Complex<T>; N] {
    let (mut y, mut between) = (x, zeros::<[_; B], A>());
    unrolled!(b < B => {
        let mut column = zeros();
        unrolled!(a < A => column[a] = x[a * B + b]);
        let column = <T as Dft<A>>::dft(column);
        unrolled!(a < A => between[a][b] = turn::<T, N>(column[a], a * b));
    });
    unrolled!(a < A => {
        let row = <T as Dft<B>>::dft(between[a]);
        unrolled!(b < B => y[b * A + a] = row[b]);
    });
    y
}

/// Good and Thomas's step, which needs no twiddle factors, for `A` and `B` with no common factor.
#[inline(always)]
fn coprime<T: Dft<A> + Dft<B>, const A: usize, const B: usize, const N: usize>(
    x: [Complex<T>; N],
) -> [Complex<T>; N] {
    let (mut y, mut between) = (x, zeros::<[_; B], A>());
    unrolled!(b < B => {
        let mut column = zeros();
        unrolled!(a < A => column[a] = x[(a * B + b * A) % N]);
        let column = <T as Dft<A>>::dft(column);
        unrolled!(a < A => between[a][b] = column[a]);
    });
    unrolled!(a < A => between[a] = <T as Dft<B>>::dft(between[a]));
    unrolled!(k < N => y[k] = between[k % A][k % B]);
    y
}

macro_rules! radices {
    ($($radix:literal: $dft:expr,)*) => {
        /// What one stage can transform.
        pub const RADICES: &[usize] = &[$($radix),*];

        /// Whether it is one of [`RADICES`].
        pub const fn is_radix(number: usize) -> bool {
            matches!(number, $($radix)|*)
        }

        $(impl<T: Real> Dft<$radix> for T {
            #[inline(always)]
            fn dft(x: [Complex<T>; $radix]) -> [Complex<T>; $radix] {
                $dft(x)
            }
        })*

        /// Runs `$body` with the constant `$name` equal to `$value`, which is one of [`RADICES`].
        macro_rules! with_radix {
            ($name:ident = $value:expr => $body:expr) => {
                match $value {
                    $($radix => {
                        const $name: usize = $radix;
                        $body
                    })*
                    _ => {}
                }
            };
        }
        pub(crate) use with_radix;
    };
}

radices! {
    32: product::<T, 4, 8, 32>,
    27: product::<T, 3, 9, 27>,
    25: product::<T, 5, 5, 25>,
    20: coprime::<T, 4, 5, 20>,
    16: product::<T, 4, 4, 16>,
    15: coprime::<T, 3, 5, 15>,
    13: odd,
    12: coprime::<T, 3, 4, 12>,
    11: odd,
    10: coprime::<T, 2, 5, 10>,
    9: product::<T, 3, 3, 9>,
    8: product::<T, 2, 4, 8>,
    7: odd,
    6: coprime::<T, 2, 3, 6>,
    5: odd,
    4: product::<T, 2, 2, 4>,
    3: odd,
    2: two,
    1: identity,
}
