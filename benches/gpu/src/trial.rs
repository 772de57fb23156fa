//! Running either side of a [`Twin`] on random data, and checking what it wrote.

use std::path::Path;

use anyhow::ensure;
use ruddle::{Buffer, Device, Dim3, Kernel, Launch, Module, Pod, Result, Slice, Stream, Value};
use ruddle_harness::is_amd;
use ruddle_samples::BLOCK;

use crate::Twin;

/// How much work a trial has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Little, and odd wherever the kernel allows it.
    Odd,
    /// A few blocks, for the emulator to count.
    Counted,
    /// Enough to fill a GPU.
    Timed,
}

/// Whose kernel runs.
#[derive(Clone, Copy)]
pub enum Side<'a> {
    /// Ours.
    Rust,
    /// The one from C++.
    Cpp(&'a Kernel),
}

/// A twin's arrays, which hold 32-bit words whatever their items.
pub struct Trial {
    twin: &'static Twin,
    /// The stream that it runs on.
    pub stream: Stream,
    /// The kernel's sizes.
    pub(crate) size: [usize; 2],
    pub(crate) grid: Dim3,
    on_host: Vec<Vec<u32>>,
    pub(crate) inputs: Vec<Buffer<u32>>,
    pub(crate) output: Buffer<u32>,
}

impl Twin {
    /// Its C++ kernel for `device`, from a folder of baselines.
    pub fn load(&self, device: Device, folder: &Path) -> Result<Kernel> {
        let extension = if is_amd(device) { "co" } else { "cubin" };
        let file = format!("{}.{extension}", device.properties().processor());
        Module::open(device, folder.join(file))?.kernel(self.name)
    }
}

impl Trial {
    /// Makes the inputs.
    pub fn new(twin: &'static Twin, device: Device, size: Size) -> Result<Self> {
        let striding = [7, 2, 32 * device.properties().multiprocessors][size as usize];
        let (stream, size) = (device.stream()?, twin.sizes[size as usize]);
        let (grid, inputs, output) = (twin.shape)(size, striding);
        let mut random = fastrand::Rng::with_seed(5);
        let mut next =
            || if twin.has_floats { (random.f32() - 0.5).to_bits() } else { random.u32(..) };
        let on_host: Vec<Vec<_>> =
            inputs.iter().map(|&len| (0..len).map(|_| next()).collect()).collect();
        let inputs = on_host.iter().map(|words| stream.upload(words)).collect::<Result<_>>()?;
        Ok(Self { twin, size, grid, on_host, inputs, output: stream.zeros(output)?, stream })
    }

    /// Queues one launch.
    pub fn launch(&mut self, side: Side) -> Result {
        match side {
            Side::Rust => (self.twin.rust)(self),
            Side::Cpp(kernel) => (self.twin.cpp)(self, kernel),
        }
    }

    /// Runs a side once, and fails unless its result is right.
    pub fn check(&mut self, side: Side) -> anyhow::Result<()> {
        (self.twin.reset)(self)?;
        self.launch(side)?;
        let (got, whose) = (self.stream.download(&self.output)?, matches!(side, Side::Rust));
        let wrong = (self.twin.first_wrong)(self, &got);
        let (name, whose) = (self.twin.name, if whose { "Rust" } else { "C++" });
        ensure!(wrong.is_none(), "item {} from `{name}` in {whose} is wrong", wrong.unwrap_or(0));
        Ok(())
    }

    pub(crate) fn host<T: Pod>(&self, input: usize) -> &[T] {
        bytemuck::cast_slice(&self.on_host[input])
    }

    pub(crate) fn launch_shape(&self) -> Launch {
        Launch::new(self.grid, BLOCK)
    }

    /// Launches a C++ kernel that takes the values `before`, the first `inputs` inputs, the output, and
    /// the values `after`.
    pub(crate) fn foreign<T: Pod>(
        &mut self,
        kernel: &Kernel,
        before: &[f32],
        inputs: usize,
        after: &[T],
    ) -> Result {
        let launch = self.launch_shape();
        let pointers =
            self.inputs[..inputs].iter().map(Value::input).chain([Value::output(&mut self.output)]);
        let values: Vec<_> = before
            .iter()
            .map(Value::of)
            .chain(pointers)
            .chain(after.iter().map(Value::of))
            .collect();
        // SAFETY: each twin passes its kernel's signature, and whoever names the folder vouches that it
        // holds those kernels.
        unsafe { kernel.launch(&self.stream, launch, &values) }
    }
}

/// An array as its real items.
pub(crate) fn items<T: Pod>(words: &Buffer<u32>) -> Result<Slice<'_, T>> {
    words.slice(..).cast()
}
