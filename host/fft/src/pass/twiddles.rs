//! The table of a pass's complex factors.

use num_complex::Complex;
use ruddle_fft_kernels::program::{ROW, Roots, Stage, flag};
use ruddle_fft_kernels::{SUMS, root, sharers};

use super::task::Kind;

#[derive(Clone, Default)]
pub struct Table(pub Vec<Complex<f64>>);

impl Table {
    /// Adds items, and says where they start.
    pub fn add(&mut self, items: impl IntoIterator<Item = Complex<f64>>) -> u32 {
        let start = self.0.len().next_multiple_of(ROW);
        self.0.resize(start, Complex::ZERO);
        self.0.extend(items);
        start as u32
    }

    /// Has a stage multiply by the powers of a root for each phase, given any `power` of it.
    pub fn add_powers(
        &mut self,
        stage: &mut Stage,
        phases: usize,
        power: impl Fn(usize, usize) -> Complex<f64>,
    ) {
        stage.twiddles = self.add((0..phases).flat_map(|phase| [1, 4].map(|r| power(phase, r))));
        stage.flags |= flag::POWERS;
    }

    /// Has a stage multiply by any `factor` for each phase and point.
    pub fn add_factors(
        &mut self,
        stage: &mut Stage,
        phases: usize,
        factor: impl Fn(usize, usize) -> Complex<f64>,
    ) {
        stage.twiddles = self.add_rows(phases, stage.radix as usize, factor);
        stage.flags |= flag::FACTORS;
    }

    /// Adds the factor of each phase and point.
    pub fn add_rows(
        &mut self,
        phases: usize,
        points: usize,
        factor: impl Fn(usize, usize) -> Complex<f64>,
    ) -> u32 {
        self.add((0..phases.next_multiple_of(ROW) * points).map(|at| {
            let phase = at / (ROW * points) * ROW + at % ROW;
            if phase < phases { factor(phase, at / ROW % points) } else { Complex::ZERO }
        }))
    }

    /// Has a stage sum its butterflies. The roots of each of a butterfly's threads follow each other.
    pub fn add_sum(&mut self, stage: &mut Stage) {
        let (prime, half) = (stage.radix as usize, stage.radix as usize / 2);
        stage.roots = self.add((0..sharers(prime) * half * SUMS).map(|at| {
            let (point, result) = (1 + at / SUMS % half, 1 + at / (SUMS * half) * SUMS + at % SUMS);
            root(point * result, prime)
        }));
    }

    /// Adds the powers of a root of unity of `order`, up to `most`.
    pub fn add_roots(&mut self, order: usize, most: usize, kind: Kind) -> Roots {
        let shift = most.max(1).ilog2().div_ceil(2);
        let exponents = (0..1 << shift).chain((0..=most).step_by(1 << shift));
        Roots { start: self.add(exponents.map(|it| turn(it, order, kind))), shift }
    }
}

/// The power of a root of unity that a complex transform of `kind` uses.
pub fn turn(exponent: usize, order: usize, kind: Kind) -> Complex<f64> {
    if kind == Kind::Inverse { root(exponent, order).conj() } else { root(exponent, order) }
}

/// Bluestein's chirp, c. Because 2nk = (n + k)² − n² − k², point `k` of a transform of x is
/// c̄(k) × Σ x(n) c̄(n) c(n + k). This gives c̄.
pub fn chirp(n: usize, length: usize, kind: Kind) -> Complex<f64> {
    turn(n * n, 2 * length, kind).conj()
}

/// The factors that give that sum from two forward transforms of `radices`, if they come between the two.
pub fn response(length: usize, radices: &[usize], kind: Kind) -> Vec<Complex<f64>> {
    let points: usize = radices.iter().product();
    let roots = Vec::from_iter((0..points).map(|k| root(k, points).conj()));
    let first = |n| chirp(n, length, kind).conj() / points as f64;
    let mut x = Vec::from_iter((0..points.min(2 * length - 1)).map(first));
    x.resize(points, Complex::ZERO);
    // Their inverse transform, after Stockham.
    let mut period = 1;
    for &radix in radices {
        let (apart, step) = (points / radix, points / radix / period);
        let sum = |at: usize| {
            let (first, mut sum) = (at / (period * radix) * period + at % period, Complex::ZERO);
            for r in 0..radix {
                sum += x[first + r * apart] * roots[r * at * step % points];
            }
            sum
        };
        x = (0..points).map(sum).collect();
        period *= radix;
    }
    x
}
