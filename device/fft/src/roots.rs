//! Roots of unity.

use core::f64::consts::FRAC_PI_4;

use num_complex::Complex;
use num_traits::One;

use crate::Real;
use crate::program::Roots;
use crate::real::{scale_add, times, unpack};
use crate::repeat::{unrolled, zeros};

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

/// The `N` powers of `root(1, N)`.
pub const fn roots<const N: usize>() -> [Complex<f64>; N] {
    let (mut all, mut k) = ([Complex::new(0.0, 0.0); N], 0);
    while k < N {
        all[k] = root(k, N);
        k += 1;
    }
    all
}

/// Multiplies point `r` by power `r` of a root, given its first and its fourth.
///
/// Powers cost less than loads from a table that is as large as the tile. The fourth keeps their error small.
#[inline(always)]
pub fn multiply_by_powers<T: Real, const R: usize>(x: &mut [Complex<T>; R], root: [T::Pair; 2]) {
    let (first, fourth) = (unpack::<T>(root[0]), unpack::<T>(root[1]));
    // With a root w of real part c, w^(n + 1) = 2c × w^n − w^(n − 1). That takes half the work of a product.
    let next =
        |last, before: Complex<T>, root: Complex<T>| scale_add(last, root.re + root.re, -before);
    let mut powers = zeros::<_, R>();
    powers[0] = Complex::one();
    unrolled!(r < R => if r > 0 {
        powers[r] = match r {
            1 => first,
            2 => times(first, first),
            3 => next(powers[r - 1], first, first),
            4 => fourth,
            5..8 => next(powers[r - 4], powers[8 - r].conj(), fourth),
            _ => next(powers[r - 4], powers[r - 8], fourth),
        };
        x[r] = times(x[r], powers[r]);
    });
}

impl Roots {
    /// One of the powers, from a way to read the `table`.
    #[inline(always)]
    pub fn power<T: Real>(self, exponent: u32, table: impl Fn(usize) -> T::Pair) -> Complex<T> {
        let fine = 1 << self.shift;
        let item = |at: u32| unpack(table((self.start + at) as usize));
        times(item(exponent & (fine - 1)), item(fine + (exponent >> self.shift)))
    }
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
