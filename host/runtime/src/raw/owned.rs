//! Owners of a backend's handles. What is still `unsafe` here is what queued work touches.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard, RwLock};

use super::{
    Backend, Failure, Handle, Object, Pattern, RawResult, Relaxed, Reports, Shape, Signature,
    Space, Transfer,
};
use crate::{Code, Device};

struct Owned {
    backend: &'static dyn Backend,
    object: Object,
    handle: Handle,
}

impl Owned {
    fn new(
        device: Device,
        object: Object,
        create: impl FnOnce(&dyn Backend, usize) -> RawResult<Handle>,
    ) -> RawResult<Self> {
        let backend = &*device.runtime.backend;
        Ok(Self { backend, object, handle: create(backend, device.index)? })
    }

    /// Another object of the same backend.
    fn adopt(&self, object: Object, handle: Handle) -> Self {
        Self { backend: self.backend, object, handle }
    }

    /// The handle, for a call on `other`.
    fn beside(&self, other: &Self) -> Handle {
        assert!(std::ptr::addr_eq(self.backend, other.backend), "handles of two backends");
        self.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the handle's one owner. It fails only on a lost device, which every other
        // call reports.
        let _ = unsafe { self.backend.destroy(self.object, self.handle) };
    }
}

/// Calls the backend with an owner's handle, and further arguments that borrow theirs.
macro_rules! call {
    ($owned:expr, $method:ident($($argument:expr),*)) => {
        // SAFETY: a handle is live and of its owner's kind for as long as the owner is borrowed.
        // Where work is queued, the caller of an `unsafe fn` vouches for what it touches.
        unsafe { $owned.backend.$method($owned.handle, $($argument),*) }
    };
}

fn is_ready(result: RawResult) -> RawResult<bool> {
    match result {
        Err(failure) if failure.code == Code::NotReady => Ok(false),
        other => other.map(|()| true),
    }
}

/// An allocation.
pub struct Memory(Owned);

impl Memory {
    /// Allocates `bytes`, which is not zero.
    pub fn new(device: Device, space: Space, bytes: usize) -> RawResult<Self> {
        let _relaxed = Relaxed::new(device)?;
        let allocate = |backend: &dyn Backend, index| backend.allocate(index, space, bytes);
        Owned::new(device, Object::Memory(space), allocate).map(Self)
    }

    /// Its address, which is the same on the host and on every device.
    pub fn address(&self) -> usize {
        self.0.handle.bits
    }

    /// Whether it is `device`'s own memory.
    pub fn is_in(&self, device: Device) -> bool {
        matches!(self.0.object, Object::Memory(Space::Device))
            && self.0.handle.device == device.index
    }
}

/// Someone else's memory, which the kernels of a device may reach.
pub struct Loan(Owned);

impl Loan {
    /// # Safety
    ///
    /// The memory outlives it.
    pub unsafe fn new(device: Device, addresses: Range<usize>) -> Self {
        let (backend, object) = (&*device.runtime.backend, Object::Loan(addresses.len()));
        // SAFETY: the caller vouches for it.
        unsafe { backend.admit(addresses.start, addresses.len()) };
        Self(Owned {
            backend,
            object,
            handle: Handle { device: device.index, bits: addresses.start },
        })
    }

    /// Whether it is `device`'s own memory.
    pub fn is_in(&self, device: Device) -> bool {
        self.0.handle.device == device.index
    }
}

/// Keeps pages of the host's pinned.
pub struct Pin {
    _owned: Owned,
}

impl Pin {
    /// # Safety
    ///
    /// The pages outlive it, and have no other pin.
    pub unsafe fn new(device: Device, address: usize, bytes: usize) -> RawResult<Self> {
        // SAFETY: the caller vouches for them.
        let pin = |backend: &dyn Backend, index| unsafe { backend.pin(index, address, bytes) };
        Ok(Self { _owned: Owned::new(device, Object::Pin, pin)? })
    }
}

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

/// An event.
pub struct Event(Owned);

#[allow(missing_docs)]
impl Event {
    pub fn new(device: Device, timed: bool) -> RawResult<Self> {
        let create = |backend: &dyn Backend, index| backend.create_event(index, timed);
        Owned::new(device, Object::Event, create).map(Self)
    }

    pub fn synchronize(&self) -> RawResult {
        call!(self.0, synchronize_event())
    }

    pub fn is_complete(&self) -> RawResult<bool> {
        is_ready(call!(self.0, query_event()))
    }

    pub fn milliseconds_until(&self, end: &Self) -> RawResult<f32> {
        call!(self.0, milliseconds(end.0.beside(&self.0)))
    }
}

/// A loaded code object.
pub struct Module(Arc<Owned>);

#[allow(missing_docs)]
impl Module {
    pub fn load(device: Device, image: &[u8]) -> RawResult<Self> {
        let owned = Owned::new(device, Object::Module, |backend, index| backend.load(index, image));
        owned.map(Arc::new).map(Self)
    }

    pub fn function(&self, name: &str) -> RawResult<Function> {
        let (handle, signature) = call!(self.0, function(name))?;
        Ok(Function { module: self.0.clone(), handle, signature, takes_destination: false })
    }

    pub fn variable(&self, name: &str) -> RawResult<usize> {
        call!(self.0, variable(name))
    }
}

/// A kernel, which keeps its module loaded.
#[derive(Clone)]
pub struct Function {
    module: Arc<Owned>,
    handle: Handle,
    /// What its metadata says.
    pub signature: Signature,
    /// Whether it has one more argument, which says where to report a panic.
    pub(crate) takes_destination: bool,
}

impl Function {
    /// Whether both are one kernel of one module.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.module, &other.module) && self.handle.bits == other.handle.bits
    }

    /// The driver's count of resident blocks on a multiprocessor.
    pub fn occupancy(&self, block: u32, shared_bytes: u32) -> RawResult<u32> {
        // SAFETY: the module is loaded, so its function is live.
        unsafe { self.module.backend.occupancy(self.handle, block, shared_bytes) }
    }

    /// Sees that its launches have this much stack for their calls.
    pub fn reserve_stack(&self, bytes: u32) -> RawResult {
        // SAFETY: the module is loaded, so its function is live.
        unsafe { self.module.backend.reserve_stack(self.handle, bytes) }
    }
}

/// Captured work. Drivers do not lock a graph, so its calls take `&mut self`.
pub struct Graph(Owned);

#[allow(missing_docs)]
impl Graph {
    pub fn instantiate(&mut self) -> RawResult<Executable> {
        Ok(Executable(self.0.adopt(Object::Executable, call!(self.0, instantiate())?)))
    }
}

/// A graph that is ready to launch.
pub struct Executable(Owned);
