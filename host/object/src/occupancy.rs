//! How many blocks of a kernel fit on a multiprocessor at once.
//!
//! This is the chip's count, which HIP's query overstates: up to 7.2 that leaves out the trap handler's
//! SGPRs and the granule of LDS. A cooperative grid of HIP's size may then never be all resident.

use ruddle_contract::processor::Processor;

use crate::{Kernel, MAX_BLOCK};

/// What the trap handler takes from each of gfx9's waves. It is also their granule.
const TRAP_SGPRS: u32 = 16;
/// What HIP calls a multiprocessor has this many: a compute unit of gfx9, or a workgroup processor.
const MULTIPROCESSOR_SIMDS: u32 = 4;

/// A processor's compute unit, as a home for blocks.
#[derive(Clone, Copy, Debug)]
pub struct ComputeUnit(Processor);

/// What keeps a compute unit from holding another block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bottleneck {
    /// It has no place for more waves, whatever they use.
    Waves,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Shared memory.
    SharedMemory,
}

impl From<Processor> for ComputeUnit {
    fn from(processor: Processor) -> Self {
        Self(processor)
    }
}

impl ComputeUnit {
    /// That of the processor which has this name.
    pub fn of(processor: &str) -> Option<Self> {
        Processor::named(processor).map(Self)
    }

    /// Threads in a wave, unless a kernel asks for another size.
    pub fn wave_size(&self) -> u32 {
        self.0.wave_size()
    }

    /// Its SIMDs.
    pub fn simds(&self) -> u32 {
        self.0.row().unit.simds
    }

    /// The most waves that it holds.
    pub fn waves(&self) -> u32 {
        self.0.row().unit.simds * self.0.row().unit.waves_per_simd
    }

    /// How many of them make what HIP calls a multiprocessor.
    pub fn in_multiprocessor(&self) -> u32 {
        MULTIPROCESSOR_SIMDS / self.0.row().unit.simds
    }

    /// Bytes of shared memory.
    pub fn shared_bytes(&self) -> u32 {
        self.0.row().unit.lds_bytes
    }

    /// How many blocks of `block` threads, each with `dynamic_shared` further bytes of shared
    /// memory, can be resident on a multiprocessor.
    pub fn resident_blocks(&self, kernel: &Kernel, block: u32, dynamic_shared: u32) -> u32 {
        self.residence(kernel, block, dynamic_shared).0
    }

    /// How many waves of the [`resident_blocks`](Self::resident_blocks) the fullest SIMD has, and why
    /// there are no more.
    pub fn waves_per_simd(
        &self,
        kernel: &Kernel,
        block: u32,
        dynamic_shared: u32,
    ) -> (u32, Bottleneck) {
        let (blocks, bottleneck) = self.residence(kernel, block, dynamic_shared);
        ((blocks * block.div_ceil(kernel.wave_size)).div_ceil(MULTIPROCESSOR_SIMDS), bottleneck)
    }

    fn residence(&self, kernel: &Kernel, block: u32, dynamic_shared: u32) -> (u32, Bottleneck) {
        if !(1..=MAX_BLOCK).contains(&block) {
            return (0, Bottleneck::Waves);
        }
        let unit = self.0.row().unit;
        // In WGP mode the compute units pool what they have, and otherwise each takes whole blocks.
        let is_pooled = kernel.descriptor.is_some_and(|it| it.wgp_mode());
        let (pools, units) =
            if is_pooled { (1, self.in_multiprocessor()) } else { (self.in_multiprocessor(), 1) };
        let fit =
            |total: u32, each: u32, granule: u32| total / granule / each.div_ceil(granule).max(1);
        let blocks = |waves: u32| {
            units * unit.simds * waves.min(unit.waves_per_simd) / block.div_ceil(kernel.wave_size)
        };
        let by_shared = match kernel.shared_bytes.saturating_add(dynamic_shared) {
            0 => u32::MAX,
            bytes if bytes > unit.lds_bytes => 0,
            bytes => fit(units * unit.lds_bytes, bytes, unit.lds_granule),
        };
        // A wave of twice the native size fills two native registers with each of its own.
        let spread = (kernel.wave_size / self.wave_size()).max(1);
        let (vgpr_blocks, sgprs) =
            kernel.descriptor.map_or((0, 0), |it| (it.vgpr_blocks(), it.sgprs()));
        let vgprs = kernel.vgprs.max(vgpr_blocks * unit.vgpr_block / spread);
        let sgprs = kernel.sgprs.max(sgprs).saturating_add(TRAP_SGPRS);
        // Shared memory comes first, because LLVM reserves spare registers where that is the limit.
        let others = [
            (by_shared, Bottleneck::SharedMemory),
            (
                blocks(fit(unit.vgprs / spread, vgprs, unit.vgpr_granule / spread)),
                Bottleneck::Vgprs,
            ),
            (
                blocks(unit.sgprs.map_or(u32::MAX, |all| fit(all, sgprs, TRAP_SGPRS))),
                Bottleneck::Sgprs,
            ),
        ];
        let fewer = |least: (u32, _), it: (u32, _)| if it.0 < least.0 { it } else { least };
        let (each, bottleneck) =
            others.into_iter().fold((blocks(u32::MAX), Bottleneck::Waves), fewer);
        (pools * each, bottleneck)
    }
}

#[cfg(test)]
mod tests {
    use super::Bottleneck::{Sgprs, SharedMemory, Vgprs, Waves};
    use super::*;
    use crate::Descriptor;

    /// The bit of `COMPUTE_PGM_RSRC1` that LLVM sets by default on RDNA.
    const WGP_MODE: u32 = 1 << 29;

    fn kernel(processor: &str, [vgprs, sgprs]: [u32; 2], rsrc1: u32) -> (ComputeUnit, Kernel) {
        let (unit, mut descriptor) = (ComputeUnit::of(processor).unwrap(), [0; 64]);
        descriptor[48..52].copy_from_slice(&rsrc1.to_le_bytes());
        let kernel = Kernel {
            name: String::new(),
            symbol: String::new(),
            arguments: Vec::new(),
            argument_bytes: 0,
            shared_bytes: 0,
            scratch_bytes: 0,
            dynamic_stack: false,
            sgprs,
            vgprs,
            wave_size: unit.wave_size(),
            max_block: 1024,
            block: None,
            kind: String::new(),
            descriptor: Some(Descriptor::new(0, &descriptor)),
        };
        (unit, kernel)
    }

    fn blocks(processor: &str, registers: [u32; 2], block: u32, shared: u32) -> (u32, Bottleneck) {
        let (unit, kernel) = kernel(processor, registers, WGP_MODE);
        unit.residence(&kernel, block, shared)
    }

    #[test]
    fn a_small_kernel_fills_the_wave_slots() {
        assert_eq!([1, 256, 1056].map(|block| blocks("gfx1100", [4, 16], block, 0).0), [64, 8, 0]);
        assert_eq!([1, 256, 1056].map(|block| blocks("gfx942", [4, 16], block, 0).0), [32, 8, 0]);
        assert!(Processor::ALL.iter().all(|it| blocks(it.name(), [4, 16], 1024, 0) == (2, Waves)));
    }

    #[test]
    fn registers_and_shared_memory_each_limit_it() {
        // 129 registers round up to 136, of which a SIMD's 512 hold three.
        assert_eq!(blocks("gfx942", [129, 16], 256, 0), (3, Vgprs));
        assert_eq!(blocks("gfx942", [64, 16], 256, 8 << 10), (8, Waves));
        assert_eq!(blocks("gfx942", [4, 16], 256, 33 << 10), (1, SharedMemory));
        assert_eq!(blocks("gfx950", [4, 16], 256, 33 << 10), (4, SharedMemory));
        // 97 round up to 120 of 1536, or to 112 of 1024.
        assert_eq!(["gfx1100", "gfx1102"].map(|it| blocks(it, [97, 16], 32, 0).0), [48, 36]);
    }

    /// AMD measured 28 blocks for 92 SGPRs.
    #[test]
    fn the_trap_handler_takes_sgprs_on_gfx9() {
        let counts = [80, 81, 92, 96, 97].map(|sgprs| blocks("gfx942", [4, sgprs], 64, 0));
        assert_eq!(counts, [(32, Waves), (28, Sgprs), (28, Sgprs), (28, Sgprs), (24, Sgprs)]);
        assert_eq!(blocks("gfx1100", [4, 106], 32, 0), (64, Waves));
    }

    #[test]
    fn shared_memory_is_rounded_up_to_its_granule() {
        let count = |processor, bytes| blocks(processor, [4, 16], 64, bytes).0;
        assert_eq!([2048, 2049].map(|bytes| count("gfx942", bytes)), [32, 25]);
        assert_eq!([5120, 5121].map(|bytes| count("gfx950", bytes)), [32, 25]);
        assert_eq!([4096, 4097, 65536, 65537].map(|it| count("gfx1100", it)), [32, 25, 2, 0]);
    }

    #[test]
    fn in_cu_mode_a_block_takes_from_one_compute_unit() {
        let count = |mode| {
            let (unit, kernel) = kernel("gfx1100", [4, 16], mode);
            [(64, 40 << 10), (640, 0)]
                .map(|(block, bytes)| unit.resident_blocks(&kernel, block, bytes))
        };
        assert_eq!([WGP_MODE, 0].map(count), [[3, 3], [2, 2]]);
    }

    #[test]
    fn registers_that_the_descriptor_reserves_count_though_unused() {
        let count = |rsrc1| {
            let (unit, kernel) = kernel("gfx942", [4, 16], rsrc1);
            unit.residence(&kernel, 256, 0)
        };
        // 17 blocks of 8 VGPRs, and 13 of 8 SGPRs.
        assert_eq!([16, 12 << 6].map(count), [(3, Vgprs), (6, Sgprs)]);
    }
}
