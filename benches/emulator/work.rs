//! The work that is timed, as a kernel and as a loop.

use std::hint::black_box;
use std::path::Path;

use ruddle::{Buffer, Device, Kernel, Launch, Module, Result, Stream, Value};
use ruddle_samples::SGEMM_TILE;

const BLOCK: u32 = 256;
/// Blocks for each multiprocessor in a grid-stride launch.
const STRIDING_BLOCKS: u32 = 32;

pub trait Work {
    /// Launches the kernel, and waits for it.
    fn on_device(&mut self) -> Result;
    fn on_host(&mut self);
    /// Panics unless the device's last result is right.
    fn check(&mut self) -> Result;
    /// Takes the kernel from clang's code object in `folder`.
    fn load(&mut self, folder: &Path) -> Result;
}

/// The same numbers on the host and on the device.
struct Floats(Vec<f32>, Buffer<f32>);

impl Floats {
    /// Small whole numbers, whose sums of products are exact in any order.
    fn new(stream: &Stream, len: usize, seed: u64) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(seed);
        let items: Vec<_> = (0..len).map(|_| f32::from(random.i8(..))).collect();
        let buffer = stream.upload(&items)?;
        stream.synchronize().map(|()| Self(items, buffer))
    }

    fn check(&self, stream: &Stream) -> Result {
        assert!(stream.download(&self.1)? == self.0, "the kernel and the loop disagree");
        Ok(())
    }
}

fn foreign(stream: &Stream, folder: &Path, name: &str) -> Result<Option<Kernel>> {
    let file = format!("{}.co", stream.device().properties().processor());
    Module::open(stream.device(), folder.join(file))?.kernel(name).map(Some)
}

pub struct Square {
    stream: Stream,
    launch: Launch,
    foreign: Option<Kernel>,
    input: Floats,
    output: Floats,
}

impl Square {
    pub fn new(device: Device, len: usize) -> Result<Self> {
        let (stream, launch) = (device.stream()?, Launch::over(len));
        let (input, output) = (Floats::new(&stream, len, 1)?, Floats::new(&stream, len, 2)?);
        Ok(Self { stream, launch, foreign: None, input, output })
    }

    pub fn striding(self) -> Self {
        let blocks = STRIDING_BLOCKS * self.stream.device().properties().multiprocessors;
        Self { launch: Launch::new(blocks, BLOCK), ..self }
    }
}

impl Work for Square {
    fn on_device(&mut self) -> Result {
        let Self { stream, launch, input, output, .. } = self;
        if let Some(kernel) = &self.foreign {
            let len = input.0.len();
            let values = [Value::input(&input.1), Value::output(&mut output.1), Value::of(&len)];
            // SAFETY: whoever names the folder vouches that its `square` has this signature.
            unsafe { kernel.launch(stream, *launch, &values) }?;
        } else {
            ruddle_probes::square(stream, *launch, &input.1, &mut output.1)?;
        }
        stream.synchronize()
    }

    fn on_host(&mut self) {
        for (out, x) in self.output.0.iter_mut().zip(black_box(&self.input.0)) {
            *out = x * x;
        }
    }

    fn check(&mut self) -> Result {
        self.on_host();
        self.output.check(&self.stream)
    }

    fn load(&mut self, folder: &Path) -> Result {
        foreign(&self.stream, folder, "square").map(|kernel| self.foreign = kernel)
    }
}

pub struct Sgemm {
    stream: Stream,
    side: usize,
    foreign: Option<Kernel>,
    matrices: [Floats; 3],
}

impl Sgemm {
    pub fn new(device: Device, side: usize) -> Result<Self> {
        let stream = device.stream()?;
        let [a, b, c] = [1, 2, 3].map(|seed| Floats::new(&stream, side * side, seed));
        Ok(Self { stream, side, foreign: None, matrices: [a?, b?, c?] })
    }
}

impl Work for Sgemm {
    fn on_device(&mut self) -> Result {
        let Self { stream, side, matrices: [Floats(_, a), Floats(_, b), Floats(_, c)], .. } = self;
        let (tiles, n) = (*side as u32 / SGEMM_TILE, *side as u32);
        if let Some(kernel) = &self.foreign {
            let values = [Value::input(&*a), Value::input(&*b), Value::output(c), Value::of(&n)];
            // SAFETY: whoever names the folder vouches that its `sgemm` has this signature.
            unsafe { kernel.launch(stream, Launch::new((tiles, tiles), BLOCK), &values) }?;
        } else {
            let launch = Launch::new((tiles, tiles), (16, 16));
            ruddle_samples::sgemm(stream, launch, &*a, &*b, c.rows_of(*side)?)?;
        }
        stream.synchronize()
    }

    /// In the order i, k, j, which the compiler vectorises.
    fn on_host(&mut self) {
        let ([Floats(a, _), Floats(b, _), Floats(c, _)], n) = (&mut self.matrices, self.side);
        for (sums, row) in c.chunks_mut(n).zip(black_box(&*a).chunks(n)) {
            sums.fill(0.0);
            for (factor, other) in row.iter().zip(b.chunks(n)) {
                sums.iter_mut().zip(other).for_each(|(sum, item)| *sum += factor * item);
            }
        }
    }

    fn check(&mut self) -> Result {
        self.on_host();
        self.matrices[2].check(&self.stream)
    }

    fn load(&mut self, folder: &Path) -> Result {
        foreign(&self.stream, folder, "sgemm").map(|kernel| self.foreign = kernel)
    }
}
