//! A block's part of a pass.

use ruddle_device::{Scatter, Shared, block_dim, thread_idx};

use crate::Real;
use crate::hints::prefetch;
use crate::program::{LINE_BYTES, NONE, Pass, Place, Stage, flag};

/// One tile.
pub struct Tile<'a, T: Real> {
    pub pass: &'a Pass,
    /// The lanes that exist, which at the array's edge are fewer.
    pub lanes: u32,
    /// That of its first lane.
    pub index: u32,
    pub input: Scatter<T>,
    pub output: Scatter<T>,
    pub shared: Shared<T::Pair>,
    pub table: &'a [T::Pair],
}

impl<T: Real> Tile<'_, T> {
    /// Asks the cache for what the pass [names](Pass::prefetched), a line for each thread in turn.
    #[inline(always)]
    pub fn prefetch(&self) {
        let ([start, end], line) = (self.pass.prefetched, (LINE_BYTES / size_of::<T>()) as u32);
        let mut item = start + thread_idx().x * line;
        while item < end {
            prefetch(self.input, item as usize);
            item += block_dim().x * line;
        }
    }

    /// The index of a butterfly's lane, which the twist multiplies.
    #[inline(always)]
    pub fn index_at(&self, place: Place) -> u32 {
        self.index + place.lane * self.pass.tiles.lane.index as u32
    }

    /// The power of the pass's twist that is a butterfly's root, if its stage [twists](flag::TWISTS).
    #[inline(always)]
    pub fn twist_exponent(&self, stage: &Stage, place: Place) -> u32 {
        stage.twiddles.wrapping_mul(place.phase * self.pass.twist_step + self.index_at(place))
    }

    /// In [`ODD_HALF`](crate::program::form::ODD_HALF), the item of the image of a butterfly's first point, or
    /// [`NONE`] if another butterfly writes that.
    #[inline(always)]
    pub fn image(&self, place: Place) -> u32 {
        let image = self.mirrored(place.to, place.phase);
        if self.pass.mirror.radix.split(place.phase).1 == 0 { NONE } else { image }
    }

    /// The item of point `length − k` of a spectrum, from that of point `k`.
    #[inline(always)]
    pub fn mirrored(&self, item: u32, k: u32) -> u32 {
        item.wrapping_add(
            self.pass.length.wrapping_sub(2 * k).wrapping_mul(self.pass.mirror.stride),
        )
    }

    /// Gives `visit` each of this thread's butterflies that exists.
    #[inline(always)]
    pub fn each_butterfly(&self, stage: &Stage, visit: impl Fn(Place)) {
        self.each(stage, stage.flags & flag::DEEP != 0, visit);
    }

    /// The same for the first pairs of the halves, which have only three coordinates.
    #[inline(always)]
    pub fn each_pair(&self, stage: &Stage, visit: impl Fn(Place)) {
        self.each(stage, false, visit);
    }

    #[inline(always)]
    fn each(&self, stage: &Stage, is_deep: bool, visit: impl Fn(Place)) {
        let mut butterfly = thread_idx().x;
        while butterfly < stage.butterflies {
            let place = stage.place_if(butterfly, is_deep);
            if place.lane < self.lanes {
                visit(place);
            }
            butterfly += stage.round;
        }
    }
}
