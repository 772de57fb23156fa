//! A loaded kernel, and launching it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::refuse;
use crate::memory::{Allocation, Place};
use crate::order::{Access, InCapture, Job, Resource};
use crate::raw::{self, Answer, Pattern, Space};
use crate::{Device, Dim3, Launch, Result, Stream, Value};

const RENDEZVOUS_BYTES: usize = size_of::<ruddle_device::__Rendezvous>();

/// A kernel on one device.
pub struct Kernel {
    pub(super) function: raw::Function,
    module: Arc<Resource>,
    device: Device,
    name: String,
    /// Whether its first argument is a `Grid`, which the launch supplies.
    pub(super) takes_grid: bool,
    /// The only block that it runs in.
    pub(super) block: Option<Dim3>,
}

impl Kernel {
    pub(super) fn new(
        device: Device,
        name: &str,
        function: raw::Function,
        module: Arc<Resource>,
    ) -> Self {
        Self { function, module, device, name: name.into(), takes_grid: false, block: None }
    }

    /// The device that it is loaded on.
    #[inline]
    pub fn device(&self) -> Device {
        self.device
    }

    /// The most threads in a block of it.
    pub fn max_block(&self) -> u32 {
        self.function.signature.max_block
    }

    /// Its static shared memory, in bytes.
    pub fn shared_bytes(&self) -> u32 {
        self.function.signature.shared_bytes
    }

    /// How many blocks of `block` threads, each with `shared_bytes` of dynamic shared memory, fit on
    /// one multiprocessor at once. It is zero for a block that cannot launch.
    pub fn occupancy(&self, block: u32, shared_bytes: u32) -> Result<u32> {
        if block == 0 {
            refuse!(InvalidValue, "a block of no threads has no occupancy");
        }
        let shared = self.shared_bytes().saturating_add(shared_bytes);
        if block > self.max_block() || shared > self.device.properties().shared_bytes {
            return Ok(0);
        }
        Ok(self.function.occupancy(block, shared_bytes)?)
    }

    /// Queues a launch. The number and sizes of the arguments are checked against the kernel's
    /// metadata, except by a CUDA driver before 12.4. Their buffers are ordered and kept alive.
    ///
    /// # Safety
    ///
    /// The arguments must have the kernel's types. If it has a fixed block and came as PTX alone, which
    /// does not say so, the block must be that one. The kernel must not race, must stay inside its
    /// buffers, and must not write one that is passed as [`Value::input`].
    pub unsafe fn launch(&self, stream: &Stream, mut launch: Launch, values: &[Value]) -> Result {
        if stream.device() != self.device {
            stream.device().runtime.owns("a kernel", self.device.runtime)?;
            refuse!(InvalidDevice, "{self} is loaded on {}, not {}", self.device, stream.device());
        }
        launch.cooperative |= self.takes_grid;
        let shape = launch.shape(self)?;
        let rendezvous = self.takes_grid.then(|| stream.rendezvous()).transpose()?;
        let grid = rendezvous.map(|it| Value::of(&it.address));
        let mut pointers = SmallVec::new();
        self.point_to(&grid, values, &mut pointers)?;
        let (mut uses, mut peers) = (SmallVec::<[_; 32]>::new(), SmallVec::<[_; 4]>::new());
        for memory in values.iter().filter_map(|value| value.memory.as_ref()) {
            uses.push((&memory.allocation.resource, memory.access));
            if let Some(pair) = memory.allocation.reach_from(self.device)? {
                peers.push(pair);
            }
            if memory.access == Access::Atomic {
                self.check_unread(&memory.addresses, values)?;
            }
        }
        uses.push((&self.module, Access::Read));

        let uses = uses.iter().copied();
        let (what, in_capture) = match shape.cooperative {
            // HIP 6 would run it at once instead of capturing it.
            true => ("a cooperative launch", InCapture::Refuse),
            false => ("a launch", InCapture::Record),
        };
        let enqueue = |stream: &raw::Stream| {
            if shape.grid.contains(&0) {
                return Ok(());
            }
            // SAFETY: the job uses the module and the buffers, the rendezvous is this stream's alone
            // and outlives its work, and the caller vouches for the kernel.
            unsafe {
                if let Some(rendezvous) = rendezvous {
                    stream.fill(rendezvous.address, Pattern::Byte(0), RENDEZVOUS_BYTES)?;
                }
                stream.launch(&self.function, shape, &pointers)
            }
        };
        Ok(stream.submit(Job { what, uses, peers: &peers, in_capture }, enqueue)?)
    }

    /// Lists where the kernel's arguments are, and checks their sizes.
    fn point_to(
        &self,
        grid: &Option<Value>,
        values: &[Value],
        pointers: &mut SmallVec<[*const u8; 32]>,
    ) -> Answer {
        let wanted = self.function.signature.arguments.as_deref();
        let mut sizes = wanted.unwrap_or_default().iter();
        let mut all_match = true;
        for value in grid.iter().chain(values) {
            for part in value.parts() {
                all_match &= sizes.next() == Some(&part.len());
                pointers.push(part.as_ptr());
            }
        }
        if let Some(wanted) = wanted.filter(|_| !all_match || sizes.len() > 0) {
            let parts = grid.iter().chain(values).flat_map(Value::parts);
            let given: Vec<_> = parts.map(<[u8]>::len).collect();
            refuse!(InvalidValue, "{self} takes arguments of {wanted:?} bytes, not {given:?}");
        }
        Ok(())
    }

    /// Plain and atomic items are both passed by `&`, so the borrow checker cannot keep them apart.
    fn check_unread(&self, atomic: &Range<usize>, values: &[Value]) -> Answer {
        let all = values.iter().filter_map(|it| it.memory.as_ref());
        let mut reads = all.filter(|it| it.access == Access::Read).map(|it| &it.addresses);
        if reads.any(|read| read.start.max(atomic.start) < read.end.min(atomic.end)) {
            refuse!(InvalidValue, "{self} is given the same items as plain and as atomic");
        }
        Ok(())
    }
}

impl Stream {
    fn rendezvous(&self) -> Answer<&Allocation> {
        if let Some(allocation) = self.0.rendezvous.get() {
            return Ok(allocation);
        }
        let new =
            Allocation::new(self.device(), Place::Mapped(Space::Device), RENDEZVOUS_BYTES as u64)?;
        Ok(self.0.rendezvous.get_or_init(|| new))
    }
}

/// Such as ``kernel `square_f32` ``.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`", self.name)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} on {}", self.device)
    }
}
