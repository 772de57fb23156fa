//! Loaded code.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use super::{Kernel, PanicRecord, image};
use crate::order::Resource;
use crate::raw::{self, Answer, Failure};
use crate::{Code, Device, Result};

/// Kernels loaded on one device. Typed launchers load their own, so this is for code from elsewhere.
pub struct Module {
    module: Arc<raw::Module>,
    resource: Arc<Resource>,
    device: Device,
}

impl Module {
    /// Loads an offload bundle or an AMD code object, from Ruddle or from clang. An NVIDIA device
    /// takes a bundle's PTX, or PTX or a cubin as it is.
    pub fn load(device: Device, image: &[u8]) -> Result<Self> {
        Ok(Self::new(device, image)?)
    }

    /// [`load`](Self::load), from a file.
    pub fn open(device: Device, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let image = fs::read(path).map_err(|it| Failure::new(Code::FileNotFound, it.to_string()));
        let module = image.and_then(|image| Self::new(device, &image));
        Ok(module.map_err(|it| Failure::new(it.code, format!("{}: {it}", path.display())))?)
    }

    fn new(device: Device, image: &[u8]) -> Answer<Self> {
        let code = image::select(image, &device.properties().architecture)?;
        let module = Arc::new(raw::Module::load(device, code)?);
        let (memory, record) = PanicRecord::attach(device, &module)?.unzip();
        let resource = Resource::new(device.runtime, (module.clone(), memory));
        if let Some(record) = record {
            device.runtime.state.lock().failures.watch(resource.key, record);
        }
        Ok(Self { module, resource, device })
    }

    /// The kernel called `name`. It keeps the module loaded.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let function = self.module.function(name).map_err(|cause| match cause.code {
            Code::NotFound => {
                Failure::new(cause.code, format!("the module has no kernel {name:?}"))
            }
            _ => cause,
        })?;
        Ok(Kernel::new(self.device, name, function, self.resource.clone()))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "module on {}", self.device)
    }
}
