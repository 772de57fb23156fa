//! Counts of what a launch did.

/// What a launch did. These are counts, and imply no timing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The kernel.
    pub kernel: String,
    /// The waves that it began.
    pub waves: u64,
    /// The instructions that they ran.
    pub instructions: Instructions,
    /// The sum of the active lanes of the vector, vector memory and shared memory instructions.
    pub active_lanes: u64,
    /// The same, had all lanes been active.
    pub lanes: u64,
    /// What vector instructions moved in global memory.
    pub global: Traffic,
    /// What they moved in shared memory.
    pub shared: Traffic,
    /// What they moved in scratch memory.
    pub scratch: Traffic,
    /// What scalar loads moved, once for each wave. The kernel's arguments are among it.
    pub scalar: Traffic,
    /// The sum, over the accesses in [`global`](Self::global), of the cache lines that each touched.
    pub cache_lines: u64,
    /// The size of such a line.
    pub cache_line_bytes: u32,
    /// The further passes that accesses to shared memory needed because lanes met in a bank.
    pub bank_conflicts: u64,
    /// The matrix instructions that a wave ran before it had waited for all of its loads of global memory.
    pub products_beside_loads: u64,
}

/// Instructions by class, each counted once for its wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instructions {
    /// Scalar arithmetic and moves.
    pub scalar: u64,
    /// Vector arithmetic and moves. A dual-issue pair is one.
    pub vector: u64,
    /// WMMA and MFMA.
    pub matrix: u64,
    /// Scalar loads.
    pub scalar_memory: u64,
    /// Global, flat, scratch and buffer instructions.
    pub vector_memory: u64,
    /// `ds_` instructions.
    pub shared_memory: u64,
    /// Branches, taken or not, calls and returns.
    pub branch: u64,
    /// Waits, barriers, cache control, hints, and the end of the program.
    pub control: u64,
}

/// The accesses to one kind of memory. An atomic update both reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The instructions, each counted once for its wave, in which any lane reached it.
    pub accesses: u64,
    /// Summed over the lanes.
    pub bytes_read: u64,
    /// Likewise.
    pub bytes_written: u64,
}

impl Instructions {
    /// Those of all classes.
    pub fn total(&self) -> u64 {
        let memory = self.scalar_memory + self.vector_memory + self.shared_memory;
        self.scalar + self.vector + self.matrix + memory + self.branch + self.control
    }
}

fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Counters {
    /// The share of lanes that were active, from 0 to 1.
    pub fn active_share(&self) -> f64 {
        ratio(self.active_lanes, self.lanes)
    }

    /// The mean number of cache lines that an access to global memory touched, or 0 if there was none.
    pub fn lines_per_access(&self) -> f64 {
        ratio(self.cache_lines, self.global.accesses)
    }
}
