//! The declarations of libamdhip64 6 and 7. `tests/hip/abi` checks them against generated bindings.

use std::ffi::c_void;

/// `hipStream_t`, `hipEvent_t`, `hipDeviceptr_t` and the other handles.
pub type Opaque = *mut c_void;

/// Hands the list of functions to another macro. Each returns `hipError_t`.
macro_rules! hip_functions {
    ($receiver:ident) => {
        $receiver! {
            hipInit(u32);
            hipRuntimeGetVersion(*mut i32);
            hipGetLastError();
            hipGetDeviceCount(*mut i32);
            hipGetDevice(*mut i32);
            hipSetDevice(i32);
            hipDeviceSynchronize();
            hipGetDevicePropertiesR0600(*mut DeviceProperties, i32);
            hipDeviceGetAttribute(*mut i32, u32, i32);
            hipDeviceCanAccessPeer(*mut i32, i32, i32);
            hipDeviceEnablePeerAccess(i32, u32);
            hipDeviceDisablePeerAccess(i32);
            hipMalloc(*mut Opaque, usize);
            hipHostMalloc(*mut Opaque, usize, u32);
            hipMallocManaged(*mut Opaque, usize, u32);
            hipHostRegister(Opaque, usize, u32);
            hipHostUnregister(Opaque);
            hipFree(Opaque);
            hipHostFree(Opaque);
            hipMemcpyAsync(Opaque, Opaque, usize, u32, Opaque);
            hipMemsetAsync(Opaque, i32, usize, Opaque);
            hipMemsetD32Async(Opaque, i32, usize, Opaque);
            hipStreamCreateWithFlags(*mut Opaque, u32);
            hipStreamDestroy(Opaque);
            hipStreamQuery(Opaque);
            hipStreamWaitEvent(Opaque, Opaque, u32);
            hipEventCreateWithFlags(*mut Opaque, u32);
            hipEventDestroy(Opaque);
            hipEventRecord(Opaque, Opaque);
            hipEventSynchronize(Opaque);
            hipEventQuery(Opaque);
            hipEventElapsedTime(*mut f32, Opaque, Opaque);
            hipModuleLoadData(*mut Opaque, Opaque);
            hipModuleUnload(Opaque);
            hipModuleGetFunction(*mut Opaque, Opaque, *const std::ffi::c_char);
            hipModuleGetGlobal(*mut Opaque, *mut usize, Opaque, *const std::ffi::c_char);
            hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(*mut i32, Opaque, i32, usize);
            hipModuleLaunchKernel(
                Opaque, u32, u32, u32, u32, u32, u32, u32, Opaque, *mut Opaque, *mut Opaque
            );
            hipModuleLaunchCooperativeKernel(
                Opaque, u32, u32, u32, u32, u32, u32, u32, Opaque, *mut Opaque
            );
            hipThreadExchangeStreamCaptureMode(*mut u32);
            hipStreamBeginCapture(Opaque, u32);
            hipStreamGetCaptureInfo(Opaque, *mut u32, *mut u64);
            hipStreamEndCapture(Opaque, *mut Opaque);
            hipGraphDestroy(Opaque);
            hipGraphInstantiateWithFlags(*mut Opaque, Opaque, u64);
            hipGraphLaunch(Opaque, Opaque);
            hipGraphExecDestroy(Opaque);
        }
    };
}
pub(crate) use hip_functions;

/// `hipGetErrorString`.
pub type ErrorString = unsafe extern "C" fn(i32) -> *const std::ffi::c_char;

/// `hipDeviceProp_tR0600`, with the fields that no attribute gives.
#[repr(C)]
pub struct DeviceProperties {
    pub name: [u8; 256],
    _identity: [u8; 32],
    pub total_global_mem: usize,
    _limits: [u8; 864],
    pub gcn_arch_name: [u8; 256],
    _amd: [u8; 56],
}

pub const STREAM_NON_BLOCKING: u32 = 1;
pub const EVENT_DISABLE_TIMING: u32 = 2;
pub const HOST_MALLOC_PORTABLE: u32 = 1;
pub const HOST_MALLOC_MAPPED: u32 = 2;
pub const HOST_MALLOC_COHERENT: u32 = 0x4000_0000;
pub const HOST_REGISTER_PORTABLE: u32 = 1;
pub const MEM_ATTACH_GLOBAL: u32 = 1;
pub const MEMCPY_DEFAULT: u32 = 4;
pub const CAPTURE_MODE_RELAXED: u32 = 2;

/// Values of `hipDeviceAttribute_t`.
pub mod attribute {
    pub const COOPERATIVE_LAUNCH: u32 = 10;
    pub const HOST_NATIVE_ATOMIC_SUPPORTED: u32 = 15;
    pub const MANAGED_MEMORY: u32 = 24;
    pub const MAX_BLOCK_DIM: [u32; 3] = [26, 27, 28];
    pub const MAX_GRID_DIM: [u32; 3] = [29, 30, 31];
    pub const MAX_THREADS_PER_BLOCK: u32 = 56;
    pub const MAX_THREADS_PER_MULTIPROCESSOR: u32 = 57;
    pub const MULTIPROCESSOR_COUNT: u32 = 63;
    pub const MAX_SHARED_MEMORY_PER_BLOCK: u32 = 74;
    pub const WARP_SIZE: u32 = 87;
    pub const PHYSICAL_MULTIPROCESSOR_COUNT: u32 = 10015;
    pub const WALL_CLOCK_RATE: u32 = 10017;
}
