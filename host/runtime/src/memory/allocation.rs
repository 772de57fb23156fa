//! Untyped memory of any kind.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use ruddle_object::{Feature, Processor};

use super::pageable::{PAGE_BYTES, Pageable};
use super::pool::Block;
use crate::error::{refuse, within};
use crate::order::{Access, Member, Resource};
use crate::raw::{self, Failure, RawResult, Route, Space};
use crate::{Code, Device, Properties, Stream};

/// What every backend aligns an allocation to.
pub const ALIGNMENT: usize = 256;

/// The kind of an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Mapped(Space),
    /// Ordinary host memory, which only copies can reach.
    Pageable,
}

impl Place {
    /// A device's own memory.
    pub const DEVICE: Self = Self::Mapped(Space::Device);
}

pub struct Allocation {
    pub resource: Arc<Resource>,
    pub device: Device,
    pub place: Place,
    pub address: usize,
    /// If it goes to the pool when it is dropped, its block's size, and the capture of which it is a temporary.
    pooled: Option<(usize, Option<Member>)>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some((bytes, capture)) = self.pooled else { return };
        // A graph that uses it frees it. But a capture may use its own temporary again.
        if capture.is_some() || Arc::strong_count(&self.resource) == 1 {
            let (resource, address) = (self.resource.clone(), self.address);
            self.device.give_back(Block { resource, address, bytes, capture });
        }
    }
}

impl Allocation {
    /// Device memory for work on `stream`, from the pool if that has some. It holds whatever it held before.
    pub fn pooled(stream: &Stream, bytes: u64, capture: Option<Member>) -> RawResult<Self> {
        let (device, place) = (stream.device(), Place::DEVICE);
        // Checking knows a use after free, or of unwritten memory, only in an allocation of its own.
        if device.runtime.emulation().check || bytes > device.properties().memory_bytes {
            return Self::new(device, place, bytes);
        }
        let size = bytes.max(1) as usize;
        if let Some(Block { resource, address, bytes, .. }) = stream.take_block(size, capture) {
            return Ok(Self { resource, device, place, address, pooled: Some((bytes, capture)) });
        }
        device.tidy_pool(size);
        let mut new = Self::new(device, place, bytes)?;
        new.pooled = Some((size, capture));
        Ok(new)
    }

    /// Host memory comes zeroed. Device memory is for the caller to fill.
    pub fn new(device: Device, place: Place, bytes: u64) -> RawResult<Self> {
        let limit = match place {
            Place::DEVICE => device.properties().memory_bytes,
            _ => (isize::MAX as usize - PAGE_BYTES) as u64,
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
                let allocate = || raw::Memory::new(device, space, bytes);
                let again = |_| {
                    device.shrink_pool(0);
                    allocate()
                };
                let memory = allocate().or_else(again).map_err(|cause| {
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
        Ok(Self { resource, device, place, address, pooled: None })
    }

    /// Someone else's memory at `address`, of which kernels may touch the addresses in `reached`.
    ///
    /// # Safety
    ///
    /// Those outlive its resource.
    pub unsafe fn borrowed(device: Device, address: usize, reached: Range<usize>) -> Self {
        // SAFETY: the caller vouches for it.
        let resource = Resource::new(device.runtime, unsafe { raw::Loan::new(device, reached) });
        Self { resource, device, place: Place::DEVICE, address, pooled: None }
    }

    /// What stands for all the memory that its owner orders by one stream.
    pub fn unordered(device: Device) -> Self {
        // SAFETY: it reaches nothing.
        unsafe { Self::borrowed(device, 0, 0..0) }
    }

    /// That of a copy from it to `other`, once any pageable memory is pinned.
    pub fn route_to(&self, other: &Self) -> Route {
        match [self.place, other.place] {
            [Place::DEVICE, Place::DEVICE] if self.device != other.device => {
                Route::BetweenDevices(self.device.index, other.device.index)
            }
            [Place::DEVICE, _] | [_, Place::DEVICE] => Route::Direct,
            _ => Route::WithinHost,
        }
    }

    /// Whether it is in `device`'s own memory.
    pub fn is_in(&self, device: Device) -> bool {
        self.place == Place::DEVICE && self.device == device
    }

    /// How a kernel on `device` uses it through an atomic view.
    #[inline]
    pub fn atomic_access(&self, device: Device) -> RawResult<Access> {
        atomic_access(self.place, device.index, device.properties())
    }

    /// Checks that a kernel or a fill on `device` could reach it, and names the peer access needed.
    #[inline]
    pub fn peer_access_from(&self, device: Device) -> RawResult<Option<(usize, usize)>> {
        match self.place {
            Place::Pageable => {
                refuse!(InvalidValue, "only a copy can reach pageable memory; use `Device::pinned`")
            }
            Place::DEVICE if self.device != device => Ok(Some((device.index, self.device.index))),
            Place::Mapped(_) => Ok(None),
        }
    }
}

/// This follows "Hardware atomics operation support" in ROCm's documentation.
#[inline]
fn atomic_access(place: Place, index: usize, device: &Properties) -> RawResult<Access> {
    // Where the bus has no atomics, NVIDIA's GPUs load, update and store, and some of AMD's do nothing.
    let still_updates = || match Processor::named(device.processor()) {
        Some(processor) => processor.has(Feature::UpdatesWithoutPcieAtomics),
        None => device.is_nvidia(),
    };
    let within_device = Access::AtomicWithin(index as u32);
    match place {
        // A device's memory is coarse-grained, so each device updates it in its own cache.
        Place::DEVICE | Place::Pageable => Ok(within_device),
        _ if device.host_atomics => Ok(Access::Atomic),
        _ if still_updates() => Ok(within_device),
        _ => refuse!(
            NotSupported,
            "device {index} ({}) has no PCIe atomics, so it would lose atomic updates of pinned or \
             managed memory; pass a buffer in its own memory",
            device.name
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Runtime;

    #[test]
    fn without_host_atomics_a_view_of_host_memory_is_ordered_or_refused() {
        let device = Runtime::open("emu:gfx942").unwrap().devices()[0].properties();
        for space in [Space::Pinned, Space::Managed] {
            let access = |architecture: &str| {
                let architecture = architecture.into();
                let device = Properties { architecture, host_atomics: false, ..device.clone() };
                atomic_access(Place::Mapped(space), 1, &device).map_err(|failure| failure.code)
            };
            let ordered = ["gfx942:sramecc+:xnack-", "gfx950", "gfx1201", "sm_90"].map(access);
            assert_eq!(ordered, [Ok(Access::AtomicWithin(1)); 4]);
            assert_eq!(["gfx90a", "gfx1030", "gfx1100"].map(access), [Err(Code::NotSupported); 3]);
        }
    }
}
