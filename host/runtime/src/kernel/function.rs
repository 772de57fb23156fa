//! A loaded kernel, and launching it.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::refuse;
use crate::memory::{Allocation, Place};
use crate::order::{Access, InCapture, Job, Resource};
use crate::raw::{self, Answer, Pattern, Space};
use crate::{Device, Dim3, Launch, Result, Stream, Value};

/// The size of what a `Grid` points to.
const RENDEZVOUS_BYTES: usize = 8;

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
    /// metadata, and their buffers are ordered and kept alive.
    ///
    /// # Safety
    ///
    /// The arguments must have the kernel's types, and the block its shape if it has a fixed one. The kernel must not race, must stay inside its
    /// buffers, and must not write one that is passed as [`Value::input`].
    pub unsafe fn launch(&self, stream: &Stream, mut launch: Launch, values: &[Value]) -> Result {
        if stream.device() != self.device {
            refuse!(InvalidDevice, "{self} is loaded on {}, not {}", self.device, stream.device());
        }
        launch.cooperative |= self.takes_grid;
        let shape = launch.shape(self)?;
        let rendezvous = self.takes_grid.then(|| stream.rendezvous()).transpose()?;
        let grid = rendezvous.map(|it| bytemuck::bytes_of(&it.address));
        let mut parts = SmallVec::<[&[u8]; 32]>::new();
        parts.extend(grid);
        values.iter().for_each(|value| value.parts().for_each(|part| parts.push(part)));
        self.check_sizes(&parts)?;
        let peers = self.check_memory(values)?;
        let mut pointers = SmallVec::<[_; 32]>::new();
        pointers.extend(parts.iter().map(|part| part.as_ptr()));

        let memory = values.iter().filter_map(|value| value.memory.as_ref());
        let uses = memory.map(|memory| (&memory.allocation.resource, memory.access));
        let uses = uses.chain([(&self.module, Access::Read)]);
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

    fn check_sizes(&self, parts: &[&[u8]]) -> Answer {
        let Some(wanted) = &self.function.signature.arguments else { return Ok(()) };
        let given = parts.iter().map(|part| part.len());
        if !given.clone().eq(wanted.iter().copied()) {
            let given: Vec<_> = given.collect();
            refuse!(InvalidValue, "{self} takes arguments of {wanted:?} bytes, not {given:?}");
        }
        Ok(())
    }

    /// Returns the peer access that the launch needs.
    fn check_memory(&self, values: &[Value]) -> Answer<SmallVec<[(usize, usize); 4]>> {
        let (all, mut peers) = (values.iter().filter_map(|it| it.memory.as_ref()), SmallVec::new());
        for memory in all.clone() {
            peers.extend(memory.allocation.reach_from(self.device)?);
            // Both are passed by `&`, so the borrow checker cannot keep these two apart.
            let (start, end) = (memory.addresses.start, memory.addresses.end);
            let mut reads = all.clone().filter(|other| other.access == Access::Read);
            if memory.access == Access::Atomic
                && reads.any(|read| read.addresses.start.max(start) < read.addresses.end.min(end))
            {
                refuse!(InvalidValue, "{self} is given the same items as plain and as atomic");
            }
        }
        Ok(peers)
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
