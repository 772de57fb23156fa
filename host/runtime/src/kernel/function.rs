//! A loaded kernel, and launching it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::argument::Memory;
use crate::error::refuse;
use crate::memory::{Allocation, Place};
use crate::order::{Access, InCapture, Job, Resource, Use};
use crate::raw::{self, Pattern, RawResult};
use crate::work::{Arguments, Work, Written};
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
    /// The values of a typed launch that must be in the device's own memory, with their parameters' names.
    pub(super) coarse: Vec<(usize, String)>,
    /// What its AMD code object says of it.
    pub(super) metadata: Option<ruddle_object::Kernel>,
}

impl Kernel {
    pub(super) fn new(
        device: Device,
        name: &str,
        function: raw::Function,
        module: Arc<Resource>,
        metadata: Option<ruddle_object::Kernel>,
    ) -> Self {
        let block = metadata.as_ref().and_then(|it| it.block).map(|[x, y, z]| Dim3 { x, y, z });
        Self {
            function,
            module,
            device,
            name: name.into(),
            takes_grid: false,
            coarse: Vec::new(),
            block,
            metadata,
        }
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

    /// The only block that it runs in, if it has one.
    pub fn block(&self) -> Option<Dim3> {
        self.block
    }

    /// Its static shared memory, in bytes.
    #[doc(alias = "LDS", alias = "group_segment")]
    pub fn shared_bytes(&self) -> u32 {
        self.function.signature.shared_bytes
    }

    /// Queues a launch. The number and sizes of the arguments are checked against the kernel's
    /// metadata, except by a CUDA driver before 12.4. Their buffers are ordered and kept alive.
    ///
    /// # Safety
    ///
    /// The arguments must have the kernel's types. If it has a fixed block and came as PTX with no signature,
    /// the block must be that one. The kernel must not race, must stay inside its
    /// buffers, and must not write one that is passed as [`Value::input`].
    pub unsafe fn launch(&self, stream: &Stream, mut launch: Launch, values: &[Value]) -> Result {
        if stream.device() != self.device {
            stream.device().runtime.owns("a kernel", self.device.runtime)?;
            refuse!(InvalidDevice, "{self} is loaded on {}, not {}", self.device, stream.device());
        }
        launch.cooperative |= self.takes_grid;
        let shape = launch.shape(self)?;
        if shape.cooperative && stream.is_owner_capturing() {
            refuse!(StreamCaptureUnsupported, "a cooperative launch cannot be captured");
        }
        let rendezvous = self.takes_grid.then(|| stream.rendezvous()).transpose()?;
        let grid = rendezvous.map(|it| Value::of(&it.address));
        let mut arguments = SmallVec::new();
        self.list_arguments(&grid, values, &mut arguments)?;
        let (mut uses, mut peers) = (SmallVec::<[_; 32]>::new(), SmallVec::<[_; 4]>::new());
        for memory in values.iter().filter_map(Value::memory) {
            let Memory { allocation, mut access, .. } = *memory;
            if access == Access::Atomic {
                self.check_unread(&memory.addresses, values)?;
                self.check_coarse(values)?;
                access = allocation.atomic_access(self.device)?;
            }
            uses.push(Use { access, ..memory.used() });
            if let Some(pair) = allocation.peer_access_from(self.device)? {
                peers.push(pair);
            }
        }
        uses.push(Use::whole(&self.module, Access::Read));

        let uses = uses.iter().copied();
        let (what, in_capture) = match shape.cooperative {
            // Its rendezvous is the stream's, and a graph's branches could not share that.
            true => ("a cooperative launch", InCapture::Refuse),
            false => ("a launch", InCapture::Record),
        };
        let (function, arguments) =
            (Cow::Borrowed(&self.function), Arguments::Borrowed(&arguments));
        let written = || {
            let all = values.iter().filter_map(Value::memory);
            all.filter(|it| it.access != Access::Read).map(|it| it.addresses.clone()).collect()
        };
        let launch = Work::Launch { function, shape, arguments, written: Written::Asked(&written) };
        let work: &[Work] = match rendezvous {
            _ if shape.grid.contains(&0) => &[],
            Some(&Allocation { address: to, .. }) => {
                let (pattern, count) = (Pattern::Byte(0), RENDEZVOUS_BYTES);
                &[Work::Fill { to, pattern, count, detour: None }, launch]
            }
            None => std::slice::from_ref(&launch),
        };
        // SAFETY: the job uses the module and the buffers, the rendezvous is this stream's alone and
        // outlives its work, and the caller vouches for the kernel.
        Ok(unsafe { stream.submit(Job { what, uses, peers: &peers, in_capture }, work) }?)
    }

    /// Lists the kernel's arguments, and checks their sizes.
    fn list_arguments<'a>(
        &self,
        grid: &'a Option<Value>,
        values: &'a [Value],
        arguments: &mut SmallVec<[&'a [u8]; 32]>,
    ) -> RawResult {
        for value in grid.iter().chain(values) {
            value.parts().for_each(|part| arguments.push(part));
        }
        let given = arguments.iter().map(|bytes| bytes.len());
        match &self.function.signature.arguments {
            Some(wanted) if !given.clone().eq(wanted.iter().copied()) => {
                let given = Vec::from_iter(given);
                refuse!(InvalidValue, "{self} takes arguments of {wanted:?} bytes, not {given:?}")
            }
            _ => Ok(()),
        }
    }

    fn check_coarse(&self, values: &[Value]) -> RawResult {
        for (index, name) in &self.coarse {
            let memory = values.get(*index).and_then(Value::memory);
            if memory.is_some_and(|it| !it.allocation.is_in(self.device)) {
                refuse!(
                    NotSupported,
                    "{self} may use `amd::fetch_add_coarse` on `{name}`, which would lose additions \
                     outside the memory of {}; pass a buffer from one of its streams, or use `fetch_add`",
                    self.device
                );
            }
        }
        Ok(())
    }

    /// Plain and atomic items are both passed by `&`, so the borrow checker cannot keep them apart.
    fn check_unread(&self, atomic: &Range<usize>, values: &[Value]) -> RawResult {
        let all = values.iter().filter_map(Value::memory);
        let mut reads = all.filter(|it| it.access == Access::Read).map(|it| &it.addresses);
        if reads.any(|read| read.start.max(atomic.start) < read.end.min(atomic.end)) {
            refuse!(InvalidValue, "{self} is given the same items as plain and as atomic");
        }
        Ok(())
    }
}

impl Stream {
    fn rendezvous(&self) -> RawResult<&Allocation> {
        if let Some(allocation) = self.0.rendezvous.get() {
            return Ok(allocation);
        }
        let new = Allocation::new(self.device(), Place::DEVICE, RENDEZVOUS_BYTES as u64)?;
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
