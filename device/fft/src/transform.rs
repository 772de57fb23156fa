//! The kernel that runs a [`Program`].
//!
//! Between stages the threads trade points through shared memory, so a pass reads global memory once
//! and writes it once. They trade 64 bits at a time, which halves the memory that `f64` needs.

use ruddle_device::{barrier, dynamic_shared, kernel};

use crate::butterfly::{Points, butterflies};
use crate::place::Place;
use crate::program::{Access, POINTS, Program, Stage, form};
use crate::real::{times, unpack};
use crate::ticket::Counters;
use crate::tile::{Tile, each_used, no_points};
use crate::{Real, unrolled};

/// The most threads in a block of [`transform()`].
pub const fn max_block(full: bool) -> u32 {
    if full { 256 } else { 512 }
}

/// The word at a byte of the block's shared memory.
#[inline(always)]
pub(crate) fn slot(byte: u32) -> *mut u64 {
    dynamic_shared::<u64>().as_mut_ptr().wrapping_byte_add(byte as usize)
}

/// Runs one pass from `input` to `middle`, or that and a second from `middle` to `output`. Nothing
/// is normalised. `FULL` is the faster form, for when a thread uses all of its points or none, and
/// every radix is a power of two.
///
/// # Safety
///
/// The program, the launch and the table of `twiddles` were made for each other and for these arrays,
/// whose complex numbers are aligned to their size. A pass's arrays are apart, or each outer starts at
/// the same address in both. With fused passes there are `1 + units` `counters`, all zero.
#[kernel(
    max_block = max_block(FULL),
    instances(<f32, true>, <f32, false>, <f64, true>, <f64, false>)
)]
pub unsafe fn transform<T: Real, const FULL: bool>(
    input: *const T,
    middle: *mut T,
    output: *mut T,
    twiddles: *const T,
    counters: *mut u32,
    program: &Program,
) {
    let counters = Counters(counters);
    // SAFETY: the caller vouches for all of it, and every branch is the same for the whole block.
    unsafe {
        let Some(ticket) = counters.draw(program) else { return };
        let arrays = if ticket.is_second { (middle.cast_const(), output) } else { (input, middle) };
        let pass = &program.passes[usize::from(ticket.is_second)];
        let tile = Tile::<T, FULL>::new(pass, (ticket.unit, ticket.tile), arrays, twiddles);
        if tile.size[0] > 0 {
            tile.run();
        }
        counters.finish(program, ticket);
    }
}

/// Each of these is for the whole block to call, with a program that is as [`transform()`] needs.
impl<T: Real, const FULL: bool> Tile<'_, T, FULL> {
    #[inline(always)]
    unsafe fn run(self) {
        let (pass, mut x, mut index) = (self.pass, no_points::<T>(), 0);
        let (stage, halves) = (&pass.stages[0], pass.halves);
        let (mut place, mut is_shared_in_use) = (self.place(stage), false);
        // SAFETY: barriers part every write of shared memory from the reads before and after it. In
        // place, a thread writes what it read itself, or there is a barrier between.
        unsafe {
            if pass.input.form == form::HALVES {
                self.load_halves();
                barrier();
                unrolled!(few word < T::WORDS => {
                    Self::read(&mut x, word, &stage.from, place, word as u32 * halves.plane)
                });
                is_shared_in_use = true;
            } else {
                self.load(&mut x, stage, place);
            }
            self.conjugate_if_inverse(&mut x);
            // Only the index is carried round. A pointer would make PTX copy the program to a stack.
            let stage = loop {
                let stage = pass.stages.get_unchecked(index as usize);
                if place.points > 0 {
                    butterflies::<T, FULL>(&mut x, stage.radix);
                }
                if index == pass.last {
                    break stage;
                }
                index += 1;
                let next = pass.stages.get_unchecked(index as usize);
                let next_place = self.place(next);
                unrolled!(few word < T::WORDS => {
                    if is_shared_in_use {
                        barrier();
                    }
                    Self::write(&x, word, &stage.to, place, 0);
                    barrier();
                    Self::read(&mut x, word, &next.from, next_place, 0);
                    is_shared_in_use = true;
                });
                place = next_place;
                self.twiddle(&mut x, next, place);
            };
            self.conjugate_if_inverse(&mut x);
            if pass.output.form == form::HALVES {
                if is_shared_in_use {
                    barrier();
                }
                unrolled!(few word < T::WORDS => {
                    Self::write(&x, word, &stage.to, place, word as u32 * halves.plane)
                });
                barrier();
                self.store_halves();
            } else {
                self.store(&x, stage, place);
            }
        }
    }

    /// An inverse is the conjugate of the forward transform of the conjugate.
    #[inline(always)]
    fn conjugate_if_inverse(self, x: &mut Points<T>) {
        if self.pass.is_inverse != 0 {
            unrolled!(i < POINTS => x[i] = x[i].conj());
        }
    }

    #[inline(always)]
    unsafe fn write(x: &Points<T>, word: usize, to: &Access, place: Place, plane: u32) {
        let start = to.start(place) + plane;
        // SAFETY: the slots are in the launch's shared memory, and each is one thread's.
        each_used!(i in place => unsafe { *slot(start + to.points[i]) = T::word(x[i], word) });
    }

    #[inline(always)]
    unsafe fn read(x: &mut Points<T>, word: usize, from: &Access, place: Place, plane: u32) {
        let start = from.start(place) + plane;
        // SAFETY: the slots are in the launch's shared memory, and have been written.
        each_used!(i in place => T::set_word(&mut x[i], word, unsafe { *slot(start + from.points[i]) }));
    }

    /// The table has a factor for the points that are not in use too, so that many load at once. Unless
    /// `FULL`, they come in two lots, because all at once take more registers than RDNA 3 has for `f64`.
    #[inline(always)]
    unsafe fn twiddle(self, x: &mut Points<T>, stage: &Stage, place: Place) {
        let (first, lot) = (stage.twiddles + place.phase, if FULL { POINTS } else { POINTS / 2 });
        unrolled!(few part < (if FULL { 1 } else { 2 }) => if place.points as usize > part * lot {
            unrolled!(i < POINTS => if i > 0 && i / lot == part {
                let at = first + i as u32 * stage.twiddle_step;
                // SAFETY: the table was made for this stage.
                x[i] = times(x[i], unpack(unsafe { *self.twiddles.add(at as usize) }));
            });
        });
    }
}
