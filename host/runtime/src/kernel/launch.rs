//! The shape of a launch, and its limits.

use crate::error::{refuse, within};
use crate::raw::{RawResult, Shape};
use crate::{Code, Dim3, Kernel};

/// An AMD dispatch packet counts the threads along each axis in 32 bits.
const MAX_THREADS: u64 = u32::MAX as u64;
/// `block_rank` is worked out in 32 bits, and who owns an item depends on that.
const MAX_BLOCKS: u64 = u32::MAX as u64;

/// How many threads run a kernel, and how.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Launch {
    size: Size,
    shared_bytes: u32,
    pub(super) cooperative: bool,
}

#[derive(Clone, Copy, Debug)]
enum Size {
    Items(usize),
    Matrix { rows: usize, columns: usize },
    Exact { grid: Dim3, block: Dim3 },
}

impl Launch {
    /// The block of [`over`](Self::over), where the kernel allows as many.
    #[doc(hidden)]
    pub const USUAL_BLOCK: u32 = 256;

    /// At least one thread for each of `items`, in blocks of the kernel's `block`, or else of 256
    /// or its `max_block`. With no items nothing runs.
    pub fn over(items: usize) -> Self {
        Self { size: Size::Items(items), shared_bytes: 0, cooperative: false }
    }

    /// At least one thread for each item of a matrix, with columns along x and rows along y. Blocks
    /// are the kernel's `block`, or else 16 by 16 as far as its `max_block` allows.
    pub fn over_2d(rows: usize, columns: usize) -> Self {
        Self { size: Size::Matrix { rows, columns }, ..Self::over(0) }
    }

    /// `grid` blocks of `block` threads. Each is a number, a pair or a triple. With no blocks nothing
    /// runs.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self { size: Size::Exact { grid: grid.into(), block: block.into() }, ..Self::over(0) }
    }

    /// Gives each block this much dynamic shared memory.
    #[doc(alias = "LDS")]
    pub fn shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Keeps all blocks resident together, so there may be at most [`Kernel::occupancy`] for each
    /// multiprocessor. A `#[kernel(cooperative)]` is always launched so.
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// Checks it against the kernel and its device. The drivers disagree on these errors.
    #[inline]
    pub(super) fn shape(self, kernel: &Kernel) -> RawResult<Shape> {
        const BAD: Code = Code::InvalidConfiguration;
        let Self { size, shared_bytes, cooperative } = self;
        let device = kernel.device().properties();
        let processor = std::fmt::from_fn(|f| f.write_str(device.processor()));
        let usual = Self::USUAL_BLOCK.min(kernel.max_block());
        let cover = |count: usize, unit, each: u32| {
            within(BAD, ("launch", count as u64, unit), MAX_THREADS, &processor)
                .map(|()| (count as u32).div_ceil(each))
        };
        let (grid, block): (Dim3, Dim3) = match size {
            Size::Exact { grid, block } => (grid, block),
            Size::Items(items) => {
                let block = kernel.block.unwrap_or(usual.into());
                (cover(items, "items", block.volume() as u32)?.into(), block)
            }
            Size::Matrix { rows, columns } => {
                let width = Self::USUAL_BLOCK.isqrt().min(usual);
                let block = kernel.block.unwrap_or((width, usual / width).into());
                ((cover(columns, "columns", block.x)?, cover(rows, "rows", block.y)?).into(), block)
            }
        };
        if let Some(only) = kernel.block.filter(|&only| only != block) {
            let [only, block] = [only, block].map(|Dim3 { x, y, z }| [x, y, z]);
            refuse!(
                InvalidConfiguration,
                "{kernel} runs only in blocks of {only:?}, not {block:?}"
            );
        }
        let (blocks, threads) = (grid.volume(), block.volume());
        let (grid, block) = ([grid.x, grid.y, grid.z], [block.x, block.y, block.z]);
        if threads == 0 {
            refuse!(InvalidConfiguration, "a block of {block:?} has no threads");
        }
        within(BAD, ("block", threads, "threads"), device.max_block.into(), &processor)?;
        let units = [
            ("threads along x", "blocks along x"),
            ("threads along y", "blocks along y"),
            ("threads along z", "blocks along z"),
        ];
        for (axis, (in_threads, in_blocks)) in units.into_iter().enumerate() {
            let (threads, blocks) = (u64::from(block[axis]), u64::from(grid[axis]));
            within(
                BAD,
                ("block", threads, in_threads),
                device.max_block_dim[axis].into(),
                &processor,
            )?;
            within(BAD, ("grid", blocks, in_blocks), device.max_grid_dim[axis].into(), &processor)?;
            within(BAD, ("grid", blocks * threads, in_threads), MAX_THREADS, &processor)?;
        }
        within(BAD, ("grid", blocks, "blocks"), MAX_BLOCKS, "a launch")?;
        kernel.check_shared(shared_bytes)?;
        within(
            Code::LaunchFailure,
            ("block", threads, "threads"),
            kernel.max_block().into(),
            kernel,
        )?;
        if cooperative {
            if !device.cooperative_launch {
                refuse!(
                    LaunchFailure,
                    "{} has no cooperative launch: its driver offers none, or HSA_CU_MASK or \
                     ROC_GLOBAL_CU_MASK is set",
                    kernel.device()
                );
            }
            let each = kernel.resident_blocks(threads as u32, shared_bytes)?;
            let limit = u64::from(each) * u64::from(device.multiprocessors);
            let of = format_args!("{kernel} in blocks of {threads} on {processor}");
            within(
                Code::CooperativeLaunchTooLarge,
                ("cooperative grid", blocks, "blocks"),
                limit,
                of,
            )?;
        }
        Ok(Shape { grid, block, shared_bytes, cooperative })
    }
}
