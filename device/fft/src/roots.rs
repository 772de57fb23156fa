//! Roots of unity.

use core::f64::consts::FRAC_PI_4;

use num_complex::Complex;

use crate::Real;
use crate::program::Roots;
use crate::real::{times, unpack};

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
