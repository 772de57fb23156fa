//! A split transform in two or three dimensions.
//!
//! A brick, `[batch][rows][plane]`, holds every axis whole but the slowest. For that one the plane
//! is cut into columns, a share for each worker, who holds them as `[all rows][batch][columns]`. In
//! that order a brick's rows are contiguous, so what passes between two workers is one plain copy.
//! The runtime orders the workers' streams by their uses of each other's buffers.

use std::ops::Range;

use ruddle::{Device, Result};
use ruddle_fft_kernels::TO_REAL;

use crate::Brick;
use crate::brick::share;
use crate::launch::{Extent, Pass, Precision, Rows};
use crate::plan::Part;
use crate::problem::Geometry;
use crate::worker::Worker;

/// Who works on what.
pub struct Exchange {
    /// Each worker's device. A device has as many workers as it has bricks on either side.
    devices: Vec<Device>,
    /// The worker of each input brick.
    inputs: Vec<usize>,
    /// The worker of each output brick.
    outputs: Vec<usize>,
}

/// What one brick and one worker's columns have in common.
struct Tile {
    extent: Extent,
    in_brick: Rows,
    in_staging: Rows,
    /// Its real numbers in the staging buffer of the brick's worker.
    staged: Range<usize>,
    /// Its real numbers in the worker's columns.
    in_columns: Range<usize>,
}

impl Tile {
    fn new(brick: &Brick, columns: Range<usize>, batch: usize, plane: usize) -> Self {
        let (rows, width) = (brick.rows.len(), columns.len());
        let (start, row) = (rows * batch * columns.start, batch * width);
        Self {
            extent: Extent { planes: batch, rows, width, parts: 2 },
            in_brick: Rows { start: columns.start, plane: rows * plane, row: plane },
            in_staging: Rows { start, plane: width, row },
            staged: 2 * start..2 * (start + rows * row),
            in_columns: 2 * brick.rows.start * row..2 * brick.rows.end * row,
        }
    }
}

impl Exchange {
    pub fn new(geometry: &Geometry) -> Self {
        let mut devices = Vec::new();
        let [inputs, outputs] = [&geometry.input, &geometry.output].map(|side| {
            let mut taken = Vec::new();
            for brick in &side.bricks {
                let is_free = |at: &usize| devices[*at] == brick.device && !taken.contains(at);
                taken.push((0..devices.len()).find(is_free).unwrap_or_else(|| {
                    devices.push(brick.device);
                    devices.len() - 1
                }));
            }
            taken
        });
        Self { devices, inputs, outputs }
    }

    fn columns(&self, geometry: &Geometry, worker: usize) -> Range<usize> {
        share(geometry.plane(), self.devices.len(), worker)
    }

    /// Each worker's device, and the real numbers of one transform in its data and staging buffers.
    pub fn needs(&self, geometry: &Geometry) -> Vec<(Device, usize, usize)> {
        let bricks = (self.inputs.iter().zip(&geometry.input.bricks))
            .chain(self.outputs.iter().zip(&geometry.output.bricks));
        let need = |(worker, &device)| {
            let own = bricks.clone().filter(|(owner, _)| **owner == worker);
            let brick =
                own.map(|(_, brick)| brick.rows.len()).max().unwrap_or(0) * geometry.plane();
            let columns = geometry.lengths[0] * self.columns(geometry, worker).len();
            (device, 2 * brick.max(columns), 2 * brick)
        };
        self.devices.iter().enumerate().map(need).collect()
    }

    pub fn run<T: Precision>(
        &self,
        geometry: &Geometry,
        workers: &mut [Worker<T>],
        mut part: Part<T>,
    ) -> Result {
        let (batch, plane, everyone) = (part.batch, geometry.plane(), 0..workers.len());
        let tile = |brick, worker| Tile::new(brick, self.columns(geometry, worker), batch, plane);
        let reals = |brick: &Brick| 2 * batch * brick.rows.len() * plane;
        let inputs = || geometry.input.bricks.iter().zip(self.inputs.iter().copied());
        let outputs = || geometry.output.bricks.iter().zip(self.outputs.iter().copied());
        // Real output is made last, so there the slowest axis comes before the others.
        let slowest_first = geometry.mode == TO_REAL;

        for (index, (brick, owner)) in inputs().enumerate() {
            let Worker { queue, data, staging } = &mut workers[owner];
            let (mut from, mut slab) = (part.input(index), data.slice_mut(..reals(brick)));
            if !slowest_first {
                queue.to_complex(geometry, 1, Some(from), &mut slab)?;
                from = slab.slice(..);
            }
            for Tile { extent, in_brick, in_staging, .. } in
                everyone.clone().map(|it| tile(brick, it))
            {
                let to = (&mut staging.slice_mut(..), in_staging);
                T::reorder(&queue.stream, extent, (from, in_brick), to)?;
            }
        }

        let (queues, (mut data, mut staging)): (Vec<_>, (Vec<_>, Vec<_>)) =
            workers.iter_mut().map(|it| (&it.queue, (&mut it.data, &mut it.staging))).unzip();
        for worker in everyone.clone() {
            for (brick, owner) in inputs() {
                let Tile { staged, in_columns, .. } = tile(brick, worker);
                let (from, to) = (staging[owner].slice(staged), data[worker].slice_mut(in_columns));
                queues[worker].stream.copy(from, to)?;
            }
        }
        for worker in everyone.clone() {
            let pass =
                Pass { inner: batch * self.columns(geometry, worker).len(), ..geometry.pass(0) };
            if pass.inner > 0 {
                queues[worker].run(
                    pass,
                    None,
                    &mut data[worker].slice_mut(..2 * pass.length * pass.inner),
                )?;
            }
        }
        for (brick, owner) in outputs() {
            for worker in everyone.clone() {
                let Tile { staged, in_columns, .. } = tile(brick, worker);
                let (from, to) = (data[worker].slice(in_columns), staging[owner].slice_mut(staged));
                queues[owner].stream.copy(from, to)?;
            }
        }

        for ((brick, owner), output) in outputs().zip(&mut part.outputs) {
            let mut slab = data[owner].slice_mut(..reals(brick));
            for Tile { extent, in_brick, in_staging, .. } in
                everyone.clone().map(|it| tile(brick, it))
            {
                let (from, stream) =
                    ((staging[owner].slice(..), in_staging), &queues[owner].stream);
                let mut to = if slowest_first { slab.slice_mut(..) } else { output.slice_mut(..) };
                T::reorder(stream, extent, from, (&mut to, in_brick))?;
            }
            if slowest_first {
                queues[owner].to_real(geometry, 1, None, &mut slab, output)?;
            }
        }
        Ok(())
    }
}
