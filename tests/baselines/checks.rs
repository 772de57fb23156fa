//! What each baseline must compute. Sizes are odd wherever a kernel allows it.

use ruddle::{Buffer, Dim3, Kernel, Launch, Pod, Result, Stream, Value};
use ruddle_harness::same;

const BLOCK: usize = 256;

type Check = fn(&mut Bench) -> Result;

pub const ALL: [(&str, Check); 8] = [
    ("square", square),
    ("saxpy4", saxpy4),
    ("reduce_sum", reduce_sum),
    ("block_scan", block_scan),
    ("histogram", histogram),
    ("transpose", transpose),
    ("sgemm", sgemm),
    ("nbody", nbody),
];

pub struct Bench {
    kernel: Kernel,
    stream: Stream,
    random: fastrand::Rng,
}

impl Bench {
    pub fn new(kernel: Kernel) -> Result<Self> {
        Ok(Self { stream: kernel.device().stream()?, kernel, random: fastrand::Rng::with_seed(5) })
    }

    fn input<T: Pod>(
        &mut self,
        len: usize,
        next: fn(&mut fastrand::Rng) -> T,
    ) -> Result<(Vec<T>, Buffer<T>)> {
        let items: Vec<_> = (0..len).map(|_| next(&mut self.random)).collect();
        self.stream.upload(&items).map(|buffer| (items, buffer))
    }

    fn floats(&mut self, len: usize) -> Result<(Vec<f32>, Buffer<f32>)> {
        self.input(len, |random| random.f32() - 0.5)
    }

    fn poisoned<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.stream.zeros(len)?;
        self.stream.fill_bytes(&mut buffer, 0xff).map(|()| buffer)
    }

    fn launch(&self, grid: impl Into<Dim3>, values: &[Value]) -> Result {
        // SAFETY: each check passes its kernel's signature, and whoever names the folder vouches that
        // it holds those kernels.
        unsafe { self.kernel.launch(&self.stream, Launch::new(grid, BLOCK as u32), values) }
    }
}

/// For sums whose order the kernel chooses: each is within 1e-5 of the sum of its terms' sizes.
#[track_caller]
fn is_sum(got: f32, terms: impl Iterator<Item = f64>) {
    let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
    assert!((f64::from(got) - sum).abs() <= 1e-5 * size, "{got} is not {sum}");
}

fn square(bench: &mut Bench) -> Result {
    let n = 100_003usize;
    let ((x, input), mut out) = (bench.floats(n)?, bench.poisoned::<f32>(n)?);
    bench.launch(7, &[Value::input(&input), Value::output(&mut out), Value::of(&n)])?;
    same(&bench.stream.download(&out)?, x.iter().map(|x| x * x));
    Ok(())
}

fn saxpy4(bench: &mut Bench) -> Result {
    let (a, quads) = (1.7f32, 25_001usize);
    let ((x, input), (y, mut out)) = (bench.floats(4 * quads)?, bench.floats(4 * quads)?);
    bench.launch(
        7,
        &[Value::of(&a), Value::input(&input), Value::output(&mut out), Value::of(&quads)],
    )?;
    same(&bench.stream.download(&out)?, x.iter().zip(y).map(|(&x, y)| a.mul_add(x, y)));
    Ok(())
}

fn reduce_sum(bench: &mut Bench) -> Result {
    let (quads, blocks) = (5_001usize, 7);
    let ((x, input), mut out) = (bench.floats(4 * quads)?, bench.poisoned::<f32>(blocks)?);
    bench.launch(
        blocks as u32,
        &[Value::input(&input), Value::output(&mut out), Value::of(&quads)],
    )?;
    for (block, got) in bench.stream.download(&out)?.into_iter().enumerate() {
        is_sum(got, x.chunks(4 * BLOCK).skip(block).step_by(blocks).flatten().map(|&x| x.into()));
    }
    Ok(())
}

fn block_scan(bench: &mut Bench) -> Result {
    let n = 10_007usize;
    let ((x, input), mut out) =
        (bench.input(n, |random| random.u32(..))?, bench.poisoned::<u32>(n)?);
    bench.launch(
        n.div_ceil(BLOCK) as u32,
        &[Value::input(&input), Value::output(&mut out), Value::of(&n)],
    )?;
    let sums = (0..n).map(|i| x[i / BLOCK * BLOCK..=i].iter().copied().fold(0, u32::wrapping_add));
    same(&bench.stream.download(&out)?, sums);
    Ok(())
}

fn histogram(bench: &mut Bench) -> Result {
    let n = 100_003usize;
    let ((x, input), mut bins) =
        (bench.input(n, |random| random.u8(..))?, bench.stream.zeros::<u32>(256)?);
    bench.launch(7, &[Value::input(&input), Value::output(&mut bins), Value::of(&n)])?;
    let mut counts = [0; 256];
    x.into_iter().for_each(|byte| counts[usize::from(byte)] += 1);
    same(&bench.stream.download(&bins)?, counts);
    Ok(())
}

fn transpose(bench: &mut Bench) -> Result {
    let (rows, columns) = (77u32, 203u32);
    let len = (rows * columns) as usize;
    let ((x, input), mut out) = (bench.floats(len)?, bench.poisoned::<f32>(len)?);
    let values =
        [Value::input(&input), Value::output(&mut out), Value::of(&rows), Value::of(&columns)];
    bench.launch((columns.div_ceil(32), rows.div_ceil(32)), &values)?;
    let wanted = (0..rows * columns).map(|i| x[(i % rows * columns + i / rows) as usize]);
    same(&bench.stream.download(&out)?, wanted);
    Ok(())
}

fn sgemm(bench: &mut Bench) -> Result {
    let (side, n) = (192u32, 192);
    let ((a, left), (b, right)) = (bench.floats(n * n)?, bench.floats(n * n)?);
    let mut out = bench.poisoned::<f32>(n * n)?;
    let values =
        [Value::input(&left), Value::input(&right), Value::output(&mut out), Value::of(&side)];
    bench.launch((side / 64, side / 64), &values)?;
    let product =
        |i: usize| (0..n).fold(0.0, |sum, k| a[i / n * n + k].mul_add(b[k * n + i % n], sum));
    same(&bench.stream.download(&out)?, (0..n * n).map(product));
    Ok(())
}

fn nbody(bench: &mut Bench) -> Result {
    const SOFTENING: f64 = 1e-3;
    let n = 768u32;
    let (bodies, input) = bench.input(n as usize, |random| [(); 4].map(|()| random.f32()))?;
    let mut out = bench.poisoned::<[f32; 4]>(n as usize)?;
    bench.launch(
        n / BLOCK as u32,
        &[Value::input(&input), Value::output(&mut out), Value::of(&n)],
    )?;
    for (own, got) in bodies.iter().zip(bench.stream.download(&out)?) {
        let pull = |other: &[f32; 4]| {
            let apart = [0, 1, 2].map(|axis| f64::from(other[axis]) - f64::from(own[axis]));
            let squared = apart.iter().map(|d| d * d).sum::<f64>() + SOFTENING;
            apart.map(|d| d * f64::from(other[3]) / squared.powf(1.5))
        };
        (0..3).for_each(|axis| is_sum(got[axis], bodies.iter().map(|other| pull(other)[axis])));
        assert_eq!(got[3], 0.0);
    }
    Ok(())
}
