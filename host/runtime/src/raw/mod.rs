//! The backends, with no validation. This is for the project's own tests, and is not stable.
//!
//! A backend only translates: it trusts its caller and returns its driver's own answers. `Backend`
//! is the flat interface that each implements, and the other types here own its handles.

#[cfg(feature = "cuda")]
mod cuda;
mod current;
#[cfg(feature = "emu")]
mod emu;
#[cfg(feature = "hip")]
mod hip;
mod owned;
mod reports;
mod stream;

#[cfg(feature = "cuda")]
pub(crate) use cuda::Cuda;
pub(crate) use current::{Relaxed, synchronize_device, with_current};
#[cfg(feature = "emu")]
pub(crate) use emu::Emulator;
#[cfg(feature = "hip")]
pub(crate) use hip::Hip;
pub use owned::{Event, Executable, Function, Graph, Loan, Memory, Module, Pin};
pub use reports::Reports;
pub use stream::{RawStream, Stream};

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use crate::Properties;
pub use crate::error::Failure;

/// A result whose failure no caller has been given yet, so that it is not the last error.
pub type RawResult<T = ()> = Result<T, Failure>;

/// One of a backend's objects.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Handle {
    /// The device that it was made on.
    pub device: usize,
    /// The backend's pointer.
    pub bits: usize,
}

impl Handle {
    fn new<T>(device: usize, pointer: *mut T) -> Self {
        Self { device, bits: pointer.expose_provenance() }
    }

    fn pointer<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.bits)
    }
}

/// Memory that kernels can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// On one device.
    Device,
    /// On the host, mapped for every device.
    Pinned,
    /// Wherever the driver moves it.
    Managed,
}

/// What a [`Handle`] stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Object {
    Memory(Space),
    Pin,
    Stream,
    /// Someone else destroys it.
    BorrowedStream,
    /// The host's memory, of this many bytes, that kernels may reach.
    Loan(usize),
    Event,
    Module,
    Graph,
    Executable,
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared_bytes: u32,
    /// Whether all blocks must be resident together.
    pub cooperative: bool,
}

/// A copy, between any two kinds of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The destination's address.
    pub to: usize,
    /// The source's address.
    pub from: usize,
    /// How much.
    pub bytes: usize,
}

/// Which kinds of memory a copy or a fill touches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// One device's memory, and perhaps pinned or managed memory.
    Direct,
    /// The memories of these two devices.
    BetweenDevices(usize, usize),
    /// Pinned or managed memory on both sides.
    WithinHost,
    /// Pinned or managed memory that is filled.
    HostFill,
}

/// How graphs are best replayed on a backend.
#[derive(Clone, Copy)]
pub(crate) struct GraphSupport {
    /// How many streams of one device are worth using at once.
    pub streams: usize,
    /// Whether a graph of one device goes to the driver whole, with its branches. If not, the driver
    /// captures only chains of launches.
    pub takes_whole_graphs: bool,
    /// Whether no other thread may launch while a driver's graph is being queued.
    pub replays_alone: bool,
}

/// What a fill repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Pattern {
    Byte(u8),
    Word(u32),
}

impl Pattern {
    /// Its size.
    pub fn bytes(self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Word(_) => 4,
        }
    }
}

/// What a kernel's metadata says.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The size of each argument, unless the driver cannot tell.
    pub arguments: Option<Vec<usize>>,
    /// The most threads in a block.
    pub max_block: u32,
    /// Bytes of static shared memory.
    pub shared_bytes: u32,
}

impl From<&ruddle_object::Kernel> for Signature {
    fn from(kernel: &ruddle_object::Kernel) -> Self {
        let sizes = kernel.explicit_arguments().map(|argument| argument.size as usize);
        Self {
            arguments: Some(sizes.collect()),
            max_block: kernel.max_block,
            shared_bytes: kernel.shared_bytes,
        }
    }
}

/// The calls of a GPU driver, named for what they do. HIP's documentation gives their meaning.
///
/// Streams never order themselves against the driver's null stream, captures are always in the
/// relaxed mode, and nothing blocks but `synchronize_*`, `destroy`, copies of pageable memory and what `blocks_in`
/// names. Every call leaves the thread's current device as it was.
///
/// # Safety
///
/// A handle must be live, of the kind that its parameter names, and from the same backend. Memory,
/// modules and executables must outlive the work that uses them.
pub(crate) trait Backend: Send + Sync {
    fn devices(&self) -> RawResult<Vec<Properties>>;
    fn graph_support(&self) -> GraphSupport;
    /// Whether the driver may wait for the stream within such a call.
    fn blocks_in(&self, route: Route) -> RawResult<bool>;
    fn can_access_peer(&self, device: usize, peer: usize) -> RawResult<bool>;
    fn set_peer_access(&self, device: usize, peer: usize, enabled: bool) -> RawResult;
    /// Runs `call` with `device` as the thread's current one.
    fn with_current(&self, device: usize, call: &mut dyn FnMut()) -> RawResult;
    /// Sets which of the driver's captures restrict this thread, and returns the old setting. 2 is none.
    fn exchange_capture_mode(&self, mode: u32) -> RawResult<u32>;
    /// Waits for all streams, whoever made them.
    fn synchronize_device(&self, device: usize) -> RawResult;

    /// Lets kernels reach memory that someone else allocated. A driver knows of it already.
    unsafe fn admit(&self, _address: usize, _bytes: usize) {}
    fn allocate(&self, device: usize, space: Space, bytes: usize) -> RawResult<Handle>;
    /// Pins pages of the host's for every device.
    unsafe fn pin(&self, device: usize, address: usize, bytes: usize) -> RawResult<Handle>;
    fn create_stream(&self, device: usize) -> RawResult<Handle>;
    fn create_event(&self, device: usize, timed: bool) -> RawResult<Handle>;
    fn load(&self, device: usize, image: &[u8]) -> RawResult<Handle>;
    unsafe fn destroy(&self, object: Object, handle: Handle) -> RawResult;

    unsafe fn synchronize_stream(&self, stream: Handle) -> RawResult;
    /// Fails with `NotReady` while there is work.
    unsafe fn query_stream(&self, stream: Handle) -> RawResult;
    /// A fault after which the device goes on. A GPU's own faults fail every later call instead.
    unsafe fn take_fault(&self, _stream: Handle) -> Option<Failure> {
        None
    }
    /// While `flag` is set, a kernel of the stream has panicked, and a fault may only follow from that.
    unsafe fn drop_faults_while(&self, _stream: Handle, _flag: &'static AtomicU32) {}
    /// What the emulator has to say of the launches that have finished.
    unsafe fn reports(&self, _stream: Handle) -> Option<Arc<Reports>> {
        None
    }
    /// Counts a stream's later work as that of `other`, for faults, reports and seeds.
    unsafe fn report_to(&self, _stream: Handle, _other: Handle) {}
    /// Gives weak ordering the seed for the next launch that is queued.
    unsafe fn reseed(&self, _stream: Handle, _seed: u64) {}
    unsafe fn record(&self, stream: Handle, event: Handle) -> RawResult;
    unsafe fn wait(&self, stream: Handle, event: Handle) -> RawResult;
    unsafe fn synchronize_event(&self, event: Handle) -> RawResult;
    /// Fails with `NotReady` until the event has happened.
    unsafe fn query_event(&self, event: Handle) -> RawResult;
    unsafe fn milliseconds(&self, start: Handle, end: Handle) -> RawResult<f32>;

    unsafe fn copy(&self, stream: Handle, transfer: Transfer) -> RawResult;
    unsafe fn fill(&self, stream: Handle, to: usize, pattern: Pattern, count: usize) -> RawResult;

    /// The function's handle lives as long as the module.
    unsafe fn function(&self, module: Handle, name: &str) -> RawResult<(Handle, Signature)>;
    unsafe fn variable(&self, module: Handle, name: &str) -> RawResult<usize>;
    unsafe fn occupancy(&self, function: Handle, block: u32, shared_bytes: u32) -> RawResult<u32>;
    /// Only PTX needs this. A code object says how large a stack it has.
    unsafe fn reserve_stack(&self, _function: Handle, _bytes: u32) -> RawResult {
        Ok(())
    }
    /// `arguments` has a pointer to the value of each.
    unsafe fn launch(
        &self,
        stream: Handle,
        function: Handle,
        shape: Shape,
        arguments: &[*const u8],
    ) -> RawResult;

    unsafe fn begin_capture(&self, stream: Handle) -> RawResult;
    unsafe fn capture_info(
        &self,
        stream: Handle,
        status: Option<&mut u32>,
        id: Option<&mut u64>,
    ) -> RawResult;
    unsafe fn end_capture(&self, stream: Handle) -> RawResult<Handle>;
    unsafe fn instantiate(&self, graph: Handle) -> RawResult<Handle>;
    unsafe fn replay(&self, stream: Handle, executable: Handle) -> RawResult;
}

/// A name as a driver takes it.
fn c_name(name: &str) -> RawResult<std::ffi::CString> {
    std::ffi::CString::new(name).map_err(|_| not_found(name))
}

fn not_found(name: &str) -> Failure {
    Failure::new(crate::Code::NotFound, format!("the module has nothing called {name:?}"))
}

/// The text in a C array, up to its terminator.
fn c_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
