//! Finding libamdhip64, and resolving its functions.

use std::error::Error;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use libloading::Library;

use super::api::{DeviceProperties, ErrorString, Opaque, hip_functions};
use crate::Code;
use crate::error::refuse;
use crate::raw::{Failure, RawResult};

const LIBRARY_VARIABLE: &str = "RUDDLE_HIP_LIBRARY";
const NAMES: [&str; 2] = ["libamdhip64.so.7", "libamdhip64.so.6"];

macro_rules! table {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> i32,)*
            error_string: ErrorString,
            pub path: PathBuf,
        }

        impl Api {
            fn resolve(library: &'static Library, path: PathBuf) -> RawResult<Self> {
                // SAFETY: the types are HIP's own, and the library is never unloaded.
                unsafe {
                    Ok(Self {
                        $($name: symbol(library, &path, stringify!($name))?,)*
                        error_string: symbol(library, &path, "hipGetErrorString")?,
                        path,
                    })
                }
            }
        }
    };
}
hip_functions!(table);

/// # Safety
///
/// `F` is the function's type.
unsafe fn symbol<F: Copy>(library: &'static Library, path: &Path, name: &str) -> RawResult<F> {
    // SAFETY: the caller vouches for the type.
    match unsafe { library.get::<F>(name) } {
        Ok(symbol) => Ok(*symbol),
        Err(_) => refuse!(NoDevice, "{} lacks {name}; HIP 6 or 7 is needed", path.display()),
    }
}

/// The libamdhip64 that other code in the process has loaded. A framework's wheel brings its own, under a name of its own.
fn loaded() -> Option<PathBuf> {
    let maps = fs::read("/proc/self/maps").ok()?;
    let mut files = maps.split(|&byte| byte == b'\n').filter_map(|line| {
        Some(Path::new(OsStr::from_bytes(&line[line.iter().position(|&byte| byte == b'/')?..])))
    });
    let is_hip = |name: &OsStr| name.as_bytes().starts_with(b"libamdhip64");
    files.find(|file| file.file_name().is_some_and(is_hip)).map(Into::into)
}

fn candidates() -> Vec<PathBuf> {
    // A second HIP would know none of the first one's streams and memory.
    if let Some(path) = loaded() {
        return vec![path];
    }
    if let Some(path) = env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()) {
        return vec![path.into()];
    }
    let lib = |root: PathBuf| root.join("lib");
    let chosen = env::var_os("ROCM_PATH").map(PathBuf::from).map(lib);
    let folders = chosen.into_iter().chain([PathBuf::new(), lib("/opt/rocm".into())]);
    folders.flat_map(|folder| NAMES.map(|name| folder.join(name))).collect()
}

impl Api {
    pub fn load() -> RawResult<Self> {
        let mut causes = Vec::new();
        for path in candidates() {
            // SAFETY: HIP's initialisers have no preconditions.
            match unsafe { Library::new(&path) } {
                // HIP starts threads that run its code until the process ends.
                Ok(library) => return Self::resolve(Box::leak(Box::new(library)), path),
                Err(error) => causes.push((path, error.source().unwrap_or(&error).to_string())),
            }
        }
        // A library that is there but does not load is the more useful news.
        let (_, cause) = causes.iter().find(|(path, _)| path.exists()).unwrap_or(&causes[0]);
        refuse!(
            NoDevice,
            "libamdhip64 6 or 7 cannot be loaded ({cause}); install ROCm, or set {LIBRARY_VARIABLE}"
        )
    }

    pub fn check(&self, call: &str, status: i32) -> RawResult {
        if status == 0 {
            return Ok(());
        }
        if Code::from_number(status) != Code::NotReady {
            // SAFETY: it has no preconditions. HIP 7 would keep the error, and other code on this thread take it for its own.
            unsafe { (self.hipGetLastError)() };
        }
        // SAFETY: HIP returns a static string for any number.
        let text = unsafe { CStr::from_ptr((self.error_string)(status)) }.to_string_lossy();
        Err(Failure::new(Code::from_number(status), format!("{call}: {text} ({status})")))
    }
}
