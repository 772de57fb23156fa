//! The kernels of the Python package's tests.

#![no_std]

use bytemuck::{NoUninit, Pod, Zeroable};
use ruddle_device::Ordering::Relaxed;
use ruddle_device::{Atomic, Bf16, Disjoint, Disjoint2D, E4m3, Grid, Scatter, Scope, View2D};
use ruddle_device::{Tickets, global_rank, kernel};

/// Squares each item.
///
/// The output may be shorter:
///
/// ```text
///     "indented", with a \ and a ²
/// ```
#[kernel(max_block = 256)]
pub fn square(input: &[f32], mut output: Disjoint<f32>) {
    for (i, out) in output.grid_stride() {
        *out = input[i] * input[i];
    }
}

#[doc = concat!("Adds two arrays,\n", "\titem by item.")]
#[kernel(instances(<i32>, <f64>))]
pub fn add<T: Pod + core::ops::Add<Output = T>>(a: &[T], b: &[T], mut sum: Disjoint<T>) {
    for (i, out) in sum.grid_stride() {
        *out = a[i] + b[i];
    }
}

/// Turns rows into columns.
#[kernel]
pub fn transpose(input: View2D<u16>, mut output: Disjoint2D<u16>) {
    for ((row, column), out) in output.grid_stride() {
        *out = input[(column as u32, row as u32)];
    }
}

/// A value with fields of two types.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    /// A count.
    pub count: u32,
    /// Two weights.
    pub weights: [f32; 2],
}

/// A value that does not allow all bytes.
#[derive(Clone, Copy, NoUninit)]
#[repr(u16)]
pub enum Mode {
    /// The first.
    Low = 1,
    /// The second.
    High = 300,
}

/// Gives back its values. Two have names that Python cannot use.
#[kernel]
pub fn echo(
    over: i8,
    lambda: u64,
    half: Bf16,
    on: bool,
    mode: Mode,
    sample: &Sample,
    mut out: Disjoint<[f64; 8]>,
) {
    let Sample { count, weights: [x, y] } = *sample;
    let (half, on, mode) = (half.to_f32().into(), u8::from(on).into(), (mode as u16).into());
    for (_, out) in out.grid_stride() {
        *out = [over.into(), lambda as f64, half, on, mode, count.into(), x.into(), y.into()];
    }
}

/// Takes items of kinds that NumPy lacks.
#[kernel]
pub fn widen(halves: &[Bf16], bytes: &[E4m3], samples: &[Sample], mut out: Disjoint<f32>) {
    for (i, out) in out.grid_stride() {
        *out = halves[i].to_f32() + bytes[i].to_f32() + samples[i].weights[1];
    }
}

/// Counts each key, twice.
#[kernel]
pub fn count(keys: &[u32], first: &[Atomic<u32>], second: &[Atomic<u32>]) {
    if let Some(&key) = keys.get(global_rank()) {
        first[key as usize].fetch_add(1, Relaxed, Scope::Device);
        second[key as usize].fetch_add(1, Relaxed, Scope::Device);
    }
}

/// All threads write one item.
#[kernel]
pub fn race(out: Scatter<u32>) {
    out.set(0, global_rank() as u32);
}

/// Reverses the threads' ranks, across the grid.
#[kernel(cooperative, block = 64)]
pub fn reverse(mut grid: Grid, ranks: Scatter<u32>, mut out: Disjoint<u32>) {
    ranks.set(global_rank(), global_rank() as u32);
    grid.sync();
    out[global_rank()] = ranks.get(ranks.len() - 1 - global_rank());
}

/// Marks the item of each block's ticket.
#[kernel(block = 64)]
pub fn draw(tickets: Tickets, marks: &[Atomic<u32>]) {
    marks[tickets.take() as usize].fetch_add(1, Relaxed, Scope::Device);
}

/// Sets `flags[0]`, and then waits for the host to set `flags[1]`.
#[kernel]
pub fn handshake(flags: &[Atomic<u32>]) {
    flags[0].store(1, Relaxed, Scope::System);
    while flags[1].load(Relaxed, Scope::System) == 0 {}
}

ruddle_device::embed_kernels!();
