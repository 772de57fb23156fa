//! Loaded code.

use std::fmt;
use std::path::Path;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use ruddle_contract::description::Access;
use ruddle_contract::signature::{self, Signatures, path_of};

use super::needs::Needs;
use super::print::Printer;
use super::{Kernel, PanicRecord, image};
use crate::error::refuse;
use crate::order::Resource;
use crate::raw::{self, Failure, RawResult, Space, Transfer};
use crate::{Code, Device, Dim3, Result};

/// Kernels loaded on one device. Typed launchers load their own, so this is for code from elsewhere.
pub struct Module {
    module: Arc<raw::Module>,
    needs: Needs,
    resource: Arc<Resource>,
    device: Device,
    kernels: Option<Vec<ruddle_object::Kernel>>,
    pub(super) signatures: Signatures,
}

impl Module {
    /// Loads an offload bundle, compressed or not, or an AMD code object, from Ruddle or from clang. An NVIDIA device
    /// takes a bundle's PTX, or PTX or a cubin as it is.
    pub fn load(device: Device, image: &[u8]) -> Result<Self> {
        Ok(Self::new(device, image)?)
    }

    /// [`load`](Self::load), from a file.
    pub fn open(device: Device, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let image = ruddle_object::read(path).map_err(Failure::from);
        let module = image.and_then(|image| Self::new(device, &image));
        Ok(module.map_err(|it| Failure::new(it.code, format!("{}: {it}", path.display())))?)
    }

    fn new(device: Device, image: &[u8]) -> RawResult<Self> {
        let (image, _relaxed) = (ruddle_object::unpack(image)?, raw::Relaxed::new(device)?);
        let architecture = &device.properties().architecture;
        let code = image::select(&image, architecture)?;
        let signatures = image::signatures(code, architecture)?;
        let (module, needs) = Needs::load(device, code)?;
        let module = Arc::new(module);
        let (memory, record) = PanicRecord::attach(device, &module)?.unzip();
        let printer = Printer::attach(device, &module)?;
        let resource = Resource::new(device.runtime, (module.clone(), memory, printer));
        if let Some(record) = record {
            device.runtime.state.lock().failures.register(resource.key, record);
        }
        let kernels = image::metadata(&image, architecture);
        Ok(Self { module, needs, resource, device, kernels, signatures })
    }

    /// The kernel called `name`. It keeps the module loaded. Where several of Ruddle's have one name, the end
    /// of a path tells them apart: `filters::blur`.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let (signature, _relaxed) = (self.signature(name)?, raw::Relaxed::new(self.device)?);
        let name = signature.map_or(name, |signature| &signature.symbol);
        let function =
            self.needs.function(&self.module, name).map_err(|cause| match cause.code {
                Code::NotFound => {
                    let names =
                        self.kernels.iter().flatten().map(|it| it.name.escape_debug().to_string());
                    let names = Vec::from_iter(names).join(", ");
                    let but = if names.is_empty() { "" } else { ", but it has: " };
                    Failure::new(
                        cause.code,
                        format!(
                            "the module has no kernel `{}`{but}{names:.1000}",
                            name.escape_debug()
                        ),
                    )
                }
                _ => cause,
            })?;
        let metadata = self.metadata(name).cloned();
        let mut kernel = Kernel::new(self.device, name, function, self.resource.clone(), metadata);
        if let Some(signature) = signature {
            kernel.block = signature.bounds.block.map(|[x, y, z]| Dim3 { x, y, z });
        }
        Ok(kernel)
    }

    /// The kernel of one of its signatures, as a typed launcher has it: a launch supplies its `Grid`.
    #[doc(hidden)]
    pub fn typed_kernel(&self, signature: &signature::Kernel) -> Result<Kernel> {
        let mut kernel = self.kernel(&signature.symbol)?;
        kernel.takes_grid = signature.is_cooperative();
        let supplied = signature.parameters.iter().skip(kernel.takes_grid.into()).enumerate();
        let coarse = supplied.filter(|(_, parameter)| parameter.access == Access::Coarse);
        kernel.coarse = coarse.map(|(index, it)| (index, it.name.clone())).collect();
        Ok(kernel)
    }

    /// The signature of the kernel that [`kernel`](Self::kernel) finds, if it has one.
    #[doc(hidden)]
    pub fn signature(&self, name: &str) -> Result<Option<&signature::Kernel>> {
        let found = self.signatures.kernels_named(name);
        if found.len() > 1 {
            let names = found.iter().map(|it| format!("{} ({})", path_of(&it.id), it.symbol));
            let (name, names) = (name.escape_debug(), Vec::from_iter(names).join(", "));
            let names = names.escape_debug().to_string();
            refuse!(
                NotFound,
                "`{name}` could be any of the kernels {names:.1000}; name one of them"
            );
        }
        Ok(found.first().copied())
    }

    /// What the file says of a kernel. PTX alone says nothing.
    #[doc(hidden)]
    pub fn metadata(&self, name: &str) -> Option<&ruddle_object::Kernel> {
        self.kernels.as_ref()?.iter().find(|kernel| kernel.name == name)
    }

    /// The address of a variable, and the resource that it belongs to.
    pub(super) fn variable(&self, name: &str) -> Result<(usize, Arc<Resource>)> {
        Ok((self.module.variable(name)?, self.resource.clone()))
    }
}

/// Points a module's variable at new, zeroed host memory, if the module has that variable.
pub(super) fn attach(
    device: Device,
    module: &raw::Module,
    variable: &str,
    bytes: usize,
) -> RawResult<Option<raw::Memory>> {
    let variable = match module.variable(variable) {
        Err(failure) if failure.code == Code::NotFound => return Ok(None),
        found => found?,
    };
    let memory = raw::Memory::new(device, Space::Pinned, bytes)?;
    // SAFETY: the memory is new.
    unsafe { with_exposed_provenance_mut::<u8>(memory.address()).write_bytes(0, bytes) };
    point(device, variable, memory.address()).map(|()| Some(memory))
}

/// Sets a pointer of a module that has not run yet.
pub(super) fn point(device: Device, variable: usize, address: usize) -> RawResult {
    let (stream, from) = (raw::Stream::new(device)?, (&raw const address).expose_provenance());
    // SAFETY: the variable is a pointer, and `address` outlives the copy.
    unsafe { stream.copy(Transfer { to: variable, from, bytes: 8 }) }?;
    stream.synchronize()
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "module on {}", self.device)
    }
}
