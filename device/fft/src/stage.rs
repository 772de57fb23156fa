//! One thread's butterfly in a stage: reading, transforming and writing its points.
//!
//! This is nearly all of a pass's time, so it checks no bounds. docs/performance.md says what that gains.

use num_complex::Complex;
use ruddle_device::{barrier, thread_idx};

use crate::Real;
use crate::butterfly::Dft;
use crate::hints::{hidden, in_register, keep_apart, load_now};
use crate::instances::{IS_AMD, swizzles};
use crate::program::{Access, NARROW, NONE, ROW, Stage, Swizzle, flag, form};
use crate::real::{pack, times, unpack};
use crate::repeat::{unrolled, zeros};
use crate::role::{ANY, ROLES};
use crate::roots::multiply_by_powers;
use crate::tile::Tile;

/// A thread's work. The caller of [`transform()`](crate::transform()) vouches that the points and the factors of a
/// butterfly that exists are in their arrays, aligned, and free of races.
///
/// It has copies of what it needs. Through a reference, PTX would copy the whole program to a stack.
pub struct Butterfly<T: Real, const ROLE: usize, const MOST: usize> {
    /// Zero if the thread is idle.
    exists: u32,
    flags: u32,
    from: Access,
    to: Access,
    /// The items of the first and the second point that it reads.
    reads: [u32; 2],
    /// The first item that it writes.
    writes: u32,
    /// The first and the fourth power of its root.
    root: [T::Pair; 2],
    /// Where the table has its first factor.
    factors: u32,
    /// Those of its points that come before a bound, or [`ORIGIN`].
    points: u32,
    /// The item of its first point's image, or [`NONE`].
    image: u32,
    swizzle: Swizzle,
    input: *mut T,
    output: *mut T,
    shared: *mut T::Pair,
    table: *const T::Pair,
}

/// Two complex numbers that are read together.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Both<P>([P; 2]);

/// Runs `$body` with `$at` at each of `$count` items: those at `$starts`, and then one every `$step`, which may wrap.
///
/// Each address comes from the one before. LLVM would keep multiples of the step in registers, from round to round.
macro_rules! each_item {
    ($r:ident < $count:tt, $at:ident in $items:ident[$starts:expr, $step:expr] => $body:expr) => {{
        let mut $at = $items.wrapping_add($starts[0] as usize);
        unrolled!($r < $count => {
            $body;
            $at = match $starts.get($r + 1) {
                Some(&start) => $items.wrapping_add(start as usize),
                None => $at.wrapping_offset($step as i32 as isize),
            };
        })
    }};
}

/// Marks the butterfly that reads the first point of a spectrum. A field of its own would make `f64` spill.
const ORIGIN: u32 = u32::MAX;

/// Whether a stage in the role `ROLE` has one of `$bits` in its `$field`, whose `$value` only the general code reads.
macro_rules! has {
    ($field:ident: $value:expr, $bits:expr) => {
        (const { ROLES[ROLE].$field & ($bits) != 0 }
            && (const { ROLE != ANY } || $value & ($bits) != 0))
    };
}

impl<T: Real, const ROLE: usize, const MOST: usize> Butterfly<T, ROLE, MOST> {
    /// The thread's butterfly in the round of a stage that begins with the `first`.
    #[inline(always)]
    pub fn new(tile: &Tile<T>, stage: &Stage, first: u32) -> Self {
        let Stage { radix, flags, butterflies, round, twiddles, second, from, to, .. } = *stage;
        let (thread, pass) = (thread_idx().x, tile.pass);
        let number = hidden(first + thread);
        let place = stage.place(number);
        let end = if const { ROLES[ROLE].flags & flag::REORDERS != 0 } {
            butterflies.min(first + round)
        } else {
            butterflies
        };
        let exists = (number < end) & (place.lane < tile.lanes);
        // Where there is no root to read, the table's start serves, which spares a branch.
        let root =
            if exists & has!(flags: flags, flag::POWERS) { twiddles / 2 + place.phase } else { 0 };
        let mut this = Self {
            exists: if const { ROLE == ANY } { in_register(exists) } else { exists.into() },
            flags,
            from,
            to,
            reads: [place.from, place.from.wrapping_add(second)],
            writes: place.to,
            // SAFETY: see `Butterfly`. No table is empty.
            root: unsafe { *tile.table.as_ptr().cast::<Both<T::Pair>>().add(root as usize) }.0,
            factors: 0,
            points: 0,
            image: 0,
            swizzle: tile.pass.swizzle,
            input: tile.input.as_mut_ptr(),
            output: tile.output.as_mut_ptr(),
            shared: tile.shared.as_mut_ptr(),
            table: tile.table.as_ptr(),
        };
        // The usual stage has one test for all of these.
        if const { ROLES[ROLE].flags < flag::TWISTS }
            || (const { ROLE == ANY } && flags < flag::TWISTS) | !exists
        {
            return this;
        }
        if has!(flags: flags, flag::TWISTS) {
            let (twist, exponent) = (pass.twist, tile.twist_exponent(stage, place));
            let exponents = [exponent, if radix > 4 { 4 * exponent } else { 0 }];
            // SAFETY: see `Butterfly`.
            this.root =
                exponents.map(|it| pack(twist.power::<T>(it, |at| unsafe { *this.table.add(at) })));
            return this;
        }
        let start = if has!(flags: flags, flag::FACTORS) { twiddles } else { 0 };
        this.factors =
            if has!(flags: flags, flag::SCALES) { start } else { place.factors(start, radix) };
        this.points = pass.bounds[usize::from(has!(flags: flags, flag::WRITES_SOME))].points(place);
        if has!(to: to.form, form::ODD_HALF) {
            this.image = tile.image(place);
        } else if const { MOST == NARROW } && has!(from: from.form, form::ODD_HALF) {
            this.image = tile.mirrored(place.from, place.phase);
            this.points = if place.phase == 0 { ORIGIN } else { this.points };
        }
        this
    }

    /// The whole block calls it, because it may hold a barrier.
    #[inline(always)]
    pub fn run<const R: usize>(&self)
    where
        T: Dft<R>,
    {
        let mut x = zeros();
        if const { ROLES[ROLE].flags & flag::REORDERS != 0 } {
            if self.exists != 0 {
                self.read::<R>(&mut x);
            } else {
                // NVIDIA's assembler would give registers for the whole kernel to points that have no value. This way
                // only idle threads spend time on the zeros.
                keep_apart();
            }
            if has!(flags: self.flags, flag::REORDERS) {
                barrier();
            }
        }
        if self.exists != 0 {
            if const { ROLES[ROLE].flags & flag::REORDERS == 0 } {
                self.read::<R>(&mut x);
            }
            let mut x = T::dft(x);
            self.multiply(&mut x);
            self.write::<R>(x);
        }
    }

    /// In [`form::ODD_HALF`], whether a point is in the half that memory has.
    #[inline(always)]
    fn is_low<const R: usize>(&self, r: usize) -> bool {
        r < R / 2 || r == R / 2 && self.points as usize > R / 2
    }

    /// One of its factors from the table.
    #[inline(always)]
    fn factor(&self, r: usize) -> Complex<T> {
        // SAFETY: see `Butterfly`.
        unpack(unsafe { *self.table.add(self.factors as usize).add(r * ROW) })
    }

    #[inline(always)]
    fn read<const R: usize>(&self, x: &mut [Complex<T>; R]) {
        let (starts, step) = (self.reads, self.from.stride);
        let (shared, reals, form) = (self.shared, self.input, self.from.form);
        let pairs = reals.cast::<T::Pair>();
        // SAFETY: see `Butterfly`.
        unsafe {
            if has!(from: form, form::SHARED) {
                each_item!(r < R, at in shared[starts, step] => x[r] = unpack(*at));
                keep_apart();
            } else if const { swizzles(IS_AMD, R) } && has!(from: form, form::SWIZZLED) {
                let item = |r: usize| {
                    if r == 0 {
                        starts[0]
                    } else {
                        starts[1].wrapping_add(step.wrapping_mul(r as u32 - 1))
                    }
                };
                unrolled!(r < R => x[r] = unpack(*shared.add(self.swizzle.place(item(r)) as usize)));
                keep_apart();
            } else if const { R % 2 == 1 } && has!(from: form, form::ODD_REAL) {
                each_item!(r < R, at in reals[starts, step] => x[r].re = *at);
            } else if const { R % 2 == 1 && MOST == NARROW } && has!(from: form, form::ODD_SHARED) {
                each_item!(r < R, at in shared[starts, step] => {
                    x[r] = if r <= R / 2 { unpack(*at) } else { x[R - r].conj() }
                });
                keep_apart();
            } else if const { R % 2 == 1 && MOST == NARROW } && has!(from: form, form::ODD_HALF) {
                each_item!(r < R, at in pairs[starts, step] => if self.is_low::<R>(r) { x[r] = unpack::<T>(*at).conj() });
                each_item!(r < R, at in pairs[[self.image], step.wrapping_neg()] => {
                    if !self.is_low::<R>(r) { x[r] = unpack(*at) }
                });
                // A real signal's spectrum begins with a real number.
                x[0].im = if self.points == ORIGIN { T::zero() } else { x[0].im };
            } else if const { R == NARROW && MOST == NARROW } && !has!(from: form, form::COMPLEX) {
                let has = |r: usize| 3 * r < 2 * R && r < self.points as usize;
                if has!(from: form, form::CHIRPED) {
                    each_item!(r < R, at in pairs[starts, step] => if has(r) { x[r] = unpack(*at) });
                } else {
                    each_item!(r < R, at in reals[starts, step] => if has(r) { x[r].re = *at });
                }
                unrolled!(r < R => if 3 * r < 2 * R { x[r] = times(x[r], self.factor(r)) });
            } else {
                each_item!(r < R, at in pairs[starts, step] => x[r] = unpack(*at));
                if const { R > NARROW && !IS_AMD } {
                    load_now();
                }
            }
        }
    }

    #[inline(always)]
    fn multiply<const R: usize>(&self, x: &mut [Complex<T>; R]) {
        if has!(flags: self.flags, flag::POWERS | flag::TWISTS) {
            multiply_by_powers(x, self.root);
        } else if has!(flags: self.flags, flag::FACTORS) {
            unrolled!(r < R => x[r] = times(x[r], self.factor(r)));
        }
    }

    #[inline(always)]
    fn write<const R: usize>(&self, x: [Complex<T>; R]) {
        let (start, step, form) = ([self.writes], self.to.stride, self.to.form);
        let (shared, reals, pairs) = (self.shared, self.output, self.output.cast::<T::Pair>());
        // SAFETY: see `Butterfly`.
        unsafe {
            if has!(to: form, form::SHARED | form::ODD_SHARED) {
                let is_all = const { R.is_multiple_of(2) } || has!(to: form, form::SHARED);
                each_item!(r < R, at in shared[start, step] => if r <= R / 2 || is_all { *at = pack(x[r]) });
                keep_apart();
            } else if const { swizzles(IS_AMD, R) } && has!(to: form, form::SWIZZLED) {
                unrolled!(r < R => *shared.add(self.swizzle.place(self.writes + r as u32 * step) as usize) = pack(x[r]));
                keep_apart();
            } else if const { R % 2 == 1 } && has!(to: form, form::ODD_HALF) {
                each_item!(r < R, at in pairs[start, step] => if self.is_low::<R>(r) { *at = pack(x[r]) });
                if self.image != NONE {
                    each_item!(r < R, at in pairs[[self.image], step.wrapping_neg()] => {
                        if !self.is_low::<R>(r) { *at = pack(x[r].conj()) }
                    });
                }
            } else if const { R % 2 == 1 && MOST == NARROW } && has!(to: form, form::ODD_REAL) {
                each_item!(r < R, at in reals[start, step] => *at = x[r].re);
            } else if const { R == NARROW && MOST == NARROW } && has!(to: form, form::CHIRPED) {
                let mut y = x;
                unrolled!(r < R => if r < R / 2 { y[r] = times(x[r], self.factor(r)) });
                each_item!(r < R, at in pairs[start, step] => {
                    if r < R / 2 && r < self.points as usize { *at = pack(y[r]) }
                });
            } else {
                each_item!(r < R, at in pairs[start, step] => *at = pack(x[r]));
            }
        }
    }
}
