//! Untyped memory of any kind.

use std::alloc::{self, Layout};
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use crate::error::{refuse, within};
use crate::order::Resource;
use crate::raw::{self, Answer, Failure, Space};
use crate::{Code, Device};

/// What every backend aligns an allocation to.
pub const ALIGNMENT: usize = 256;

/// The kind of an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Mapped(Space),
    /// Ordinary host memory, which only copies can reach.
    Pageable,
}

pub struct Allocation {
    pub resource: Arc<Resource>,
    pub device: Device,
    pub place: Place,
    pub address: usize,
}

impl Allocation {
    /// Host memory comes zeroed. Device memory is for the caller to fill.
    pub fn new(device: Device, place: Place, bytes: u64) -> Answer<Self> {
        let limit = match place {
            Place::Mapped(Space::Device) => device.properties().memory_bytes,
            _ => (isize::MAX as usize - ALIGNMENT) as u64,
        };
        within(Code::OutOfMemory, ("allocation", bytes, "bytes"), limit, device)?;
        // Drivers answer a size of zero with null, which no slice may start at.
        let (bytes, runtime) = (bytes.max(1) as usize, device.runtime);
        let (address, resource) = match place {
            Place::Pageable => {
                let memory = Pageable::new(bytes)?;
                (memory.address, Resource::new(runtime, memory))
            }
            Place::Mapped(space) => {
                let memory = raw::Memory::new(device, space, bytes).map_err(|cause| {
                    Failure::new(
                        cause.code,
                        format!("{device} cannot allocate {bytes} bytes: {cause}"),
                    )
                })?;
                if space != Space::Device {
                    // SAFETY: the host can reach this memory, and nothing else knows of it yet.
                    unsafe {
                        with_exposed_provenance_mut::<u8>(memory.address()).write_bytes(0, bytes)
                    };
                }
                (memory.address(), Resource::new(runtime, memory))
            }
        };
        Ok(Self { resource, device, place, address })
    }

    /// Checks that a kernel or a fill on `device` could reach it, and names the peer access needed.
    #[inline]
    pub fn reach_from(&self, device: Device) -> Answer<Option<(usize, usize)>> {
        match self.place {
            Place::Pageable => {
                refuse!(InvalidValue, "only a copy can reach pageable memory; use `Device::pinned`")
            }
            Place::Mapped(Space::Device) if self.device != device => {
                Ok(Some((device.index, self.device.index)))
            }
            Place::Mapped(_) => Ok(None),
        }
    }
}

struct Pageable {
    address: usize,
    layout: Layout,
}

impl Pageable {
    fn new(bytes: usize) -> Answer<Self> {
        let layout = Layout::from_size_align(bytes, ALIGNMENT).expect("the size was checked");
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc_zeroed(layout) }.expose_provenance();
        if address == 0 {
            refuse!(OutOfMemory, "the host cannot allocate {bytes} bytes");
        }
        Ok(Self { address, layout })
    }
}

impl Drop for Pageable {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(with_exposed_provenance_mut(self.address), self.layout) }
    }
}
