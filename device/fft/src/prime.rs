//! A stage whose radix is a prime with no butterfly of its own. It is the transform's definition, as a loop.
//!
//! Points `n` and `p − n` share their products, as do results `k` and `p − k`. Several threads *share* a butterfly, and
//! each sums a few such pairs of results.

use core::slice;

use num_complex::Complex;
use num_traits::Zero;
use ruddle_device::{barrier, thread_idx};

use crate::Real;
use crate::hints::{hidden, keep_apart};
use crate::program::{Place, ROW, Stage, flag, form};
use crate::real::{pack, quarter, scale_add, times, unpack};
use crate::repeat::unrolled;
use crate::tile::Tile;

/// The pairs of results that one thread sums.
pub const SUMS: usize = 4;

/// How many threads share a butterfly of a prime.
pub const fn sharers(prime: usize) -> usize {
    (prime / 2).div_ceil(SUMS)
}

/// The roots that one thread needs for one pair of points.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Lot<P>([P; SUMS]);

/// A thread's results: the butterfly's first, and then its pairs.
const RESULTS: usize = 1 + 2 * SUMS;

impl<T: Real> Tile<'_, T> {
    /// The whole of such a stage, which reads shared memory. The whole block calls it.
    #[inline(always)]
    pub fn sum(&self, stage: &Stage) {
        let Stage { radix, butterflies, round, .. } = *stage;
        let (share, own, mut first) = (thread_idx().x / round, thread_idx().x % round, 0);
        while first < butterflies {
            let place = stage.place(hidden(first + own));
            // In `f64` there are no registers for what LLVM would work out from it before the loop.
            let share =
                if const { size_of::<T>() == 8 } { hidden(first + share) - first } else { share };
            let exists = (first + own < butterflies)
                & (share < sharers(radix as usize) as u32)
                & (place.lane < self.lanes);
            let mut y = [Complex::zero(); RESULTS];
            if exists {
                y = self.results(stage, place, share);
            } else {
                // This way only idle threads spend time on the zeros.
                keep_apart();
            }
            // The other sharers may still be reading where this one writes.
            barrier();
            if exists {
                self.write_results(stage, place, share, y);
            }
            first += round;
        }
    }

    #[inline(always)]
    fn results(&self, stage: &Stage, place: Place, share: u32) -> [Complex<T>; RESULTS] {
        let (Stage { radix, second, from, roots, .. }, shared) = (*stage, self.shared.as_mut_ptr());
        // SAFETY: the kernel's caller vouches for the points of a butterfly that exists, and for its roots.
        unsafe {
            let mut total = unpack::<T>(*shared.add(place.from as usize));
            let (mut sums, step) = ([[total, Complex::zero()]; SUMS], from.stride as i32 as isize);
            let mut low = shared.add(place.from.wrapping_add(second) as usize);
            let mut high = low.offset((radix as isize - 2) * step);
            let lots = self
                .table
                .as_ptr()
                .add(roots as usize)
                .cast::<Lot<T::Pair>>()
                .add((share * (radix / 2)) as usize);
            for Lot(roots) in slice::from_raw_parts(lots, radix as usize / 2) {
                let (a, b) = (unpack::<T>(*low), unpack::<T>(*high));
                total = total + (a + b);
                unrolled!(i < SUMS => {
                    let (root, [even, odd]) = (unpack::<T>(roots[i]), sums[i]);
                    sums[i] = [scale_add(a + b, root.re, even), scale_add(a - b, root.im, odd)];
                });
                (low, high) = (low.offset(step), high.offset(-step));
            }
            let mut y = [total; RESULTS];
            unrolled!(i < SUMS => {
                let (even, odd) = (sums[i][0], quarter(sums[i][1]));
                (y[1 + 2 * i], y[2 + 2 * i]) = (even - odd, even + odd);
            });
            y
        }
    }

    #[inline(always)]
    fn write_results(&self, stage: &Stage, place: Place, share: u32, mut y: [Complex<T>; RESULTS]) {
        let (Stage { radix, flags, twiddles, to, .. }, table) = (*stage, self.table.as_ptr());
        let (shared, output) =
            (self.shared.as_mut_ptr(), self.output.as_mut_ptr().cast::<T::Pair>());
        /// Runs `$body` for each result `$i` that exists, which is result `$k` of the butterfly.
        macro_rules! each {
            ($i:ident, $k:ident => $body:expr) => {
                unrolled!($i < RESULTS => {
                    let low = share * SUMS as u32 + $i.div_ceil(2) as u32;
                    let ($k, exists) = match $i {
                        0 => (0, share == 0),
                        _ => (if $i % 2 == 1 { low } else { radix - low }, $i <= 2 || low <= radix / 2),
                    };
                    if exists {
                        $body
                    }
                })
            };
        }
        // SAFETY: the caller vouches for its factors and its results too, of which no two threads write the same.
        unsafe {
            if flags & flag::TWISTS != 0 {
                let (twist, exponent) = (self.pass.twist, self.twist_exponent(stage, place));
                each!(i, k => y[i] = times(y[i], twist.power(k * exponent, |at| *table.add(at))));
            } else if flags & flag::FACTORS != 0 {
                let start = if flags & flag::SCALES != 0 {
                    twiddles
                } else {
                    place.factors(twiddles, radix)
                };
                each!(i, k => y[i] = times(y[i], unpack(*table.add((start + k * ROW as u32) as usize))));
            }
            if to.form == form::SHARED {
                each!(i, k => *shared.add((place.to + k * to.stride) as usize) = pack(y[i]));
                keep_apart();
            } else {
                each!(i, k => *output.add((place.to + k * to.stride) as usize) = pack(y[i]));
            }
        }
    }
}
