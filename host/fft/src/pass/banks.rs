//! Padding or swizzling a tile in shared memory, to keep the threads that trade its points out of each other's banks.

use std::cmp;

use ruddle_fft_kernels::program::Swizzle;

use super::limits::{Limits, Phases};
use super::stages::{Layout, Walk};

/// The threads of each stage whose conflicts are counted.
const SAMPLED: usize = 64;

/// A tile's place in shared memory.
#[derive(Clone, Copy)]
pub struct Padded {
    pub layout: Layout,
    /// The complex numbers that it spans.
    pub len: usize,
    pub swizzle: Option<Swizzle>,
    /// Further passes, for the sampled threads.
    pub conflicts: usize,
}

/// The first threads of a stage, and how they use the tile.
struct Sample {
    order: Vec<usize>,
    threads: usize,
    /// How often the stage's phases count: for its loads, and for its stores.
    uses: [bool; 2],
}

/// The best place that a short search finds, for coordinates that nest in `order`, innermost first.
pub fn place(
    counts: &Layout,
    order: &[usize],
    walks: &[Walk],
    may_swizzle: bool,
    limits: &Limits,
) -> Padded {
    let sample = |walk: &Walk| Sample {
        order: walk.order.clone(),
        threads: walk.order.iter().map(|&it| counts[it]).product::<usize>().min(SAMPLED),
        uses: walk.layouts.map(|it| it.is_none()),
    };
    let search = Search { counts, order, samples: walks.iter().map(sample).collect(), limits };
    let padded = search.pad();
    // With strides that are powers of two, the sampled threads and points stand for all.
    let is_binary = order.iter().rev().skip(1).all(|&it| counts[it].is_power_of_two());
    match padded.conflicts > 0 && may_swizzle && is_binary {
        true => cmp::min_by_key(padded, search.swizzle(), |it| it.conflicts),
        false => padded,
    }
}

struct Search<'a> {
    counts: &'a Layout,
    order: &'a [usize],
    samples: Vec<Sample>,
    limits: &'a Limits,
}

impl Search<'_> {
    /// Each level's stride is the least with its remainder, so that one choice leaves the others' effect alone.
    fn nest(&self, remainders: &[Option<usize>]) -> Padded {
        let (mut layout, mut len, banks) = (Layout::default(), 1, self.limits.loads.banks);
        for (&coordinate, remainder) in self.order.iter().zip(remainders) {
            layout[coordinate] = len + remainder.map_or(0, |it| (it + banks - len % banks) % banks);
            len = layout[coordinate] * self.counts[coordinate];
        }
        Padded { layout, len, swizzle: None, conflicts: usize::MAX }
    }

    /// Counts a place's conflicts, but stops once they pass `most`.
    fn counted(&self, place: Padded, most: usize) -> Padded {
        let mut conflicts = 0;
        for sample in &self.samples {
            conflicts += if conflicts <= most {
                sample.conflicts(self.counts, &place, self.limits)
            } else {
                0
            };
        }
        Padded { conflicts, ..place }
    }

    fn swizzle(&self) -> Padded {
        let (dense, bits) =
            (self.nest(&vec![None; self.order.len()]), self.limits.loads.banks.ilog2());
        let masks =
            (0..bits).flat_map(|low| (low..bits).rev().map(move |high| (2 << high) - (1 << low)));
        let swizzles = masks
            .flat_map(|mask| (1..=dense.len.ilog2()).map(move |shift| Swizzle { mask, shift }));
        let (mut best, len) = (dense, dense.len.next_multiple_of(1 << bits));
        for swizzle in swizzles {
            if best.conflicts > 0 {
                let trial =
                    self.counted(Padded { swizzle: Some(swizzle), len, ..dense }, best.conflicts);
                best = cmp::min_by_key(best, trial, |it| it.conflicts);
            }
        }
        best
    }

    fn pad(&self) -> Padded {
        let Self { counts, order, limits, .. } = *self;
        let (points, banks) = (counts.iter().product::<usize>(), limits.loads.banks);
        // More padding than this would cost a multiprocessor a block.
        let room =
            if points * 17 / 16 <= limits.half_room() { limits.half_room() } else { limits.room };
        let room = room.min(points + points / 2 + banks);
        let place = |remainders: &[Option<usize>], most: usize| match self.nest(remainders) {
            place if place.len > room => place,
            place => self.counted(place, most),
        };
        // One level at a time, from the outside in and back out.
        let descend = |mut remainders: Vec<Option<usize>>| {
            let mut best = place(&remainders, usize::MAX);
            for level in (1..order.len()).rev().chain(2..order.len()) {
                let mut trial = remainders.clone();
                for remainder in 0..if best.conflicts == 0 { 0 } else { banks } {
                    trial[level] = Some(remainder);
                    let padded = place(&trial, best.conflicts);
                    if (padded.conflicts, padded.len) < (best.conflicts, best.len) {
                        (best, remainders[level]) = (padded, trial[level]);
                    }
                }
            }
            best
        };
        let mut start = vec![None; order.len()];
        let dense = descend(start.clone());
        if dense.conflicts == 0 || order.len() < 3 {
            return dense;
        }
        // An odd inner stride often helps only together with a new outer one, which no single step finds.
        start[1] = Some((counts[order[0]] | 1) % banks);
        cmp::min_by_key(dense, descend(start), |it| (it.conflicts, it.len))
    }
}

impl Sample {
    fn conflicts(&self, counts: &Layout, place: &Padded, limits: &Limits) -> usize {
        // Each coordinate repeats the places so far. Plain loops keep planning quick in a dev build.
        let (mut places, mut known) = ([0; SAMPLED], 1);
        for &coordinate in &self.order {
            let (repeat, end) = (known, self.threads.min(known * counts[coordinate]));
            while known < end {
                places[known] = places[known - repeat] + place.layout[coordinate];
                known += 1;
            }
        }
        if let Some(swizzle) = place.swizzle {
            places = places.map(|it| swizzle.place(it as u32) as usize);
        }
        let count =
            |is_used, phases| if is_used { count(&places[..self.threads], phases) } else { 0 };
        count(self.uses[0], limits.loads) + count(self.uses[1], limits.stores)
    }
}

fn count(places: &[usize], Phases { lanes, banks }: Phases) -> usize {
    let mut conflicts = 0;
    for places in places.chunks(32) {
        for &phase in lanes {
            let (mut users, mut most) = ([0u8; 32], 1);
            let mut left = phase & (u32::MAX >> (32 - places.len()));
            while left != 0 {
                let bank = places[left.trailing_zeros() as usize] % banks;
                users[bank] += 1;
                most += (users[bank] > most) as u8;
                left &= left - 1;
            }
            conflicts += usize::from(most - 1);
        }
    }
    conflicts
}
