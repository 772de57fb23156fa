//! Small forward transforms of the points that a thread holds in registers.

use core::f64::consts::FRAC_PI_4;

use num_complex::Complex;

use crate::program::POINTS;
use crate::real::{scale_add, times};
use crate::{Real, unrolled};

/// One thread's points.
pub type Points<T> = [Complex<T>; POINTS];

/// e^(−2πi × `k` / `n`). Whole quarter turns are exact, and the rest is within a unit in the last
/// place, because the series is only summed up to an eighth of a turn.
pub const fn root(k: usize, n: usize) -> Complex<f64> {
    let (eighth, rest) = (8 * (k % n) / n, 8 * (k % n) % n);
    let angle = FRAC_PI_4 * (if eighth % 2 == 0 { rest } else { n - rest }) as f64 / n as f64;
    let (mut cos, mut sin, mut term) = (1.0, 1.0, 20.0);
    while term > 0.0 {
        cos = 1.0 - cos * angle * angle / (term * (term - 1.0));
        sin = 1.0 - sin * angle * angle / (term * (term + 1.0));
        term -= 2.0;
    }
    let sin = if eighth % 2 == 0 { sin * angle } else { -sin * angle };
    match eighth.div_ceil(2) % 4 {
        0 => Complex::new(cos, -sin),
        1 => Complex::new(-sin, -cos),
        2 => Complex::new(-cos, sin),
        _ => Complex::new(sin, cos),
    }
}

const fn roots<const N: usize>() -> [Complex<f64>; N] {
    let (mut all, mut k) = ([Complex::new(0.0, 0.0); N], 0);
    while k < N {
        all[k] = root(k, N);
        k += 1;
    }
    all
}

#[inline(always)]
fn nearest_root<T: Real, const N: usize>(k: usize) -> Complex<T> {
    let Complex { re, im } = const { &roots::<N>() }[k % N];
    Complex::new(T::nearest(re), T::nearest(im))
}

/// `z × −i`.
#[inline(always)]
fn quarter<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.im, -z.re)
}

/// `z × root(k, N)`, for a constant `k`.
#[inline(always)]
fn turn<T: Real, const N: usize>(z: Complex<T>, k: usize) -> Complex<T> {
    if k == 0 {
        z
    } else if 4 * k == N {
        quarter(z)
    } else {
        times(z, nearest_root::<T, N>(k))
    }
}

/// A transform of `N` points.
trait Dft<const N: usize>: Real {
    fn dft(x: [Complex<Self>; N]) -> [Complex<Self>; N];
}

#[inline(always)]
fn two<T: Real>([a, b]: [Complex<T>; 2]) -> [Complex<T>; 2] {
    [a + b, a - b]
}

/// Outputs `k` and `N − k` share their products, as do inputs `n` and `N − n`.
#[inline(always)]
fn odd<T: Real, const N: usize>(x: [Complex<T>; N]) -> [Complex<T>; N] {
    let (mut y, mut pairs) = (x, [[x[0]; 2]; 3]);
    unrolled!(few n < N / 2 => {
        pairs[n] = two([x[n + 1], x[N - 1 - n]]);
        y[0] = y[0] + pairs[n][0];
    });
    unrolled!(few k < N / 2 => {
        let (mut even, mut odd) = (x[0], x[0]);
        unrolled!(few n < N / 2 => {
            let (root, [sum, difference]) = (nearest_root::<T, N>((k + 1) * (n + 1)), pairs[n]);
            even = scale_add(sum, root.re, even);
            odd = if n == 0 { difference * root.im } else { scale_add(difference, root.im, odd) };
        });
        [y[N - 1 - k], y[k + 1]] = two([even, quarter(odd)]);
    });
    y
}

/// Cooley and Tukey's step, for `N = A × B`.
#[inline(always)]
fn product<T: Dft<A> + Dft<B>, const A: usize, const B: usize, const N: usize>(
    x: [Complex<T>; N],
) -> [Complex<T>; N] {
    let (mut y, mut between) = (x, [[x[0]; B]; A]);
    unrolled!(few b < B => {
        let mut column = [x[0]; A];
        unrolled!(few a < A => column[a] = x[a * B + b]);
        let column = <T as Dft<A>>::dft(column);
        unrolled!(few a < A => between[a][b] = turn::<T, N>(column[a], a * b));
    });
    unrolled!(few a < A => {
        let row = <T as Dft<B>>::dft(between[a]);
        unrolled!(few b < B => y[b * A + a] = row[b]);
    });
    y
}

/// Transforms each whole run of `R` points.
#[inline(always)]
fn each_run<T: Dft<R>, const R: usize>(x: &mut Points<T>) {
    unrolled!(run < POINTS / R => transform_run::<T, R>(x, run * R));
}

#[inline(always)]
fn transform_run<T: Dft<R>, const R: usize>(x: &mut Points<T>, start: usize) {
    let mut run = [x[0]; R];
    unrolled!(r < R => run[r] = x[start + r]);
    let run = T::dft(run);
    unrolled!(r < R => x[start + r] = run[r]);
}

macro_rules! radices {
    ($($radix:literal: $dft:expr,)*) => {
        /// What one stage can transform.
        pub const RADICES: &[u32] = &[$($radix),*];

        $(impl<T: Real> Dft<$radix> for T {
            #[inline(always)]
            fn dft(x: [Complex<T>; $radix]) -> [Complex<T>; $radix] {
                $dft(x)
            }
        })*

        /// Transforms each whole run of `radix` points. If `FULL`, that is a power of two.
        #[inline(always)]
        pub fn butterflies<T: Real, const FULL: bool>(x: &mut Points<T>, radix: u32) {
            $(if const { !FULL || u32::is_power_of_two($radix) } {
                if radix == $radix {
                    return each_run::<T, $radix>(x);
                }
            })*
        }
    };
}

radices! {
    16: product::<T, 4, 4, 16>,
    8: product::<T, 2, 4, 8>,
    4: product::<T, 2, 2, 4>,
    2: two,
    15: product::<T, 3, 5, 15>,
    10: product::<T, 2, 5, 10>,
    9: product::<T, 3, 3, 9>,
    7: odd,
    5: odd,
    3: odd,
}

#[cfg(test)]
mod tests {
    use core::f64::consts::TAU;

    use super::*;

    #[test]
    fn a_root_is_the_sine_and_cosine() {
        for (k, n) in (1..200).flat_map(|n| (0..=n).map(move |k| (k, n))) {
            let (sin, cos) = (TAU * k as f64 / n as f64).sin_cos();
            let error = root(k, n) - Complex::new(cos, -sin);
            // Most of this is the rounding of the reference's angle.
            assert!(error.l1_norm() < 2e-15, "{k} / {n}");
        }
        assert_eq!([root(5, 20), root(2, 4)], [Complex::new(0.0, -1.0), Complex::new(-1.0, 0.0)]);
        assert!((root(1, 6).re - 0.5).abs() <= f64::EPSILON / 2.0);
    }
}
