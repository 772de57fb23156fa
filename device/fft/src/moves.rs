//! A first or last stage of radix 1, which only moves points, with neighbouring threads at neighbouring items.
//!
//! Its round is whole steps of the tile's slowest coordinate, so a thread's points are a constant distance apart.

use num_complex::Complex;
use num_traits::Zero;
use ruddle_device::thread_idx;

use crate::Real;
use crate::program::{NONE, Place, Stage, form};
use crate::real::{pack, unpack};
use crate::repeat::unrolled;
use crate::tile::Tile;

/// The points that a thread has in flight in a stage that moves them.
pub const MOVED: usize = 8;

impl<T: Real> Tile<'_, T> {
    /// The whole of such a stage.
    #[inline(always)]
    pub fn move_points(&self, stage: &Stage) {
        let (mut place, Stage { from, to, .. }) = (stage.place(thread_idx().x), stage);
        let is_image = to.form == form::ODD_HALF && self.pass.bounds[1].points(place) == 0;
        place.to = if is_image { self.image(place) } else { place.to };
        if (thread_idx().x >= stage.round) | (place.lane >= self.lanes) | (place.to == NONE) {
            return;
        }
        let (shared, reals) = (self.shared.as_mut_ptr(), self.input.as_mut_ptr());
        let [input, output] = [reals, self.output.as_mut_ptr()].map(|it| it.cast::<T::Pair>());
        // SAFETY: the kernel's caller vouches for the items of a point that exists.
        unsafe {
            let keep = |item, z| *shared.add(item) = z;
            match from.form {
                form::COMPLEX => self.each_point(stage, place, |item| *input.add(item), keep),
                form::ODD_REAL => {
                    self.each_point(stage, place, |item| pack((*reals.add(item)).into()), keep)
                }
                form::ODD_SHARED => self.each_point(
                    stage,
                    place,
                    |item| *shared.add(item),
                    |item, z| *output.cast::<T>().add(item) = unpack::<T>(z).re,
                ),
                _ => self.each_point(
                    stage,
                    place,
                    |item| *shared.add(item),
                    |item, z| {
                        let z = unpack::<T>(z);
                        *output.add(item) = pack(if is_image { z.conj() } else { z });
                    },
                ),
            }
        }
    }

    #[inline(always)]
    fn each_point(
        &self,
        stage: &Stage,
        mut place: Place,
        read: impl Fn(usize) -> T::Pair,
        write: impl Fn(usize, T::Pair),
    ) {
        let Stage { round, from, to, second: per_lane, butterflies, .. } = *stage;
        let mut left = butterflies.min(self.lanes * per_lane) as i32 - thread_idx().x as i32;
        while left > 0 {
            let (mut held, exists) =
                ([pack::<T>(Complex::zero()); MOVED], |i: usize| left > (i as u32 * round) as i32);
            unrolled!(i < MOVED => {
                if exists(i) {
                    held[i] = read(place.from as usize);
                }
                place.from = place.from.wrapping_add(from.stride);
            });
            unrolled!(i < MOVED => {
                if exists(i) {
                    write(place.to as usize, held[i]);
                }
                place.to = place.to.wrapping_add(to.stride);
            });
            left -= (MOVED as u32 * round) as i32;
        }
    }
}
