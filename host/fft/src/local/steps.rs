//! Breaking a job into steps that one launch can do, and finding the memory that they work in.

use ruddle_fft_kernels::program::{form, operation};

use super::job::{Job, Placement, packed};
use super::pointwise::Pointwise;
use crate::pass::{Dim, Kind, LINE_BYTES, Limits, Method, Task, long_convolution, split};

/// The arrays of a job are numbered. Those to work in follow these.
pub const INPUT: usize = 0;
pub const OUTPUT: usize = 1;
pub const WORK: usize = 2;

/// The longest pass of a transform that takes several.
const MOST_FACTOR: usize = 1024;

/// The length of a transform, the points of the convolution that gives it, and whose roots it has.
pub type Convolution = (usize, usize, Kind);

pub enum Action {
    Pass(Task, Method),
    Pointwise(Pointwise),
}

pub struct Step {
    pub action: Action,
    /// The array that it reads, and the one that it writes.
    pub arrays: [usize; 2],
}

pub struct Steps {
    limits: Limits,
    pub steps: Vec<Step>,
    /// The real numbers in each array to work in.
    pub work: Vec<usize>,
    /// How many of those are in use.
    held: usize,
    /// The lengths of the other dimensions, while an axis is broken up.
    lens: Vec<usize>,
}

/// Sequences in one array. The strides are in real numbers.
#[derive(Clone)]
struct View {
    array: usize,
    stride: usize,
    strides: Vec<usize>,
}

impl View {
    fn along(array: usize, strides: &[usize], axis: usize) -> Self {
        let mut strides = strides.to_vec();
        Self { array, stride: strides.remove(axis), strides }
    }

    /// Real numbers, as half as many complex ones.
    fn in_pairs(&self) -> Self {
        Self { stride: 2, ..self.clone() }
    }
}

impl Steps {
    fn none(limits: Limits) -> Self {
        Self { limits, steps: Vec::new(), work: Vec::new(), held: 0, lens: Vec::new() }
    }

    /// The `strides` are those that the job has in this `placement`.
    pub fn new(job: &Job, placement: Placement, strides: &[Vec<usize>; 2], limits: Limits) -> Self {
        let (mut this, spectrum) = (Self::none(limits), job.spectrum());
        let input =
            (if placement == Placement::InPlace { OUTPUT } else { INPUT }, strides[0].clone());
        let (output, mut axes) = ((OUTPUT, strides[1].clone()), job.axes.clone());
        // Real output is made last, and has no room for the spectrum.
        let between = match job.kind {
            Kind::ToReal if placement == Placement::Apart && axes.len() > 1 => {
                let array = this.hold(2 * spectrum.iter().product::<usize>());
                (array, packed(&spectrum).iter().map(|it| 2 * it).collect())
            }
            Kind::ToReal => input.clone(),
            _ => {
                axes.reverse();
                output.clone()
            }
        };
        let held = this.held;
        for (at, &axis) in axes.iter().enumerate() {
            let from = if at == 0 { &input } else { &between };
            let to = if at + 1 == axes.len() { &output } else { &between };
            let [from, to] = [from, to].map(|(array, strides)| View::along(*array, strides, axis));
            let kind = if job.real_axis() == Some(axis) { job.kind } else { job.kind.complex() };
            (this.lens, this.held) = (spectrum.clone(), held);
            this.lens.remove(axis);
            this.transform(
                job.lengths[axis],
                kind,
                if at == 0 { job.scale } else { 1.0 },
                &from,
                &to,
            );
        }
        this
    }

    /// The steps that put the factors of a long convolution in the output: the inverse transform of its chirp.
    pub fn of_response((length, points, kind): Convolution, limits: Limits) -> Self {
        let mut this = Self::none(limits);
        let output = View { array: OUTPUT, stride: 2, strides: Vec::new() };
        let chirp = this.fresh(points, &output);
        let step = this.pointwise(operation::CHIRP, length, points, [&chirp; 2]);
        (step.forms[0], step.end, step.kind) = (form::ONES, 2 * length - 1, kind);
        this.transform(points, Kind::Inverse, 1.0 / points as f64, &chirp, &output);
        this
    }

    fn hold(&mut self, reals: usize) -> usize {
        self.held += 1;
        self.work.resize(self.work.len().max(self.held), 0);
        self.work[self.held - 1] = self.work[self.held - 1].max(reals);
        WORK + self.held - 1
    }

    /// A packed array to work in, for complex sequences of `length`, with its dimensions in the order of `like`'s.
    fn fresh(&mut self, length: usize, like: &View) -> View {
        let along = self.lens.len();
        let mut order = Vec::from_iter(0..=along);
        order.sort_by_key(|&it| like.strides.get(it).unwrap_or(&like.stride));
        let (mut strides, mut reals) = (vec![0; along + 1], 2);
        for dim in order {
            strides[dim] = reals;
            reals *= self.lens.get(dim).unwrap_or(&length);
        }
        View::along(self.hold(reals), &strides, along)
    }

    fn task(&self, length: usize, kind: Kind, scale: f64, [from, to]: [&View; 2]) -> Task {
        let dim = |(at, &len): (usize, _)| Dim {
            len,
            strides: [from.strides[at], to.strides[at]],
            index: 0,
        };
        let (strides, dims) =
            ([from.stride, to.stride], self.lens.iter().enumerate().map(dim).collect());
        Task { length, kind, strides, dims, units: Vec::new(), scale, twist: None }
    }

    fn transform(&mut self, length: usize, kind: Kind, scale: f64, from: &View, to: &View) {
        let (task, limits) = (self.task(length, kind, scale, [from, to]), self.limits);
        if let Some(method) = Method::new(&task, &limits) {
            return self
                .steps
                .push(Step { action: Action::Pass(task, method), arrays: [from.array, to.array] });
        }
        // A pass reads columns, which should fill half a line.
        let most = (limits.half_room() * limits.bytes / (LINE_BYTES / 2)).min(MOST_FACTOR);
        let fits = |length| Method::unpaired(length, Kind::Forward, true, &limits).is_some();
        match (kind, split(length, most, fits)) {
            (Kind::FromReal, _) if task.has_pairs() => {
                self.transform(length / 2, Kind::Forward, scale, &from.in_pairs(), to);
                self.pointwise(operation::TO_SPECTRUM, length / 2, length / 4 + 1, [to; 2]);
            }
            (Kind::ToReal, _) if task.has_pairs() => {
                let halved = self.fresh(length / 2, &to.in_pairs());
                self.pointwise(
                    operation::FROM_SPECTRUM,
                    length / 2,
                    length / 4 + 1,
                    [from, &halved],
                );
                self.transform(length / 2, Kind::Inverse, scale, &halved, &to.in_pairs());
            }
            (_, None) => self.convolve(&task, from, to),
            (Kind::Forward | Kind::Inverse, Some(factors)) => {
                self.passes(&task, &factors, from, to)
            }
            (_, Some(_)) => {
                let [wide, result] = [(); 2].map(|()| self.fresh(length, to));
                let (forms, written) = ends(&task);
                self.pointwise(operation::SCALE, length, length, [from, &wide]).forms[0] = forms[0];
                self.transform(length, Kind::Forward, scale, &wide, &result);
                self.pointwise(operation::SCALE, length, written, [&result, to]).forms[1] =
                    forms[1];
            }
        }
    }

    /// A pass for each digit of the index. The first reverses the digits as it writes, so the others run in place.
    fn passes(&mut self, whole: &Task, factors: &[usize], from: &View, to: &View) {
        let between =
            if from.array == to.array { self.fresh(whole.length, to) } else { to.clone() };
        let before = |digit: usize| factors[digit + 1..].iter().product::<usize>();
        let after = |digit: usize| factors[..digit].iter().product::<usize>();
        for (pass, &length) in factors.iter().enumerate() {
            let is_last = pass + 1 == factors.len();
            let views =
                [if pass == 0 { from } else { &between }, if is_last { to } else { &between }];
            let strides = |digit| {
                let read = if pass == 0 { before(digit) } else { after(digit) };
                [read * views[0].stride, after(digit) * views[1].stride]
            };
            let mut task =
                self.task(length, whole.kind, if is_last { whole.scale } else { 1.0 }, views);
            (task.strides, task.twist) = (strides(pass), (!is_last).then(|| length * before(pass)));
            task.dims.extend((0..factors.len()).filter(|&it| it != pass).map(|digit| {
                let index = if digit > pass { before(digit) } else { 0 };
                Dim { len: factors[digit], strides: strides(digit), index }
            }));
            let method = Method::new(&task, &self.limits).expect("the factors were chosen to fit");
            self.steps.push(Step {
                action: Action::Pass(task, method),
                arrays: views.map(|it| it.array),
            });
        }
    }

    /// Bluestein's algorithm, for a length with a prime factor that no block can hold.
    fn convolve(&mut self, task: &Task, from: &View, to: &View) {
        let (length, points, (forms, written)) =
            (task.length, long_convolution(task.length, task.kind), ends(task));
        // A mirrored input is conjugated, which makes its transform a forward one.
        let (kind, opposite) = match task.kind {
            Kind::Inverse => (Kind::Inverse, Kind::Forward),
            _ => (Kind::Forward, Kind::Inverse),
        };
        let [signal, spectrum] = [(); 2].map(|()| self.fresh(points, to));
        let step = self.pointwise(operation::CHIRP, length, points, [from, &signal]);
        (step.forms[0], step.end, step.kind) = (forms[0], length, opposite);
        self.transform(points, Kind::Forward, 1.0, &signal, &spectrum);
        self.pointwise(operation::FACTORS, length, points, [&spectrum; 2]).kind = kind;
        self.transform(points, Kind::Forward, 1.0, &spectrum, &signal);
        let step = self.pointwise(operation::CHIRP, length, written, [&signal, to]);
        (step.forms[1], step.scale, step.kind) = (forms[1], task.scale, opposite);
    }

    /// Adds a step on `points` complex numbers of each sequence, for the caller to amend.
    fn pointwise(
        &mut self,
        operation: u32,
        length: usize,
        points: usize,
        views: [&View; 2],
    ) -> &mut Pointwise {
        let Task { strides, dims, kind, scale, .. } = self.task(length, Kind::Forward, 1.0, views);
        let forms = [form::COMPLEX; 2];
        let step =
            Pointwise { operation, length, points, end: points, kind, scale, forms, strides, dims };
        let arrays = views.map(|it| it.array);
        match &mut self.steps.push_mut(Step { action: Action::Pointwise(step), arrays }).action {
            Action::Pointwise(step) => step,
            Action::Pass(..) => unreachable!(),
        }
    }
}

/// How a task's sequences are read and written as complex ones of their full length, and the points that are written.
fn ends(task: &Task) -> ([u32; 2], usize) {
    match task.kind {
        Kind::FromReal => ([form::REAL, form::COMPLEX], task.length / 2 + 1),
        Kind::ToReal => ([form::MIRRORED, form::REAL], task.length),
        _ => ([form::COMPLEX; 2], task.length),
    }
}
