//! The card that an emulated processor stands for, and where on it a wave is said to run.

use ruddle_contract::processor::Card;
use ruddle_object::{ComputeUnit, Kernel, Processor};

/// How the name of an emulated device begins. The HIP backend knows one by this.
pub const EMULATED: &str = "Emulated ";

/// The most devices that a machine has: an allocation keeps a bit for each.
pub const MOST_DEVICES: usize = u64::BITS as usize;

const SIMDS: u32 = 4;

/// What follows from the row of one of [`Processor::emulated`].
pub trait Emulated: Copy + Into<Processor> {
    /// Its card.
    fn card(self) -> Card {
        self.into().row().card.expect("an emulated processor has a card")
    }

    /// The name of its device.
    fn product(self) -> String {
        format!("{EMULATED}{}", self.into())
    }

    /// How many compute units it has.
    fn compute_units(self) -> u32 {
        self.card().multiprocessors * ComputeUnit::from(self.into()).in_multiprocessor()
    }

    /// How many blocks of `threads` threads it holds at once, with that much dynamic shared memory.
    fn resident_blocks(self, kernel: &Kernel, threads: u32, shared_bytes: u32) -> usize {
        let each = ComputeUnit::from(self.into()).resident_blocks(kernel, threads, shared_bytes);
        (each.max(1) * self.card().multiprocessors) as usize
    }

    /// The first of two for gfx9, and the second for its successors.
    fn pick<T>(self, cdna: T, rdna: T) -> T {
        if self.into().is_rdna() { rdna } else { cdna }
    }
}

impl Emulated for Processor {}

/// Where a wave runs. Workgroups are dealt to the multiprocessors in turn, and waves to the SIMDs.
#[derive(Clone, Copy)]
pub struct Placement {
    pub block: u32,
    pub wave: u32,
    pub waves_in_block: u32,
}

impl Placement {
    /// The register `HW_ID`, which RDNA calls `HW_ID1`.
    pub fn hardware_id(self, processor: Processor) -> u32 {
        let Card { multiprocessors, dies, engines, .. } = processor.card();
        let (unit, round) = (self.block % multiprocessors / dies, self.block / multiprocessors);
        let number = round.wrapping_mul(self.waves_in_block).wrapping_add(self.wave);
        let (simd, slot) = (number % SIMDS, number / SIMDS % processor.row().unit.waves_per_simd);
        let (engine, within) = (unit % engines, unit / engines);
        if processor.is_rdna() {
            let (array, pair) = (within % 2, within / 2);
            slot | simd << 8 | pair << 10 | array << 16 | engine << 18
        } else {
            slot | simd << 4 | within << 8 | engine << 13
        }
    }

    /// The register `XCC_ID`.
    pub fn die(self, processor: Processor) -> u32 {
        self.block % processor.card().multiprocessors % processor.card().dies
    }
}
