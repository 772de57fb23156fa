//! The timeline of work that really runs, on backend streams.

use std::sync::Arc;

use smallvec::SmallVec;

use super::timeline::{StreamLike, Timeline};
use super::{Access, VectorClock, Wait};
use crate::Device;
use crate::raw::{self, RawResult};

pub type Live = Timeline<Arc<raw::Stream>>;

/// An event that has been recorded on a backend stream.
pub struct Recorded {
    pub event: raw::Event,
    /// HIP looks at an event's stream when it destroys the event.
    _stream: Arc<raw::Stream>,
}

impl StreamLike for Arc<raw::Stream> {
    type Point = Recorded;

    fn mark(&self, device: Device, timed: bool) -> RawResult<Recorded> {
        let event = raw::Event::new(device, timed)?;
        self.record(&event)?;
        Ok(Recorded { event, _stream: self.clone() })
    }

    fn follow(&mut self, point: &Recorded) -> RawResult {
        self.wait(&point.event)
    }
}

impl Live {
    /// A wait for all that these slots have been given.
    pub fn wait_for_slots(&self, slots: impl IntoIterator<Item = usize>) -> Wait {
        let mut wait = Wait::default();
        let mut slots = SmallVec::<[usize; 4]>::from_iter(slots);
        slots.sort_unstable();
        slots.dedup();
        for slot in slots {
            wait.streams.push(self.stream(slot).clone());
            wait.clock.join(&self.slots[slot].clock);
            self.add_causes(&mut wait.causes, slot, None);
        }
        wait
    }

    pub fn wait_for_uses(&self, key: u64, access: Access) -> Wait {
        let running = self.conflicts(key, access).filter(|it| it.tick > self.done.get(it.slot));
        let mut wait = self.wait_for_slots(running.map(|used| used.slot));
        wait.causes = VectorClock::default();
        for used in self.conflicts(key, access) {
            wait.clock.raise(used.slot, used.tick);
            self.add_causes(&mut wait.causes, used.slot, Some(used.tick));
        }
        wait
    }
}
