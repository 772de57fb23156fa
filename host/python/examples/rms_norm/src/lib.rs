//! RMSNorm, forward and backward. `rms_norm.py` makes a PyTorch operator of these kernels.

#![no_std]
#![forbid(unsafe_code)]

use ruddle_device::{
    Disjoint, Float, PerBlock, Scatter, View2D, block, block_rank, kernel, thread_rank,
};

const BLOCK: usize = 256;

/// The columns that this thread takes in its block's row.
fn own_columns(x: View2D<f32>) -> impl Iterator<Item = u32> + Clone {
    (thread_rank()..x.columns()).step_by(BLOCK)
}

/// Divides each row of `x` by the root of its mean square plus `epsilon`, and multiplies it by `weight`.
///
/// Launch a block for each row. `scales` gets what each row was multiplied by.
#[kernel(block = BLOCK)]
pub fn forward(
    x: View2D<f32>,
    weight: &[f32],
    epsilon: f32,
    y: Scatter<f32>,
    mut scales: PerBlock<f32>,
) {
    let (row, width) = (block_rank() as u32, x.columns() as usize);
    let squares = own_columns(x).map(|column| x[(row, column)] * x[(row, column)]).sum();
    let scale = 1.0 / Float::sqrt(block::sum::<f32>(squares) / width as f32 + epsilon);
    scales.set(scale);
    let y = y.part(block_rank() * width, width);
    for column in own_columns(x) {
        y.set(column as usize, x[(row, column)] * scale * weight[column as usize]);
    }
}

/// The gradient of `x`, from that of `y`. Launch a block for each row.
#[kernel(block = BLOCK)]
pub fn backward_input(
    dy: View2D<f32>,
    x: View2D<f32>,
    weight: &[f32],
    scales: &[f32],
    dx: Scatter<f32>,
) {
    let (row, width, scale) = (block_rank() as u32, x.columns() as usize, scales[block_rank()]);
    let weighted = |column| dy[(row, column)] * weight[column as usize];
    let along = own_columns(x).map(|column| weighted(column) * x[(row, column)]).sum();
    let along = block::sum::<f32>(along) * scale * scale / width as f32;
    let dx = dx.part(block_rank() * width, width);
    for column in own_columns(x) {
        dx.set(column as usize, scale * (weighted(column) - x[(row, column)] * along));
    }
}

/// The gradient of `weight`. A thread adds up a whole column, so the sum has one order on every run.
#[kernel(max_block = BLOCK)]
pub fn backward_weight(
    dy: View2D<f32>,
    x: View2D<f32>,
    scales: &[f32],
    mut dweight: Disjoint<f32>,
) {
    for (column, out) in dweight.grid_stride() {
        let term = |row| dy[(row, column as u32)] * x[(row, column as u32)] * scales[row as usize];
        *out = (0..x.rows()).map(term).sum();
    }
}

ruddle_device::embed_kernels!();
