//! Which streams have used which bytes of a resource.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Resource, VectorClock};

/// A stream's like uses of one resource are kept apart up to this many. Then they become one that spans them all,
/// which keeps the cost of a call bounded, and can only add waits.
const MOST_PARTS: usize = 64;

/// How work uses a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Only through atomics, which any number of kernels may do at once.
    Atomic,
    /// The same, in memory where atomics are coherent only within the device of this number.
    AtomicWithin(u32),
    Write,
}

impl Access {
    pub fn conflicts_with(self, other: Self) -> bool {
        self != other || self == Self::Write
    }
}

/// A range of addresses, which is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    start: usize,
    end: usize,
}

impl Extent {
    /// All of a resource.
    pub const ALL: Self = Self { start: 0, end: usize::MAX };

    #[inline]
    pub fn new(start: usize, bytes: usize) -> Self {
        Self { start, end: start + bytes.max(1) }
    }

    /// The words that it touches. An atomic update of 16 bits may rewrite the word around them.
    #[inline]
    pub fn in_words(self) -> Self {
        Self { start: self.start & !3, end: self.end.saturating_add(3) & !3 }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    fn meets(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// What a job does with a resource.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub resource: &'a Arc<Resource>,
    pub access: Access,
    pub extent: Extent,
}

impl<'a> Use<'a> {
    #[inline]
    pub fn whole(resource: &'a Arc<Resource>, access: Access) -> Self {
        Self { resource, access, extent: Extent::ALL }
    }
}

/// A use by job `tick` of a slot.
#[derive(Clone, Copy)]
pub struct Used {
    pub slot: usize,
    pub tick: u64,
    pub(super) access: Access,
    pub(super) extent: Extent,
}

/// The uses of one resource that a later one might have to follow.
#[derive(Default)]
pub struct History(SmallVec<[Used; 2]>);

impl History {
    /// Takes note of `new` if it only repeats the last use, on a slot whose `clock` is past all the others. A loop of
    /// launches meets only this case.
    #[inline(always)]
    pub fn repeat(&mut self, new: Used, clock: &VectorClock) -> bool {
        let [earlier @ .., last] = self.0.as_mut_slice() else { return false };
        let repeats = (last.slot, last.access, last.extent) == (new.slot, new.access, new.extent)
            && earlier.iter().all(|it| clock.get(it.slot) >= it.tick);
        if repeats {
            last.tick = new.tick;
        }
        repeats
    }

    /// Takes note of a use that follows all that conflict with it.
    pub fn add(&mut self, new: Used) {
        let Used { slot, access, extent, .. } = new;
        let is_like = |old: &Used| (old.slot, old.access) == (slot, access);
        self.0.retain(|old| {
            extent.hull(old.extent) != extent || access != Access::Write && !is_like(old)
        });
        let mut like = self.0.iter().filter(|old| is_like(old));
        if like.clone().count() >= MOST_PARTS {
            // The hull keeps the tick of its own last use, so that it does not stand for the new one too.
            let first = *like.next().expect("there are many");
            let hull =
                like.fold(first, |all, it| Used { extent: all.extent.hull(it.extent), ..*it });
            self.0.retain(|old| !is_like(old));
            self.0.push(hull);
        }
        self.0.push(new);
    }

    pub fn conflicts(&self, access: Access, extent: Extent) -> impl Iterator<Item = Used> {
        let conflicts =
            move |it: &Used| it.access.conflicts_with(access) && it.extent.meets(extent);
        self.0.iter().copied().filter(conflicts)
    }

    /// Forgets the uses that are `done`.
    pub fn forget(&mut self, done: &VectorClock) {
        self.0.retain(|it| it.tick > done.get(it.slot));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Against a list of every use: a conflicting one is always found, or else a later one that had to follow it.
    #[test]
    fn no_conflict_is_lost_and_the_history_stays_short() {
        const SLOTS: usize = 3;
        let mut random = fastrand::Rng::with_seed(1);
        let (mut history, mut all) = (History::default(), Vec::<Used>::new());
        let mut clocks = vec![VectorClock::default(); SLOTS];
        let mut at_tick = vec![VectorClock::default()];
        for tick in 1..4000 {
            let access = *random.choice(&[Access::Read, Access::Atomic, Access::Write]).unwrap();
            let longest = if tick % 1500 == 0 { 4000 } else { 8 };
            let extent = Extent::new(random.usize(..4000), random.usize(..longest));
            let new = Used { slot: random.usize(..SLOTS), tick, access, extent };
            let clock = &mut clocks[new.slot];
            history.conflicts(access, extent).for_each(|it| clock.join(&at_tick[it.tick as usize]));
            for old in all.iter().filter(|it| it.access.conflicts_with(access)) {
                assert!(!old.extent.meets(extent) || clock.get(old.slot) >= old.tick, "{tick}");
            }
            clock.raise(new.slot, tick);
            at_tick.push(clock.clone());
            if !history.repeat(new, clock) {
                history.add(new);
            }
            all.push(new);
            assert!(history.0.len() <= SLOTS * 3 * MOST_PARTS);
        }
    }

    #[test]
    fn a_sweep_over_many_chunks_meets_no_conflict() {
        let mut history = History::default();
        for chunk in 0..10 * MOST_PARTS {
            let (access, extent) = (Access::Write, Extent::new(16 * chunk, 16));
            assert_eq!(history.conflicts(access, extent).count(), 0);
            history.add(Used { slot: chunk % 2, tick: 1 + chunk as u64, access, extent });
        }
    }
}
