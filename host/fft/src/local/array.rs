//! Transforms of arrays that lie whole on one device.

use std::sync::Arc;

use ruddle::{Buffer, Result, Slice, SliceMut, Stream};
use ruddle_fft_kernels::program::operation;

use super::fusion::fuse;
use super::job::{Job, Placement};
use super::launch::{Array, Sweep, upload};
use super::steps::{Action, Convolution, OUTPUT, Step, Steps};
use crate::element::Precision;
use crate::pass::{Limits, Method, Planned, Task, sequences, widen};

/// The kernels count the points of one launch in 31 bits.
pub const MOST_LAUNCH_POINTS: usize = 1 << 30;
/// Where a transform needs memory to work in, the batch is done in parts that need about this much.
const PART_BYTES: usize = 256 << 20;

/// The tile of a fused pass has one of the largest butterflies for each thread of so many waves.
const FUSED_WAVES: usize = 4;

/// What a transform reads, for each [`Placement`].
pub enum Input<'a, T> {
    Apart(Slice<'a, T>),
    Spent(SliceMut<'a, T>),
    InPlace,
}

/// The launches for one placement.
struct Schedule<T> {
    placement: Placement,
    /// The transforms in a part of the batch.
    part: usize,
    /// The real numbers from one transform to the next, in the input and the output.
    distances: [usize; 2],
    /// For a whole part, and for what is left after those.
    sweeps: [Vec<Sweep<T>>; 2],
}

pub struct Local<T> {
    batch: usize,
    schedules: Vec<Schedule<T>>,
    work: Vec<Buffer<T>>,
    /// The real numbers in the factors of its long convolutions.
    response_reals: usize,
}

impl<T: Precision> Local<T> {
    /// Plans for each of the `placements` that the job's strides allow.
    pub fn new(stream: &Stream, job: &Job, placements: &[Placement]) -> Result<Self> {
        let limits = Limits::new(stream.device().properties(), 2 * size_of::<T>());
        let (batch, points) = (job.lengths[0], job.lengths[1..].iter().product::<usize>());
        let mut builder = Builder {
            stream,
            limits,
            may_fuse: job.may_fuse,
            passes: Vec::new(),
            responses: Vec::new(),
        };
        let (mut schedules, mut work) = (Vec::new(), Vec::new());
        for &placement in placements {
            let Ok(strides) = job.strides_in_reals(placement) else { continue };
            let steps = |count| {
                let mut job = job.clone();
                job.lengths[0] = count;
                Steps::new(&job, placement, &strides, limits)
            };
            // Whether sequences are columns may depend on there being several.
            let some = batch.min(2);
            let each = steps(some).work.iter().sum::<usize>() * size_of::<T>() / some;
            let most =
                PART_BYTES.checked_div(each).unwrap_or(batch).min(MOST_LAUNCH_POINTS / points);
            let part = batch.div_ceil(batch.div_ceil(most.max(1)));
            let mut sweeps = [Vec::new(), Vec::new()];
            for (sweeps, count) in sweeps.iter_mut().zip([part, batch % part]).filter(|it| it.1 > 0)
            {
                let steps = steps(count);
                work.resize(work.len().max(steps.work.len()), 0);
                work.iter_mut().zip(&steps.work).for_each(|(most, &len)| *most = len.max(*most));
                *sweeps = builder.sweeps(&steps.steps)?;
            }
            schedules.push(Schedule {
                placement,
                part,
                distances: strides.map(|it| it[0]),
                sweeps,
            });
        }
        let work = work.into_iter().map(|len| stream.zeros(len)).collect::<Result<_>>()?;
        let response_reals = builder.responses.iter().map(|it| it.1.len()).sum();
        Ok(Self { batch, schedules, work, response_reals })
    }

    /// The real numbers that it keeps, but for its small tables.
    pub fn reals(&self) -> usize {
        self.response_reals + self.work.iter().map(Buffer::len).sum::<usize>()
    }

    pub fn run(
        &mut self,
        stream: &Stream,
        mut input: Input<T>,
        output: &mut SliceMut<T>,
    ) -> Result {
        let placement = match input {
            Input::Apart(_) => Placement::Apart,
            Input::Spent(_) => Placement::Spent,
            Input::InPlace => Placement::InPlace,
        };
        let schedule = self.schedules.iter_mut().find(|it| it.placement == placement);
        let Schedule { part, distances, sweeps, .. } =
            schedule.expect("the plan checked the placement");
        for start in (0..self.batch).step_by(*part) {
            let [from, to] = distances.map(|it| it * start);
            let (before, output) = output.split_at_mut(to);
            let input = match &mut input {
                Input::Apart(all) => Array::Kept(all.slice(from..)),
                Input::Spent(all) => Array::Free(all.slice_mut(from..)),
                Input::InPlace => Array::Free(before),
            };
            let work = self.work.iter_mut().map(|it| Array::Free(it.into()));
            let mut arrays = Vec::from_iter([input, Array::Free(output)].into_iter().chain(work));
            let sweeps = &mut sweeps[usize::from(start + *part > self.batch)];
            sweeps.iter_mut().try_for_each(|it| it.run(stream, &mut arrays))?;
        }
        Ok(())
    }
}

/// Turns steps into launches, and remembers what several schedules may have in common.
struct Builder<'a, T> {
    stream: &'a Stream,
    limits: Limits,
    may_fuse: bool,
    passes: Vec<(Vec<Task>, Vec<Planned>)>,
    responses: Vec<(Convolution, Arc<Buffer<T>>)>,
}

impl<T: Precision> Builder<'_, T> {
    fn sweeps(&mut self, mut steps: &[Step]) -> Result<Vec<Sweep<T>>> {
        let mut sweeps = Vec::new();
        while let [step, rest @ ..] = steps {
            let ([from, to], next) = (step.arrays, rest.first().filter(|_| self.may_fuse));
            steps = rest;
            sweeps.push(
                match (&step.action, next.and_then(|next| fuse(step, next, size_of::<T>()))) {
                    (_, Some(tasks)) => {
                        steps = &rest[1..];
                        self.of_tasks(tasks.into(), [from, to, rest[0].arrays[1]])?
                    }
                    (Action::Pass(task, method), _) => {
                        self.of_tasks(vec![(task.clone(), method.clone())], [from, to, to])?
                    }
                    (Action::Pointwise(pointwise), _) => {
                        let (points, roots, blocks) = pointwise.plan();
                        let table = match pointwise.operation {
                            operation::FACTORS => {
                                self.response((pointwise.length, pointwise.points, pointwise.kind))
                            }
                            _ => upload(self.stream, &roots),
                        };
                        Sweep::of_points(points, blocks, table?, step.arrays)
                    }
                },
            );
        }
        Ok(sweeps)
    }

    /// One pass, or two that are fused.
    fn of_tasks(&mut self, mut tasks: Vec<(Task, Method)>, arrays: [usize; 3]) -> Result<Sweep<T>> {
        if let Some((_, passes)) =
            self.passes.iter().find(|it| it.0.iter().eq(tasks.iter().map(|it| &it.0)))
        {
            return Sweep::of_passes(self.stream, passes, arrays);
        }
        let mut limits = widen(&mut tasks, self.limits);
        if tasks.len() > 1 {
            // Both passes have the same block, so they have tiles of one size. A twist in `f32` was quickest with a large one.
            let is_twisted = tasks[0].0.twist.is_some() && size_of::<T>() == 4;
            limits.tile = FUSED_WAVES * limits.wave * limits.radix * if is_twisted { 4 } else { 1 };
            let tiles =
                tasks.iter().map(|(task, method)| method.points * sequences(task, method, &limits));
            limits.tile = tiles.fold(limits.tile, usize::max).min(limits.half_room());
        }
        let passes =
            Vec::from_iter(tasks.iter().map(|(task, method)| Planned::new(task, method, &limits)));
        let tasks = tasks.into_iter().map(|it| it.0).collect();
        Sweep::of_passes(self.stream, &self.passes.push_mut((tasks, passes)).1, arrays)
    }

    /// The device works these out, because they are as many as the points.
    fn response(&mut self, convolution: Convolution) -> Result<Arc<Buffer<T>>> {
        if let Some((.., response)) = self.responses.iter().find(|it| it.0 == convolution) {
            return Ok(response.clone());
        }
        let (stream, steps) = (self.stream, Steps::of_response(convolution, self.limits));
        let lengths = [0, 2 * convolution.1].into_iter().chain(steps.work);
        let mut buffers = lengths.map(|len| stream.zeros(len)).collect::<Result<Vec<_>>>()?;
        let mut arrays = Vec::from_iter(buffers.iter_mut().map(|it| Array::Free(it.into())));
        self.sweeps(&steps.steps)?.iter_mut().try_for_each(|it| it.run(stream, &mut arrays))?;
        let response = Arc::new(buffers.swap_remove(OUTPUT));
        Ok(self.responses.push_mut((convolution, response)).1.clone())
    }
}
