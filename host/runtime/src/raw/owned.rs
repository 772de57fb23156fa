//! Owners of a backend's handles. What is still `unsafe` here is what queued work touches.

use std::ops::Range;
use std::sync::Arc;

use super::{Backend, Handle, Object, RawResult, Relaxed, Signature, Space};
use crate::{Code, Device};

pub(super) struct Owned {
    pub backend: &'static dyn Backend,
    pub object: Object,
    pub handle: Handle,
}

impl Owned {
    pub fn new(
        device: Device,
        object: Object,
        create: impl FnOnce(&dyn Backend, usize) -> RawResult<Handle>,
    ) -> RawResult<Self> {
        let backend = &*device.runtime.backend;
        Ok(Self { backend, object, handle: create(backend, device.index)? })
    }

    /// Another object of the same backend.
    pub fn adopt(&self, object: Object, handle: Handle) -> Self {
        Self { backend: self.backend, object, handle }
    }

    /// The handle, for a call on `other`.
    pub fn beside(&self, other: &Self) -> Handle {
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
pub(super) use call;

pub(super) fn is_ready(result: RawResult) -> RawResult<bool> {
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

/// An event.
pub struct Event(pub(super) Owned);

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
    pub(super) module: Arc<Owned>,
    pub(super) handle: Handle,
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
pub struct Graph(pub(super) Owned);

#[allow(missing_docs)]
impl Graph {
    pub fn instantiate(&mut self) -> RawResult<Executable> {
        Ok(Executable(self.0.adopt(Object::Executable, call!(self.0, instantiate())?)))
    }
}

/// A graph that is ready to launch.
pub struct Executable(pub(super) Owned);
