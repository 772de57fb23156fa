//! Plans: choosing a route, and checking the buffers.

use std::fmt;
use std::marker::PhantomData;

use num_complex::Complex;
use ruddle::{Device, Result, Slice, SliceMut, Stream};

use crate::local::{MOST_LAUNCH_POINTS, Placement};
use crate::route::{Geometry, Split, Whole};
use crate::{Brick, Element, invalid};

/// A transform from `I` to `O`, with its twiddle factors and its memory to work in.
///
/// Every device that holds a brick computes: along the axes that its rows hold whole, and along a
/// share of the slowest axis, which it is sent piece by piece. Devices need no peer access.
pub struct Plan<I: Element, O> {
    geometry: Geometry,
    route: Route<I::Real>,
    _output: PhantomData<O>,
}

enum Route<T> {
    Whole(Box<Whole<T>>),
    Split(Box<Split<T>>),
}

impl<I: Element, O: Element<Real = I::Real>> Plan<I, O> {
    pub(crate) fn new(geometry: Geometry) -> Result<Self> {
        let (input, output) = (&geometry.input.bricks, &geometry.output.bricks);
        let first = input[0].device;
        let mut devices = input.iter().chain(output).map(|brick| brick.device);
        if let Some(other) = devices.find(|it| !std::ptr::eq(it.runtime(), first.runtime())) {
            let [one, two] = [first, other].map(Device::runtime);
            let why =
                if one.emulation() == two.emulation() { "" } else { " with another `Emulation`" };
            invalid!("bricks on {one} cannot be mixed with those on {two}{why}");
        }
        let is_one_launch = geometry.lengths().iter().product::<usize>() <= MOST_LAUNCH_POINTS;
        let route = match (&input[..], &output[..]) {
            ([_], [only]) if only.device == first && is_one_launch => {
                Route::Whole(Whole::new(&geometry)?.into())
            }
            _ if geometry.job.strides != [None, None] => invalid!(
                "a transform with strides must be whole on one device, and of at most {MOST_LAUNCH_POINTS} points"
            ),
            _ if geometry.job.real_axis() == Some(1) && geometry.lengths().len() > 1 => invalid!(
                "a real transform along only the first of several axes must be whole on one device, and of at most \
                 {MOST_LAUNCH_POINTS} points"
            ),
            _ => Route::Split(Split::new(&geometry)?.into()),
        };
        Ok(Self { geometry, route, _output: PhantomData })
    }

    /// The memory that it keeps on `device` to work in, without its small tables.
    pub fn work_bytes(&self, device: Device) -> usize {
        size_of::<I::Real>()
            * match &self.route {
                Route::Whole(whole) if self.geometry.input.bricks[0].device == device => {
                    whole.local.reals()
                }
                Route::Whole(_) => 0,
                Route::Split(split) => split.reals_on(device),
            }
    }

    /// Each brick of the input, and the length of its buffer. With strides, that is from the first element to the
    /// last, and a longer buffer will do.
    pub fn inputs(&self) -> impl Iterator<Item = (&Brick, usize)> {
        self.buffers(0)
    }

    /// The same for the output.
    pub fn outputs(&self) -> impl Iterator<Item = (&Brick, usize)> {
        self.buffers(1)
    }

    fn buffers(&self, end: usize) -> impl Iterator<Item = (&Brick, usize)> {
        let Geometry { job, input, output } = &self.geometry;
        let (side, span) = ([input, output][end], job.strides[end].as_ref().map(|_| job.span(end)));
        let row = self.geometry.batch() * side.row;
        side.bricks.iter().map(move |brick| (brick, span.unwrap_or(brick.rows.len() * row)))
    }

    /// Queues the transform, with one buffer for each brick. The input is left as it is.
    ///
    /// The work runs after what `stream` has been given and before what it is given next. It can be
    /// captured. A buffer is aligned to a complex number, as is a real one if its rows are of even
    /// length.
    pub fn execute<'a>(
        &mut self,
        stream: &Stream,
        inputs: impl IntoIterator<Item: Into<Slice<'a, I>>>,
        outputs: impl IntoIterator<Item: Into<SliceMut<'a, O>>>,
    ) -> Result {
        let inputs: Vec<Slice<I>> = inputs.into_iter().map(Into::into).collect();
        let outputs: Vec<SliceMut<O>> = outputs.into_iter().map(Into::into).collect();
        self.check(0, self.alignment::<I>(), &inputs)?;
        self.check(1, self.alignment::<O>(), &to_read(&outputs))?;
        let inputs: Vec<_> = inputs.into_iter().map(Slice::cast).collect::<Result<_>>()?;
        self.start(stream, Some(&inputs), outputs)
    }

    /// [`execute`](Self::execute), with the output in place of the input. The two must have the same
    /// bricks, and each of their sequences must start at the same address.
    ///
    /// The buffers are those of the complex side. Real data is padded, as in FFTW: each sequence along
    /// the last axis starts where its spectrum does, so that `n` numbers have the room of
    /// `2 × (n / 2 + 1)`. `SliceMut::cast` gives a buffer as real numbers.
    pub fn execute_in_place<'a>(
        &mut self,
        stream: &Stream,
        buffers: impl IntoIterator<Item: Into<SliceMut<'a, Complex<I::Real>>>>,
    ) -> Result {
        let Geometry { job, input, output } = &self.geometry;
        let is_split = matches!(self.route, Route::Split(_));
        if is_split && job.kind.is_real() && self.geometry.lengths().len() == 1 {
            invalid!("a real 1-D transform in place must be whole, on one device");
        } else if is_split && input.bricks != output.bricks {
            invalid!("a transform in place needs the same bricks for its input and its output");
        } else if let Err(why) = job.strides_in_reals(Placement::InPlace) {
            invalid!("{why}");
        }
        let buffers: Vec<SliceMut<_>> = buffers.into_iter().map(Into::into).collect();
        self.check(job.complex_end(), size_of::<Complex<I::Real>>(), &to_read(&buffers))?;
        self.start(stream, None, buffers)
    }

    /// The kernels read real numbers in pairs where they can.
    fn alignment<E>(&self) -> usize {
        let job = &self.geometry.job;
        let has_rows = self.geometry.lengths().len() > 1 || matches!(self.route, Route::Whole(_));
        let in_pairs = has_rows
            && job.real_axis().is_some_and(|axis| {
                job.lengths[axis].is_multiple_of(2) && job.layout(1 - job.complex_end())[axis] == 1
            });
        if in_pairs { size_of::<Complex<I::Real>>() } else { size_of::<E>() }
    }

    /// Checks the buffers of the input, at `end` 0, or of the output.
    fn check<E>(&self, end: usize, alignment: usize, given: &[Slice<E>]) -> Result {
        let (side, wanted) = (["input", "output"][end], Vec::from_iter(self.buffers(end)));
        if wanted.len() != given.len() {
            invalid!(
                "the {side} has {} bricks, but {} buffers were given",
                wanted.len(),
                given.len()
            );
        }
        let name = |index| match given.len() {
            1 => format!("the {side}"),
            _ => format!("{side} brick {index}"),
        };
        for (index, ((brick, len), buffer)) in wanted.into_iter().zip(given).enumerate() {
            let is_longer = self.geometry.job.strides[end].is_some() && buffer.len() > len;
            if (buffer.len() != len && !is_longer) || buffer.device() != brick.device {
                invalid!(
                    "{} needs {len} items on {}, but got {buffer:?}",
                    name(index),
                    brick.device
                );
            }
            if !buffer.as_ptr().addr().is_multiple_of(alignment) {
                invalid!("{} is not aligned to {alignment} bytes", name(index));
            }
        }
        Ok(())
    }

    fn start<E>(
        &mut self,
        stream: &Stream,
        inputs: Option<&[Slice<I::Real>]>,
        outputs: Vec<SliceMut<E>>,
    ) -> Result {
        let mut outputs: Vec<_> = outputs.into_iter().map(SliceMut::cast).collect::<Result<_>>()?;
        match &mut self.route {
            Route::Whole(whole) => whole.run(stream, inputs.map(|all| all[0]), &mut outputs[0]),
            Route::Split(split) => split.run(stream, inputs, &mut outputs),
        }
    }
}

fn to_read<'a, E>(buffers: &'a [SliceMut<E>]) -> Vec<Slice<'a, E>> {
    buffers.iter().map(Slice::from).collect()
}

impl<I: Element, O> fmt::Debug for Plan<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "plan of {} transforms of {:?}", self.geometry.batch(), self.geometry.lengths())
    }
}
