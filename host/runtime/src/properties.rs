//! What a device is, and its limits.

/// What a [`Device`](crate::Device) is, and its limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// The processor and its features, such as `gfx942:sramecc+:xnack-` or `sm_90`.
    pub architecture: String,
    /// Whether it is the emulator, alone or under HIP. Its timings say nothing about a GPU.
    pub emulated: bool,
    /// Threads in a wave.
    #[doc(alias = "wavefront", alias = "warpSize")]
    pub wave_size: u32,
    /// Compute units. HIP counts them in pairs on RDNA. On a real gfx90a, it leaves out the few that
    /// a cooperative grid cannot count on.
    #[doc(alias = "CU", alias = "WGP")]
    pub multiprocessors: u32,
    /// The most threads in a block.
    #[doc(alias = "workgroup")]
    pub max_block: u32,
    /// The most threads that a multiprocessor holds at once.
    pub max_threads_per_multiprocessor: u32,
    /// The most threads along each axis of a block.
    pub max_block_dim: [u32; 3],
    /// The most blocks along each axis of a grid.
    pub max_grid_dim: [u32; 3],
    /// The most shared memory for a block, static and dynamic together.
    #[doc(alias = "LDS")]
    pub shared_bytes: u32,
    /// The size of its memory. Emulated devices all use the host's.
    pub memory_bytes: u64,
    /// Ticks of `wall_clock` in a millisecond.
    pub wall_clock_khz: u32,
    /// Whether it can launch cooperatively.
    pub cooperative_launch: bool,
    /// Whether it has managed memory.
    pub managed_memory: bool,
    /// Whether its atomics in pinned and managed memory are atomic for the host and for other devices
    /// too. If not, a launch with an atomic view there is ordered against those of other devices, or is
    /// refused where even its own updates would be lost.
    pub host_atomics: bool,
    /// Whether a capture can fork to another device. Every backend can.
    pub multi_device_graphs: bool,
}

impl Properties {
    /// The architecture without its features, such as `gfx942`.
    pub fn processor(&self) -> &str {
        self.architecture.split_once(':').map_or(&self.architecture, |(processor, _)| processor)
    }

    /// Whether it is one of NVIDIA's GPUs, which runs PTX.
    pub fn is_nvidia(&self) -> bool {
        self.architecture.starts_with("sm_")
    }
}
