//! What `#[kernel]` generates code against.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::RwLock;
use ruddle_contract::description;
use ruddle_device::generic::Generic;
use rustc_hash::FxHashMap;

use super::counterpart::Counterparts;
use crate::{Device, Kernel, Launch, Module, Result, Stream, Value};

/// Signatures with the fields that the host gives to composite items, as text, or why those are not known.
type Layouts = std::result::Result<&'static str, &'static str>;

/// A kernel crate's bundle, inside the program. `ruddle_device::embed_kernels!` makes it.
pub struct Embedded {
    bundle: &'static [u8],
    layouts: Layouts,
}

impl Embedded {
    /// # Safety
    ///
    /// Ruddle must have built the bundle, and the layouts must be the host's own.
    #[doc(hidden)]
    pub const unsafe fn new(bundle: &'static [u8], layouts: Layouts) -> Self {
        Self { bundle, layouts }
    }

    /// The bundle, as [`Module::load`] and `hipModuleLoadData` take it.
    pub fn bytes(&self) -> &'static [u8] {
        self.bundle
    }
}

/// A compiled kernel. `#[kernel]` implements it for `NameKernel`, beside the launcher `name`. `instance!` does
/// so with a `Home` of its own.
///
/// # Safety
///
/// Only those two may implement it. A launcher trusts it to describe the launcher's own parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` was not compiled",
    note = "list these arguments in its `#[kernel(instances(…))]`, or list none there and use `instance!`"
)]
pub unsafe trait Entry<Home = ()> {
    /// Its name. That is its symbol in the code object too, unless something else there has the name.
    const NAME: &'static str;
    #[doc(hidden)]
    const DESCRIPTION: &'static description::Kernel;
    #[doc(hidden)]
    const BUNDLE: &'static Embedded;
    #[doc(hidden)]
    fn latest() -> &'static Latest;
}

/// Says that some crate has an `instance!` of the generic kernel `K`. Generic code asks for
/// `Stream: Launches<MapKernel<T>, Home>`, with a parameter `Home` that its callers leave to rustc.
///
/// # Safety
///
/// It has one implementation, and must have no other.
#[diagnostic::on_unimplemented(
    message = "`{K}` was not compiled",
    note = "add `ruddle_device::instance!({K});` to your kernel crate",
    note = "write each name by its path from there"
)]
pub unsafe trait Launches<K, Home> {
    #[doc(hidden)]
    type Entry: Entry<Home>;
}

#[diagnostic::do_not_recommend]
// SAFETY: `Known` is the kernel's own type.
unsafe impl<K: Generic<Known: Entry<Home>>, Home> Launches<K, Home> for Stream {
    type Entry = K::Known;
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
    pub counterparts: Counterparts,
    /// Those that agree with the host's description, by the address of their entry's [`Latest`].
    kernels: FxHashMap<usize, &'static Kernel>,
}

impl Device {
    /// A typed launcher's kernel, to ask about: `device.kernel::<SquareKernel<f32>>()`.
    ///
    /// It is `InvalidDeviceFunction` if the host and the GPU disagree on a parameter or on the block.
    #[inline]
    pub fn kernel<E: Entry>(self) -> Result<&'static Kernel> {
        self.entry::<E, ()>()
    }

    /// The same for a kernel that `instance!` compiled: `device.instance::<MapKernel<f32>, _>()`.
    pub fn instance<K, Home>(self) -> Result<&'static Kernel>
    where
        Stream: Launches<K, Home>,
    {
        self.entry::<<Stream as Launches<K, Home>>::Entry, Home>()
    }

    #[inline]
    fn entry<E: Entry<Home>, Home>(self) -> Result<&'static Kernel> {
        // SAFETY: only `&'static` references are stored there, below.
        let latest = unsafe { E::latest().0.load(Acquire).as_ref() };
        if let Some(kernel) = latest.filter(|kernel| kernel.device() == self) {
            return Ok(kernel);
        }
        let kernel = self.find_kernel(E::BUNDLE, E::DESCRIPTION, E::latest())?;
        E::latest().0.store(std::ptr::from_ref(kernel).cast_mut(), Release);
        Ok(kernel)
    }

    fn find_kernel(
        self,
        bundle: &Embedded,
        description: &description::Kernel,
        entry: &'static Latest,
    ) -> Result<&'static Kernel> {
        let (cache, key) = (&self.resident().kernels.0, std::ptr::from_ref(bundle).addr());
        let entry = std::ptr::from_ref(entry).addr();
        if let Some(kernel) = cache.read().get(&key).and_then(|it| it.kernels.get(&entry)) {
            return Ok(kernel);
        }
        self.with_module(bundle, |Loaded { module, counterparts, kernels }| {
            let signature = counterparts.kernel(&module.signatures, description)?;
            let kernel = module.typed_kernel(signature)?;
            Ok(*kernels.entry(entry).or_insert_with(|| Box::leak(Box::new(kernel))))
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
                module: Module::load(self, bundle.bytes())?,
                counterparts: Counterparts::new(bundle.layouts),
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
    pub unsafe fn launch_entry<E: Entry<Home>, Home>(
        &self,
        launch: Launch,
        values: &[Value],
    ) -> Result {
        // SAFETY: the caller vouches for the values.
        unsafe { self.device().entry::<E, Home>()?.launch(self, launch, values) }
    }
}
