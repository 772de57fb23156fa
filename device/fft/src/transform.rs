//! Transforms along one axis: Stockham's algorithm, in registers and shared memory.
//!
//! A thread holds sixteen points of a sequence, a sixteenth of its length apart. A first stage of
//! radix 2, 4 or 8 takes what the length has beyond a power of 16, and the rest are of radix 16.
//! Between stages the threads trade points through shared memory, so global memory is read once and
//! written once.

use num_complex::Complex;
use num_traits::Zero;
use ruddle_device::{barrier, block_idx, kernel, shared, thread_idx};

use crate::Real;
use crate::butterfly::{Points, butterflies, each_point};

/// Threads in a block of either kernel.
pub const BLOCK: u32 = 256;
/// Points in a block of [`transform()`], and so the greatest length.
pub const BLOCK_POINTS: u32 = 16 * BLOCK;

/// The `mode` of a forward transform from complex to complex.
pub const FORWARD: u32 = 0;
/// The `mode` of an inverse transform from complex to complex.
pub const INVERSE: u32 = 1;
/// The `mode` of a forward transform from real numbers to the first `length / 2 + 1` outputs.
pub const FROM_REAL: u32 = 2;
/// The `mode` that inverts [`FROM_REAL`].
pub const TO_REAL: u32 = 3;

/// A thread's place among the sequences of its block.
#[derive(Clone, Copy)]
struct Place {
    /// Which of the block's sequences it works on.
    sequence: u32,
    /// Its number among the threads of that sequence.
    rank: u32,
    /// Threads in a sequence, which is also how far apart its points are.
    threads: u32,
    /// Point `i` of its sequence is traded through slot `first_slot + i * slot_step`.
    first_slot: u32,
    slot_step: u32,
}

impl Place {
    /// Neighbouring threads get what is adjacent in memory: points if a sequence is contiguous, and
    /// sequences otherwise.
    #[inline(always)]
    fn new(length: u32, contiguous: bool) -> Self {
        let (thread, threads) = (thread_idx().x, length / 16);
        let sequences = BLOCK_POINTS >> length.trailing_zeros();
        let split = |by: u32| (thread >> by.trailing_zeros(), thread & (by - 1));
        if contiguous {
            let (sequence, rank) = split(threads);
            Self { sequence, rank, threads, first_slot: sequence * length, slot_step: 1 }
        } else {
            let (rank, sequence) = split(sequences);
            Self { sequence, rank, threads, first_slot: sequence, slot_step: sequences }
        }
    }

    /// Sends each `x[i]` to the point `destination(i)`, and takes this thread's own points back.
    ///
    /// # Safety
    ///
    /// The whole block calls it, and together the threads of a sequence name each point once.
    #[inline(always)]
    unsafe fn trade<T: Real>(self, x: &mut Points<T>, destination: impl Fn(u32) -> u32) {
        // One slot in 17 is left out, so that points 16 apart fall in different banks.
        let slots = exchange_area();
        let slot = |point: u32| {
            let slot = self.first_slot + point * self.slot_step;
            slots.wrapping_add((slot + slot / 16) as usize)
        };
        each_point!(word => if word < T::WORDS {
            // SAFETY: each slot is in the array and has one writer, and barriers part the writes
            // from the reads.
            unsafe {
                each_point!(i => slot(destination(i as u32)).write(T::word(x[i], word)));
                barrier();
                each_point!(i => {
                    let point = self.rank + i as u32 * self.threads;
                    T::set_word(&mut x[i], word, slot(point).read());
                });
                barrier();
            }
        }; 0 1);
    }

    /// The first stage, if it is not of radix 16.
    ///
    /// # Safety
    ///
    /// The whole block calls it.
    #[inline(always)]
    unsafe fn first_stage<T: Real, const RADIX: usize>(self, x: &mut Points<T>) {
        butterflies::<T, RADIX>(x);
        let (radix, spacing) = (RADIX as u32, 16 / RADIX as u32);
        // SAFETY: butterfly `j` of the sequence sends its outputs to `j * radix` onwards.
        unsafe { self.trade(x, |i| (self.rank + i % spacing * self.threads) * radix + i / spacing) }
    }
}

/// Multiplies `x[i]` by `twiddles[i * step]`. Six are loaded, and the rest are their products.
///
/// # Safety
///
/// The table reaches to `12 * step`.
#[inline(always)]
unsafe fn twiddle<T: Real>(x: &mut Points<T>, twiddles: *const T::Pair, step: u32) {
    // SAFETY: the caller vouches for the table.
    let load = |i: usize| unsafe { twiddles.add((i as u32 * step) as usize).read() }.into();
    each_point!(i => if i > 0 {
        let (coarse, fine) = (i / 4 * 4, i % 4);
        let factor: Complex<T> = if coarse == 0 || fine == 0 { load(i) } else { load(coarse) * load(fine) };
        x[i] = x[i] * factor;
    });
}

/// Transforms the middle axis of an array of shape `[sequences / inner][length][inner]`, without
/// normalising. `twiddles` holds e^(−2πik / `length`) for every `k` below `length`.
///
/// # Safety
///
/// `length` is a power of two from 16 to [`BLOCK_POINTS`]. There is a block of [`BLOCK`] threads for
/// every `BLOCK_POINTS / length` sequences. The arrays have the sizes and types that `mode` implies,
/// with complex numbers aligned to their size. `input` and `output` are apart, or, from complex to
/// complex, the same.
#[kernel(max_block = 256, instances(<f32>, <f64>))]
pub unsafe fn transform<T: Real>(
    input: *const T,
    output: *mut T,
    twiddles: *const T,
    length: u32,
    inner: u32,
    sequences: u32,
    mode: u32,
) {
    let place = Place::new(length, inner == 1);
    let Place { rank, threads, .. } = place;
    let sequence = block_idx().x * (BLOCK_POINTS >> length.trailing_zeros()) + place.sequence;
    let (outer, column) = ((sequence / inner) as usize, (sequence % inner) as usize);
    let offset =
        |point: u32, of: u32| (outer * of as usize + point as usize) * inner as usize + column;
    let (step, half) = (threads as usize * inner as usize, length / 2);
    // An inverse is the conjugate of the forward transform of the conjugate.
    let sign = if mode == INVERSE { -T::one() } else { T::one() };
    let mut x: Points<T> = [Complex::zero(); 16];

    // SAFETY: the caller vouches for the arrays and the launch. In place, a thread writes only the
    // points that it read. Every branch around a stage is the same for the whole block.
    unsafe {
        let (start, pairs) = (offset(rank, length), input.cast::<T::Pair>());
        match mode {
            _ if sequence >= sequences => {}
            FROM_REAL => each_point!(i => x[i].re = input.add(start + i * step).read()),
            TO_REAL => each_point!(i => {
                let point = rank + i as u32 * threads;
                let stored = if i < 8 { point } else { length - point };
                let z: Complex<T> = pairs.add(offset(stored, half + 1)).read().into();
                x[i] = if i < 8 { z.conj() } else { z };
            }),
            _ => each_point!(i => {
                let z: Complex<T> = pairs.add(start + i * step).read().into();
                x[i] = Complex::new(z.re, z.im * sign);
            }),
        }

        // The length of the transforms that the stages so far have completed.
        let mut done = 1 << (length.trailing_zeros() % 4);
        match done {
            2 => place.first_stage::<T, 2>(&mut x),
            4 => place.first_stage::<T, 4>(&mut x),
            8 => place.first_stage::<T, 8>(&mut x),
            _ => {}
        }
        loop {
            let phase = rank & (done - 1);
            if done > 1 {
                twiddle(&mut x, twiddles.cast(), phase * (threads >> done.trailing_zeros()));
            }
            butterflies::<T, 16>(&mut x);
            if done == threads {
                break;
            }
            place.trade(&mut x, |i| (rank - phase) * 16 + phase + i * done);
            done *= 16;
        }

        let pairs = output.cast::<T::Pair>();
        match mode {
            _ if sequence >= sequences => {}
            FROM_REAL => each_point!(i => if i < 8 || (i == 8 && rank == 0) {
                pairs.add(offset(rank, half + 1) + i * step).write(x[i].into());
            }),
            TO_REAL => each_point!(i => output.add(start + i * step).write(x[i].re)),
            _ => {
                each_point!(i => pairs.add(start + i * step).write(Complex::new(x[i].re, x[i].im * sign).into()))
            }
        }
    }
}

/// Not generic, so that every pass uses the same array.
#[inline(always)]
fn exchange_area() -> *mut u64 {
    shared!([u64; BLOCK_POINTS as usize / 16 * 17]).as_mut_ptr()
}
