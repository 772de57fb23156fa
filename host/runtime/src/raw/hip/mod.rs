//! AMD GPUs, through libamdhip64.

mod api;
mod library;

use std::env;
use std::mem::MaybeUninit;
use std::ptr::{self, null_mut};

use ruddle_object::{CodeObject, Feature, Kernel, Processor, TargetId};
use smallvec::SmallVec;

use self::api::*;
use self::library::Api;
use super::{
    Backend, GraphSupport, Handle, Object, Pattern, RawResult, Route, Shape, Signature, Space,
    Transfer, c_name, c_text, not_found,
};
use crate::Properties;
use crate::error::refuse;

/// These keep a process off some compute units. HIP still counts them all, so a cooperative grid that it
/// accepts might not fit.
const CU_MASKS: [&str; 2] = ["HSA_CU_MASK", "ROC_GLOBAL_CU_MASK"];

pub struct Hip(Api);

/// What a module's handle points to.
struct Module {
    module: Opaque,
    kernels: Vec<Kernel>,
    /// HIP 6 does not copy the image.
    image: Box<[u8]>,
}

/// Calls HIP. With `on device`, that is the thread's current device during the call.
macro_rules! hip {
    ($hip:ident, $name:ident($($argument:expr),*)) => {
        // SAFETY: results go to live locals, and `Backend`'s caller vouches for handles and memory.
        $hip.0.check(stringify!($name), unsafe { ($hip.0.$name)($($argument),*) })
    };
    ($hip:ident on $device:expr, $($call:tt)*) => {
        $hip.enter($device).and_then(|_entered| hip!($hip, $($call)*))
    };
}

/// Makes the device that was current before so again.
#[must_use]
struct Entered<'a>(&'a Hip, Option<i32>);

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        let Self(hip, before) = *self;
        // It was current, so it exists.
        let _ = before.map(|before| hip!(hip, hipSetDevice(before)));
    }
}

impl Hip {
    #[inline]
    fn enter(&self, device: usize) -> RawResult<Entered<'_>> {
        let (device, mut current) = (device as i32, 0);
        hip!(self, hipGetDevice(&mut current))?;
        if current == device {
            return Ok(Entered(self, None));
        }
        hip!(self, hipSetDevice(device)).map(|()| Entered(self, Some(current)))
    }

    pub fn open() -> RawResult<Self> {
        let (hip, mut count) = (Self(Api::load()?), 0);
        let counted = hip!(hip, hipInit(0)).and_then(|()| hip!(hip, hipGetDeviceCount(&mut count)));
        if count == 0 {
            let cause = counted.err().map_or("it counts none".into(), |cause| cause.to_string());
            refuse!(
                NoDevice,
                "{} finds no AMD GPU ({cause}); is amdgpu loaded, and may this user open /dev/kfd?",
                hip.0.path.display()
            );
        }
        Ok(hip)
    }

    /// HIP 6 cuts a stack of unknown depth to 16 KiB without a word, even if the kernel's own frame is larger.
    /// Ruddle's link step leaves no depth unknown, but clang and older bundles do.
    fn check_stack(&self, kernel: &Kernel) -> RawResult {
        const HIP_6_STACK_BYTES: u32 = 16 << 10;
        if kernel.dynamic_stack
            && kernel.scratch_bytes > HIP_6_STACK_BYTES
            && self.release()? < (7, 0)
        {
            refuse!(
                NotSupported,
                "kernel `{}` needs {} bytes of stack, and HIP 6 gives at most {HIP_6_STACK_BYTES} to \
                     one with recursion or calls through pointers; use HIP 7, or smaller local arrays",
                kernel.name,
                kernel.scratch_bytes
            );
        }
        Ok(())
    }

    /// Older releases would say only that the code object is invalid.
    fn check_target(&self, target: &TargetId) -> RawResult {
        let is_generic = Processor::named(target.processor()).is_some_and(Processor::is_generic);
        let (major, minor) = self.release()?;
        if is_generic && (major, minor) < (6, 4) {
            refuse!(
                NoBinaryForGpu,
                "for this card the kernels have only the generic code of {target}, which needs HIP 6.4 or \
                 later, and this is HIP {major}.{minor}; use a newer HIP, or build them again on this \
                 machine, or with the card's processor in RUDDLE_ARCH"
            );
        }
        Ok(())
    }

    /// The major and the minor version.
    fn release(&self) -> RawResult<(i32, i32)> {
        let mut version = 0;
        hip!(self, hipRuntimeGetVersion(&mut version))?;
        Ok((version / 10_000_000, version / 100_000 % 100))
    }

    fn properties(&self, device: i32) -> RawResult<Properties> {
        let mut filled = MaybeUninit::<DeviceProperties>::zeroed();
        hip!(self, hipGetDevicePropertiesR0600(filled.as_mut_ptr(), device))?;
        // SAFETY: any bytes are valid for it.
        let filled = unsafe { filled.assume_init() };
        let get = |attribute| {
            let mut value = 0;
            hip!(self, hipDeviceGetAttribute(&mut value, attribute, device)).map(|()| value as u32)
        };
        let axes = |[x, y, z]: [u32; 3]| RawResult::Ok([get(x)?, get(y)?, get(z)?]);
        let architecture = c_text(&filled.gcn_arch_name);
        let is_masked =
            CU_MASKS.iter().any(|name| env::var_os(name).is_some_and(|it| !it.is_empty()));
        let cooperative_launch = get(attribute::COOPERATIVE_LAUNCH)? != 0 && !is_masked;
        let mut multiprocessors = get(attribute::MULTIPROCESSOR_COUNT)?;
        let processor = Processor::named(TargetId::new(&architecture).processor());
        if cooperative_launch && processor.is_some_and(|it| it.has(Feature::CooperativeGws)) {
            // A cooperative grid is sure of only this many. HIP says so under `HSA_COOP_CU_COUNT=1`.
            let all = get(attribute::PHYSICAL_MULTIPROCESSOR_COUNT)?;
            multiprocessors = multiprocessors.min((all / 8).saturating_sub(1).max(1) * 8);
        }
        Ok(Properties {
            name: c_text(&filled.name),
            architecture,
            emulated: filled.name.starts_with(ruddle_emu::EMULATED.as_bytes()),
            wave_size: get(attribute::WARP_SIZE)?,
            multiprocessors,
            max_block: get(attribute::MAX_THREADS_PER_BLOCK)?,
            max_threads_per_multiprocessor: get(attribute::MAX_THREADS_PER_MULTIPROCESSOR)?,
            max_block_dim: axes(attribute::MAX_BLOCK_DIM)?,
            max_grid_dim: axes(attribute::MAX_GRID_DIM)?,
            shared_bytes: get(attribute::MAX_SHARED_MEMORY_PER_BLOCK)?,
            memory_bytes: filled.total_global_mem as u64,
            wall_clock_khz: get(attribute::WALL_CLOCK_RATE)?,
            cooperative_launch,
            managed_memory: get(attribute::MANAGED_MEMORY)? != 0,
            host_atomics: get(attribute::HOST_NATIVE_ATOMIC_SUPPORTED)? != 0,
            multi_device_graphs: true,
        })
    }
}

fn address(address: usize) -> Opaque {
    ptr::with_exposed_provenance_mut(address)
}

impl Backend for Hip {
    fn devices(&self) -> RawResult<Vec<Properties>> {
        let mut count = 0;
        hip!(self, hipGetDeviceCount(&mut count))?;
        (0..count).map(|device| self.properties(device)).collect()
    }

    fn graph_support(&self) -> GraphSupport {
        // Releases of HIP have misordered a graph's branches, each in its own way. A device's streams
        // share four hardware queues. A launch locks its kernel while it sets the arguments, and a graph's node may not.
        GraphSupport { streams: 4, takes_whole_graphs: false, replays_alone: true }
    }

    fn blocks_in(&self, route: Route) -> RawResult<bool> {
        match route {
            Route::Direct => Ok(false),
            // Between devices that are no peers, HIP copies through the host.
            Route::BetweenDevices(from, to) => self.can_access_peer(from, to).map(|can| !can),
            // It does these on the CPU.
            Route::WithinHost | Route::HostFill => Ok(true),
        }
    }

    fn can_access_peer(&self, device: usize, peer: usize) -> RawResult<bool> {
        let mut can = 0;
        hip!(self, hipDeviceCanAccessPeer(&mut can, device as i32, peer as i32))?;
        Ok(can != 0)
    }

    fn set_peer_access(&self, device: usize, peer: usize, enabled: bool) -> RawResult {
        if enabled {
            hip!(self on device, hipDeviceEnablePeerAccess(peer as i32, 0))
        } else {
            hip!(self on device, hipDeviceDisablePeerAccess(peer as i32))
        }
    }

    fn with_current(&self, device: usize, call: &mut dyn FnMut()) -> RawResult {
        self.enter(device).map(|_entered| call())
    }

    fn exchange_capture_mode(&self, mut mode: u32) -> RawResult<u32> {
        hip!(self, hipThreadExchangeStreamCaptureMode(&mut mode)).map(|()| mode)
    }

    fn synchronize_device(&self, device: usize) -> RawResult {
        hip!(self on device, hipDeviceSynchronize())
    }

    fn allocate(&self, device: usize, space: Space, bytes: usize) -> RawResult<Handle> {
        const PINNED: u32 = HOST_MALLOC_PORTABLE | HOST_MALLOC_MAPPED | HOST_MALLOC_COHERENT;
        let mut at = null_mut();
        match space {
            Space::Device => hip!(self on device, hipMalloc(&mut at, bytes)),
            Space::Pinned => hip!(self on device, hipHostMalloc(&mut at, bytes, PINNED)),
            Space::Managed => {
                hip!(self on device, hipMallocManaged(&mut at, bytes, MEM_ATTACH_GLOBAL))
            }
        }?;
        Ok(Handle::new(device, at))
    }

    unsafe fn pin(&self, device: usize, address: usize, bytes: usize) -> RawResult<Handle> {
        let pin = Handle { device, bits: address };
        hip!(self on device, hipHostRegister(pin.pointer(), bytes, HOST_REGISTER_PORTABLE))?;
        Ok(pin)
    }

    fn create_stream(&self, device: usize) -> RawResult<Handle> {
        let mut stream = null_mut();
        hip!(self on device, hipStreamCreateWithFlags(&mut stream, STREAM_NON_BLOCKING))?;
        Ok(Handle::new(device, stream))
    }

    fn create_event(&self, device: usize, timed: bool) -> RawResult<Handle> {
        let (mut event, flags) = (null_mut(), if timed { 0 } else { EVENT_DISABLE_TIMING });
        hip!(self on device, hipEventCreateWithFlags(&mut event, flags))?;
        Ok(Handle::new(device, event))
    }

    fn load(&self, device: usize, image: &[u8]) -> RawResult<Handle> {
        // HIP is given no length, so it must not see a file that is cut short.
        let object = CodeObject::parse(image)?;
        self.check_target(object.target())?;
        let kernels = object.kernels().to_vec();
        let mut loaded = Box::new(Module { module: null_mut(), kernels, image: image.into() });
        let image = loaded.image.as_mut_ptr().cast();
        hip!(self on device, hipModuleLoadData(&mut loaded.module, image))?;
        Ok(Handle::new(device, Box::into_raw(loaded)))
    }

    unsafe fn destroy(&self, object: Object, handle: Handle) -> RawResult {
        let it = handle.pointer();
        let _entered = self.enter(handle.device)?;
        match object {
            Object::Memory(Space::Pinned) => hip!(self, hipHostFree(it)),
            Object::Memory(_) => hip!(self, hipFree(it)),
            Object::Pin => hip!(self, hipHostUnregister(it)),
            Object::Stream => hip!(self, hipStreamDestroy(it)),
            Object::BorrowedStream | Object::Loan(_) => Ok(()),
            Object::Event => hip!(self, hipEventDestroy(it)),
            Object::Graph => hip!(self, hipGraphDestroy(it)),
            Object::Executable => hip!(self, hipGraphExecDestroy(it)),
            Object::Module => {
                // SAFETY: `load` made the handle from a box, and this is its last use.
                let loaded = unsafe { Box::<Module>::from_raw(handle.pointer()) };
                hip!(self, hipModuleUnload(loaded.module))
            }
        }
    }

    unsafe fn synchronize_stream(&self, stream: Handle) -> RawResult {
        // Within `hipStreamSynchronize`, HIP 7.2 keeps other threads' calls on the stream waiting. Those
        // may hold the runtime's lock.
        let _entered = self.enter(stream.device)?;
        let event = self.create_event(stream.device, false)?.pointer();
        let waited = hip!(self, hipEventRecord(event, stream.pointer()))
            .and_then(|()| hip!(self, hipEventSynchronize(event)));
        waited.and(hip!(self, hipEventDestroy(event)))
    }

    unsafe fn query_stream(&self, stream: Handle) -> RawResult {
        hip!(self on stream.device, hipStreamQuery(stream.pointer()))
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> RawResult {
        hip!(self on stream.device, hipEventRecord(event.pointer(), stream.pointer()))
    }

    unsafe fn wait(&self, stream: Handle, event: Handle) -> RawResult {
        hip!(self on stream.device, hipStreamWaitEvent(stream.pointer(), event.pointer(), 0))
    }

    unsafe fn synchronize_event(&self, event: Handle) -> RawResult {
        hip!(self on event.device, hipEventSynchronize(event.pointer()))
    }

    unsafe fn query_event(&self, event: Handle) -> RawResult {
        hip!(self on event.device, hipEventQuery(event.pointer()))
    }

    unsafe fn milliseconds(&self, start: Handle, end: Handle) -> RawResult<f32> {
        let mut time = 0.0;
        hip!(self on start.device, hipEventElapsedTime(&mut time, start.pointer(), end.pointer()))?;
        Ok(time)
    }

    unsafe fn copy(&self, stream: Handle, transfer: Transfer) -> RawResult {
        let (to, from, bytes) = (address(transfer.to), address(transfer.from), transfer.bytes);
        let (device, stream) = (stream.device, stream.pointer());
        hip!(self on device, hipMemcpyAsync(to, from, bytes, MEMCPY_DEFAULT, stream))
    }

    unsafe fn fill(&self, stream: Handle, to: usize, pattern: Pattern, count: usize) -> RawResult {
        let (device, stream, to) = (stream.device, stream.pointer(), address(to));
        match pattern {
            Pattern::Byte(it) => hip!(self on device, hipMemsetAsync(to, it.into(), count, stream)),
            Pattern::Word(it) => {
                hip!(self on device, hipMemsetD32Async(to, it as i32, count, stream))
            }
        }
    }

    unsafe fn function(&self, module: Handle, name: &str) -> RawResult<(Handle, Signature)> {
        // SAFETY: `load` made the handle from a box.
        let loaded = unsafe { &*module.pointer::<Module>() };
        let kernel = loaded.kernels.iter().find(|kernel| kernel.name == name);
        let kernel = kernel.ok_or_else(|| not_found(name))?;
        self.check_stack(kernel)?;
        let (mut found, name) = (null_mut(), c_name(name)?);
        hip!(self on module.device, hipModuleGetFunction(&mut found, loaded.module, name.as_ptr()))?;
        Ok((Handle::new(module.device, found), kernel.into()))
    }

    unsafe fn variable(&self, module: Handle, name: &str) -> RawResult<usize> {
        // SAFETY: `load` made the handle from a box.
        let loaded = unsafe { &*module.pointer::<Module>() };
        // HIP logs an error for a missing variable, and most modules lack the one that is sought.
        if !CodeObject::parse(&loaded.image)?.symbols().any(|symbol| symbol.name == name) {
            return Err(not_found(name));
        }
        let (mut at, mut size, name) = (null_mut(), 0, c_name(name)?);
        let (device, module) = (module.device, loaded.module);
        hip!(self on device, hipModuleGetGlobal(&mut at, &mut size, module, name.as_ptr()))?;
        Ok(at.expose_provenance())
    }

    unsafe fn occupancy(&self, function: Handle, block: u32, shared_bytes: u32) -> RawResult<u32> {
        let mut blocks = 0;
        hip!(self on function.device, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
            &mut blocks, function.pointer(), block as i32, shared_bytes as usize
        ))?;
        Ok(blocks as u32)
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        function: Handle,
        shape: Shape,
        arguments: &[*const u8],
    ) -> RawResult {
        let Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, cooperative } = shape;
        // HIP 6.0 does not know `hidden_dynamic_lds_size`, and takes it for one more argument of the
        // caller's. Later releases fill it in, and never look at this one.
        let mut arguments = SmallVec::<[_; 32]>::from_slice(arguments);
        arguments.push((&raw const shared_bytes).cast());
        let (kernel, arguments) = (function.pointer(), arguments.as_mut_ptr().cast());
        if cooperative {
            hip!(self on stream.device, hipModuleLaunchCooperativeKernel(
                kernel, gx, gy, gz, bx, by, bz, shared_bytes, stream.pointer(), arguments
            ))
        } else {
            hip!(self on stream.device, hipModuleLaunchKernel(
                kernel, gx, gy, gz, bx, by, bz, shared_bytes, stream.pointer(), arguments, null_mut()
            ))
        }
    }

    unsafe fn begin_capture(&self, stream: Handle) -> RawResult {
        hip!(self on stream.device, hipStreamBeginCapture(stream.pointer(), CAPTURE_MODE_RELAXED))
    }

    unsafe fn capture_info(
        &self,
        stream: Handle,
        status: Option<&mut u32>,
        id: Option<&mut u64>,
    ) -> RawResult {
        let status = status.map_or(null_mut(), ptr::from_mut);
        let id = id.map_or(null_mut(), ptr::from_mut);
        hip!(self on stream.device, hipStreamGetCaptureInfo(stream.pointer(), status, id))
    }

    unsafe fn end_capture(&self, stream: Handle) -> RawResult<Handle> {
        let mut graph = null_mut();
        hip!(self on stream.device, hipStreamEndCapture(stream.pointer(), &mut graph))?;
        Ok(Handle::new(stream.device, graph))
    }

    unsafe fn instantiate(&self, graph: Handle) -> RawResult<Handle> {
        let mut made = null_mut();
        hip!(self on graph.device, hipGraphInstantiateWithFlags(&mut made, graph.pointer(), 0))?;
        Ok(Handle::new(graph.device, made))
    }

    unsafe fn replay(&self, stream: Handle, executable: Handle) -> RawResult {
        hip!(self on stream.device, hipGraphLaunch(executable.pointer(), stream.pointer()))
    }
}
