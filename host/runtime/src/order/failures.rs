//! Kernels' faults and panics, from when the host learns of them until a caller is told.

use rustc_hash::FxHashMap;

use super::Access;
use super::clock::VectorClock;
use super::live::Live;
use super::state::Role;
use super::timeline::Slot;
use super::wait::{Wait, Waiter};
use crate::kernel::PanicRecord;
use crate::raw::{Failure, RawResult};

/// A dropped stream's failure keeps its slot from being used again. Past this many, the oldest has only
/// been said on stderr.
const MOST_ORPHANS: usize = 256;

/// A slot's first failure, which its later ones may follow from.
struct Pending {
    failure: Failure,
    slot: usize,
    /// The jobs that may have failed. A record that is full hides later panics.
    first: u64,
    last: u64,
    /// Other slots that have heard of it, and have left it for its own.
    told: Vec<Waiter>,
    /// Whether it has gone to stderr, because its stream or the process has ended.
    is_said: bool,
}

#[derive(Default)]
pub struct Failures {
    pending: Vec<Pending>,
    /// By the key of the module that owns the record.
    module_records: FxHashMap<u64, PanicRecord>,
}

impl Failures {
    pub fn register(&mut self, module: u64, record: PanicRecord) {
        self.module_records.insert(module, record);
    }

    pub(super) fn unregister(&mut self, module: u64) {
        self.module_records.remove(&module);
    }

    /// Looks for failures, just before `finished` is counted as done.
    pub(super) fn collect(&mut self, live: &Live, roles: &[Role], finished: &VectorClock) {
        let mut blame = |slot: usize, first: u64, last: u64, failure| match self
            .pending
            .iter_mut()
            .find(|pending| pending.slot == slot)
        {
            Some(pending) => {
                pending.last = pending.last.max(last);
                pending.told.clear();
            }
            None => {
                let first = first.max(live.done.get(slot) + 1).min(last);
                self.pending.push(Pending {
                    failure,
                    slot,
                    first,
                    last,
                    told: vec![],
                    is_said: false,
                });
            }
        };
        for (&module, record) in &self.module_records {
            let uses = || {
                live.conflicts(module, Access::Write).filter(|it| it.tick > live.done.get(it.slot))
            };
            if uses().all(|used| finished.get(used.slot) <= live.done.get(used.slot)) {
                continue;
            }
            let running = || uses().filter(|used| used.tick > finished.get(used.slot));
            let is_idle = || running().all(|used| live.stream(used.slot).is_idle().unwrap_or(true));
            // Such a record names no stream.
            if let Some(panic) = record.take(is_idle) {
                uses().for_each(|used| blame(used.slot, 0, used.tick, panic.clone()));
            }
        }
        for (slot, _) in finished.ticks().filter(|&(slot, tick)| tick > live.done.get(slot)) {
            let (record, last) = (roles[slot].record, live.tick(slot));
            // A fault is kept only if it came before the panic.
            if let Some(fault) = live.stream(slot).take_fault() {
                // It may have stopped a thread that had claimed the record.
                record.reopen();
                blame(slot, 0, last, fault);
            } else if let Some((panic, job)) = record.take() {
                blame(slot, job, last, panic);
            }
        }
    }

    /// The earliest failure that `wait` covers. It stays for later waits until one has surely covered it.
    pub(super) fn report(&mut self, live: &Live, wait: &Wait) -> RawResult {
        let covered = |&Pending { slot, last, .. }: &Pending| {
            let Slot { stream, device, .. } = &live.slots[slot];
            let is_orphan = stream.is_none() && wait.waiter == Waiter::Device(*device);
            if is_orphan { last } else { wait.causes.get(slot) }
        };
        let is_heard = |it: &Pending| covered(it) >= it.first && !it.told.contains(&wait.waiter);
        let has_own =
            self.pending.iter().any(|it| wait.waiter == Waiter::Slot(it.slot) && is_heard(it));
        let heard = self.pending.iter_mut().enumerate().filter(|(_, it)| is_heard(it));
        let Some((index, pending)) = heard.min_by_key(|(_, it)| it.first) else { return Ok(()) };
        if has_own && wait.waiter != Waiter::Slot(pending.slot) {
            // Both streams have failed, so a wait on each must say so.
            pending.told.push(wait.waiter);
        } else if covered(pending) < pending.last {
            pending.first = covered(pending) + 1;
        } else {
            return Err(self.pending.remove(index).failure);
        }
        Err(pending.failure.clone())
    }

    /// The failures of some slots that have not been said on stderr. The caller says them.
    pub fn unsaid(&mut self, is_wanted: impl Fn(usize) -> bool) -> Vec<Failure> {
        let mut unsaid = Vec::new();
        for pending in self.pending.iter_mut().filter(|it| !it.is_said && is_wanted(it.slot)) {
            pending.is_said = true;
            unsaid.push(pending.failure.clone());
        }
        let said = self.pending.iter().filter(|it| it.is_said).count();
        let oldest = self.pending.extract_if(.., |it| it.is_said);
        oldest.take(said.saturating_sub(MOST_ORPHANS)).for_each(drop);
        unsaid
    }

    pub(super) fn is_any_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(super) fn involves(&self, slot: usize) -> bool {
        self.pending.iter().any(|pending| pending.slot == slot)
    }
}
