//! A library whose kernels are generic over an item, a radius and a rule. It compiles none of them itself, so it has no
//! build script and no bundle.

#![no_std]
#![forbid(unsafe_code)]

use ruddle_device::{Disjoint, Operation, Pod, kernel, kernel_set};

/// Copies `cells` to the middle of `padded`, and fills each end from the other, as if they were a ring.
#[kernel]
pub fn wrap<T: Pod, const RADIUS: usize>(cells: &[T], mut padded: Disjoint<T>) {
    for (i, out) in padded.grid_stride() {
        *out = cells[(i + cells.len() - RADIUS % cells.len()) % cells.len()];
    }
}

/// Sets each cell to what the rule makes of it, and of its neighbours at `RADIUS` on both sides.
#[kernel(max_block = 256)]
pub fn apply<T: Pod, const RADIUS: usize, R>(padded: &[T], rule: R, mut cells: Disjoint<T>)
where
    R: Operation<(T, T, T), Output = T>,
{
    for (i, out) in cells.grid_stride() {
        *out = rule.call((padded[i], padded[i + RADIUS], padded[i + 2 * RADIUS]));
    }
}

kernel_set! {
    /// The kernels of [`evolve`].
    pub Evolve<T, const RADIUS: usize, R> = [crate::WrapKernel<T, RADIUS>, crate::ApplyKernel<T, RADIUS, R>];
}

/// Applies the rule to a ring of cells so many times.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub fn evolve<T: Pod, const RADIUS: usize, R: Operation<(T, T, T), Output = T>, Home>(
    stream: &ruddle::Stream,
    cells: &mut ruddle::Buffer<T>,
    rule: R,
    steps: u32,
) -> ruddle::Result
where
    ruddle::Stream: Evolve<T, RADIUS, R, Home>,
{
    let mut padded = stream.temporary(cells.len() + 2 * RADIUS)?;
    let launch = ruddle::Launch::over(cells.len());
    for _ in 0..steps {
        wrap::<T, RADIUS, Home>(stream, launch, &*cells, &mut padded)?;
        apply::<T, RADIUS, R, Home>(stream, launch, &padded, rule, &mut *cells)?;
    }
    Ok(())
}
