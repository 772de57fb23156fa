//! The libLLVM and rust-lld of the Rust toolchain, as tools that take text.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::PathBuf;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;
use std::{fs, slice};

use libloading::Library;

type Ref = *mut c_void;
type Text = *const c_char;

const TRIPLE: &CStr = c"amdgcn-amd-amdhsa";

/// Calls the function `LLVM<name>`.
macro_rules! llvm {
    ($name:ident($($value:expr => $ty:ty),*) $(-> $output:ty)?) => {{
        let name = concat!("LLVM", stringify!($name));
        // SAFETY: the types are those of llvm-c's headers, and each pointer outlives its call.
        let function = unsafe { LIBRARY.get::<extern "C" fn($($ty),*) $(-> $output)?>(name) };
        function.expect(name)($($value),*)
    }};
}

fn rustc(what: &str) -> PathBuf {
    let output = Command::new("rustc").args(["--print", what]).output().expect("rustc runs");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| rustc("sysroot").join("lib"));
static LINKER: LazyLock<PathBuf> = LazyLock::new(|| rustc("target-libdir").join("../bin/rust-lld"));
static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut files = fs::read_dir(&*FOLDER).unwrap().map(|file| file.unwrap().path());
    let path =
        files.find(|path| path.to_string_lossy().contains("libLLVM.so.")).expect("a libLLVM");
    // SAFETY: rustc itself loads this library, and these functions take and give nothing.
    unsafe {
        let library = Library::new(path).unwrap();
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser", "Disassembler"]
        {
            library.get::<extern "C" fn()>(format!("LLVMInitializeAMDGPU{part}")).unwrap()();
        }
        library
    }
});

fn string(text: Text) -> String {
    // SAFETY: LLVM has just returned this C string.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// `ir` is text or bitcode.
fn parse(context: Ref, ir: &[u8]) -> Ref {
    let (mut module, mut message) = (null_mut(), null());
    let buffer = llvm!(CreateMemoryBufferWithMemoryRangeCopy(ir.as_ptr() => *const u8, ir.len() => usize, c"ir".as_ptr() => Text) -> Ref);
    let failed = llvm!(ParseIRInContext(context => Ref, buffer => Ref, &mut module => *mut Ref, &mut message => *mut Text) -> i32);
    assert!(failed == 0, "{}", string(message));
    module
}

/// A module and the machine that it is for.
struct Unit {
    context: Ref,
    module: Ref,
    machine: Ref,
}

impl Unit {
    fn new(processor: &str, features: &str, ir: &str) -> Self {
        let ir = format!("target triple = {TRIPLE:?}\n{ir}");
        let [processor, features] = [processor, features].map(|text| CString::new(text).unwrap());
        let (mut target, mut message) = (null_mut(), null());
        llvm!(GetTargetFromTriple(TRIPLE.as_ptr() => Text, &mut target => *mut Ref, &mut message => *mut Text) -> i32);
        // The numbers ask for the highest optimisation and position-independent code.
        let machine = llvm!(CreateTargetMachine(
            target => Ref, TRIPLE.as_ptr() => Text, processor.as_ptr() => Text, features.as_ptr() => Text,
            3 => u32, 2 => u32, 0 => u32
        ) -> Ref);
        let context = llvm!(ContextCreate() -> Ref);
        Self { context, module: parse(context, ir.as_bytes()), machine }
    }

    fn link(&self, library: Option<&[u8]>) {
        let Some(library) = library.map(|bitcode| parse(self.context, bitcode)) else { return };
        assert_eq!(llvm!(LinkModules2(self.module => Ref, library => Ref) -> i32), 0);
    }

    fn run(&self, passes: &CStr) {
        let options = llvm!(CreatePassBuilderOptions() -> Ref);
        let error = llvm!(RunPasses(self.module => Ref, passes.as_ptr() => Text, self.machine => Ref, options => Ref) -> Ref);
        llvm!(DisposePassBuilderOptions(options => Ref));
        assert!(error.is_null(), "{passes:?} cannot run");
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        llvm!(ContextDispose(self.context => Ref));
        llvm!(DisposeTargetMachine(self.machine => Ref));
    }
}

/// `ir` after optimisation, which folds what is constant.
pub fn optimised(ir: &str, library: Option<&[u8]>) -> String {
    let unit = Unit::new("gfx942", "", ir);
    unit.link(library);
    unit.run(c"function(scalarizer),default<O2>,default<O2>");
    let text = llvm!(PrintModuleToString(unit.module => Ref) -> Text);
    let optimised = string(text);
    llvm!(DisposeMessage(text => Text));
    optimised
}

/// The linked code object of `ir` and what it uses of the bitcode `library`, which are optimised first.
pub fn code_object(processor: &str, features: &str, ir: &str, library: Option<&[u8]>) -> Vec<u8> {
    let unit = Unit::new(processor, features, ir);
    unit.link(library);
    unit.run(c"default<O2>");
    let (mut message, mut buffer) = (null(), null_mut());
    let failed = llvm!(TargetMachineEmitToMemoryBuffer(
        unit.machine => Ref, unit.module => Ref, 1 => u32, &mut message => *mut Text, &mut buffer => *mut Ref
    ) -> i32);
    assert!(failed == 0, "{}", string(message));
    let (start, len) = (
        llvm!(GetBufferStart(buffer => Ref) -> *const u8),
        llvm!(GetBufferSize(buffer => Ref) -> usize),
    );
    let object = tempfile::NamedTempFile::new().unwrap();
    // SAFETY: the buffer has this many bytes until it is disposed of.
    fs::write(&object, unsafe { slice::from_raw_parts(start, len) }).unwrap();
    llvm!(DisposeMemoryBuffer(buffer => Ref));
    let mut linker = Command::new(&*LINKER);
    linker.env("LD_LIBRARY_PATH", &*FOLDER).args([
        "-flavor",
        "gnu",
        "-shared",
        "--no-undefined",
        "-o",
        "-",
    ]);
    let linked = linker.arg(object.path()).output().expect("rust-lld runs");
    assert!(linked.status.success(), "{}", String::from_utf8_lossy(&linked.stderr));
    linked.stdout
}

/// A function from machine code to the text of its first instruction, and how many words that has.
pub fn disassembler(processor: &str) -> impl Fn(&[u32]) -> Option<(String, usize)> {
    // Without this, LLVM does not know the instructions that only move half a register.
    let features = if processor == "gfx1201" { c"+real-true16" } else { c"" };
    let processor = CString::new(processor).unwrap();
    let context = llvm!(CreateDisasmCPUFeatures(
        TRIPLE.as_ptr() => Text, processor.as_ptr() => Text, features.as_ptr() => Text, null_mut() => Ref, 0 => i32, null_mut() => Ref, null_mut() => Ref
    ) -> Ref);
    move |code| {
        let mut line = [0; 512];
        let bytes = llvm!(DisasmInstruction(
            context => Ref, code.as_ptr() => *const u32, 4 * code.len() => usize, 0 => u64, line.as_mut_ptr() => *mut c_char, line.len() => usize
        ) -> usize);
        (bytes > 0).then(|| (string(line.as_ptr()).trim().to_owned(), bytes / 4))
    }
}
