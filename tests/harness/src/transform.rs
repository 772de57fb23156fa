//! Running one transform through the public API, and checking it batch by batch.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use ruddle::{Buffer, CaptureMode, Device, Pod, Result, Stream};
use ruddle_fft::{Brick, Complex, Element, Plan, Problem};

use crate::reference::{Norms, Signal};

/// What is transformed to what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Forward,
    Inverse,
    FromReal,
    ToReal,
}

impl Kind {
    /// The four of them.
    pub const ALL: [Self; 4] = [Self::Forward, Self::Inverse, Self::FromReal, Self::ToReal];
}

/// A transform of seeded noise, to be held to rocFFT's bounds.
#[derive(Clone, Debug)]
pub struct Transform {
    /// The lengths, slowest first.
    pub lengths: Vec<usize>,
    /// How many at once.
    pub batch: usize,
    /// What is transformed to what.
    pub kind: Kind,
    /// Whether it is in f64.
    pub double: bool,
    /// Whether the output replaces the input.
    pub in_place: bool,
    /// Whether it is captured and replayed.
    pub captured: bool,
}

trait Number: Pod + Into<f64> {
    fn nearest(value: f64) -> Self;
}

impl Number for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Number for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

/// The latest reference, since neighbouring cases differ only in their bricks.
fn expected(signal: Signal) -> Arc<Vec<f64>> {
    static LATEST: Mutex<Option<(Signal, Arc<Vec<f64>>)>> = Mutex::new(None);
    let mut latest = LATEST.lock().expect("nothing panics here");
    latest.take_if(|(known, _)| *known != signal);
    latest.get_or_insert_with(|| (signal.clone(), Arc::new(signal.output()))).1.clone()
}

/// One buffer of a transform, and the rows that it holds.
struct Held<E> {
    stream: Stream,
    rows: Range<usize>,
    buffer: Buffer<E>,
}

impl<E: Pod> Held<E> {
    /// Buffers full of NaN.
    fn poisoned<'a>(bricks: impl Iterator<Item = (&'a Brick, usize)>) -> Result<Vec<Self>> {
        let hold = |(brick, len): (&Brick, usize)| {
            let stream = brick.device.stream()?;
            let mut buffer = stream.zeros(len)?;
            stream.fill_bytes(&mut buffer, 0xff)?;
            Ok(Self { stream, rows: brick.rows.clone(), buffer })
        };
        bricks.map(hold).collect()
    }

    /// Where transform `index` is in the buffer, and where that is in a whole transform of `T`.
    fn places<T>(&self, index: usize, batch: usize) -> (Range<usize>, Range<usize>) {
        let each = self.buffer.len() / batch;
        let row = each / self.rows.len() * (size_of::<E>() / size_of::<T>());
        (index * each..(index + 1) * each, self.rows.start * row..self.rows.end * row)
    }
}

impl Transform {
    /// Out of place, and run directly.
    pub fn new(lengths: &[usize], batch: usize, kind: Kind, double: bool) -> Self {
        Self { lengths: lengths.into(), batch, kind, double, in_place: false, captured: false }
    }

    /// Runs it from `device`, with the bricks that `split` gives it. Panics if it is out of bounds.
    pub fn check(&self, device: Device, split: &dyn Fn(Problem) -> Problem) -> Result {
        let problem = split(Problem::new(device, &self.lengths).batch(self.batch));
        match self.double {
            true => self.in_precision::<f64>(device, &problem),
            false => self.in_precision::<f32>(device, &problem),
        }
    }

    fn in_precision<T>(&self, device: Device, problem: &Problem) -> Result
    where
        T: Number + Element<Real = T>,
        Complex<T>: Element<Real = T>,
    {
        match self.kind {
            Kind::FromReal => self.with_plan(device, problem.forward::<T>()?),
            Kind::ToReal => self.with_plan(device, problem.inverse::<T>()?),
            Kind::Forward => self.with_plan(device, problem.forward::<Complex<T>>()?),
            Kind::Inverse => self.with_plan(device, problem.inverse::<Complex<T>>()?),
        }
    }

    fn with_plan<T, I, O>(&self, device: Device, mut plan: Plan<I, O>) -> Result
    where
        T: Number,
        I: Element<Real = T>,
        O: Element<Real = T>,
    {
        if self.in_place {
            let mut data = match self.kind {
                Kind::ToReal => self.inputs::<T, Complex<T>>(plan.inputs()),
                _ => self.inputs::<T, _>(plan.outputs()),
            }?;
            self.start(device, |stream| {
                plan.execute_in_place(stream, data.iter_mut().map(|held| &mut held.buffer))
            })?;
            return self.verify::<T, _>(&data);
        }
        let inputs = self.inputs::<T, I>(plan.inputs())?;
        let mut outputs = Held::poisoned(plan.outputs())?;
        self.start(device, |stream| {
            let outputs = outputs.iter_mut().map(|held| &mut held.buffer);
            plan.execute(stream, inputs.iter().map(|held| &held.buffer), outputs)
        })?;
        drop((plan, inputs));
        self.verify::<T, _>(&outputs)
    }

    /// The real numbers in a sequence and the room that they have, if a `real` transform pads them.
    fn padding(&self, real: Kind) -> Option<(usize, usize)> {
        let length = self.lengths[self.lengths.len() - 1];
        (self.in_place && self.kind == real).then_some((length, length / 2 * 2 + 2))
    }

    fn signal(&self, index: usize) -> Signal {
        let Self { kind, double, .. } = *self;
        Signal { lengths: self.lengths.clone(), kind, double, seed: index as u64 }
    }

    fn inputs<'a, T: Number, E: Pod>(
        &self,
        bricks: impl Iterator<Item = (&'a Brick, usize)>,
    ) -> Result<Vec<Held<E>>> {
        let mut inputs = Held::poisoned(bricks)?;
        for index in 0..self.batch {
            let mut whole = self.signal(index).input();
            if let Some((length, room)) = self.padding(Kind::FromReal) {
                let padded = |row| [row, &[f64::NAN; 2][..room - length]].concat();
                whole = whole.chunks(length).flat_map(padded).collect();
            }
            let whole: Vec<T> = whole.into_iter().map(T::nearest).collect();
            for held in &mut inputs {
                let (here, there) = held.places::<T>(index, self.batch);
                held.stream.write(&whole[there], held.buffer.slice_mut(here).cast()?)?;
            }
        }
        Ok(inputs)
    }

    fn start(&self, device: Device, work: impl FnOnce(&Stream) -> Result) -> Result {
        let stream = device.stream()?;
        if self.captured {
            let graph = stream.capture(CaptureMode::Global, || work(&stream))?;
            graph.instantiate()?.launch(&stream)?;
        } else {
            work(&stream)?;
        }
        stream.synchronize()
    }

    fn verify<T: Number, O: Pod>(&self, outputs: &[Held<O>]) -> Result {
        let mut norms = Norms::default();
        for index in 0..self.batch {
            let (whole, mut seen) = (expected(self.signal(index)), 0);
            for held in outputs {
                let (here, mut there) = held.places::<T>(index, self.batch);
                let mut got = held.stream.download(held.buffer.slice(here).cast::<T>()?)?;
                if let Some((length, room)) = self.padding(Kind::ToReal) {
                    got = got.chunks(room).flat_map(|row| &row[..length]).copied().collect();
                    there = there.start / room * length..there.end / room * length;
                }
                seen += got.len();
                norms.add(got.into_iter().map(Into::into), &whole[there]);
            }
            assert_eq!(seen, whole.len(), "the bricks hold the whole output");
        }
        if let Err(errors) = norms.check(self.double, self.lengths.iter().product()) {
            panic!("{self:?}: {errors}");
        }
        Ok(())
    }
}
