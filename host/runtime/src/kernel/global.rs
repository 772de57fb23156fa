//! The host's side of a `#[global]`.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use ruddle_contract::description;
use ruddle_contract::signature::name_of;
use ruddle_device::global::Holds;

use crate::order::{Access, Use};
use crate::{Embedded, Pod, Result, Stream};

/// A `#[global]` static. Each device has its own copy, which [`Stream::read_global`] and
/// [`Stream::write_global`] reach.
pub struct Global<T> {
    description: &'static description::Global,
    bundle: &'static Embedded,
    _value: PhantomData<fn(T) -> T>,
}

impl<T> Global<T> {
    /// # Safety
    ///
    /// The description must be that of a `T`.
    #[doc(hidden)]
    pub const unsafe fn new(
        description: &'static description::Global,
        bundle: &'static Embedded,
    ) -> Self {
        Self { description, bundle, _value: PhantomData }
    }
}

/// This lets kernels compile on the host, where it panics.
impl<T> Deref for Global<T> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        panic!("`{}` is in device memory; use `Stream::read_global`", name_of(self.description.id))
    }
}

impl<T> fmt::Debug for Global<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "global `{}`", name_of(self.description.id))
    }
}

impl Stream {
    /// Returns this device's copy of a global, atomics as plain numbers: HIP's
    /// `hipMemcpyFromSymbol`. It waits for the stream, and for the kernels of the global's crate on
    /// the device's other streams.
    pub fn read_global<T: Holds<V>, V: Pod>(&self, global: &Global<T>) -> Result<V> {
        let mut value = V::zeroed();
        let to = (&raw mut value).expose_provenance();
        self.copy_global(global, |variable| [variable, to])?;
        Ok(value)
    }

    /// Sets this device's copy of a global: HIP's `hipMemcpyToSymbol`. It waits as
    /// [`read_global`](Self::read_global) does.
    pub fn write_global<T: Holds<V>, V: Pod>(&self, global: &Global<T>, value: V) -> Result {
        let from = (&raw const value).expose_provenance();
        self.copy_global(global, |variable| [from, variable])
    }

    fn copy_global<T>(&self, global: &Global<T>, ends: impl FnOnce(usize) -> [usize; 2]) -> Result {
        let (variable, module) = self.device().with_module(global.bundle, |it| {
            it.module.variable(it.counterparts.global(&it.module.signatures, global.description)?)
        })?;
        // Every launch reads its module, so a write to it runs beside none.
        self.copy_borrowed(
            "a copy of a global",
            ends(variable),
            size_of::<T>(),
            Use::whole(&module, Access::Write),
        )
    }
}
