//! Seeded signals, their transforms by rustfft in f64, and rocFFT's bounds on the difference.

use rustfft::num_complex::Complex64;
use rustfft::{FftDirection, FftPlanner};

use crate::Kind;

/// What decides one transform's input and output.
#[derive(Clone, PartialEq)]
pub struct Signal {
    pub lengths: Vec<usize>,
    pub kind: Kind,
    pub double: bool,
    pub seed: u64,
}

impl Signal {
    /// Numbers uniform over ±0.5, that the precision holds exactly.
    fn noise(&self, count: usize) -> Vec<f64> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut next =
            || if self.double { random.f64() - 0.5 } else { (random.f32() - 0.5).into() };
        (0..count).map(|_| next()).collect()
    }

    fn points(&self) -> usize {
        self.lengths.iter().product()
    }

    /// The input, as real numbers.
    pub fn input(&self) -> Vec<f64> {
        match self.kind {
            Kind::Forward | Kind::Inverse => self.noise(2 * self.points()),
            Kind::FromReal => self.noise(self.points()),
            // Only the spectrum of real data has a real inverse.
            Kind::ToReal => Self { kind: Kind::FromReal, ..self.clone() }.output(),
        }
    }

    /// The right output, as real numbers.
    pub fn output(&self) -> Vec<f64> {
        match self.kind {
            Kind::ToReal => {
                self.noise(self.points()).iter().map(|x| x * self.points() as f64).collect()
            }
            kind => spectrum(self.input(), &self.lengths, kind),
        }
    }
}

/// rustfft's transform of `input`, of any `kind` that gives complex numbers.
pub fn spectrum(input: Vec<f64>, lengths: &[usize], kind: Kind) -> Vec<f64> {
    let mut data: Vec<Complex64> = match kind {
        Kind::FromReal => input.into_iter().map(Complex64::from).collect(),
        _ => input.chunks(2).map(|pair| Complex64::new(pair[0], pair[1])).collect(),
    };
    let direction =
        if kind == Kind::Inverse { FftDirection::Inverse } else { FftDirection::Forward };
    transform(&mut data, lengths, direction);
    if kind == Kind::FromReal {
        let last = lengths[lengths.len() - 1];
        data = data.chunks(last).flat_map(|row| &row[..=last / 2]).copied().collect();
    }
    bytemuck::cast_vec(data)
}

fn transform(data: &mut [Complex64], lengths: &[usize], direction: FftDirection) {
    /// Sequences gathered at once, so that whole cache lines are used.
    const TILE: usize = 16;
    let (mut planner, mut inner) = (FftPlanner::new(), 1);
    for &length in lengths.iter().rev() {
        let fft = planner.plan_fft(length, direction);
        if inner == 1 {
            fft.process(data);
        } else {
            let mut tile = vec![Complex64::ZERO; TILE * length];
            for array in data.chunks_mut(length * inner) {
                for first in (0..inner).step_by(TILE) {
                    let width = TILE.min(inner - first);
                    let places = || {
                        let place = move |n, i| (i * length + n, n * inner + first + i);
                        (0..length).flat_map(move |n| (0..width).map(move |i| place(n, i)))
                    };
                    places().for_each(|(here, there)| tile[here] = array[there]);
                    fft.process(&mut tile[..width * length]);
                    places().for_each(|(here, there)| array[there] = tile[here]);
                }
            }
        }
        inner *= length;
    }
}

fn epsilon(double: bool) -> f64 {
    if double { 1e-15 } else { 3.75e-5 }
}

/// The norms of a reference and of the difference from it, over a whole batch.
#[derive(Default)]
pub struct Norms {
    squares: [f64; 2],
    greatest: [f64; 2],
}

impl Norms {
    /// Counts some more numbers.
    pub fn add(&mut self, got: impl ExactSizeIterator<Item = f64>, wanted: &[f64]) {
        assert_eq!(got.len(), wanted.len());
        for (got, &wanted) in got.zip(wanted) {
            for (index, value) in [got - wanted, wanted].into_iter().enumerate() {
                self.squares[index] += value * value;
                self.greatest[index] = self.greatest[index].max(value.abs());
            }
        }
    }

    /// rocFFT's bound on the relative L2 error of a transform of `points`.
    pub fn l2_bound(double: bool, points: usize) -> f64 {
        epsilon(double) * (points as f64).log2().sqrt()
    }

    /// rocFFT's two bounds for a transform of `points`. A NaN fails the first.
    pub fn check(&self, double: bool, points: usize) -> Result<(), String> {
        let (l2, l2_bound) =
            ((self.squares[0] / self.squares[1]).sqrt(), Self::l2_bound(double, points));
        let (most, most_bound) =
            (self.greatest[0], epsilon(double) * self.greatest[1] * (points as f64).ln());
        // The bounds are zero for one point, which must be exact.
        if (l2 < l2_bound || l2 == 0.0) && most <= most_bound {
            return Ok(());
        }
        Err(format!(
            "L2 error {l2:.2e} (bound {l2_bound:.2e}), L∞ {most:.2e} (bound {most_bound:.2e})"
        ))
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    fn check(got: &[f64], wanted: &[f64], double: bool) -> Result<(), String> {
        let mut norms = Norms::default();
        norms.add(got.iter().copied(), wanted);
        norms.check(double, wanted.len() / 2)
    }

    #[test]
    fn the_reference_is_the_definition() {
        let signal = Signal { lengths: vec![16, 32], kind: Kind::Forward, double: true, seed: 1 };
        let input: Vec<Complex64> = bytemuck::cast_vec(signal.input());
        let turns = |k: usize, n: usize| (k / 32 * (n / 32) * 2 + k % 32 * (n % 32)) % 32;
        let term = |k, n: usize| input[n] * Complex64::cis(-TAU * turns(k, n) as f64 / 32.0);
        let sums: Vec<Complex64> = (0..512).map(|k| (0..512).map(|n| term(k, n)).sum()).collect();
        check(&signal.output(), bytemuck::cast_slice(&sums), true).unwrap();
    }

    #[test]
    fn each_bound_can_fail() {
        let wanted = vec![1.0; 1 << 16];
        let with_first = |first| [&[first], &wanted[1..]].concat();
        check(&with_first(1.0001), &wanted, false).unwrap();
        // One wrong number is too little for the L2 bound, and a small bias for the other.
        check(&with_first(1.001), &wanted, false).unwrap_err();
        check(&vec![1.0002; 1 << 16], &wanted, false).unwrap_err();
        check(&with_first(f64::NAN), &wanted, false).unwrap_err();
    }
}
