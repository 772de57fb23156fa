//! What the pool of memory needs to know of the work that uses its blocks.

use super::{Access, Member, Resource, State};
use crate::Device;

impl State {
    /// The stream's place in a capture, if it is in one.
    pub fn member(&self, slot: usize) -> Option<Member> {
        self.roles[slot].member
    }

    pub fn is_open(&self, capture: Member) -> bool {
        self.captures.contains_key(&capture.id)
    }

    pub fn has_recorded(&self, capture: Member, resource: &Resource) -> bool {
        self.captures.get(&capture.id).is_some_and(|it| it.recording.has(resource))
    }

    /// The slots that the host has not seen finish with it.
    fn users(&self, resource: &Resource) -> impl Iterator<Item = usize> {
        let uses = self.live.conflicts(resource.key, Access::Write);
        uses.filter(|it| it.tick > self.live.done.get(it.slot)).map(|it| it.slot)
    }

    /// Whether no work uses it, and no more of a `capture` could.
    pub fn is_done_with(&self, resource: &Resource, capture: Option<Member>) -> bool {
        self.users(resource).next().is_none() && !capture.is_some_and(|it| self.is_open(it))
    }

    /// Readies it for a new owner on `slot`, unless that would have to wait for another stream.
    pub fn hand_over(&mut self, resource: &Resource, slot: usize) -> bool {
        let is_free = self.users(resource).all(|user| user == slot);
        if is_free {
            self.live.forget_finished(resource.key);
        }
        is_free
    }

    /// Whether the host has seen all of the device's streams finish.
    pub fn is_idle(&self, device: Device) -> bool {
        self.slots_of(device).all(|slot| self.live.tick(slot) <= self.live.done.get(slot))
    }
}
