//! The processor that a kernel is being built for.

/// A processor. [`arch`] gives the one that the code runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch(u32);

/// The processor that this code runs on.
///
/// It is a constant in each target's code. A branch on it costs nothing, and the arm that is not
/// taken may call intrinsics that the target lacks.
#[inline(always)]
pub fn arch() -> Arch {
    #[cfg(target_arch = "amdgpu")]
    {
        crate::marker::markers! { "processor" => safe fn processor() -> u32; }
        Arch(processor())
    }
    #[cfg(target_arch = "nvptx64")]
    return Arch::NVIDIA;
    #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
    return Arch::HOST;
}

impl Arch {
    /// The CPU, for code that kernels and host share.
    pub const HOST: Self = Self(0);
    /// Any NVIDIA GPU.
    pub const NVIDIA: Self = Self(1);

    /// An AMD processor, by the digits of its name: gfx90a is `Arch::gfx(0x90a)`.
    pub const fn gfx(digits: u32) -> Self {
        Self(digits)
    }

    /// Whether this is an AMD GPU.
    #[inline(always)]
    pub const fn is_amd(self) -> bool {
        self.generation() != 0
    }

    /// 9 for gfx906 and gfx942, 11 for gfx1100, and so on; 0 unless this is an AMD GPU.
    #[inline(always)]
    pub const fn generation(self) -> u32 {
        (self.0 >> 12) * 10 + (self.0 >> 8 & 0xf)
    }

    /// Lanes in a wave: 64 on gfx9, and otherwise 32.
    #[inline(always)]
    pub const fn wave_size(self) -> u32 {
        if self.generation() == 9 { 64 } else { 32 }
    }

    /// Whether it has MFMA matrix cores: gfx908, gfx90a, gfx942 and gfx950.
    #[inline(always)]
    pub const fn has_mfma(self) -> bool {
        matches!(self.0, 0x908 | 0x90a | 0x942 | 0x950)
    }

    /// Whether it is gfx90a or a later one of those.
    #[inline(always)]
    pub(crate) const fn is_since_cdna2(self) -> bool {
        self.has_mfma() && self.0 != 0x908
    }
}
