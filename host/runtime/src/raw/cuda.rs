//! NVIDIA GPUs, through the CUDA driver.

use std::ffi::CStr;
use std::ptr::{self, null, null_mut};
use std::sync::OnceLock;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::CUfunction_attribute::*;
use cudarc::driver::sys::CUjit_option::*;
use cudarc::driver::sys::CUlimit::CU_LIMIT_STACK_SIZE;
use cudarc::driver::sys::{self, CUresult, CUstreamCaptureMode};
use parking_lot::Mutex;

use super::{
    Backend, Failure, GraphSupport, Handle, Object, Pattern, RawResult, Route, Shape, Signature,
    Space, Transfer, c_name, c_text,
};
use crate::error::refuse;
use crate::{Code, Properties};

/// cudarc panics on a missing function, and CUDA 12.0 has all but one of those used here.
const OLDEST_DRIVER: i32 = 12_000;
/// The first driver with `cuFuncGetParamInfo`.
const PARAMETER_INFO: i32 = 12_040;

pub struct Cuda {
    version: i32,
    /// Each device's primary context. One takes much memory, so it is made on first use.
    contexts: Vec<OnceLock<RawResult<Handle>>>,
    /// Held while a context's limit is raised, so that no thread lowers another's.
    stack_limit: Mutex<()>,
}

/// Calls the driver. With `on device`, that device's context is current during the call.
macro_rules! cuda {
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: results go to live locals, and `Backend`'s caller vouches for handles and memory.
        check(stringify!($name), unsafe { sys::$name($($argument),*) })
    };
    ($cuda:ident on $device:expr, $($call:tt)*) => {
        $cuda.enter($device).and_then(|_entered| cuda!($($call)*))
    };
}

#[inline]
fn check(call: &str, status: CUresult) -> RawResult {
    if status == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(call, status)) }
}

#[cold]
fn failure(call: &str, status: CUresult) -> Failure {
    let code = match status {
        CUresult::CUDA_ERROR_INVALID_PTX => Code::InvalidImage,
        // HIP took the rest of its numbers from CUDA.
        _ => Code::from_number(status as i32),
    };
    let mut text = null();
    // SAFETY: the driver points `text` at a static string, or leaves it null.
    let text = unsafe {
        let _ = sys::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    Failure::new(code, format!("{call}: {} ({})", text.to_string_lossy(), status as i32))
}

impl Cuda {
    pub fn open() -> RawResult<Self> {
        // SAFETY: the driver's initialisers have no preconditions.
        if !unsafe { sys::is_culib_present() } {
            refuse!(NoDevice, "libcuda cannot be loaded; install NVIDIA's driver");
        }
        let (mut version, mut count) = (0, 0);
        let counted = cuda!(cuInit(0)).and_then(|()| cuda!(cuDeviceGetCount(&mut count)));
        if count == 0 {
            let cause = counted.err().map_or("it counts none".into(), |cause| cause.to_string());
            refuse!(NoDevice, "libcuda finds no NVIDIA GPU ({cause})");
        }
        cuda!(cuDriverGetVersion(&mut version))?;
        if version < OLDEST_DRIVER {
            refuse!(NoDevice, "the driver is for CUDA {}; 12 or later is needed", version / 1000);
        }
        let contexts = (0..count).map(|_| OnceLock::new()).collect();
        Ok(Self { version, contexts, stack_limit: Mutex::default() })
    }

    fn context(&self, device: usize) -> RawResult<sys::CUcontext> {
        let retained = self.contexts[device].get_or_init(|| {
            let mut context = null_mut();
            cuda!(cuDevicePrimaryCtxRetain(&mut context, device as i32))?;
            Ok(Handle::new(device, context))
        });
        retained.as_ref().map(|handle| handle.pointer()).map_err(Failure::clone)
    }

    #[inline]
    fn enter(&self, device: usize) -> RawResult<Entered> {
        let (context, mut current) = (self.context(device)?, null_mut());
        // Asking is far cheaper than setting, and other code on this thread may have changed it.
        cuda!(cuCtxGetCurrent(&mut current))?;
        if current == context {
            return Ok(Entered(None));
        }
        cuda!(cuCtxSetCurrent(context))?;
        // To CUDA's runtime, a thread with no context is on device 0 already.
        Ok(Entered((!current.is_null() || device != 0).then_some(current)))
    }
}

/// Makes the context that was current before so again.
#[must_use]
struct Entered(Option<sys::CUcontext>);

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        // It fails only if its owner has destroyed the context meanwhile.
        let _ = self.0.map(|before| cuda!(cuCtxSetCurrent(before)));
    }
}

fn properties(device: i32) -> RawResult<Properties> {
    let get = |attribute| {
        let mut value = 0;
        cuda!(cuDeviceGetAttribute(&mut value, attribute, device)).map(|()| value as u32)
    };
    let (mut name, mut memory) = ([0; 256], 0);
    cuda!(cuDeviceGetName(name.as_mut_ptr().cast(), 256, device))?;
    cuda!(cuDeviceTotalMem_v2(&mut memory, device))?;
    let major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    Ok(Properties {
        name: c_text(&name),
        architecture: format!("sm_{major}{}", get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?),
        emulated: false,
        wave_size: get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        multiprocessors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        max_block: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_threads_per_multiprocessor: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        max_block_dim: [
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        max_grid_dim: [
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        shared_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        memory_bytes: memory as u64,
        // `%globaltimer` counts nanoseconds.
        wall_clock_khz: 1_000_000,
        cooperative_launch: get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        // Without concurrent access the host may touch no managed memory while any kernel runs.
        managed_memory: get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0,
        host_atomics: get(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)? != 0,
        multi_device_graphs: true,
    })
}

impl Backend for Cuda {
    fn devices(&self) -> RawResult<Vec<Properties>> {
        (0..self.contexts.len() as i32).map(properties).collect()
    }

    fn graph_support(&self) -> GraphSupport {
        // CUDA orders a whole graph within its stream, and starts one in less time than an event
        // takes. It runs at most 128 kernels at once.
        GraphSupport { streams: 128, takes_whole_graphs: true, replays_alone: false }
    }

    fn blocks_in(&self, route: Route) -> RawResult<bool> {
        Ok(route == Route::WithinHost)
    }

    fn can_access_peer(&self, device: usize, peer: usize) -> RawResult<bool> {
        let mut can = 0;
        cuda!(cuDeviceCanAccessPeer(&mut can, device as i32, peer as i32))?;
        Ok(can != 0)
    }

    fn set_peer_access(&self, device: usize, peer: usize, enabled: bool) -> RawResult {
        let peer = self.context(peer)?;
        if enabled {
            cuda!(self on device, cuCtxEnablePeerAccess(peer, 0))
        } else {
            cuda!(self on device, cuCtxDisablePeerAccess(peer))
        }
    }

    fn with_current(&self, device: usize, call: &mut dyn FnMut()) -> RawResult {
        self.enter(device).map(|_entered| call())
    }

    fn exchange_capture_mode(&self, mut mode: u32) -> RawResult<u32> {
        cuda!(cuThreadExchangeStreamCaptureMode((&raw mut mode).cast())).map(|()| mode)
    }

    fn synchronize_device(&self, device: usize) -> RawResult {
        cuda!(self on device, cuCtxSynchronize())
    }

    fn allocate(&self, device: usize, space: Space, bytes: usize) -> RawResult<Handle> {
        const PINNED: u32 = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        const GLOBAL: u32 = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        let mut at = 0;
        match space {
            Space::Device => cuda!(self on device, cuMemAlloc_v2(&mut at, bytes)),
            Space::Managed => cuda!(self on device, cuMemAllocManaged(&mut at, bytes, GLOBAL)),
            Space::Pinned => {
                cuda!(self on device, cuMemHostAlloc((&raw mut at).cast(), bytes, PINNED))
            }
        }?;
        Ok(Handle { device, bits: at as usize })
    }

    unsafe fn pin(&self, device: usize, address: usize, bytes: usize) -> RawResult<Handle> {
        let pin = Handle { device, bits: address };
        cuda!(self on device, cuMemHostRegister_v2(pin.pointer(), bytes, sys::CU_MEMHOSTREGISTER_PORTABLE))?;
        Ok(pin)
    }

    fn create_stream(&self, device: usize) -> RawResult<Handle> {
        let (mut stream, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        cuda!(self on device, cuStreamCreate(&mut stream, flags))?;
        Ok(Handle::new(device, stream))
    }

    fn create_event(&self, device: usize, timed: bool) -> RawResult<Handle> {
        let flags = if timed { 0 } else { sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 };
        let mut event = null_mut();
        cuda!(self on device, cuEventCreate(&mut event, flags))?;
        Ok(Handle::new(device, event))
    }

    fn load(&self, device: usize, image: &[u8]) -> RawResult<Handle> {
        let (image, mut log, mut module) = ([image, &[0]].concat(), [0u8; 2048], null_mut());
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len())];
        let loaded = cuda!(self on device, cuModuleLoadDataEx(
            &mut module, image.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr()
        ));
        loaded.map_err(|cause| Failure::new(cause.code, format!("{cause} {}", c_text(&log))))?;
        Ok(Handle::new(device, module))
    }

    unsafe fn destroy(&self, object: Object, handle: Handle) -> RawResult {
        let _entered = self.enter(handle.device)?;
        match object {
            Object::Memory(Space::Pinned) => cuda!(cuMemFreeHost(handle.pointer())),
            Object::Memory(_) => cuda!(cuMemFree_v2(handle.bits as u64)),
            Object::Pin => cuda!(cuMemHostUnregister(handle.pointer())),
            Object::Stream => cuda!(cuStreamDestroy_v2(handle.pointer())),
            Object::BorrowedStream | Object::Loan(_) => Ok(()),
            Object::Event => cuda!(cuEventDestroy_v2(handle.pointer())),
            Object::Module => cuda!(cuModuleUnload(handle.pointer())),
            Object::Graph => cuda!(cuGraphDestroy(handle.pointer())),
            Object::Executable => cuda!(cuGraphExecDestroy(handle.pointer())),
        }
    }

    unsafe fn synchronize_stream(&self, stream: Handle) -> RawResult {
        cuda!(self on stream.device, cuStreamSynchronize(stream.pointer()))
    }

    unsafe fn query_stream(&self, stream: Handle) -> RawResult {
        cuda!(self on stream.device, cuStreamQuery(stream.pointer()))
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> RawResult {
        cuda!(self on stream.device, cuEventRecord(event.pointer(), stream.pointer()))
    }

    unsafe fn wait(&self, stream: Handle, event: Handle) -> RawResult {
        cuda!(self on stream.device, cuStreamWaitEvent(stream.pointer(), event.pointer(), 0))
    }

    unsafe fn synchronize_event(&self, event: Handle) -> RawResult {
        cuda!(self on event.device, cuEventSynchronize(event.pointer()))
    }

    unsafe fn query_event(&self, event: Handle) -> RawResult {
        cuda!(self on event.device, cuEventQuery(event.pointer()))
    }

    unsafe fn milliseconds(&self, start: Handle, end: Handle) -> RawResult<f32> {
        let mut time = 0.0;
        cuda!(self on start.device, cuEventElapsedTime(&mut time, start.pointer(), end.pointer()))?;
        Ok(time)
    }

    unsafe fn copy(&self, stream: Handle, Transfer { to, from, bytes, .. }: Transfer) -> RawResult {
        cuda!(self on stream.device, cuMemcpyAsync(to as u64, from as u64, bytes, stream.pointer()))
    }

    unsafe fn fill(&self, stream: Handle, to: usize, pattern: Pattern, count: usize) -> RawResult {
        let _entered = self.enter(stream.device)?;
        match pattern {
            Pattern::Byte(it) => cuda!(cuMemsetD8Async(to as u64, it, count, stream.pointer())),
            Pattern::Word(it) => cuda!(cuMemsetD32Async(to as u64, it, count, stream.pointer())),
        }
    }

    unsafe fn function(&self, module: Handle, name: &str) -> RawResult<(Handle, Signature)> {
        let (mut found, name) = (null_mut(), c_name(name)?);
        let _entered = self.enter(module.device)?;
        cuda!(cuModuleGetFunction(&mut found, module.pointer(), name.as_ptr()))?;
        let get = |attribute| {
            let mut value = 0;
            cuda!(cuFuncGetAttribute(&mut value, attribute, found)).map(|()| value as u32)
        };
        // The driver gives no count, but refuses the index past the last.
        let size = |index| {
            let (mut offset, mut size) = (0, 0);
            cuda!(cuFuncGetParamInfo(found, index, &mut offset, &mut size)).ok().map(|()| size)
        };
        let signature = Signature {
            max_block: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            shared_bytes: get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            arguments: (self.version >= PARAMETER_INFO).then(|| (0..).map_while(size).collect()),
        };
        // Unless it asks, a kernel gets 48 KiB.
        let (mut most, attribute) = (0, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
        cuda!(cuDeviceGetAttribute(&mut most, attribute, module.device as i32))?;
        let rest = most - signature.shared_bytes as i32;
        cuda!(cuFuncSetAttribute(found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, rest))?;
        Ok((Handle::new(module.device, found), signature))
    }

    unsafe fn variable(&self, module: Handle, name: &str) -> RawResult<usize> {
        let (mut at, name) = (0, c_name(name)?);
        let (device, module) = (module.device, module.pointer());
        cuda!(self on device, cuModuleGetGlobal_v2(&mut at, null_mut(), module, name.as_ptr()))?;
        Ok(at as usize)
    }

    unsafe fn occupancy(&self, function: Handle, block: u32, shared_bytes: u32) -> RawResult<u32> {
        let mut blocks = 0;
        cuda!(self on function.device, cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &mut blocks, function.pointer(), block as i32, shared_bytes as usize
        ))?;
        Ok(blocks as u32)
    }

    /// Where calls may form a cycle, the driver gives a kernel its own frame or the context's limit,
    /// whichever is larger. Raising that waits for the device.
    unsafe fn reserve_stack(&self, function: Handle, bytes: u32) -> RawResult {
        let (_alone, mut own, mut limit) = (self.stack_limit.lock(), 0, 0);
        let _entered = self.enter(function.device)?;
        cuda!(cuFuncGetAttribute(
            &mut own,
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
            function.pointer()
        ))?;
        cuda!(cuCtxGetLimit(&mut limit, CU_LIMIT_STACK_SIZE))?;
        let wanted = own as usize + bytes as usize;
        if limit >= wanted {
            return Ok(());
        }
        cuda!(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, wanted)).map_err(|cause| {
            Failure::new(cause.code, format!("a stack of {wanted} bytes for each thread: {cause}"))
        })
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        function: Handle,
        Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, cooperative }: Shape,
        arguments: &[*const u8],
    ) -> RawResult {
        let _entered = self.enter(stream.device)?;
        let (kernel, stream) = (function.pointer(), stream.pointer());
        let values = arguments.as_ptr().cast_mut().cast();
        if cooperative {
            cuda!(cuLaunchCooperativeKernel(
                kernel,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared_bytes,
                stream,
                values
            ))
        } else {
            cuda!(cuLaunchKernel(
                kernel,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared_bytes,
                stream,
                values,
                null_mut()
            ))
        }
    }

    unsafe fn begin_capture(&self, stream: Handle) -> RawResult {
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        cuda!(self on stream.device, cuStreamBeginCapture_v2(stream.pointer(), mode))
    }

    unsafe fn capture_info(
        &self,
        stream: Handle,
        status: Option<&mut u32>,
        id: Option<&mut u64>,
    ) -> RawResult {
        let status = status.map_or(null_mut(), ptr::from_mut).cast();
        let id = id.map_or(null_mut(), ptr::from_mut);
        cuda!(self on stream.device, cuStreamGetCaptureInfo_v2(
            stream.pointer(), status, id, null_mut(), null_mut(), null_mut()
        ))
    }

    unsafe fn end_capture(&self, stream: Handle) -> RawResult<Handle> {
        let mut graph = null_mut();
        cuda!(self on stream.device, cuStreamEndCapture(stream.pointer(), &mut graph))?;
        Ok(Handle::new(stream.device, graph))
    }

    unsafe fn instantiate(&self, graph: Handle) -> RawResult<Handle> {
        let mut made = null_mut();
        cuda!(self on graph.device, cuGraphInstantiateWithFlags(&mut made, graph.pointer(), 0))?;
        Ok(Handle::new(graph.device, made))
    }

    unsafe fn replay(&self, stream: Handle, executable: Handle) -> RawResult {
        cuda!(self on stream.device, cuGraphLaunch(executable.pointer(), stream.pointer()))
    }
}
