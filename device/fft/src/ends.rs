//! The less usual ways into a pass and out of it, which only copy. One form of their code serves every radix.

use num_complex::Complex;
use num_traits::{One, Zero};

use crate::Real;
use crate::program::{NONE, Place, ROW, Stage, form};
use crate::real::{pack, times, unpack};
use crate::repeat::unrolled;
use crate::tile::Tile;

/// The points that a thread has in flight.
const LOT: usize = 4;

impl<T: Real> Tile<'_, T> {
    /// From the input to shared memory.
    #[inline(always)]
    pub fn copy_in(&self, place: Place) {
        let stage = &self.pass.ends[0].stage;
        let (Stage { from, to, radix, .. }, bound) = (*stage, self.pass.bounds[0]);
        let (count, length, mut first) = (bound.points(place), self.pass.length, 0);
        let point = |r: u32| place.phase + r * bound.period;
        // A real number is read as both parts of a complex one, which spares a branch for each point.
        let (parts, is_mirrored) =
            (if from.form == form::REAL { 1 } else { 2 }, from.form == form::MIRRORED);
        while first < radix {
            let mut x = [Complex::zero(); LOT];
            unrolled!(i < LOT => if let r = first + i as u32 && r < count {
                let steps = if is_mirrored { stored(length, point(r)) } else { r };
                let item = (place.from + steps * from.stride) as usize * parts;
                let im = self.input.get(item + parts - 1);
                x[i] = Complex::new(self.input.get(item), im);
            });
            unrolled!(i < LOT => if let r = first + i as u32 && r < radix {
                let mut z = if is_mirrored { mirrored(x[i], length, point(r)) } else { x[i] };
                z.im = if parts == 1 { T::zero() } else { z.im };
                if stage.twiddles != NONE && r < count {
                    z = times(z, unpack(self.table[place.factors(stage.twiddles, radix) as usize + r as usize * ROW]));
                }
                self.shared.set((place.to + r * to.stride) as usize, pack(z));
            });
            first += LOT as u32;
        }
    }

    /// From shared memory to the output. A table of the twist's factors would be as large as the array, so each
    /// comes from the one before, and every fourth from the fourth before.
    ///
    /// It checks no bounds. The lengths would have to last through every stage, and push other values out of registers.
    #[inline(always)]
    pub fn copy_out(&self, place: Place) {
        let stage = &self.pass.ends[1].stage;
        let (Stage { from, to, .. }, bound, twist) = (*stage, self.pass.bounds[1], self.pass.twist);
        let (count, index) = (bound.points(place), self.index_at(place));
        let (shared, output, table) =
            (self.shared.as_mut_ptr(), self.output.as_mut_ptr(), self.table.as_ptr());
        let [mut factor, mut next, mut next_lot] = [Complex::one(); 3];
        if twist.start != NONE {
            // SAFETY: the kernel's caller vouches for the factors of a butterfly that exists.
            let power = |k: u32| twist.power::<T>(index * k, |at| unsafe { *table.add(at) });
            (factor, next) = (power(place.phase), power(bound.period));
            next_lot = power(if stage.radix > LOT as u32 { LOT as u32 * bound.period } else { 0 });
        }
        let mut first = 0;
        while first < count {
            let mut own = factor;
            unrolled!(i < LOT => if let r = first + i as u32 && r < count {
                // SAFETY: and for its points.
                unsafe {
                    let mut z = unpack(*shared.add((place.from + r * from.stride) as usize));
                    if twist.start != NONE {
                        own = if i == 0 { own } else { times(own, next) };
                        z = times(z, own);
                    }
                    match (to.form, (place.to + r * to.stride) as usize) {
                        (form::REAL, item) => *output.add(item) = z.re,
                        (_, item) => *output.cast::<T::Pair>().add(item) = pack(z),
                    }
                }
            });
            (first, factor) = (first + LOT as u32, times(factor, next_lot));
        }
    }
}

/// The item of a sequence in [`form::MIRRORED`] that stands for `point`.
#[inline(always)]
pub fn stored(length: u32, point: u32) -> u32 {
    point.min(length - point)
}

/// That point, from that item. A point that is its own image is real.
#[inline(always)]
pub fn mirrored<T: Real>(item: Complex<T>, length: u32, point: u32) -> Complex<T> {
    let image = length.wrapping_sub(point);
    let im = if point < image { -item.im } else { item.im };
    Complex::new(item.re, if point == 0 || point == image { T::zero() } else { im })
}
