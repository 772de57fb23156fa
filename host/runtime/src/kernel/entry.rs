//! What `#[kernel]` generates code against.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::{Device, Dim3, Kernel, Launch, Module, Result, Stream, Value};

/// A kernel crate's bundle, inside the program. `ruddle_device::embed_kernels!` makes it.
pub struct Embedded(&'static [u8]);

impl Embedded {
    #[doc(hidden)]
    pub const fn new(bundle: &'static [u8]) -> Self {
        Self(bundle)
    }

    /// The bundle, as [`Module::load`] and `hipModuleLoadData` take it.
    pub fn bytes(&self) -> &'static [u8] {
        self.0
    }
}

/// A compiled kernel. `#[kernel]` implements it for `NameKernel`, beside the launcher `name`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` was not compiled",
    note = "list these arguments in its `#[kernel(instances(…))]`"
)]
pub trait Entry {
    /// Its name in the code object.
    const NAME: &'static str;
    #[doc(hidden)]
    const COOPERATIVE: bool;
    #[doc(hidden)]
    const BLOCK: [u32; 3];
    #[doc(hidden)]
    const BUNDLE: &'static Embedded;
    #[doc(hidden)]
    fn latest() -> &'static Latest;
}

/// An entry's kernel on the device that last asked for it, which spares a launch the [`Cache`].
#[doc(hidden)]
pub struct Latest(AtomicPtr<Kernel>);

impl Latest {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }
}

/// A device's embedded modules, by the address of their bundle. They stay loaded.
#[derive(Default)]
pub struct Cache(RwLock<FxHashMap<usize, Loaded>>);

pub(super) struct Loaded {
    pub module: Module,
    kernels: FxHashMap<&'static str, &'static Kernel>,
}

impl Device {
    /// A typed launcher's kernel, to ask about: `device.kernel::<SquareKernel<f32>>()`.
    #[inline]
    pub fn kernel<E: Entry>(self) -> Result<&'static Kernel> {
        // SAFETY: only `&'static` references are stored there, below.
        let latest = unsafe { E::latest().0.load(Acquire).as_ref() };
        if let Some(kernel) = latest.filter(|kernel| kernel.device() == self) {
            return Ok(kernel);
        }
        let kernel = self.find_kernel(E::BUNDLE, E::NAME, E::COOPERATIVE, E::BLOCK)?;
        E::latest().0.store(std::ptr::from_ref(kernel).cast_mut(), Release);
        Ok(kernel)
    }

    fn find_kernel(
        self,
        bundle: &Embedded,
        name: &'static str,
        grid: bool,
        [x, y, z]: [u32; 3],
    ) -> Result<&'static Kernel> {
        let (cache, key) = (&self.resident().kernels.0, std::ptr::from_ref(bundle).addr());
        if let Some(kernel) = cache.read().get(&key).and_then(|it| it.kernels.get(name)) {
            return Ok(kernel);
        }
        self.with_module(bundle, |loaded| {
            let mut kernel = loaded.module.kernel(name)?;
            kernel.takes_grid = grid;
            kernel.block = (x != 0).then_some(Dim3 { x, y, z });
            Ok(*loaded.kernels.entry(name).or_insert_with(|| Box::leak(Box::new(kernel))))
        })
    }

    /// Loads a bundle, unless this device has it already.
    pub(super) fn with_module<R>(
        self,
        bundle: &Embedded,
        then: impl FnOnce(&mut Loaded) -> Result<R>,
    ) -> Result<R> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        let mut cache = self.resident().kernels.0.write();
        then(match cache.entry(std::ptr::from_ref(bundle).addr()) {
            Occupied(loaded) => loaded.into_mut(),
            Vacant(slot) => slot.insert(Loaded {
                module: Module::load(self, bundle.0)?,
                kernels: Default::default(),
            }),
        })
    }
}

impl Stream {
    /// # Safety
    ///
    /// That of [`Kernel::launch`].
    #[doc(hidden)]
    pub unsafe fn launch_entry<E: Entry>(&self, launch: Launch, values: &[Value]) -> Result {
        // SAFETY: the caller vouches for the values.
        unsafe { self.device().kernel::<E>()?.launch(self, launch, values) }
    }
}
