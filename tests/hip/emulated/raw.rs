//! Calling libamdhip64 by name, with nothing of Ruddle's in between.

use std::ffi::CStr;
use std::sync::LazyLock;

use libloading::Library;
use ruddle::Device;

pub const COPY_DEFAULT: usize = 4;
pub const NON_BLOCKING: usize = 1;
pub const NOT_READY: i32 = 600;

/// An error is HIP's number.
pub type Raw<T = ()> = Result<T, i32>;

pub static PATH: LazyLock<String> =
    LazyLock::new(|| std::env::var("RUDDLE_HIP_LIBRARY").expect("xtask sets it"));
// SAFETY: HIP's initialisers have no preconditions.
static LIBRARY: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new(&*PATH) }.unwrap());

/// Calls a function whose arguments are all integers and pointers. An error is HIP's number.
macro_rules! hip {
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: the tests pass what hip_runtime_api.h declares, and only live handles.
        $crate::raw::answer(unsafe {
            $crate::raw::function::<unsafe extern "C" fn($($crate::raw::word!($argument)),*) -> i32>(stringify!($name))($($argument as usize),*)
        })
    };
}

/// On x86-64 any integer travels as a word.
macro_rules! word {
    ($argument:expr) => {
        usize
    };
}

/// The same for a function that makes something, and returns it through its first argument.
macro_rules! make {
    ($name:ident($($argument:expr),*)) => {{
        let mut made = 0usize;
        $crate::raw::hip!($name(&raw mut made $(, $argument)*)).map(|()| made)
    }};
}
pub(crate) use {hip, make, word};

/// # Safety
///
/// `F` is the function's type.
pub unsafe fn function<F: Copy>(name: &str) -> F {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    *unsafe { LIBRARY.get(name) }.expect(name)
}

pub fn answer(status: i32) -> Result<(), i32> {
    if status == 0 { Ok(()) } else { Err(status) }
}

/// Major and minor.
pub type Version = (usize, usize);

/// The versions that have been seen.
pub const V6_0: Version = (6, 0);
pub const V6_1: Version = (6, 1);
pub const V6_3: Version = (6, 3);
pub const V7_2: Version = (7, 2);

pub fn version() -> Version {
    let number = make!(hipRuntimeGetVersion()).unwrap();
    (number / 10_000_000, number / 100_000 % 100)
}

/// One of the tests' kernels, loaded on one device for good.
#[derive(Clone, Copy)]
pub struct Kernel(usize);

impl Kernel {
    pub fn load(device: Device, name: &CStr) -> Result<Self, i32> {
        hip!(hipSetDevice(device.index()))?;
        Self::of(make!(hipModuleLoadData(ruddle_tests::KERNELS.bytes().as_ptr()))?, name)
    }

    pub fn of(module: usize, name: &CStr) -> Result<Self, i32> {
        make!(hipModuleGetFunction(module, name.as_ptr())).map(Self)
    }

    /// It takes the address and the number of the items to which it adds one.
    pub fn increment(device: Device) -> Result<Self, i32> {
        Self::load(device, c"increment")
    }

    /// On two blocks.
    pub fn launch<const N: usize>(
        self,
        stream: usize,
        values: [usize; N],
        block: u32,
        cooperative: bool,
    ) -> Result<(), i32> {
        let (Self(it), arguments) = (self, values.each_ref());
        let at = arguments.as_ptr();
        match cooperative {
            true => hip!(hipModuleLaunchCooperativeKernel(it, 2, 1, 1, block, 1, 1, 0, stream, at)),
            false => hip!(hipModuleLaunchKernel(it, 2, 1, 1, block, 1, 1, 0, stream, at, 0)),
        }
    }
}

/// Ends a capture, and gives the graph.
pub fn end_capture(stream: usize) -> Result<usize, i32> {
    let mut graph = 0usize;
    hip!(hipStreamEndCapture(stream, &raw mut graph)).map(|()| graph)
}

/// Its nodes and edges.
pub fn shape(graph: usize) -> Result<(usize, usize), i32> {
    let (mut nodes, mut edges) = (0usize, 0usize);
    hip!(hipGraphGetNodes(graph, 0, &raw mut nodes))?;
    hip!(hipGraphGetEdges(graph, 0, 0, &raw mut edges)).map(|()| (nodes, edges))
}

pub fn capture_status(stream: usize) -> Result<u32, i32> {
    let mut status = 0u32;
    hip!(hipStreamIsCapturing(stream, &raw mut status)).map(|()| status)
}
