//! What is to be transformed.

use num_complex::Complex;
use ruddle::{Device, Result};

use crate::element::parts;
use crate::local::{Job, MOST_LAUNCH_POINTS as MOST_POINTS};
use crate::pass::Kind;
use crate::route::{Cut, Geometry, Side};
use crate::{Brick, Element, Plan, invalid};

/// No buffer has more elements than this.
const MOST_ELEMENTS: usize = isize::MAX as usize / size_of::<Complex<f64>>();
const SIDES: [&str; 2] = ["input", "output"];

/// The sizes of a transform, and where its data lies. It makes a [`Plan`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Problem {
    lengths: Vec<usize>,
    batch: usize,
    axes: Vec<usize>,
    scale: f64,
    cuts: [Cut; 2],
    /// The distance, and then the strides.
    strides: [Option<Vec<usize>>; 2],
    may_fuse: bool,
}

impl Problem {
    /// One transform with its input and output whole on `device`.
    ///
    /// There are one to three `lengths`, slowest first, and they are those of the real side if there
    /// is one. Each is any number from 1 to 2³⁰.
    pub fn new(device: Device, lengths: &[usize]) -> Self {
        let whole = Cut::Even(vec![device]);
        Self {
            lengths: lengths.into(),
            batch: 1,
            axes: (0..lengths.len()).collect(),
            scale: 1.0,
            cuts: [whole.clone(), whole],
            strides: [None, None],
            may_fuse: true,
        }
    }

    /// This many transforms at once.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Transforms only along these axes, which are indices of the lengths in ascending order. The
    /// spectrum of real data has `n / 2 + 1` items along the last of them.
    pub fn axes(self, axes: &[usize]) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// Multiplies the output by `scale`, with no further trip through memory. One over the number of
    /// points makes an inverse undo a forward transform.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// Places the input's elements: there is a stride for each length, and `distance` is from one
    /// transform of the batch to the next. Both count elements, real or complex. Transforms may overlap,
    /// as the frames of a spectrogram do.
    #[doc(alias = "istride", alias = "idist")]
    pub fn input_strides(mut self, strides: &[usize], distance: usize) -> Self {
        self.strides[0] = Some([&[distance], strides].concat());
        self
    }

    /// Places the output's elements likewise. Each stride must step over all that the smaller ones
    /// span. What lies between the elements is left as it is.
    #[doc(alias = "ostride", alias = "odist")]
    pub fn output_strides(mut self, strides: &[usize], distance: usize) -> Self {
        self.strides[1] = Some([&[distance], strides].concat());
        self
    }

    /// Splits the input into one brick for each of `devices`, which may repeat. The rows are shared
    /// evenly, and the last brick takes the remainder.
    pub fn split_input(self, devices: &[Device]) -> Self {
        self.cut(0, Cut::Even(devices.into()))
    }

    /// Splits the output likewise.
    pub fn split_output(self, devices: &[Device]) -> Self {
        self.cut(1, Cut::Even(devices.into()))
    }

    /// Splits the input into these bricks, which hold each row once.
    pub fn input_bricks(self, bricks: &[Brick]) -> Self {
        self.cut(0, Cut::Given(bricks.into()))
    }

    /// Splits the output likewise.
    pub fn output_bricks(self, bricks: &[Brick]) -> Self {
        self.cut(1, Cut::Given(bricks.into()))
    }

    fn cut(mut self, end: usize, cut: Cut) -> Self {
        self.cuts[end] = cut;
        self
    }

    /// Gives each pass a launch of its own, so that a benchmark can show what fusing two gains.
    #[doc(hidden)]
    pub fn unfused(self) -> Self {
        Self { may_fuse: false, ..self }
    }

    /// Plans the forward transform of real or complex `I`.
    pub fn forward<I: Element>(&self) -> Result<Plan<I, Complex<I::Real>>>
    where
        Complex<I::Real>: Element<Real = I::Real>,
    {
        Plan::new(self.geometry::<I>(if parts::<I>() == 1 {
            Kind::FromReal
        } else {
            Kind::Forward
        })?)
    }

    /// Plans the inverse transform that gives real or complex `O`.
    pub fn inverse<O: Element>(&self) -> Result<Plan<Complex<O::Real>, O>>
    where
        Complex<O::Real>: Element<Real = O::Real>,
    {
        Plan::new(self.geometry::<O>(if parts::<O>() == 1 {
            Kind::ToReal
        } else {
            Kind::Inverse
        })?)
    }

    fn geometry<E: Element>(&self, kind: Kind) -> Result<Geometry> {
        self.check()?;
        let most = if size_of::<E::Real>() == 4 { f32::MAX.into() } else { f64::MAX };
        if !(-most..=most).contains(&self.scale) {
            invalid!(
                "the scale {:e} is not a finite `{}`",
                self.scale,
                std::any::type_name::<E::Real>()
            );
        }
        let job = Job {
            lengths: [&[self.batch], &self.lengths[..]].concat(),
            axes: self.axes.iter().map(|axis| axis + 1).collect(),
            kind,
            scale: self.scale,
            may_fuse: self.may_fuse,
            strides: self.strides.clone(),
        };
        let side = |end: usize| {
            check_strides(&job, end)?;
            let shape = job.shape(end);
            let (rows, row, parts) = (shape[1], shape[2..].iter().product(), kind.parts()[end]);
            Result::<_>::Ok(Side {
                bricks: self.cuts[end].bricks(SIDES[end], rows)?,
                rows,
                row,
                parts,
            })
        };
        Ok(Geometry { input: side(0)?, output: side(1)?, job })
    }

    fn check(&self) -> Result {
        let Self { lengths, batch, axes, .. } = self;
        if !(1..=3).contains(&lengths.len()) {
            invalid!("a transform has one to three lengths, not {}", lengths.len());
        }
        if let Some(length) = lengths.iter().find(|it| !(1..=MOST_POINTS).contains(it)) {
            invalid!("the length {length} is not from 1 to {MOST_POINTS}");
        }
        let row: usize = lengths[1..].iter().product();
        if row > MOST_POINTS {
            invalid!(
                "the lengths after the first make {row} points, and the limit is {MOST_POINTS}"
            );
        }
        if *batch == 0 {
            invalid!("a batch of 0 has no transform");
        }
        if *batch > MOST_ELEMENTS / row / lengths[0] {
            invalid!("a batch of {batch} has more than {MOST_ELEMENTS} points in all");
        }
        if !axes.is_sorted_by(|a, b| a < b) || axes.last().is_none_or(|&it| it >= lengths.len()) {
            invalid!(
                "the axes {axes:?} are not one or more of 0..{}, in ascending order",
                lengths.len()
            );
        }
        Ok(())
    }
}

fn check_strides(job: &Job, end: usize) -> Result {
    let (Some(strides), shape, side) = (&job.strides[end], job.shape(end), SIDES[end]) else {
        return Ok(());
    };
    if strides.len() != shape.len() {
        invalid!("the {side} has {} strides for {} lengths", strides.len() - 1, shape.len() - 1);
    }
    let span = |first: usize| {
        let steps = shape.iter().zip(strides).skip(first);
        steps.fold(1, |sum: usize, (len, &stride)| {
            sum.saturating_add(stride.saturating_mul(len - 1))
        })
    };
    for (first, what, most) in [(1, "a transform", MOST_POINTS), (0, "the batch", MOST_ELEMENTS)] {
        if span(first) > most {
            invalid!("the {side}'s strides spread {what} over more than {most} elements");
        }
    }
    match job.overlap(end) {
        Some((stride, span)) if end == 1 => invalid!(
            "the output's elements overlap: a step of {stride} lands among the {span} that the smaller strides span"
        ),
        _ => Ok(()),
    }
}
