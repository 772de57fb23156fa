//! The host's waits. One is planned under the runtime's lock, and carried out without it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::clock::VectorClock;
use super::live::Recorded;
use super::timeline::Mark;
use crate::raw::{self, RawResult};
use crate::{Device, Runtime};

/// Streams to wait for, and what is then known to have finished.
#[derive(Default)]
#[must_use]
pub struct Wait {
    pub(super) streams: SmallVec<[Arc<raw::Stream>; 2]>,
    pub(super) clock: VectorClock,
    /// The part of that whose failures it returns.
    pub(super) causes: VectorClock,
    pub(super) waiter: Waiter,
}

/// What the user has waited for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Waiter {
    /// A stream, or an event on it.
    Slot(usize),
    /// That includes the device's dropped streams.
    Device(Device),
    #[default]
    Other,
}

impl Wait {
    /// For a mark whose event the caller has seen happen.
    pub fn passed(mark: &Mark<Recorded>) -> Self {
        let (clock, causes) = (mark.clock.clone(), mark.causes.clone());
        Self { streams: SmallVec::new(), clock, causes, waiter: Waiter::Slot(mark.slot) }
    }

    /// Whether [`finish`](Self::finish) would return at once.
    pub fn is_over(&self) -> RawResult<bool> {
        self.streams.iter().try_fold(true, |idle, stream| Ok(idle && stream.is_idle()?))
    }

    /// For a wait that [is over](Self::is_over): its streams may have been given more since.
    pub fn seen_over(self) -> Self {
        Self { streams: SmallVec::new(), ..self }
    }

    /// Waits, and prints what kernels have printed. A kernel's failure is kept for a wait that reports.
    pub fn finish(&self, runtime: &Runtime) -> RawResult {
        let result = self.synchronize();
        runtime.devices.iter().for_each(|device| device.output.flush());
        let state = &mut *runtime.state.lock();
        state.failures.collect(&state.live, &state.roles, &self.clock);
        state.live.done.join(&self.clock);
        result
    }

    fn synchronize(&self) -> RawResult {
        // An owner may replay kernels that it captured on a borrowed stream on any other, so the driver is asked to wait for all.
        let device = match self.waiter {
            Waiter::Device(device) if !device.runtime.is_emulator() => Some(device),
            _ => None,
        };
        let is_covered = |it: &raw::Stream| device.is_some_and(|device| it.is_borrowed_on(device));
        let covered = self.streams.iter().filter(|it| is_covered(it)).inspect(|it| drop(it.lock()));
        let whole = device.filter(|_| covered.count() > 0).map(raw::synchronize_device);
        // Every stream is waited for, even after one has failed.
        let results = self.streams.iter().filter(|it| !is_covered(it)).map(|it| it.synchronize());
        results.chain(whole).fold(Ok(()), RawResult::and)
    }

    /// Waits, and returns the first failure of the work waited for.
    pub fn finish_and_report(&self, runtime: &'static Runtime) -> RawResult {
        self.finish(runtime)?;
        runtime.trim_pools();
        let state = &mut *runtime.state.lock();
        state.failures.report(&state.live, self)
    }
}
