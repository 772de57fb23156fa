//! A backend's stream, which may be someone else's, and the lock under which work is queued on it.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard, RwLock};

use super::owned::{Owned, call, is_ready};
use super::{
    Event, Executable, Failure, Function, Graph, Handle, Object, Pattern, RawResult, Reports,
    Shape, Transfer,
};
use crate::Device;

/// A stream.
pub type Stream = RawStream;

/// A [`Stream`]. If two structs had that name, rustc would blame a missing instance on two versions of this crate.
pub struct RawStream {
    owned: Owned,
    queueing: ReentrantMutex<()>,
    /// Whether it was borrowed, and its owner may have destroyed it since. A wait that was planned before may still name it.
    is_given_back: RwLock<bool>,
}

#[allow(missing_docs)]
impl RawStream {
    pub fn new(device: Device) -> RawResult<Self> {
        let owned =
            Owned::new(device, Object::Stream, |backend, index| backend.create_stream(index));
        Ok(Self::around(owned?))
    }

    /// # Safety
    ///
    /// `handle` is a stream of `device` that outlives the result.
    pub unsafe fn borrow(device: Device, handle: *mut c_void) -> Self {
        let (backend, handle) = (&*device.runtime.backend, Handle::new(device.index, handle));
        Self::around(Owned { backend, object: Object::BorrowedStream, handle })
    }

    fn around(owned: Owned) -> Self {
        Self { owned, queueing: ReentrantMutex::default(), is_given_back: RwLock::default() }
    }

    /// Its work has finished. If it is borrowed, no later call reaches its handle.
    pub fn give_back(&self) {
        if self.is_borrowed() {
            *self.is_given_back.write() = true;
        }
    }

    /// Whether its owner is capturing it in the driver.
    pub fn is_owner_capturing(&self) -> bool {
        let mut status = 0;
        // A default stream fails here while one that it is tied to is capturing.
        self.is_borrowed() && (self.capture_info(Some(&mut status), None).is_err() || status != 0)
    }

    pub fn handle(&self) -> *mut c_void {
        self.owned.handle.pointer()
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.owned.object, Object::BorrowedStream)
    }

    pub fn is_borrowed_on(&self, device: Device) -> bool {
        self.is_borrowed() && self.owned.handle.device == device.index
    }

    /// Until the guard is dropped, no other thread records or waits for an event on the stream, or finds it idle. So a thread
    /// can promise work, and queue it later.
    #[inline]
    pub fn lock(&self) -> ReentrantMutexGuard<'_, ()> {
        self.queueing.lock()
    }

    pub fn synchronize(&self) -> RawResult {
        drop(self.lock());
        let is_given_back = self.is_given_back.read();
        if *is_given_back { Ok(()) } else { call!(self.owned, synchronize_stream()) }
    }

    pub fn is_idle(&self) -> RawResult<bool> {
        drop(self.lock());
        let is_given_back = self.is_given_back.read();
        Ok(*is_given_back || is_ready(call!(self.owned, query_stream()))?)
    }

    pub fn take_fault(&self) -> Option<Failure> {
        call!(self.owned, take_fault())
    }

    pub fn drop_faults_while(&self, flag: &'static AtomicU32) {
        call!(self.owned, drop_faults_while(flag))
    }

    pub fn reports(&self) -> Option<Arc<Reports>> {
        call!(self.owned, reports())
    }

    pub fn report_to(&self, other: &Self) {
        call!(self.owned, report_to(other.owned.beside(&self.owned)))
    }

    pub fn reseed(&self, seed: u64) {
        call!(self.owned, reseed(seed))
    }

    pub fn record(&self, event: &Event) -> RawResult {
        let _locked = self.lock();
        call!(self.owned, record(event.0.beside(&self.owned)))
    }

    pub fn wait(&self, event: &Event) -> RawResult {
        let _locked = self.lock();
        call!(self.owned, wait(event.0.beside(&self.owned)))
    }

    /// # Safety
    ///
    /// Both ranges stay valid, and free of conflicting use, until the copy has run.
    pub unsafe fn copy(&self, transfer: Transfer) -> RawResult {
        call!(self.owned, copy(transfer))
    }

    /// # Safety
    ///
    /// The range is aligned, and stays valid and otherwise unused until the fill has run.
    pub unsafe fn fill(&self, to: usize, pattern: Pattern, count: usize) -> RawResult {
        call!(self.owned, fill(to, pattern, count))
    }

    /// # Safety
    ///
    /// The arguments are the kernel's, and it and what it touches stay valid until it has run.
    pub unsafe fn launch(
        &self,
        kernel: &Function,
        shape: Shape,
        values: &[*const u8],
    ) -> RawResult {
        kernel.module.beside(&self.owned);
        call!(self.owned, launch(kernel.handle, shape, values))
    }

    /// # Safety
    ///
    /// The executable and what it touches stay valid until it has run.
    pub unsafe fn replay(&self, executable: &Executable) -> RawResult {
        call!(self.owned, replay(executable.0.beside(&self.owned)))
    }

    pub fn begin_capture(&self) -> RawResult {
        call!(self.owned, begin_capture())
    }

    pub fn capture_info(&self, status: Option<&mut u32>, id: Option<&mut u64>) -> RawResult {
        call!(self.owned, capture_info(status, id))
    }

    pub fn end_capture(&self) -> RawResult<Graph> {
        Ok(Graph(self.owned.adopt(Object::Graph, call!(self.owned, end_capture())?)))
    }
}
