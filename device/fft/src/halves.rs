//! Real sequences of even length, transformed as half as many complex numbers.
//!
//! If Z is the spectrum of those `m` numbers, that of the real ones is X\[k\] = B + w(A − B), where
//! A = Z\[k\], B is the conjugate of Z\[m − k\], and w = (1 − i × root(k, 2m)) / 2. The same product gives
//! X\[m − k\], which is the conjugate of A − w(A − B). The inverse has the same form, with the conjugate of w.

use num_complex::Complex;
use num_traits::Zero;

use crate::Real;
use crate::program::{End, Place, STAGES};
use crate::real::{pack, times, unpack};
use crate::repeat::unrolled;
use crate::tile::Tile;

/// The pairs that a thread has in flight at once. It takes no more of the input.
pub const PAIRS: usize = 4;

/// X\[k\] and X\[m − k\], from Z\[k\] and Z\[m − k\].
#[inline(always)]
pub fn to_spectrum<T: Real>([low, high]: [Complex<T>; 2], w: Complex<T>) -> [Complex<T>; 2] {
    let product = times(low - high.conj(), w);
    [high.conj() + product, (low - product).conj()]
}

/// The inverse, but doubled, which leaves the transform unnormalised.
#[inline(always)]
pub fn from_spectrum<T: Real>(
    [mut low, mut high]: [Complex<T>; 2],
    w: Complex<T>,
    k: u32,
) -> [Complex<T>; 2] {
    if k == 0 {
        // The first and last items of a real signal's spectrum are real.
        (low.im, high.im) = (T::zero(), T::zero());
    }
    let [low, high] = to_spectrum([low, high], w.conj());
    [low + low, high + high]
}

/// In shared memory, each sequence of Z is in its natural order.
impl<T: Real> Tile<'_, T> {
    /// From Z in shared memory to X in the output. It is as hot as the stages, and checks no bounds either.
    ///
    /// A pair's phase is one less than its `k`. The point in the middle is its own partner.
    #[inline(always)]
    pub fn store_halves(&self) {
        let End { pairs: count, step, spacing, stage, .. } = &self.pass.ends[1];
        let (shared, output) =
            (self.shared.as_mut_ptr(), self.output.as_mut_ptr().cast::<T::Pair>());
        let (factors, length, stride) = (self.table.as_ptr(), self.pass.length, stage.to.stride);
        // SAFETY: the kernel's caller vouches for the items of a pair that exists, and for its factor.
        self.each_pair(stage, |Place { from, to, phase, lane }| unsafe {
            let left = if step.lane == 0 { count - phase } else { self.lanes - lane };
            let last = spacing.split(left - 1).0;
            // Where each of a pair's items is at first, and its step.
            let sides = [(phase + 1, step.phase), (length - 1 - phase, step.phase.wrapping_neg())];
            let z = sides.map(|(k, along)| (shared.add((from + k) as usize), step.from.wrapping_add(along)));
            let x = sides.map(|(k, along)| {
                (output.add((to + k * stride) as usize), step.to.wrapping_add(along.wrapping_mul(stride)))
            });
            let w = (factors.add((stage.twiddles + phase) as usize).cast_mut(), step.phase);
            let mut first = 0;
            while first <= last {
                // Those that do not exist do the last again, which spares a branch for each.
                let item = |i: usize, (start, step): (*mut T::Pair, u32)| {
                    start.offset(last.min(first + i as u32) as isize * step as i32 as isize)
                };
                let mut held = [[Complex::zero(); 3]; PAIRS];
                unrolled!(i < PAIRS => held[i] = [z[0], z[1], w].map(|it| unpack::<T>(*item(i, it))));
                unrolled!(i < PAIRS => {
                    let [low, high] = to_spectrum([held[i][0], held[i][1]], held[i][2]);
                    (*item(i, x[0]), *item(i, x[1])) = (pack::<T>(low), pack::<T>(high));
                });
                first += PAIRS as u32;
            }
        });
        // SAFETY: the caller vouches for each sequence's first point too, and for the two items that it gives.
        self.each_pair(&self.pass.stages[STAGES - 1], |Place { from, to, phase, .. }| unsafe {
            if phase != 0 {
                return;
            }
            let z = unpack::<T>(*shared.add(from as usize));
            for (k, x) in [(0, z.re + z.im), (length, z.re - z.im)] {
                *output.add((to + k * stride) as usize) = pack(Complex::new(x, T::zero()));
            }
        });
    }

    /// Whether a pair of the input exists. Its phase is its `k`. The point in the middle goes with the first.
    #[inline(always)]
    fn has(&self, pair: Place) -> bool {
        pair.lane < self.lanes && pair.phase < self.pass.ends[0].pairs
    }

    #[inline(always)]
    fn after(&self, Place { from, to, phase, lane }: Place) -> Place {
        let step = self.pass.ends[0].step;
        let [from, to] = [from.wrapping_add(step.from), to.wrapping_add(step.to)];
        Place { from, to, phase: phase + step.phase, lane: lane + step.lane }
    }

    /// From X in the input to twice Z in shared memory. With checks, it would not fit in its registers.
    #[inline(always)]
    pub fn load_halves(&self) {
        let (stage, length, factors) =
            (&self.pass.ends[0].stage, self.pass.length, self.table.as_ptr());
        let (input, shared) = (self.input.as_mut_ptr().cast::<T::Pair>(), self.shared.as_mut_ptr());
        // SAFETY: the kernel's caller vouches for the items of a pair that exists, and for its factor.
        self.each_pair(stage, |first| unsafe {
            let read = |item: u32| unpack::<T>(*input.add(item as usize));
            let write = |item: u32, z| *shared.add(item as usize) = pack::<T>(z);
            // Those that do not exist read the first again, which spares a branch for each.
            let (mut places, mut held) = ([first; PAIRS], [[Complex::zero(); 2]; PAIRS]);
            unrolled!(i < PAIRS => {
                places[i] = if i == 0 { first } else { self.after(places[i - 1]) };
                // A choice between the whole places would keep them in scratch memory.
                let (own, exists) = (places[i], self.has(places[i]));
                let (from, k) = (if exists { own.from } else { first.from }, if exists { own.phase } else { first.phase });
                held[i] = [read(from + k * stage.from.stride), read(from + (length - k) * stage.from.stride)];
            });
            unrolled!(i < PAIRS => if let Place { to, phase: k, .. } = places[i] && self.has(places[i]) {
                let w = unpack(*factors.add((stage.twiddles + k) as usize));
                let [low, high] = from_spectrum(held[i], w, k);
                write(to + k, low);
                if k > 0 {
                    write(to + (length - k), high);
                }
            });
            let mut pair = first;
            while pair.phase == 0 && length.is_multiple_of(2) && self.has(pair) {
                let middle = read(pair.from + length / 2 * stage.from.stride);
                write(pair.to + length / 2, (middle + middle).conj());
                pair = self.after(pair);
            }
        });
    }
}
