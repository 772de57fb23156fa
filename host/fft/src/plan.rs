//! Plans: choosing a route, checking the buffers, and working through the batch.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use ruddle::{Device, Result, Slice, SliceMut, Stream};
use ruddle_fft_kernels::TO_REAL;

use crate::exchange::Exchange;
use crate::launch::Precision;
use crate::problem::{Geometry, Side};
use crate::worker::Worker;
use crate::{Brick, Element, gather, invalid};

/// The batch is done in parts of about this size, which bounds the memory to work in.
const PART_BYTES: usize = 256 << 20;

/// A transform from `I` to `O`, with its twiddle factors and its memory to work in.
///
/// Every device that holds a brick computes: first along the axes that its rows hold whole, and
/// then, after an exchange, a share of the slowest axis. Only a 1-D transform gathers its data on
/// one device. Devices need no peer access.
pub struct Plan<I: Element, O> {
    geometry: Geometry,
    route: Route,
    /// Transforms in a part of the batch.
    part: usize,
    workers: Vec<Worker<I::Real>>,
    _output: PhantomData<O>,
}

enum Route {
    /// Input and output are whole, on one device.
    Direct,
    Gather,
    Exchange(Exchange),
}

/// The bricks of a part of the batch.
pub struct Part<'a, T> {
    pub batch: usize,
    /// Nothing, in place.
    inputs: Option<Vec<Slice<'a, T>>>,
    pub outputs: Vec<SliceMut<'a, T>>,
}

impl<T> Part<'_, T> {
    pub fn input(&self, brick: usize) -> Slice<'_, T> {
        self.inputs.as_ref().map_or_else(|| self.outputs[brick].slice(..), |inputs| inputs[brick])
    }
}

impl<I: Element, O: Element<Real = I::Real>> Plan<I, O> {
    pub(crate) fn new(geometry: Geometry) -> Result<Self> {
        let (input, output) = (&geometry.input.bricks, &geometry.output.bricks);
        let first = input[0].device;
        let mut devices = input.iter().chain(output).map(|brick| brick.device);
        if let Some(other) = devices.find(|it| !std::ptr::eq(it.runtime(), first.runtime())) {
            invalid!("bricks on {} and on {} cannot be mixed", first.runtime(), other.runtime());
        }
        let reals = 2 * geometry.spectrum.iter().product::<usize>();
        let part = (PART_BYTES / size_of::<I::Real>() / reals).clamp(1, geometry.batch);
        let (route, needs): (_, Vec<(Device, usize, usize)>) = match (&input[..], &output[..]) {
            ([_], [only]) if only.device == first => {
                let keeps_input = geometry.mode == TO_REAL && geometry.lengths.len() > 1;
                (Route::Direct, vec![(first, if keeps_input { reals } else { 0 }, 0)])
            }
            _ if geometry.lengths.len() == 1 => (Route::Gather, vec![(first, reals, reals)]),
            _ => {
                let exchange = Exchange::new(&geometry);
                let needs = exchange.needs(&geometry);
                (Route::Exchange(exchange), needs)
            }
        };
        let worker =
            |(device, data, staging)| Worker::new(device, &geometry, data * part, staging * part);
        let workers = needs.into_iter().map(worker).collect::<Result<_>>()?;
        Ok(Self { geometry, route, part, workers, _output: PhantomData })
    }

    /// Each brick of the input, and the length of its buffer.
    pub fn inputs(&self) -> impl Iterator<Item = (&Brick, usize)> {
        self.buffers(&self.geometry.input)
    }

    /// Each brick of the output, and the length of its buffer.
    pub fn outputs(&self) -> impl Iterator<Item = (&Brick, usize)> {
        self.buffers(&self.geometry.output)
    }

    fn buffers<'a>(
        &self,
        side: &'a Side,
    ) -> impl Iterator<Item = (&'a Brick, usize)> + use<'a, I, O> {
        let row = self.geometry.batch * side.row;
        side.bricks.iter().map(move |brick| (brick, brick.rows.len() * row))
    }

    /// Queues the transform, with one buffer for each brick. The input is left as it is.
    ///
    /// The work runs on the plan's own streams, after what `stream` has been given and before what it
    /// is given next. It can be captured.
    pub fn execute<'a>(
        &mut self,
        stream: &Stream,
        inputs: impl IntoIterator<Item: Into<Slice<'a, I>>>,
        outputs: impl IntoIterator<Item: Into<SliceMut<'a, O>>>,
    ) -> Result {
        let inputs: Vec<Slice<I>> = inputs.into_iter().map(Into::into).collect();
        check("input", self.inputs(), &inputs)?;
        let inputs: Vec<_> = inputs.into_iter().map(Slice::cast).collect::<Result<_>>()?;
        self.start(stream, Some(&inputs), outputs)
    }

    fn start<'a>(
        &mut self,
        stream: &Stream,
        inputs: Option<&[Slice<I::Real>]>,
        outputs: impl IntoIterator<Item: Into<SliceMut<'a, O>>>,
    ) -> Result {
        let outputs: Vec<SliceMut<O>> = outputs.into_iter().map(Into::into).collect();
        check("output", self.outputs(), &outputs.iter().map(Slice::from).collect::<Vec<_>>())?;
        let mut outputs: Vec<_> = outputs.into_iter().map(SliceMut::cast).collect::<Result<_>>()?;

        let fork = stream.record()?;
        self.workers.iter().try_for_each(|worker| worker.queue.stream.wait(&fork))?;
        let batch = self.geometry.batch;
        let queued = (0..batch).step_by(self.part).try_for_each(|start| {
            let end = batch.min(start + self.part);
            let range = |len: usize| -> Range<usize> { len / batch * start..len / batch * end };
            let inputs = inputs.map(|all| all.iter().map(|it| it.slice(range(it.len()))).collect());
            let outputs = outputs.iter_mut().map(|it| it.slice_mut(range(it.len()))).collect();
            let part = Part { batch: end - start, inputs, outputs };
            match &self.route {
                Route::Direct => direct(&self.geometry, &mut self.workers[0], part),
                Route::Gather => gather::run(&self.geometry, &mut self.workers[0], part),
                Route::Exchange(exchange) => exchange.run(&self.geometry, &mut self.workers, part),
            }
        });
        let join = |worker: &Worker<_>| stream.wait(&worker.queue.stream.record()?);
        queued.and(self.workers.iter().try_for_each(join))
    }
}

impl<C: Element> Plan<C, C> {
    /// [`execute`](Self::execute), with the output in place of the input. The two must have the same
    /// bricks.
    pub fn execute_in_place<'a>(
        &mut self,
        stream: &Stream,
        buffers: impl IntoIterator<Item: Into<SliceMut<'a, C>>>,
    ) -> Result {
        if self.geometry.input.bricks != self.geometry.output.bricks {
            invalid!("a transform in place needs the same bricks for its input and its output");
        }
        self.start(stream, None, buffers)
    }
}

fn check<'a, E>(
    side: &str,
    wanted: impl Iterator<Item = (&'a Brick, usize)>,
    given: &[Slice<E>],
) -> Result {
    let wanted: Vec<_> = wanted.collect();
    if wanted.len() != given.len() {
        invalid!("the {side} has {} bricks, but {} buffers were given", wanted.len(), given.len());
    }
    for (index, ((brick, len), buffer)) in wanted.into_iter().zip(given).enumerate() {
        if (buffer.len(), buffer.device()) != (len, brick.device) {
            invalid!(
                "{side} brick {index} has {len} items on {}, but got {buffer:?}",
                brick.device
            );
        }
        if !buffer.as_ptr().addr().is_multiple_of(size_of::<E>()) {
            invalid!("{side} brick {index} is not aligned to {} bytes", size_of::<E>());
        }
    }
    Ok(())
}

fn direct<T: Precision>(geometry: &Geometry, worker: &mut Worker<T>, mut part: Part<T>) -> Result {
    let (from, to) = (part.inputs.as_ref().map(|inputs| inputs[0]), &mut part.outputs[0]);
    if geometry.mode != TO_REAL {
        return worker.queue.to_complex(geometry, 0, from, to);
    }
    let used = worker.data.len().min(from.map_or(0, Slice::len));
    worker.queue.to_real(geometry, 0, from, &mut worker.data.slice_mut(..used), to)
}

impl<I: Element, O> fmt::Debug for Plan<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "plan of {} transforms of {:?}", self.geometry.batch, self.geometry.lengths)
    }
}
