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
/// The consecutive threads whose words shared memory serves at once.
const SERVED_AT_ONCE: u32 = 16;

impl<T: Real, const FULL: bool> Tile<'_, T, FULL> {
    /// Gives `write` what `read` makes of each of this thread's outers and points, and of that point's
    /// `w`. A thread keeps to one point for as many outers as it can, so that is worked out once.
    ///
    /// # Safety
    ///
    /// The table is as the pass says.
    #[inline(always)]
    unsafe fn each_item<const N: usize>(
        self,
        read: impl Fn(u32, u32, Complex<T>) -> [Complex<T>; N],
        write: impl Fn(u32, u32, [Complex<T>; N]),
    ) {
        let (points, threads, outers) = (self.pass.halves.points, block_dim().x, self.size[0]);
        let ((first, mut k), step) = (points.split(thread_idx().x), points.split(threads).0.max(1));
        while first < step && k < points.value {
            // SAFETY: the caller vouches for the table.
            let w = unpack(unsafe { *self.twiddles.add((self.pass.halves.twiddles + k) as usize) });
            let mut outer = first;
            while outer + (AT_ONCE as u32 - 1) * step < outers {
                let mut held = [[Complex::zero(); N]; AT_ONCE];
                unrolled!(few i < AT_ONCE => held[i] = read(outer + i as u32 * step, k, w));
                unrolled!(few i < AT_ONCE => write(outer + i as u32 * step, k, held[i]));
                outer += AT_ONCE as u32 * step;
            }
            while outer < outers {
                write(outer, k, read(outer, k, w));
                outer += step;
            }
            k += threads;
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
        // SAFETY: the caller vouches for the output, and each item is one thread's.
        let store = |outer: u32, k: u32, x| unsafe {
            *output.add((outer * pass.output.pitch + k) as usize) = pack(x)
        };
        let read = |outer, k, w| {
            let (a, b) = (z(outer, k), z(outer, pass.length - k).conj());
            let product = times(a - b, w);
            [b + product, (a - product).conj()]
        };
        let write = |outer, k, [low, high]: [_; 2]| {
            store(outer, k, low);
            store(outer, pass.length - k, high);
        };
        // SAFETY: the caller vouches for the table.
        unsafe { self.each_item(read, write) };

        // The middle item has no partner. Those of several outers may share a bank.
        let mut outer = thread_idx().x / SERVED_AT_ONCE;
        while pass.length.is_multiple_of(2)
            && thread_idx().x.is_multiple_of(SERVED_AT_ONCE)
            && outer < self.size[0]
        {
            store(outer, pass.length / 2, z(outer, pass.length / 2).conj());
            outer += block_dim().x / SERVED_AT_ONCE;
        }
    }

    /// From X in the input to twice Z in shared memory, which makes the result unnormalised.
    ///
    /// # Safety
    ///
    /// No thread is using shared memory. The input and the table are as the pass says.
    #[inline(always)]
    pub unsafe fn load_halves(self) {
        let (pass, input) = (self.pass, self.input.cast::<T::Pair>());
        let read = |outer: u32, k: u32, w: Complex<T>| {
            // SAFETY: the caller vouches for the input.
            let [mut a, mut b] = unsafe {
                let row = input.add((outer * pass.input.pitch) as usize);
                [*row.add(k as usize), *row.add((pass.length - k) as usize)].map(unpack::<T>)
            };
            if k == 0 {
                // The first and last items of a real signal's spectrum are real.
                (a.im, b.im) = (T::zero(), T::zero());
            }
            let z = b.conj() + times(a - b.conj(), w.conj());
            [z + z]
        };
        // SAFETY: each slot is one thread's.
        let write = |outer, k, [z]: [_; 1]| unsafe {
            unrolled!(few word < T::WORDS => *self.word_of(outer, k, word) = T::word(z, word))
        };
        // SAFETY: the caller vouches for the table.
        unsafe { self.each_item(read, write) }
    }
}
