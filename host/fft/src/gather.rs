//! A split 1-D transform. No brick holds a whole sequence, so one device gathers them all.

use ruddle::Result;

use crate::Brick;
use crate::launch::{Extent, Precision, Rows};
use crate::plan::Part;
use crate::problem::{Geometry, Side};
use crate::worker::Worker;

pub fn run<T: Precision>(geometry: &Geometry, worker: &mut Worker<T>, mut part: Part<T>) -> Result {
    let Worker { queue, data, staging } = worker;
    let (stream, batch) = (&queue.stream, part.batch);
    // A brick as it arrives or leaves, and where it lies in the whole sequences.
    let layouts = |side: &Side, brick: &Brick| {
        let (width, parts) = (brick.rows.len(), side.parts);
        let packed = Rows { start: 0, plane: 0, row: width };
        let whole = Rows { start: brick.rows.start, plane: 0, row: side.rows };
        (Extent { planes: 1, rows: batch, width, parts }, packed, whole)
    };
    let reals = |side: &Side| batch * side.rows * side.parts;

    for (index, brick) in geometry.input.bricks.iter().enumerate() {
        let (input, (extent, packed, whole)) = (part.input(index), layouts(&geometry.input, brick));
        stream.copy(input, data.slice_mut(..input.len()))?;
        T::reorder(stream, extent, (data.slice(..), packed), (&mut staging.slice_mut(..), whole))?;
    }
    let from = staging.slice(..reals(&geometry.input));
    queue.run(geometry.pass(0), Some(from), &mut data.slice_mut(..reals(&geometry.output)))?;
    for (brick, output) in geometry.output.bricks.iter().zip(&mut part.outputs) {
        let (extent, packed, whole) = layouts(&geometry.output, brick);
        T::reorder(stream, extent, (data.slice(..), whole), (&mut staging.slice_mut(..), packed))?;
        stream.copy(staging.slice(..output.len()), output)?;
    }
    Ok(())
}
