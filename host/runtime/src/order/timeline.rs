//! Streams, the order between them, and their uses of resources.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::clock::VectorClock;
use super::uses::{History, Used};
use super::{Access, Extent, Use};
use crate::Device;
use crate::raw::RawResult;

/// What a timeline orders: a backend's stream, or a capture's stand-in for one.
pub trait StreamLike {
    /// What stands for an event.
    type Point;

    /// The end of the work so far.
    fn mark(&self, device: Device, timed: bool) -> RawResult<Self::Point>;
    /// Puts its later work after `point`.
    fn follow(&mut self, point: &Self::Point) -> RawResult;
}

/// A stream's place in the vector clocks. It is used again once the stream closes, and its ticks count on.
pub struct Slot<S> {
    pub stream: Option<S>,
    pub device: Device,
    /// What its next job will follow.
    pub clock: VectorClock,
    /// The jobs of other slots that it depends on, and so hears the failures of. It may follow more.
    causes: VectorClock,
}

/// A point on a slot.
pub struct Mark<P> {
    pub point: P,
    pub(super) slot: usize,
    pub(super) clock: VectorClock,
    pub(super) causes: VectorClock,
}

pub struct Timeline<S> {
    pub(super) slots: Vec<Slot<S>>,
    /// What the host has seen finish.
    pub(super) done: VectorClock,
    /// The last tick that any slot was given. So a job's tick is above those of all that it follows.
    latest: u64,
    uses: FxHashMap<u64, History>,
}

impl<S> Default for Timeline<S> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            done: VectorClock::default(),
            latest: 0,
            uses: FxHashMap::default(),
        }
    }
}

impl<S: StreamLike> Timeline<S> {
    pub fn open(&mut self, device: Device, stream: S) -> usize {
        self.open_among(device, stream, |_| true)
    }

    /// It takes a closed slot only if that `is_free`.
    pub fn open_among(
        &mut self,
        device: Device,
        stream: S,
        is_free: impl Fn(usize) -> bool,
    ) -> usize {
        let free = (0..self.slots.len()).find(|&it| self.slots[it].stream.is_none() && is_free(it));
        let (index, mut clock) = (free.unwrap_or(self.slots.len()), VectorClock::default());
        if free.is_some() {
            // One tick on, so that no mark of the last stream here is taken for this one's.
            self.latest += 1;
            clock.raise(index, self.latest);
            self.done.join(&clock);
        }
        let slot = Slot { stream: Some(stream), device, clock, causes: VectorClock::default() };
        match free {
            Some(index) => self.slots[index] = slot,
            None => self.slots.push(slot),
        }
        index
    }

    /// Frees the clocks of a slot that closes with its work done. What it depended on matters only while `any_failure` is pending.
    pub fn retire(&mut self, slot: usize, any_failure: bool) {
        let Slot { clock, causes, .. } = &mut self.slots[slot];
        // Another thread's wait may have counted a borrowed stream's work since its own last one.
        self.done.raise(slot, std::mem::take(clock).get(slot));
        if !any_failure {
            *causes = VectorClock::default();
        }
    }

    #[inline]
    pub fn stream(&self, slot: usize) -> &S {
        self.slots[slot].stream.as_ref().expect("a slot closes only when its work is done")
    }

    pub fn stream_mut(&mut self, slot: usize) -> &mut S {
        self.slots[slot].stream.as_mut().expect("a slot closes only when its work is done")
    }

    /// The number of the slot's latest job.
    #[inline]
    pub fn tick(&self, slot: usize) -> u64 {
        self.slots[slot].clock.get(slot)
    }

    pub fn mark(&self, slot: usize, timed: bool) -> RawResult<Mark<S::Point>> {
        let Slot { device, clock, .. } = &self.slots[slot];
        let (point, mut causes) = (self.stream(slot).mark(*device, timed)?, VectorClock::default());
        self.add_causes(&mut causes, slot, None);
        Ok(Mark { point, slot, clock: clock.clone(), causes })
    }

    /// Adds what job `tick` of `slot` depends on, itself included. With no tick, it is what the slot's next
    /// job will.
    pub(super) fn add_causes(&self, to: &mut VectorClock, slot: usize, tick: Option<u64>) {
        let others = self.slots[slot].causes.ticks();
        others.for_each(|(other, cause)| to.raise(other, cause.min(tick.unwrap_or(cause))));
        to.raise(slot, tick.unwrap_or(self.tick(slot)));
    }

    pub fn follow_mark(&mut self, slot: usize, mark: &Mark<S::Point>) -> RawResult {
        self.wait_for_mark(slot, mark)?;
        self.slots[slot].causes.join(&mark.causes);
        Ok(())
    }

    fn wait_for_mark(&mut self, slot: usize, mark: &Mark<S::Point>) -> RawResult {
        self.stream_mut(slot).follow(&mark.point)?;
        self.slots[slot].clock.join(&mark.clock);
        Ok(())
    }

    /// Puts `slot` after job `tick` of `other`. Marking every job would slow every launch, so the
    /// mark is made only now, and covers the later jobs of `other` too.
    pub fn follow(&mut self, slot: usize, other: usize, tick: u64) -> RawResult {
        if self.slots[slot].causes.get(other) >= tick && self.slots[slot].clock.get(other) >= tick {
            return Ok(());
        }
        if self.slots[slot].clock.get(other).max(self.done.get(other)) < tick {
            self.wait_for_mark(slot, &self.mark(other, false)?)?;
        }
        // Work that is done still counts as followed, so that this slot hears if it failed.
        let mut causes = std::mem::take(&mut self.slots[slot].causes);
        self.add_causes(&mut causes, other, Some(tick));
        self.slots[slot].causes = causes;
        self.slots[slot].clock.raise(other, tick);
        Ok(())
    }

    /// Gives the slot's next job its number.
    #[inline(always)]
    pub fn count_job(&mut self, slot: usize) -> u64 {
        self.latest += 1;
        self.slots[slot].clock.raise(slot, self.latest);
        self.latest
    }

    /// Counts a job, and puts the slot behind every use that conflicts with the job's own.
    #[inline(always)]
    pub fn begin_job<'a>(&mut self, slot: usize, uses: impl Iterator<Item = Use<'a>>) -> RawResult {
        // Counted even if it fails, since a part of it may have been queued.
        let tick = self.count_job(slot);
        for Use { resource, access, extent } in uses {
            let (new, history) =
                (Used { slot, tick, access, extent }, self.uses.get_mut(&resource.key));
            if !history.is_some_and(|it| it.repeat(new, &self.slots[slot].clock)) {
                self.add_use(resource.key, new)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn add_use(&mut self, key: u64, new: Used) -> RawResult {
        let conflicts = self.uses.entry(key).or_default().conflicts(new.access, new.extent);
        for used in SmallVec::<[Used; 4]>::from_iter(conflicts.filter(|it| it.slot != new.slot)) {
            self.follow(new.slot, used.slot, used.tick)?;
        }
        self.uses.entry(key).or_default().add(new);
        Ok(())
    }

    /// The uses that conflict with one of a whole resource.
    pub fn conflicts(&self, key: u64, access: Access) -> impl Iterator<Item = Used> {
        self.uses.get(&key).into_iter().flat_map(move |it| it.conflicts(access, Extent::ALL))
    }

    /// Forgets the uses that the host has seen finish, so that the next one hears of no failure of theirs.
    pub fn forget_finished(&mut self, key: u64) {
        if let Some(history) = self.uses.get_mut(&key) {
            history.forget(&self.done);
        }
    }

    pub fn forget(&mut self, key: u64) {
        /// A table with less room than this is not worth shrinking.
        const SMALL: usize = 64;
        self.uses.remove(&key);
        // Otherwise it would keep the room for the most resources that there ever were.
        if self.uses.capacity() > SMALL.max(4 * self.uses.len()) {
            self.uses.shrink_to(2 * self.uses.len());
        }
    }
}
