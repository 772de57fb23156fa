//! cuFFT or hipFFT, loaded at run time. They declare these calls alike.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null;

use anyhow::{Context, Result};
use libloading::os::unix::Library;
use ruddle::Device;
use ruddle_harness::{Kind, is_amd};

use super::bare::{Driver, Handle, check, functions};

/// cuFFT's plan is an `int` and hipFFT's a pointer. Either travels in a register as this does.
type Id = usize;
type Sizes = *const i32;

functions!(Calls {
    plan: "cufftPlanMany" "hipfftPlanMany" (*mut Id, i32, Sizes, Sizes, i32, i32, Sizes, i32, i32, i32, i32);
    set_stream: "cufftSetStream" "hipfftSetStream" (Id, Handle);
    destroy: "cufftDestroy" "hipfftDestroy" (Id);
    version: "cufftGetVersion" "hipfftGetVersion" (*mut i32);
    single: "cufftExecC2C" "hipfftExecC2C" (Id, *const c_void, Handle, i32);
    double: "cufftExecZ2Z" "hipfftExecZ2Z" (Id, *const c_void, Handle, i32);
    real_single: "cufftExecR2C" "hipfftExecR2C" (Id, *const c_void, Handle);
    real_double: "cufftExecD2Z" "hipfftExecD2Z" (Id, *const c_void, Handle);
    back_single: "cufftExecC2R" "hipfftExecC2R" (Id, *const c_void, Handle);
    back_double: "cufftExecZ2D" "hipfftExecZ2D" (Id, *const c_void, Handle);
});

pub struct Vendor {
    pub name: &'static str,
    pub version: i32,
    calls: Calls,
    driver: Driver,
    stream: Handle,
}

/// A transform out of place. One to real numbers may overwrite its input.
pub struct Plan<'a> {
    vendor: &'a Vendor,
    id: Id,
    kind: Kind,
    is_double: bool,
}

impl Vendor {
    /// The library at `path`, or else the one that the loader finds, if any.
    pub fn open(device: Device, path: Option<&Path>) -> Result<Option<Self>> {
        let Some((driver, stream)) = Driver::of(device)? else { return Ok(None) };
        let (name, usual) = match is_amd(device) {
            true => ("hipFFT", ["libhipfft.so.0", "/opt/rocm/lib/libhipfft.so"]),
            false => ("cuFFT", ["libcufft.so.12", "libcufft.so.11"]),
        };
        // SAFETY: the vendor's initialisers have no preconditions, and a path is the user's word for one.
        let open = |path: &Path| unsafe { Library::new(path) };
        let named =
            path.map(|path| open(path).with_context(|| path.display().to_string())).transpose()?;
        let Some(library) = named.or_else(|| usual.iter().find_map(|it| open(it.as_ref()).ok()))
        else {
            return Ok(None);
        };
        let (calls, mut version) = (Calls::bind(library, is_amd(device))?, 0);
        // SAFETY: the result goes to a live local.
        check(name, unsafe { (calls.version)(&raw mut version) })?;
        Ok(Some(Self { name, version, calls, driver, stream }))
    }

    pub fn plan(
        &self,
        lengths: &[usize],
        batch: usize,
        kind: Kind,
        is_double: bool,
    ) -> Result<Plan<'_>> {
        let (sizes, mut id) = (lengths.iter().map(|&it| it as i32).collect::<Vec<_>>(), 0);
        let types = match kind {
            Kind::Forward | Kind::Inverse => [0x29, 0x69],
            Kind::FromReal => [0x2a, 0x6a],
            Kind::ToReal => [0x2c, 0x6c],
        };
        // SAFETY: the rank is that of `sizes`, null layouts mean packed arrays, and the stream is live.
        unsafe {
            let made = (self.calls.plan)(
                &raw mut id,
                sizes.len() as i32,
                sizes.as_ptr(),
                null(),
                1,
                0,
                null(),
                1,
                0,
                types[usize::from(is_double)],
                batch as i32,
            );
            check("the vendor's plan", made)?;
            check("the vendor's stream", (self.calls.set_stream)(id, self.stream))?;
        }
        Ok(Plan { vendor: self, id, kind, is_double })
    }
}

impl Plan<'_> {
    /// Runs it so many times, and waits.
    ///
    /// # Safety
    ///
    /// The arrays are of the plan's sizes, and nothing else is using them.
    pub unsafe fn run(&self, input: *const c_void, output: Handle, times: u32) -> Result<()> {
        let Vendor { calls, driver, stream, .. } = self.vendor;
        let sign = if self.kind == Kind::Inverse { 1 } else { -1 };
        for _ in 0..times {
            // SAFETY: the caller vouches for the arrays.
            check("the vendor's transform", unsafe {
                match (self.kind, self.is_double) {
                    (Kind::FromReal, false) => (calls.real_single)(self.id, input, output),
                    (Kind::FromReal, true) => (calls.real_double)(self.id, input, output),
                    (Kind::ToReal, false) => (calls.back_single)(self.id, input, output),
                    (Kind::ToReal, true) => (calls.back_double)(self.id, input, output),
                    (_, false) => (calls.single)(self.id, input, output, sign),
                    (_, true) => (calls.double)(self.id, input, output, sign),
                }
            })?;
        }
        driver.wait(*stream)
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the plan's one owner.
        unsafe { (self.vendor.calls.destroy)(self.id) };
    }
}
