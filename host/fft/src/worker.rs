//! One brick's share of the computing, and the passes that need no other device.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use ruddle::{Buffer, Device, Result, Slice, SliceMut, Stream};

use crate::launch::{Pass, Precision};
use crate::problem::Geometry;

/// A stream, its twiddle factors, and two buffers to work in.
pub struct Worker<T> {
    pub queue: Queue<T>,
    pub data: Buffer<T>,
    pub staging: Buffer<T>,
}

pub struct Queue<T> {
    pub stream: Stream,
    twiddles: BTreeMap<usize, Buffer<T>>,
}

impl<T: Precision> Worker<T> {
    /// The sizes count real numbers.
    pub fn new(device: Device, geometry: &Geometry, data: usize, staging: usize) -> Result<Self> {
        let stream = device.non_blocking_stream()?;
        let table = |&length: &usize| Ok((length, stream.upload(&twiddles::<T>(length))?));
        let twiddles = geometry.lengths.iter().map(table).collect::<Result<_>>()?;
        let (data, staging) = (stream.zeros(data)?, stream.zeros(staging)?);
        Ok(Self { queue: Queue { stream, twiddles }, data, staging })
    }
}

/// e^(−2πik / `length`) for each `k`. A quarter turn is exact, so only the first quadrant is computed.
fn twiddles<T: Precision>(length: usize) -> Vec<T> {
    let quarter = length / 4;
    let root = |k: usize| {
        let (sin, cos) = (FRAC_PI_2 * (k % quarter) as f64 / quarter as f64).sin_cos();
        [[cos, -sin], [-sin, -cos], [-cos, sin], [sin, cos]][k / quarter]
    };
    (0..length).flat_map(root).map(T::nearest).collect()
}

impl<T: Precision> Queue<T> {
    /// Runs a pass, in place if there is no `from`.
    pub fn run(&self, pass: Pass, from: Option<Slice<T>>, to: &mut SliceMut<T>) -> Result {
        T::transform(&self.stream, pass, self.twiddles[&pass.length].slice(..), from, to)
    }

    /// Transforms the axes from `first` on, to complex numbers. The last axis goes first, since that
    /// is where real input becomes complex.
    pub fn to_complex(
        &self,
        geometry: &Geometry,
        first: usize,
        mut from: Option<Slice<T>>,
        to: &mut SliceMut<T>,
    ) -> Result {
        let mut axes = (first..geometry.lengths.len()).rev();
        axes.try_for_each(|axis| self.run(geometry.pass(axis), from.take(), to))
    }

    /// Transforms the axes from `first` on, to real numbers. The input is `from`, or else `work`.
    pub fn to_real(
        &self,
        geometry: &Geometry,
        first: usize,
        mut from: Option<Slice<T>>,
        work: &mut SliceMut<T>,
        to: &mut SliceMut<T>,
    ) -> Result {
        let last = geometry.lengths.len() - 1;
        (first..last).try_for_each(|axis| self.run(geometry.pass(axis), from.take(), work))?;
        self.run(geometry.pass(last), Some(from.unwrap_or(work.slice(..))), to)
    }
}
