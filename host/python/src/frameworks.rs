//! What DLPack does not say: which stream a framework is working on. No framework is imported here.

use dlpark::ffi::DLDevice;
use pyo3::exceptions::PyBufferError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

/// A framework that has a current stream.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Framework {
    Torch,
    CuPy,
}

/// The module of a framework, and the class of its arrays.
type Imported = (Py<PyAny>, Py<PyAny>);

impl Framework {
    pub fn of(object: &Bound<PyAny>) -> PyResult<Option<Self>> {
        for framework in [Self::Torch, Self::CuPy] {
            if let Some((_, class)) = framework.imported(object.py())?
                && object.is_instance(class.bind(object.py()))?
            {
                return Ok(Some(framework));
            }
        }
        Ok(None)
    }

    fn imported(self, py: Python) -> PyResult<Option<&'static Imported>> {
        static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        static FOUND: [PyOnceLock<Imported>; 2] = [const { PyOnceLock::new() }; 2];
        let found = &FOUND[self as usize];
        if found.get(py).is_none() {
            let (module, class) = match self {
                Self::Torch => (intern!(py, "torch"), intern!(py, "Tensor")),
                Self::CuPy => (intern!(py, "cupy"), intern!(py, "ndarray")),
            };
            // Another thread may be importing it, and have no class yet.
            if let Some(module) = MODULES.import(py, "sys", "modules")?.get_item(module)?
                && let Some(class) = module.getattr_opt(class)?
            {
                found.get_or_init(py, || (module.unbind(), class.unbind()));
            }
        }
        Ok(found.get(py))
    }

    fn module(self, py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
        Ok(self.imported(py)?.expect("one of its arrays has been seen").0.bind(py))
    }

    /// The handle of this thread's current stream on a GPU.
    pub fn current_stream(self, py: Python, device: DLDevice) -> PyResult<usize> {
        let (module, index) = (self.module(py)?, (device.device_id,));
        match self {
            // Triton asks in this way too. `torch.cuda.current_stream` makes an object each time.
            Self::Torch => module
                .getattr(intern!(py, "_C"))?
                .call_method1(intern!(py, "_cuda_getCurrentRawStream"), index)?,
            Self::CuPy => module
                .getattr(intern!(py, "cuda"))?
                .call_method1(intern!(py, "get_current_stream"), index)?
                .getattr(intern!(py, "ptr"))?,
        }
        .extract()
    }
}

/// The capsule of a PyTorch tensor. `Tensor.__dlpack__` refuses one that needs a gradient, as an operator's inputs do.
pub fn torch_capsule<'py>(tensor: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = tensor.py();
    for pending in [intern!(py, "is_conj"), intern!(py, "is_neg")] {
        if tensor.call_method0(pending)?.is_truthy()? {
            let why = "its memory lacks a pending sign; use `resolve_conj()` and `resolve_neg()`";
            return Err(PyBufferError::new_err(why));
        }
    }
    let dlpack = Framework::Torch.module(py)?.getattr(intern!(py, "utils"))?;
    dlpack.getattr(intern!(py, "dlpack"))?.call_method1(intern!(py, "to_dlpack"), (tensor,))
}
