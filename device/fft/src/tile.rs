//! A block's part of a pass, and moving its points between global memory and registers.

use num_complex::Complex;
use num_traits::Zero;
use ruddle_device::{non_temporal, thread_idx};

use crate::butterfly::Points;
use crate::place::Place;
use crate::program::{MIRRORED_PITCH, POINTS, Pass, Stage, form};
use crate::real::{pack, unpack};
use crate::{Real, unrolled};

/// Runs `$body` for each point that a thread uses.
macro_rules! each_used {
    ($index:ident in $place:expr => $body:expr) => {
        if const { FULL } {
            if $place.points > 0 {
                unrolled!($index < POINTS => $body)
            }
        } else {
            unrolled!($index < POINTS => if ($index as u32) < $place.points { $body })
        }
    };
}
pub(crate) use each_used;

/// One tile. If `FULL`, a thread uses all of its points or none, and every radix is a power of two.
#[derive(Clone, Copy)]
pub struct Tile<'a, T: Real, const FULL: bool> {
    pub pass: &'a Pass,
    /// The outers and columns that exist, which at the array's edges are fewer.
    pub size: [u32; 2],
    pub input: *const T,
    pub output: *mut T,
    pub twiddles: *const T::Pair,
}

impl<'a, T: Real, const FULL: bool> Tile<'a, T, FULL> {
    /// Tile `index` of `unit`. Past the end of the array it has no outers.
    #[inline(always)]
    pub fn new(
        pass: &'a Pass,
        (unit, index): (u32, u32),
        (input, output): (*const T, *mut T),
        twiddles: *const T,
    ) -> Self {
        let (down, across) = pass.tiles_across.split(index);
        let outer = unit * pass.unit_outers + down * pass.tile_outers;
        let column = across * pass.tile_columns.value;
        let end = pass.outers.min((unit + 1) * pass.unit_outers);
        let [from, to] = [pass.input, pass.output].map(|end| {
            let item = outer as usize * end.pitch as usize + column as usize;
            if end.form == form::REAL { item } else { 2 * item }
        });
        Self {
            pass,
            size: [
                pass.tile_outers.min(end.saturating_sub(outer)),
                pass.tile_columns.value.min(pass.columns - column),
            ],
            input: input.wrapping_add(from),
            output: output.wrapping_add(to),
            twiddles: twiddles.cast(),
        }
    }

    #[inline(always)]
    pub fn place(self, stage: &Stage) -> Place {
        stage.place::<FULL>(thread_idx().x, self.pass.tile_columns, self.size)
    }

    /// The points of the first stage.
    ///
    /// # Safety
    ///
    /// The input is as the pass describes it.
    #[inline(always)]
    pub unsafe fn load(self, x: &mut Points<T>, stage: &Stage, place: Place) {
        let (start, offsets) = (stage.from.start(place), &stage.from.points);
        let item = |i: usize| (start + offsets[i]) as usize;
        let pairs = self.input.cast::<T::Pair>();
        // SAFETY: the caller vouches for the points that are in use.
        unsafe {
            match self.pass.input.form {
                form::STREAMED => {
                    each_used!(i in place => x[i] = unpack(non_temporal::load(&*pairs.add(item(i)))))
                }
                form::REAL if const { !FULL } => {
                    each_used!(i in place => x[i].re = *self.input.add(item(i)))
                }
                form::MIRRORED if const { !FULL } => {
                    let rows = Mirror::new(self.pass, start, self.pass.input.pitch);
                    each_used!(i in place => x[i] = unpack(*pairs.add(rows.stored(offsets[i]).0)));
                    unrolled!(i < POINTS => x[i].im *= rows.stored(offsets[i]).1.into());
                }
                _ => each_used!(i in place => x[i] = unpack(*pairs.add(item(i)))),
            }
        }
    }

    /// The points of the last stage.
    ///
    /// # Safety
    ///
    /// The output is as the pass describes it.
    #[inline(always)]
    pub unsafe fn store(self, x: &Points<T>, stage: &Stage, place: Place) {
        let (start, offsets) = (stage.to.start(place), &stage.to.points);
        let item = |i: usize| (start + offsets[i]) as usize;
        let pairs = self.output.cast::<T::Pair>();
        // SAFETY: the caller vouches for the points that are in use, and each is one thread's.
        unsafe {
            match self.pass.output.form {
                form::STREAMED => {
                    each_used!(i in place => non_temporal::store(&mut *pairs.add(item(i)), pack(x[i])))
                }
                form::REAL if const { !FULL } => {
                    each_used!(i in place => *self.output.add(item(i)) = x[i].re)
                }
                form::MIRRORED if const { !FULL } => {
                    let rows = Mirror::new(self.pass, start, self.pass.output.pitch);
                    each_used!(i in place => if let (item, 0.0..) = rows.stored(offsets[i]) {
                        *pairs.add(item) = pack(x[i]);
                    })
                }
                _ => each_used!(i in place => *pairs.add(item(i)) = pack(x[i])),
            }
        }
    }
}

/// Finds a thread's points among [`form::MIRRORED`] items. Their offsets count 2¹⁶ for an outer.
#[derive(Clone, Copy)]
struct Mirror {
    length: u32,
    start: u32,
    pitch: u32,
}

impl Mirror {
    #[inline(always)]
    fn new(pass: &Pass, start: u32, pitch: u32) -> Self {
        Self { length: pass.length, start, pitch }
    }

    /// The item that holds a point, and what its imaginary part is to be multiplied by.
    #[inline(always)]
    fn stored(self, offset: u32) -> (usize, f32) {
        let (outer, point) =
            ((self.start + offset) / MIRRORED_PITCH, (self.start + offset) % MIRRORED_PITCH);
        let image = self.length.wrapping_sub(point);
        let sign = if point < image { 1.0 } else { -1.0 };
        ((outer * self.pitch + point.min(image)) as usize, sign)
    }
}

/// Points that are all zero.
#[inline(always)]
pub fn no_points<T: Real>() -> Points<T> {
    [Complex::zero(); POINTS]
}
