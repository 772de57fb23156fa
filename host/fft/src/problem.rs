//! What is to be transformed.

use num_complex::Complex;
use ruddle::{Device, Result};
use ruddle_fft_kernels::{BLOCK_POINTS, FORWARD, FROM_REAL, INVERSE, TO_REAL};

use crate::brick::Split;
use crate::element::parts;
use crate::launch::Pass;
use crate::{Brick, Element, Plan, invalid};

const MIN_LENGTH: usize = 16;
const MAX_LENGTH: usize = BLOCK_POINTS as usize;
/// The kernels count the items of one transform in 32 bits.
const MAX_POINTS: usize = 1 << 30;

/// The sizes of a transform, and where its data lies. It makes a [`Plan`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Problem {
    lengths: Vec<usize>,
    batch: usize,
    input: Split,
    output: Split,
}

impl Problem {
    /// One transform with its input and output whole on `device`.
    ///
    /// There are one to three `lengths`, slowest first, and they are those of the real side if there
    /// is one. Each is a power of two from 16 to 4096, and their product is at most 2³⁰.
    pub fn new(device: Device, lengths: &[usize]) -> Self {
        let whole = Split::Even(vec![device]);
        Self { lengths: lengths.into(), batch: 1, input: whole.clone(), output: whole }
    }

    /// This many transforms at once.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Splits the input into one brick for each of `devices`, which may repeat. The rows are shared
    /// evenly, and the last brick takes the remainder.
    pub fn split_input(self, devices: &[Device]) -> Self {
        Self { input: Split::Even(devices.into()), ..self }
    }

    /// Splits the output likewise.
    pub fn split_output(self, devices: &[Device]) -> Self {
        Self { output: Split::Even(devices.into()), ..self }
    }

    /// Splits the input into these bricks, which hold each row once.
    pub fn input_bricks(self, bricks: &[Brick]) -> Self {
        Self { input: Split::Given(bricks.into()), ..self }
    }

    /// Splits the output likewise.
    pub fn output_bricks(self, bricks: &[Brick]) -> Self {
        Self { output: Split::Given(bricks.into()), ..self }
    }

    /// Plans the forward transform of real or complex `I`.
    pub fn forward<I: Element>(&self) -> Result<Plan<I, Complex<I::Real>>>
    where
        Complex<I::Real>: Element<Real = I::Real>,
    {
        Plan::new(self.geometry(if parts::<I>() == 1 { FROM_REAL } else { FORWARD })?)
    }

    /// Plans the inverse transform that gives real or complex `O`.
    pub fn inverse<O: Element>(&self) -> Result<Plan<Complex<O::Real>, O>>
    where
        Complex<O::Real>: Element<Real = O::Real>,
    {
        Plan::new(self.geometry(if parts::<O>() == 1 { TO_REAL } else { INVERSE })?)
    }

    fn geometry(&self, mode: u32) -> Result<Geometry> {
        let (lengths, batch) = (self.lengths.clone(), self.batch);
        if !(1..=3).contains(&lengths.len()) {
            invalid!("a transform has one to three lengths, not {}", lengths.len());
        }
        let fits = |n: &usize| n.is_power_of_two() && (MIN_LENGTH..=MAX_LENGTH).contains(n);
        if let Some(length) = lengths.iter().find(|length| !fits(length)) {
            invalid!("the length {length} is not a power of two from {MIN_LENGTH} to {MAX_LENGTH}");
        }
        let points: usize = lengths.iter().product();
        if points > MAX_POINTS {
            invalid!("a transform of {points} points exceeds {MAX_POINTS}, the limit");
        }
        let most = isize::MAX as usize / size_of::<Complex<f64>>() / points;
        if !(1..=most).contains(&batch) {
            invalid!("a batch of {batch} is not from 1 to {most}");
        }
        let mut spectrum = lengths.clone();
        if matches!(mode, FROM_REAL | TO_REAL) {
            spectrum[lengths.len() - 1] = lengths[lengths.len() - 1] / 2 + 1;
        }
        let side = |name, split: &Split, is_real| {
            let (shape, parts) = if is_real { (&lengths, 1) } else { (&spectrum, 2) };
            let (rows, row) = (shape[0], shape[1..].iter().product());
            Result::<_>::Ok(Side { bricks: split.bricks(name, rows)?, rows, row, parts })
        };
        let input = side("input", &self.input, mode == FROM_REAL)?;
        let output = side("output", &self.output, mode == TO_REAL)?;
        Ok(Geometry { lengths, spectrum, batch, mode, input, output })
    }
}

/// A problem that has been checked.
pub struct Geometry {
    pub lengths: Vec<usize>,
    /// The lengths of the complex side.
    pub spectrum: Vec<usize>,
    pub batch: usize,
    /// The kernel's mode along the last axis.
    pub mode: u32,
    pub input: Side,
    pub output: Side,
}

/// The input or the output.
pub struct Side {
    pub bricks: Vec<Brick>,
    pub rows: usize,
    /// Elements in a row.
    pub row: usize,
    /// Real numbers in an element.
    pub parts: usize,
}

impl Geometry {
    pub fn pass(&self, axis: usize) -> Pass {
        let mode = match self.mode {
            mode if axis + 1 == self.lengths.len() => mode,
            FORWARD | FROM_REAL => FORWARD,
            _ => INVERSE,
        };
        Pass { length: self.lengths[axis], inner: self.spectrum[axis + 1..].iter().product(), mode }
    }

    /// Complex numbers in a row of the spectrum.
    pub fn plane(&self) -> usize {
        self.spectrum[1..].iter().product()
    }
}
