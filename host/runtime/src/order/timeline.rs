//! Backend streams, the order between them, and their uses of resources.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::clock::Clock;
use super::{Access, Use, Wait};
use crate::Device;
use crate::raw::{self, Answer};

/// A backend stream. Its number is used again after it closes, and its ticks then count on.
pub struct Lane {
    pub stream: Option<Arc<raw::Stream>>,
    pub device: Device,
    /// What its next job will follow.
    pub clock: Clock,
}

/// A point on a lane.
pub struct Mark {
    pub event: raw::Event,
    pub(super) lane: usize,
    pub(super) clock: Clock,
    /// HIP looks at an event's stream when it destroys the event.
    _stream: Arc<raw::Stream>,
}

#[derive(Clone, Copy)]
pub struct Used {
    pub lane: usize,
    pub tick: u64,
    access: Access,
}

#[derive(Default)]
pub struct Timeline {
    pub(super) lanes: Vec<Lane>,
    /// What the host has seen finish.
    pub(super) done: Clock,
    uses: FxHashMap<u64, SmallVec<[Used; 2]>>,
}

impl Timeline {
    pub fn open(&mut self, device: Device, stream: raw::Stream) -> usize {
        let free = self.lanes.iter().position(|lane| lane.stream.is_none());
        let (index, mut clock) = (free.unwrap_or(self.lanes.len()), Clock::default());
        if free.is_some() {
            // One tick on, so that no mark of the last stream here is taken for this one's.
            clock.raise(index, self.tick(index) + 1);
            self.done.join(&clock);
        }
        let lane = Lane { stream: Some(Arc::new(stream)), device, clock };
        match free {
            Some(index) => self.lanes[index] = lane,
            None => self.lanes.push(lane),
        }
        index
    }

    #[inline]
    pub fn stream(&self, lane: usize) -> &Arc<raw::Stream> {
        self.lanes[lane].stream.as_ref().expect("a lane closes only when its work is done")
    }

    /// The number of the lane's latest job.
    #[inline]
    pub fn tick(&self, lane: usize) -> u64 {
        self.lanes[lane].clock.get(lane)
    }

    pub fn mark(&self, lane: usize, timed: bool) -> Answer<Mark> {
        let Lane { device, clock, .. } = &self.lanes[lane];
        let (event, stream) = (raw::Event::new(*device, timed)?, self.stream(lane));
        stream.record(&event)?;
        Ok(Mark { event, lane, clock: clock.clone(), _stream: stream.clone() })
    }

    pub fn follow_mark(&mut self, lane: usize, mark: &Mark) -> Answer {
        self.stream(lane).wait(&mark.event)?;
        self.lanes[lane].clock.join(&mark.clock);
        Ok(())
    }

    /// Puts `lane` after job `tick` of `other`. Marking every job would slow every launch, so the
    /// mark is made only now, and covers the later jobs of `other` too.
    pub fn follow(&mut self, lane: usize, other: usize, tick: u64) -> Answer {
        if self.lanes[lane].clock.get(other).max(self.done.get(other)) < tick {
            return self.follow_mark(lane, &self.mark(other, false)?);
        }
        // Work that is done still counts as followed, so that this lane hears if it failed.
        self.lanes[lane].clock.raise(other, tick);
        Ok(())
    }

    /// Queues a job behind every use that conflicts with its own.
    #[inline(always)]
    pub fn run<'a>(
        &mut self,
        lane: usize,
        uses: impl Iterator<Item = Use<'a>>,
        enqueue: impl FnOnce(&raw::Stream) -> Answer,
    ) -> Answer {
        // Counted even if it fails, since a part of it may have been queued.
        let tick = self.tick(lane) + 1;
        self.lanes[lane].clock.raise(lane, tick);
        for (resource, access) in uses {
            let clock = &self.lanes[lane].clock;
            match self.uses.get_mut(&resource.key).map(|list| list.as_mut_slice()) {
                // A loop of launches meets only this case.
                Some([earlier @ .., last])
                    if (last.lane, last.access) == (lane, access)
                        && earlier.iter().all(|it| clock.get(it.lane) >= it.tick) =>
                {
                    last.tick = tick
                }
                _ => self.add_use(resource.key, Used { lane, tick, access })?,
            }
        }
        enqueue(self.stream(lane))
    }

    #[inline(never)]
    fn add_use(&mut self, key: u64, new @ Used { lane, access, .. }: Used) -> Answer {
        let others = self.conflicts(key, access).filter(|used| used.lane != lane);
        for used in others.collect::<SmallVec<[Used; 4]>>() {
            self.follow(lane, used.lane, used.tick)?;
        }
        let list = self.uses.entry(key).or_default();
        list.retain(|old| access != Access::Write && (old.lane, old.access) != (lane, access));
        list.push(new);
        Ok(())
    }

    pub fn conflicts(&self, key: u64, access: Access) -> impl Iterator<Item = Used> {
        let uses = self.uses.get(&key).into_iter().flatten().copied();
        uses.filter(move |used| used.access.conflicts_with(access))
    }

    pub fn forget(&mut self, key: u64) {
        self.uses.remove(&key);
    }

    /// A wait for all that these lanes have been given.
    pub fn wait_for_lanes(&self, lanes: impl IntoIterator<Item = usize>) -> Wait {
        let mut wait = Wait::default();
        for lane in lanes {
            wait.streams.push(self.stream(lane).clone());
            wait.clock.join(&self.lanes[lane].clock);
        }
        wait
    }

    pub fn wait_for_uses(&self, key: u64, access: Access) -> Wait {
        let running = self.conflicts(key, access).filter(|it| it.tick > self.done.get(it.lane));
        let mut wait = self.wait_for_lanes(running.map(|used| used.lane));
        self.conflicts(key, access).for_each(|used| wait.clock.raise(used.lane, used.tick));
        wait
    }
}
