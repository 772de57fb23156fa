//! CUB's algorithms, from a library that puts them behind a C interface.
//!
//! Each function takes its work area and a pointer to that area's size, then its arrays, the count as an `int`, and a stream.
//! With a null work area it only sets the size.

use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context, Result};
use libloading::os::unix::Library;
use ruddle::{Buffer, Device, Stream};

use super::bare::{Driver, Handle, check};

pub struct Cub {
    library: Library,
    driver: Driver,
    stream: Handle,
}

/// One function on some arrays, with its work area.
pub struct Plan<'a> {
    cub: &'a Cub,
    function: Handle,
    arrays: Vec<Handle>,
    len: i32,
    work: Buffer<u8>,
}

impl Cub {
    pub fn open(device: Device, path: &Path) -> Result<Self> {
        let (driver, stream) = Driver::of(device)?.context("CUB needs an NVIDIA GPU")?;
        // SAFETY: the path is the user's word for such a library, whose initialisers have no preconditions.
        let library = unsafe { Library::new(path) }.with_context(|| path.display().to_string())?;
        Ok(Self { library, driver, stream })
    }

    /// # Safety
    ///
    /// The function takes these arrays, which are long enough for `len`. They outlive the plan, and nothing else uses them
    /// while it runs.
    pub unsafe fn plan(
        &self,
        stream: &Stream,
        name: &str,
        arrays: Vec<Handle>,
        len: usize,
    ) -> Result<Plan<'_>> {
        // SAFETY: this only takes the symbol's address.
        let function = unsafe { self.library.get::<Handle>(name) }?.into_raw();
        let mut plan =
            Plan { cub: self, function, arrays, len: len.try_into()?, work: stream.zeros(0)? };
        plan.work = stream.zeros(plan.call(null_mut())?)?;
        stream.synchronize()?;
        Ok(plan)
    }
}

impl Plan<'_> {
    /// Runs it so many times, and waits.
    pub fn run(&self, times: u32) -> Result<()> {
        (0..times).try_for_each(|_| {
            self.call(self.work.slice(..).as_ptr().cast_mut().cast()).map(drop)
        })?;
        self.cub.driver.wait(self.cub.stream)
    }

    /// Returns the size of the work area.
    fn call(&self, work: Handle) -> Result<usize> {
        let mut bytes = self.work.len();
        macro_rules! with {
            ($($array:ident),*) => {{
                type Function = unsafe extern "C" fn(Handle, *mut usize, $($array: Handle,)* i32, Handle) -> i32;
                // SAFETY: whoever made the plan vouched for the function and its arrays.
                unsafe { std::mem::transmute::<Handle, Function>(self.function)(work, &raw mut bytes, $($array,)* self.len, self.cub.stream) }
            }};
        }
        let status = match self.arrays[..] {
            [a, b] => with!(a, b),
            [a, b, c] => with!(a, b, c),
            [a, b, c, d] => with!(a, b, c, d),
            _ => unreachable!("no case has another number of arrays"),
        };
        check("CUB", status).map(|()| bytes)
    }
}
