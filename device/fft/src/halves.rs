//! Real sequences of even length, transformed as half as many complex numbers.
//!
//! If Z is the spectrum of those `m` numbers, that of the real ones is X\[k\] = B + w(A − B), where
//! A = Z\[k\], B is the conjugate of Z\[m − k\], and w is in the table. The inverse has the same form.
//! Two threads hold A and B, so the tile passes through shared memory. The same product gives
//! X\[m − k\], which is the conjugate of A − w(A − B).

use num_complex::Complex;
use num_traits::Zero;
use ruddle_device::{block_dim, thread_idx};

use crate::real::{pack, times, unpack};
use crate::tile::Tile;
use crate::transform::slot;
use crate::{Real, unrolled};

/// Points that a thread has in flight.
const AT_ONCE: usize = 4;

impl<T: Real, const FULL: bool> Tile<'_, T, FULL> {
    /// Gives `write` what `read` makes of each of this thread's outers and points.
    #[inline(always)]
    fn each_item<const N: usize>(
        self,
        read: impl Fn(u32, u32) -> [Complex<T>; N],
        write: impl Fn(u32, u32, [Complex<T>; N]),
    ) {
        let (points, threads) = (self.pass.halves.points, block_dim().x);
        let (mut first, items) = (thread_idx().x, self.size[0] * points.value);
        while first + (AT_ONCE as u32 - 1) * threads < items {
            let mut held = [(0, 0, [Complex::zero(); N]); AT_ONCE];
            unrolled!(few i < AT_ONCE => {
                let (outer, k) = points.split(first + i as u32 * threads);
                held[i] = (outer, k, read(outer, k));
            });
            unrolled!(few i < AT_ONCE => write(held[i].0, held[i].1, held[i].2));
            first += AT_ONCE as u32 * threads;
        }
        while first < items {
            let (outer, k) = points.split(first);
            write(outer, k, read(outer, k));
            first += threads;
        }
    }

    #[inline(always)]
    fn word_of(self, outer: u32, k: u32, word: usize) -> *mut u64 {
        slot(outer * self.pass.halves.pitch + 8 * k + word as u32 * self.pass.halves.plane)
    }

    /// From Z in shared memory to X in the output.
    ///
    /// # Safety
    ///
    /// The block has written Z and passed a barrier. The output and the table are as the pass says.
    #[inline(always)]
    pub unsafe fn store_halves(self) {
        let (pass, output) = (self.pass, self.output.cast::<T::Pair>());
        let z = |outer, k| {
            let (mut z, k) = (Complex::zero(), if k == pass.length { 0 } else { k });
            // SAFETY: the caller vouches for Z.
            unrolled!(few word < T::WORDS => T::set_word(&mut z, word, unsafe { *self.word_of(outer, k, word) }));
            z
        };
        self.each_item(
            #[inline(always)]
            |outer, k| {
                // SAFETY: the caller vouches for the table.
                let w = unsafe { *self.twiddles.add((pass.halves.twiddles + k) as usize) };
                let (a, b) = (z(outer, k), z(outer, pass.length - k).conj());
                let product = times(a - b, unpack(w));
                [b + product, (a - product).conj()]
            },
            #[inline(always)]
            |outer, k, [low, high]| {
                // SAFETY: the caller vouches for the output, and each item is one thread's.
                let store = |k, x| unsafe {
                    *output.add((outer * pass.output.pitch + k) as usize) = pack(x)
                };
                store(k, low);
                store(pass.length - k, high);
                if k == 0 && pass.length % 2 == 0 {
                    store(pass.length / 2, z(outer, pass.length / 2).conj());
                }
            },
        );
    }

    /// From X in the input to twice Z in shared memory, which makes the result unnormalised.
    ///
    /// # Safety
    ///
    /// No thread is using shared memory. The input and the table are as the pass says.
    #[inline(always)]
    pub unsafe fn load_halves(self) {
        let (pass, input) = (self.pass, self.input.cast::<T::Pair>());
        self.each_item(
            #[inline(always)]
            |outer, k| {
                // SAFETY: the caller vouches for the input and the table.
                let [mut a, mut b, w] = unsafe {
                    let row = input.add((outer * pass.input.pitch) as usize);
                    let w = self.twiddles.add((pass.halves.twiddles + k) as usize);
                    [*row.add(k as usize), *row.add((pass.length - k) as usize), *w]
                        .map(unpack::<T>)
                };
                if k == 0 {
                    // The first and last items of a real signal's spectrum are real.
                    (a.im, b.im) = (T::zero(), T::zero());
                }
                let z = b.conj() + times(a - b.conj(), w.conj());
                [z + z]
            },
            // SAFETY: each slot is one thread's.
            |outer, k, [z]| unsafe {
                unrolled!(few word < T::WORDS => *self.word_of(outer, k, word) = T::word(z, word))
            },
        );
    }
}
