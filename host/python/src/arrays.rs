//! Importing a call's arrays through DLPack, with no copy.

use std::fmt::{self, Display};
use std::ops::Range;

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::python::consumer::stream;
use dlpark::python::{DlpackStream, ImportRequest, ImportedDlpack, StreamArg, from_dlpack};
use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;

use crate::elements::Element;
use crate::errors::{Refusal, refuse};
use crate::frameworks::{self, Framework};

/// Whose memory an array is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Cpu,
    /// A backend, and the number of its device.
    Gpu(&'static str, usize),
}

impl Place {
    fn of(DLDevice { device_type, device_id }: DLDevice) -> Result<Self, Refusal> {
        Ok(match device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST | DLDeviceType::ROCMHOST => Self::Cpu,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Self::Gpu("cuda", device_id as usize),
            DLDeviceType::ROCM => Self::Gpu("hip", device_id as usize),
            DLDeviceType(other) => {
                refuse!(
                    Value,
                    "is on a device of DLPack's type {other}, which is no CPU, AMD or NVIDIA GPU"
                )
            }
        })
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("the CPU"),
            Self::Gpu(backend, index) => write!(f, "{backend}:{index}"),
        }
    }
}

/// An array, whose memory stays valid while this lives.
pub struct Array {
    pub address: usize,
    pub element: Element,
    pub shape: Vec<usize>,
    /// In elements.
    pub strides: Vec<i64>,
    pub is_read_only: bool,
    _tensor: ImportedDlpack,
}

impl Array {
    fn new(tensor: ImportedDlpack) -> Result<Self, Refusal> {
        let damaged = |cause| Refusal::Value(format!("is no valid DLPack tensor: {cause}"));
        let (view, flags) = (tensor.validate().map_err(damaged)?, tensor.flags());
        if flags.contains(DlpackFlags::IS_COPIED) {
            refuse!(Value, "can be exported only as a copy");
        }
        Ok(Self {
            address: view.data_ptr().expose_provenance().wrapping_add(view.byte_offset() as usize),
            element: Element::of(view.dtype())?,
            shape: view.shape().iter().map(|&side| side as usize).collect(),
            strides: view.strides_or_compact().map_err(damaged)?.into(),
            is_read_only: flags.contains(DlpackFlags::READ_ONLY),
            _tensor: tensor,
        })
    }

    /// The bytes of its last axes, from `axis` on.
    pub fn bytes_from(&self, axis: usize) -> usize {
        self.shape[axis..].iter().product::<usize>() * self.element.bytes
    }

    /// From its first element to past its last. No stride may be negative.
    pub fn addresses(&self) -> Range<usize> {
        let last = self.axes().map(|(side, stride)| (side - 1) * stride as usize);
        let elements = if self.shape.contains(&0) { 0 } else { last.sum::<usize>() + 1 };
        self.address..self.address + elements * self.element.bytes
    }

    /// The length and the stride of each axis along which there is a step to take.
    pub fn axes(&self) -> impl Iterator<Item = (usize, i64)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|axis| axis.0 > 1)
    }

    /// Whether its elements have no gaps between them, if its axes are taken in this order from the slowest.
    pub fn is_dense(&self, order: impl DoubleEndedIterator<Item = usize>) -> bool {
        let next = |step: i64, axis: usize| {
            (self.strides[axis] == step).then(|| step * self.shape[axis] as i64)
        };
        self.shape.contains(&0)
            || order.rev().filter(|&it| self.shape[it] > 1).try_fold(1, next).is_some()
    }

    pub fn check_contiguous(&self) -> Result<(), Refusal> {
        if !self.is_dense(0..self.shape.len()) {
            let Self { shape, strides, .. } = self;
            refuse!(
                Value,
                "must be contiguous, but its shape {shape:?} has the strides {strides:?}"
            );
        }
        Ok(())
    }

    pub fn check_aligned(&self, align: usize) -> Result<(), Refusal> {
        if !self.address.is_multiple_of(align) && !self.shape.contains(&0) {
            refuse!(Value, "must be aligned to {align} bytes, but starts at {:#x}", self.address);
        }
        Ok(())
    }

    pub fn check_writable(&self) -> Result<(), Refusal> {
        if self.is_read_only {
            refuse!(Value, "is written, but the array is read-only");
        }
        Ok(())
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (self.addresses(), other.addresses());
        own.start.max(other.start) < own.end.min(other.end)
    }
}

/// All the arrays of a call.
pub struct Arrays {
    pub list: Vec<Array>,
    /// Unless there are none.
    pub place: Option<Place>,
    /// On a GPU, the handle of the stream on which they are all ready.
    pub stream: usize,
    /// Whether that is the current stream of each one's framework, which then orders its own later work.
    pub is_current: bool,
}

/// An array whose device is known.
enum Found<'py> {
    Imported(ImportedDlpack),
    Requested(ImportRequest<'py>),
}

/// The stream on which a producer is asked to make its array ready.
struct Consumer(usize);

// SAFETY: the handle is the default stream's, or the current one of a framework on the array's device.
unsafe impl DlpackStream for Consumer {
    fn as_python_arg(&self, _: Python, device: DLDevice) -> PyResult<StreamArg> {
        let handle = std::ptr::with_exposed_provenance_mut(self.0);
        Ok(match device.device_type {
            DLDeviceType::ROCM => stream::rocm(handle)?,
            _ => stream::cuda(handle),
        })
    }
}

fn find<'py>(object: &Bound<'py, PyAny>) -> PyResult<(Found<'py>, DLDevice, Option<Framework>)> {
    let framework = Framework::of(object)?;
    if framework != Some(Framework::Torch) {
        object.getattr(intern!(object.py(), "__dlpack__"))?;
        let request = ImportRequest::new(object.as_borrowed())?;
        return request.device().map(|device| (Found::Requested(request), device, framework));
    }
    let tensor = from_dlpack(frameworks::torch_capsule(object)?.as_borrowed(), None, None)?;
    let view = tensor.validate().map_err(|cause| PyException::new_err(cause.to_string()))?;
    let device = view.device();
    Ok((Found::Imported(tensor), device, framework))
}

impl Arrays {
    /// Each object comes with its parameter, which an error names.
    pub fn import<'py>(
        py: Python<'py>,
        objects: &[(impl Display, Bound<'py, PyAny>)],
    ) -> PyResult<Self> {
        let unexported = |index: usize, cause: PyErr| {
            if !cause.is_instance_of::<PyException>(py) {
                return cause;
            }
            let (name, object) = &objects[index];
            let why = format!(
                "takes an array, and this {} gives none through DLPack: {cause}",
                type_name(object)
            );
            Refusal::Type(why).of(name)
        };
        let (mut all, mut place, mut streams) = (Vec::new(), None, Vec::new());
        for (index, (name, object)) in objects.iter().enumerate() {
            let (found, device, framework) = find(object).map_err(|it| unexported(index, it))?;
            let own = Place::of(device).map_err(|it| it.of(name))?;
            let first = *place.get_or_insert(own);
            if own != first {
                let why = format!("is on {own}, but {} is on {first}", objects[0].0);
                return Err(Refusal::Value(why).of(name));
            }
            if let Some(framework) = framework.filter(|_| own != Place::Cpu)
                && streams.iter().all(|&(known, _)| known != framework)
            {
                streams.push((framework, framework.current_stream(py, device)?));
            }
            all.push((found, framework));
        }
        // PyTorch's comes first, because its tensors are not asked to get ready on another.
        let stream = streams.iter().min().map_or(0, |it| it.1);
        let is_current =
            all.iter().all(|it| it.1.is_some()) && streams.iter().all(|it| it.1 == stream);
        let consumer = (place != Some(Place::Cpu)).then_some(Consumer(stream));
        let import = |(index, (found, _))| {
            let tensor = match found {
                Found::Imported(tensor) => Ok(tensor),
                Found::Requested(it) => it.import(consumer.as_ref().map(|it| it as _), None),
            };
            Array::new(tensor.map_err(|it| unexported(index, it))?)
                .map_err(|it| it.of(&objects[index].0))
        };
        let list = all.into_iter().enumerate().map(import).collect::<PyResult<_>>()?;
        Ok(Self { list, place, stream, is_current })
    }
}

pub fn type_name(object: &Bound<PyAny>) -> String {
    object.get_type().name().map_or("object".into(), |name| name.to_string())
}
