//! Streams: making them, and waiting for them.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};

use crate::kernel::Record;
use crate::memory::{Allocation, PinnedPiece};
use crate::order::{Job, Kind, State, Use};
use crate::raw::{self, RawResult};
use crate::work::Work;
use crate::{Device, Result};

/// A queue of work on one device, which runs in order while the host goes on.
///
/// Where two streams use the same items of a buffer and either writes them, the later call waits for all that the
/// other stream has been given so far. Dropping a stream waits for its work, says on stderr a failure
/// that no wait has returned, and abandons a capture that began on it.
pub struct Stream(pub(crate) Arc<Queue>);

pub struct Queue {
    pub device: Device,
    pub slot: usize,
    pub backend: Arc<raw::Stream>,
    /// The same as in the runtime's state, for `has_panicked`, which takes no lock.
    pub record: Record,
    /// What its borrowed slices are parts of.
    pub unordered: OnceLock<Allocation>,
    /// The counters of its cooperative launches.
    pub rendezvous: OnceLock<Allocation>,
    _record: PinnedPiece,
}

impl Device {
    /// A new stream. It waits for the null stream, and the null stream for it.
    pub fn stream(self) -> Result<Stream> {
        Ok(Stream::new(self, Kind::Blocking)?)
    }

    /// A new stream that has no ties to the null stream.
    pub fn non_blocking_stream(self) -> Result<Stream> {
        Ok(Stream::new(self, Kind::NonBlocking)?)
    }

    /// The device's one null stream. It cannot be captured.
    pub fn null_stream(self) -> Result<Stream> {
        Ok(match &mut *self.resident().null_stream.lock() {
            Some(stream) => stream.share(),
            none => none.insert(Stream::new(self, Kind::Null)?).share(),
        })
    }

    /// This thread's own stream on the device: HIP's `hipStreamPerThread`.
    pub fn per_thread_stream(self) -> Result<Stream> {
        PER_THREAD.with_borrow_mut(|PerThread(streams)| {
            if let Some(stream) = streams.iter().find(|stream| stream.device() == self) {
                return Ok(stream.share());
            }
            let is_idle = |stream: &mut Stream| {
                let wait = stream.state().wait_for_slot(stream.0.slot);
                wait.is_over().unwrap_or(true)
            };
            let idle: Vec<_> = RETIRED.lock().extract_if(.., is_idle).collect();
            drop(idle);
            let stream = self.stream()?;
            streams.push(stream.share());
            Ok(stream)
        })
    }
}

struct PerThread(Vec<Stream>);

thread_local! {
    static PER_THREAD: RefCell<PerThread> = const { RefCell::new(PerThread(Vec::new())) };
}

/// The streams of threads that have ended. By then a driver's own thread-local state may be gone,
/// so a later thread destroys them.
static RETIRED: Mutex<Vec<Stream>> = Mutex::new(Vec::new());

impl Drop for PerThread {
    fn drop(&mut self) {
        RETIRED.lock().append(&mut self.0);
    }
}

impl Stream {
    fn new(device: Device, kind: Kind) -> RawResult<Self> {
        Self::around(device, kind, raw::Stream::new(device)?)
    }

    pub(crate) fn around(device: Device, kind: Kind, stream: raw::Stream) -> RawResult<Self> {
        let (backend, (record, _record)) = (Arc::new(stream), Record::new(device)?);
        backend.drop_faults_while(record.flag());
        let slot = device.runtime.state.lock().open(device, kind, backend.clone(), record);
        let (unordered, rendezvous) = Default::default();
        Ok(Self(Arc::new(Queue { device, slot, backend, record, unordered, rendezvous, _record })))
    }

    fn share(&self) -> Self {
        Self(self.0.clone())
    }

    /// The device that it runs on.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// Waits for its work, and returns the first fault or panic of a kernel in it.
    pub fn synchronize(&self) -> Result {
        let wait = self.state().wait_for_stream(self.0.slot, "waiting for a stream")?;
        Ok(wait.finish_and_report(self.device().runtime)?)
    }

    /// Whether its work has finished: HIP's `hipStreamQuery`. If so, it fails as
    /// [`synchronize`](Self::synchronize) would.
    pub fn is_idle(&self) -> Result<bool> {
        let wait = self.state().wait_for_stream(self.0.slot, "querying a stream")?;
        let is_idle = wait.is_over()?;
        if is_idle {
            wait.seen_over().finish_and_report(self.device().runtime)?;
        }
        Ok(is_idle)
    }

    pub(crate) fn state(&self) -> MutexGuard<'static, State> {
        self.device().runtime.state.lock()
    }

    /// Queues `work` behind all that conflicts with it, or stores it in the stream's capture.
    ///
    /// # Safety
    ///
    /// The job's uses cover all that the work touches.
    #[inline(always)]
    pub(crate) unsafe fn submit<'a>(
        &self,
        job: Job<'_, impl Iterator<Item = Use<'a>> + Clone>,
        work: &[Work],
    ) -> RawResult {
        let mut state = self.state();
        let Some(destination) = state.order(self.0.slot, job, work)? else { return Ok(()) };
        let _locked = self.0.backend.lock();
        drop(state);
        // SAFETY: the timeline keeps what the job uses alive, and conflicting work away from it.
        work.iter().try_for_each(|work| unsafe { work.enqueue(&self.0.backend, &destination) })
    }

    /// As [`submit`](Self::submit), for work within which a driver would wait for the stream, or read a
    /// source too early. The waiting is done first, outside the runtime's lock.
    ///
    /// # Safety
    ///
    /// That of `submit`.
    pub(crate) unsafe fn submit_blocking<'a>(
        &self,
        job: Job<'_, impl Iterator<Item = Use<'a>> + Clone>,
        work: &[Work],
    ) -> RawResult {
        // Other threads may keep the stream busy for ever, and only its lock holds them off.
        const TRIES: u32 = 8;
        let (slot, backend, mut tries) = (self.0.slot, &self.0.backend, 1);
        loop {
            let mut state = self.state();
            let before = state.tick(slot);
            let Some(destination) = state.order(slot, job.clone(), work)? else { return Ok(()) };
            // Nothing is known of what a borrowed stream's owner has queued, until it has been waited for.
            let is_idle = state.has_finished(slot, before) && (tries > 1 || !backend.is_borrowed());
            if is_idle || tries == TRIES {
                let _locked = backend.lock();
                drop(state);
                if !is_idle {
                    backend.synchronize()?;
                }
                // SAFETY: as in `submit`.
                return work
                    .iter()
                    .try_for_each(|work| unsafe { work.enqueue(backend, &destination) });
            }
            drop(state);
            self.drain()?;
            tries += 1;
        }
    }

    /// Waits for its work, and leaves any failure for the user's next wait.
    pub(crate) fn drain(&self) -> RawResult {
        let wait = self.state().wait_for_slot(self.0.slot);
        wait.finish(self.device().runtime)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let runtime = self.device.runtime;
        let mut state = runtime.state.lock();
        state.count_owners_work(self.slot);
        let (capture, wait) = (state.take_capture(self.slot), state.wait_for_slot(self.slot));
        drop(state);
        drop(capture);
        // Only a lost device fails here, and every later call says so.
        let _ = wait.finish(runtime);
        let (_destroyed_outside_the_lock, unsaid) = runtime.state.lock().close(self.slot);
        self.backend.give_back();
        unsaid.iter().for_each(crate::exit::say);
        runtime.trim_pools();
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stream {} of {}", self.0.slot, self.device())
    }
}
