//! How many blocks of a kernel fit on a compute unit at once.

use crate::{Kernel, MAX_BLOCK};

/// The resources of one compute unit.
#[derive(Clone, Copy, Debug)]
pub struct ComputeUnit {
    wave_size: u32,
    simds: u32,
    waves_per_simd: u32,
    vgprs: u32,
    vgpr_granule: u32,
    sgprs: u32,
    shared_bytes: u32,
}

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

const CDNA: ComputeUnit = ComputeUnit {
    wave_size: 64,
    simds: 4,
    waves_per_simd: 8,
    vgprs: 512,
    vgpr_granule: 8,
    sgprs: 800,
    shared_bytes: 64 << 10,
};

const RDNA3: ComputeUnit = ComputeUnit {
    wave_size: 32,
    simds: 2,
    waves_per_simd: 16,
    vgprs: 1536,
    vgpr_granule: 24,
    sgprs: u32::MAX,
    shared_bytes: 64 << 10,
};

impl ComputeUnit {
    /// The compute unit of `processor`, if its figures are known.
    pub fn of(processor: &str) -> Option<Self> {
        match processor {
            "gfx90a" | "gfx942" => Some(CDNA),
            "gfx950" => Some(Self { shared_bytes: 160 << 10, ..CDNA }),
            "gfx1030" => Some(Self { vgprs: 1024, vgpr_granule: 16, ..RDNA3 }),
            "gfx1100" | "gfx1151" | "gfx1201" => Some(RDNA3),
            _ => None,
        }
    }

    /// Threads in a wave, unless a kernel asks for another size.
    pub fn wave_size(&self) -> u32 {
        self.wave_size
    }

    /// Its SIMDs.
    pub fn simds(&self) -> u32 {
        self.simds
    }

    /// The most waves that it holds.
    pub fn waves(&self) -> u32 {
        self.simds * self.waves_per_simd
    }

    /// Bytes of shared memory.
    pub fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    /// How many blocks of `block` threads, each with `dynamic_shared` further bytes of shared
    /// memory, can be resident. This is the formula of HIP's occupancy query.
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
        ((blocks * block.div_ceil(kernel.wave_size)).div_ceil(self.simds), bottleneck)
    }

    fn residence(&self, kernel: &Kernel, block: u32, dynamic_shared: u32) -> (u32, Bottleneck) {
        if !(1..=MAX_BLOCK).contains(&block) {
            return (0, Bottleneck::Waves);
        }
        // A wave of twice the native size fills two native registers with each of its own.
        let spread = (kernel.wave_size / self.wave_size).max(1);
        let fit =
            |total: u32, each: u32, granule: u32| total / granule / each.div_ceil(granule).max(1);
        let blocks = |waves: u32| {
            self.simds * waves.min(self.waves_per_simd) / block.div_ceil(kernel.wave_size)
        };
        let vgprs = fit(self.vgprs / spread, kernel.vgprs, self.vgpr_granule / spread);
        let shared = kernel.shared_bytes.saturating_add(dynamic_shared);
        let others = [
            (blocks(vgprs), Bottleneck::Vgprs),
            (blocks(fit(self.sgprs, kernel.sgprs, 16)), Bottleneck::Sgprs),
            (self.shared_bytes.checked_div(shared).unwrap_or(u32::MAX), Bottleneck::SharedMemory),
        ];
        let fewer = |least: (u32, _), it: (u32, _)| if it.0 < least.0 { it } else { least };
        others.into_iter().fold((blocks(u32::MAX), Bottleneck::Waves), fewer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks(processor: &str, vgprs: u32, block: u32, shared: u32) -> (u32, Bottleneck) {
        let unit = ComputeUnit::of(processor).unwrap();
        let kernel = Kernel {
            name: String::new(),
            symbol: String::new(),
            arguments: Vec::new(),
            argument_bytes: 0,
            shared_bytes: 0,
            scratch_bytes: 0,
            dynamic_stack: false,
            sgprs: 16,
            vgprs,
            wave_size: unit.wave_size,
            max_block: 1024,
            block: None,
        };
        unit.residence(&kernel, block, shared)
    }

    #[test]
    fn a_small_kernel_gets_what_hip_6_3_reports() {
        assert_eq!([1, 256, 1056].map(|block| blocks("gfx1100", 4, block, 0).0), [32, 4, 0]);
        assert_eq!([1, 256, 1056].map(|block| blocks("gfx942", 4, block, 0).0), [32, 8, 0]);
    }

    #[test]
    fn registers_and_shared_memory_each_limit_it() {
        // 129 registers round up to 136, of which a SIMD's 512 hold three.
        assert_eq!(blocks("gfx942", 129, 256, 0), (3, Bottleneck::Vgprs));
        assert_eq!(blocks("gfx942", 64, 256, 8 << 10), (8, Bottleneck::Waves));
        assert_eq!(blocks("gfx942", 4, 256, 33 << 10), (1, Bottleneck::SharedMemory));
        assert_eq!(blocks("gfx950", 4, 256, 33 << 10), (4, Bottleneck::SharedMemory));
    }
}
