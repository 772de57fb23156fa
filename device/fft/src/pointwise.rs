//! The steps between the passes of a transform that is too long for one block.

use num_complex::Complex;
use num_traits::{One, Zero};
use ruddle_device::{Scatter, block_idx, kernel, thread_idx};

use crate::Real;
use crate::ends::{mirrored, stored};
use crate::halves::{PAIRS, from_spectrum, to_spectrum};
use crate::program::{Offset, Points, form, operation};
use crate::real::{pack, pairs, times, unpack};
use crate::repeat::unrolled;

/// Threads in a block of [`pointwise()`].
pub const POINTWISE_BLOCK: u32 = 256;

/// Does to each point what `points` says. A block takes a tile, of at most [`PAIRS`] lanes for each thread.
///
/// # Safety
///
/// Each array has as many items as `lengths` says. They are pointers because they may be one and the same.
#[kernel(block = POINTWISE_BLOCK)]
pub unsafe fn pointwise<T: Real>(
    table: &[T::Pair],
    input: *const T,
    output: *mut T,
    lengths: [usize; 2],
    points: &Points,
) {
    // SAFETY: the caller vouches for the arrays, and the input is only read.
    let view = |start: *mut T, len| unsafe { Scatter::from_raw_parts(start, len) };
    let (start, lanes) = points.tiles.find(block_idx().x);
    let input = view(input.cast_mut(), lengths[0]).skip(start.from);
    let output = view(output, lengths[1]).skip(start.to);
    let (step, mut lane) = (points.tiles.lane, thread_idx().x);
    let find = |lane: u32| {
        let lane = lane as usize;
        Offset {
            from: lane * step.from,
            to: lane * step.to,
            index: start.index + lane * step.index,
        }
    };
    if points.operation < operation::TO_SPECTRUM {
        while lane < lanes {
            let Offset { from, to, index } = find(lane);
            one_point(points, table, input.skip(from), output.skip(to), index as u32);
            lane += POINTWISE_BLOCK;
        }
    } else if lane < lanes {
        // All are read before any is written. Those that do not exist read the first again.
        let own = |i: usize| lane + i as u32 * POINTWISE_BLOCK;
        let mut held = [[Complex::zero(); 2]; PAIRS];
        unrolled!(i < PAIRS => held[i] = read_pair(points, input, find(if own(i) < lanes { own(i) } else { lane })));
        unrolled!(i < PAIRS => if own(i) < lanes {
            write_pair(points, table, output, find(own(i)), held[i]);
        });
    }
}

#[inline(always)]
fn one_point<T: Real>(
    points: &Points,
    table: &[T::Pair],
    input: Scatter<T>,
    output: Scatter<T>,
    n: u32,
) {
    let Points { from, to, length, .. } = *points;
    let mut z = Complex::zero();
    if (n as usize) < points.end {
        let item = |n: u32| n as usize * from.stride as usize;
        let complex = |n| unpack(pairs(input).get(item(n)));
        z = match from.form {
            form::ONES => Complex::one(),
            form::REAL => Complex::new(input.get(item(n)), T::zero()),
            form::MIRRORED => mirrored(complex(stored(length, n)), length, n),
            _ => complex(n),
        };
        if points.operation == operation::CHIRP {
            let exponent = u64::from(n).pow(2) % (2 * u64::from(length));
            z = times(z, points.roots.power(exponent as u32, |at| table[at]));
        } else if points.operation == operation::FACTORS {
            z = times(z, unpack(table[n as usize]));
        }
    }
    let (z, item) = (z * T::nearest(points.scale), n as usize * to.stride as usize);
    match to.form {
        form::REAL => output.set(item, z.re),
        _ => pairs(output).set(item, pack(z)),
    }
}

/// Points `k` and `length − k`, which in the middle are one. Only a real signal's spectrum has a point at `length`.
#[inline(always)]
fn read_pair<T: Real>(points: &Points, input: Scatter<T>, at: Offset) -> [Complex<T>; 2] {
    let (k, length) = (at.index as u32, points.length);
    let other = if k == 0 && points.operation == operation::TO_SPECTRUM { 0 } else { length - k };
    let load =
        |k: u32| unpack(pairs(input).get(at.from / 2 + k as usize * points.from.stride as usize));
    [load(k), load(other)]
}

#[inline(always)]
fn write_pair<T: Real>(
    points: &Points,
    table: &[T::Pair],
    output: Scatter<T>,
    at: Offset,
    pair: [Complex<T>; 2],
) {
    let (k, is_forward) = (at.index as u32, points.operation == operation::TO_SPECTRUM);
    let root = points.roots.power::<T>(k, |at| table[at]);
    let w = Complex::new(T::one() + root.im, -root.re) * T::nearest(0.5);
    let [low, high] = if is_forward { to_spectrum(pair, w) } else { from_spectrum(pair, w, k) };
    let store =
        |k: u32, z| pairs(output).set(at.to / 2 + k as usize * points.to.stride as usize, pack(z));
    store(if k == 0 && !is_forward { 0 } else { points.length - k }, high);
    store(k, low);
}
