//! What a device allows a block, and how its shared memory serves a wave.

use ruddle::Properties;
use ruddle_contract::processor::{Family, Processor};
pub use ruddle_fft_kernels::program::LINE_BYTES;
use ruddle_fft_kernels::program::{NARROW, WIDE};
use ruddle_fft_kernels::{NVIDIA_STATIC_BYTES, has_wide, max_block};

/// The usual size of a tile. Many such blocks fit on a multiprocessor, and hide each other's barriers.
const TILE_BYTES: usize = 16 << 10;

/// Which of 32 lanes shared memory serves at once, as masks, and how many complex numbers its banks hold.
/// docs/checking.md has AMD's rule. NVIDIA's is that of AMD's stores.
#[derive(Clone, Copy, Debug)]
pub struct Phases {
    pub lanes: &'static [u32],
    pub banks: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub is_amd: bool,
    /// The size of a complex number.
    pub bytes: usize,
    /// The complex numbers that a block's shared memory holds.
    pub room: usize,
    /// Those that a tile should have.
    pub tile: usize,
    /// The largest radix of the kernel's instance.
    pub radix: usize,
    /// Whether the device has the wide instance for this precision.
    pub has_wide: bool,
    /// The threads of the largest block, which are about all that a multiprocessor has registers for.
    pub threads: usize,
    pub wave: usize,
    pub loads: Phases,
    pub stores: Phases,
}

impl Limits {
    pub fn new(device: &Properties, bytes: usize) -> Self {
        let processor = Processor::named(device.processor());
        let has_wide_loads = processor.is_some_and(|it| it.row().unit.lds_banks == 64);
        let crosses = processor.is_some_and(|it| it.family() < Family::Gfx12);
        let phases = |lanes: &'static [u32]| Phases { lanes, banks: 32 / lanes.len() };
        let stores = phases(match bytes {
            8 => &[0x0000_ffff, 0xffff_0000],
            _ => &[0x0000_00ff, 0x0000_ff00, 0x00ff_0000, 0xff00_0000],
        });
        let loads = match bytes {
            8 if has_wide_loads => phases(&[u32::MAX]),
            16 if has_wide_loads => phases(&[0x0ff0_f00f, 0xf00f_0ff0]),
            16 if crosses => phases(&[0x00f0_000f, 0x000f_00f0, 0xf000_0f00, 0x0f00_f000]),
            _ => stores,
        };
        let is_amd = !device.is_nvidia();
        Self {
            is_amd,
            bytes,
            room: (device.shared_bytes as usize - if is_amd { 0 } else { NVIDIA_STATIC_BYTES })
                / bytes,
            tile: TILE_BYTES / bytes,
            radix: NARROW,
            has_wide: bytes == 8
                && has_wide(is_amd, |feature| processor.is_some_and(|it| it.has(feature))),
            threads: max_block(bytes / 2, NARROW) as usize,
            wave: device.wave_size as usize,
            loads,
            stores,
        }
    }

    /// Those of the kernel's wide instance, if there is one.
    pub fn wide(self) -> Option<Self> {
        let threads = max_block(self.bytes / 2, WIDE) as usize;
        self.has_wide.then_some(Self { radix: WIDE, threads, ..self })
    }

    /// The complex numbers in a tile that leaves room for one more on its multiprocessor.
    pub fn half_room(&self) -> usize {
        self.room / 2
    }
}
