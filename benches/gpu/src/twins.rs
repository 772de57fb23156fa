//! The eight kernels that exist in Rust and in C++: their sizes, launches and right results.

use ruddle::{Dim3, Kernel, Launch, Result};
use ruddle_samples::{self as rust, BLOCK, SGEMM_TILE, SOFTENING, TRANSPOSE_TILE};

use crate::trial::{Trial, items};

const THREADS: usize = BLOCK as usize;
const FACTOR: f32 = 1.7;
/// Where an item takes thousands of terms, about this many are worked out. The rest must be numbers.
const SAMPLES: usize = 40_000;

/// The grid, and the words of each input and of the output.
type Shape = (Dim3, Vec<usize>, usize);

/// A kernel in both languages.
pub struct Twin {
    /// Its name in both.
    pub name: &'static str,
    /// For each [`Size`](crate::Size), its items, or its rows and columns. Where the threads stride,
    /// each has as many items in the counted size as it has in the timed size on an H100.
    pub(crate) sizes: [[usize; 2]; 3],
    pub(crate) has_floats: bool,
    /// From the sizes, and the blocks of a grid whose threads stride.
    pub(crate) shape: fn([usize; 2], u32) -> Shape,
    pub(crate) reset: fn(&mut Trial) -> Result,
    pub(crate) rust: fn(&mut Trial) -> Result,
    pub(crate) cpp: fn(&mut Trial, &Kernel) -> Result,
    pub(crate) first_wrong: fn(&Trial, &[u32]) -> Option<usize>,
}

/// All eight.
pub static TWINS: [Twin; 8] =
    [SQUARE, SAXPY4, REDUCE_SUM, BLOCK_SCAN, HISTOGRAM, TRANSPOSE, SGEMM, NBODY];

const fn lengths([odd, counted, timed]: [usize; 3]) -> [[usize; 2]; 3] {
    [[odd, 1], [counted, 1], [timed, 1]]
}

fn poison(it: &mut Trial) -> Result {
    it.stream.fill_bytes(&mut it.output, 0xff)
}

fn differs(got: &[u32], wanted: impl Iterator<Item = u32>) -> Option<usize> {
    got.iter().zip(wanted).position(|(&got, wanted)| got != wanted)
}

/// For sums whose order the kernel chooses: whether it is within 1e-5 of the sum of its terms' sizes.
fn is_sum(got: u32, terms: impl Iterator<Item = f64>) -> bool {
    let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
    (f64::from(f32::from_bits(got)) - sum).abs() <= 1e-5 * size
}

/// The first item that is no number, or that is among about `samples` and not `is_right`.
fn sampled(got: &[u32], samples: usize, is_right: impl Fn(usize) -> bool) -> Option<usize> {
    let every = (got.len() / samples) | 1;
    (0..got.len())
        .find(|&i| !f32::from_bits(got[i]).is_finite() || (i % every == 0 && !is_right(i)))
}

const SQUARE: Twin = Twin {
    name: "square",
    sizes: lengths([100_003, 248 * 2 * THREADS, 1 << 28]),
    has_floats: true,
    shape: |[n, _], blocks| (blocks.into(), vec![n], n),
    reset: poison,
    rust: |it| {
        let launch = it.launch_shape();
        rust::square(&it.stream, launch, items(&it.inputs[0])?, it.output.slice_mut(..).cast()?)
    },
    cpp: |it, kernel| it.foreign(kernel, &[], 1, &[it.size[0]]),
    first_wrong: |it, got| differs(got, it.host::<f32>(0).iter().map(|x| (x * x).to_bits())),
};

/// [`SQUARE`] as it is written for speed. It has no C++, and is timed against a copy.
pub static SQUARE4: Twin = Twin {
    name: "square4",
    sizes: lengths([100_004, 100_004, 1 << 28]),
    shape: |[n, _], _| (((n / 4).div_ceil(THREADS) as u32).into(), vec![n], n),
    rust: |it| {
        let launch = it.launch_shape();
        rust::square4(&it.stream, launch, items(&it.inputs[0])?, it.output.slice_mut(..).cast()?)
    },
    ..SQUARE
};

const SAXPY4: Twin = Twin {
    name: "saxpy4",
    sizes: lengths([25_001, 62 * 2 * THREADS, 1 << 26]),
    has_floats: true,
    shape: |[n, _], blocks| (blocks.into(), vec![4 * n; 2], 4 * n),
    reset: |it| it.stream.copy(&it.inputs[1], &mut it.output),
    rust: |it| {
        let (launch, x) = (it.launch_shape(), items(&it.inputs[0])?);
        rust::saxpy4(&it.stream, launch, FACTOR, x, it.output.slice_mut(..).cast()?)
    },
    cpp: |it, kernel| it.foreign(kernel, &[FACTOR], 1, &[it.size[0]]),
    first_wrong: |it, got| {
        let pairs = it.host::<f32>(0).iter().zip(it.host(1));
        differs(got, pairs.map(|(&x, &y)| FACTOR.mul_add(x, y).to_bits()))
    },
};

const REDUCE_SUM: Twin = Twin {
    name: "reduce_sum",
    sizes: lengths([5_001, 62 * 2 * THREADS, 1 << 26]),
    has_floats: true,
    shape: |[n, _], blocks| (blocks.into(), vec![4 * n], blocks as usize),
    reset: poison,
    rust: |it| {
        let launch = it.launch_shape();
        rust::reduce_sum(&it.stream, launch, items(&it.inputs[0])?, it.output.slice_mut(..).cast()?)
    },
    cpp: |it, kernel| it.foreign(kernel, &[], 1, &[it.size[0]]),
    first_wrong: |it, got| {
        let own = |block| it.host::<f32>(0).chunks(4 * THREADS).skip(block).step_by(got.len());
        (0..got.len()).find(|&block| !is_sum(got[block], own(block).flatten().map(|&x| x.into())))
    },
};

const BLOCK_SCAN: Twin = Twin {
    name: "block_scan",
    sizes: lengths([10_007, 16 * THREADS, 1 << 28]),
    has_floats: false,
    shape: |[n, _], _| ((n.div_ceil(THREADS) as u32).into(), vec![n], n),
    reset: poison,
    rust: |it| rust::block_scan(&it.stream, it.launch_shape(), &it.inputs[0], &mut it.output),
    cpp: |it, kernel| it.foreign(kernel, &[], 1, &[it.size[0]]),
    first_wrong: |it, got| {
        let add = |sum: &mut u32, &item: &u32| {
            *sum = sum.wrapping_add(item);
            Some(*sum)
        };
        differs(got, it.host(0).chunks(THREADS).flat_map(|block| block.iter().scan(0, add)))
    },
};

const HISTOGRAM: Twin = Twin {
    name: "histogram",
    sizes: lengths([100_003, 248 * 2 * THREADS, 1 << 28]),
    has_floats: false,
    shape: |[n, _], blocks| (blocks.into(), vec![n.div_ceil(4)], 256),
    reset: |it| it.stream.fill(&mut it.output, 0),
    rust: |it| {
        let bytes = items::<u8>(&it.inputs[0])?.slice(..it.size[0]);
        rust::histogram(&it.stream, it.launch_shape(), bytes, &it.output)
    },
    cpp: |it, kernel| it.foreign(kernel, &[], 1, &[it.size[0]]),
    first_wrong: |it, got| {
        let mut counts = [0; 256];
        it.host::<u8>(0)[..it.size[0]].iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        differs(got, counts.into_iter())
    },
};

const TRANSPOSE: Twin = Twin {
    name: "transpose",
    sizes: [[77, 203], [128, 128], [16384, 16384]],
    has_floats: true,
    shape: |[rows, columns], _| {
        let [down, across] = [rows, columns].map(|it| (it as u32).div_ceil(TRANSPOSE_TILE));
        ((across, down).into(), vec![rows * columns], rows * columns)
    },
    reset: poison,
    rust: |it| {
        let (from, to) = (items::<f32>(&it.inputs[0])?, items::<f32>(&it.output)?);
        let (from, to) = (from.matrix_of(it.size[1])?, to.matrix_of(it.size[0])?);
        rust::transpose(&it.stream, it.launch_shape(), from, to)
    },
    cpp: |it, kernel| it.foreign(kernel, &[], 1, &it.size.map(|it| it as u32)),
    first_wrong: |it, got| {
        let ([rows, columns], from) = (it.size, it.host(0));
        differs(got, (0..columns).flat_map(|x| (0..rows).map(move |y| from[y * columns + x])))
    },
};

const SGEMM: Twin = Twin {
    name: "sgemm",
    sizes: lengths([192, 512, 4096]),
    has_floats: true,
    shape: |[n, _], _| {
        ((n as u32 / SGEMM_TILE, n as u32 / SGEMM_TILE).into(), vec![n * n; 2], n * n)
    },
    reset: poison,
    rust: |it| {
        let (a, b) = (items::<f32>(&it.inputs[0])?, items::<f32>(&it.inputs[1])?);
        let c = it.output.slice_mut(..).cast()?.rows_of(it.size[0])?;
        rust::sgemm(&it.stream, Launch::new(it.grid, (16, 16)), a, b, c)
    },
    cpp: |it, kernel| it.foreign(kernel, &[], 2, &[it.size[0] as u32]),
    first_wrong: |it, got| {
        let (a, b, n) = (it.host::<f32>(0), it.host::<f32>(1), it.size[0]);
        let product = |i: usize| {
            (0..n).fold(0.0f32, |sum, k| a[i / n * n + k].mul_add(b[k * n + i % n], sum))
        };
        sampled(got, SAMPLES, |i| got[i] == product(i).to_bits())
    },
};

const NBODY: Twin = Twin {
    name: "nbody",
    sizes: lengths([768, 1024, 131_072]),
    has_floats: true,
    shape: |[n, _], _| (((n / THREADS) as u32).into(), vec![4 * n], 4 * n),
    reset: poison,
    rust: |it| {
        let launch = it.launch_shape();
        rust::nbody(&it.stream, launch, items(&it.inputs[0])?, it.output.slice_mut(..).cast()?)
    },
    cpp: |it, kernel| it.foreign(kernel, &[], 1, &[it.size[0] as u32]),
    first_wrong: |it, got| {
        let bodies = it.host::<[f32; 4]>(0);
        let pull = |own: &[f32; 4], other: &[f32; 4], axis: usize| {
            let apart = [0, 1, 2].map(|axis| f64::from(other[axis]) - f64::from(own[axis]));
            let squared = apart.iter().map(|d| d * d).sum::<f64>() + f64::from(SOFTENING);
            apart[axis] * f64::from(other[3]) / (squared * squared.sqrt())
        };
        sampled(got, SAMPLES / 10, |i| match i % 4 {
            3 => got[i] == 0,
            axis => is_sum(got[i], bodies.iter().map(|other| pull(&bodies[i / 4], other, axis))),
        })
    },
};
