//! Counts of what a launch did.

use super::{Access, Class, Note, Verb};
use crate::Processor;
use crate::decode::Space;
use crate::registers::{EXEC, LANES, Registers, active};

const BANKS: usize = 32;
const BANK_BYTES: usize = 4;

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

/// [`Counters`] in the making.
pub struct Tally {
    pub counters: Counters,
    lanes: usize,
    /// Of the instruction in hand, which may make several accesses: its lines, and whether it has
    /// reached global, shared and scratch memory.
    lines: Vec<u64>,
    reached: [bool; 3],
}

impl Tally {
    pub fn new(kernel: &str, processor: Processor, lanes: usize) -> Self {
        let cache_line_bytes = processor.cache_line_bytes();
        let counters = Counters { kernel: kernel.into(), cache_line_bytes, ..Counters::default() };
        Self { counters, lanes, lines: Vec::new(), reached: [false; 3] }
    }

    pub fn instruction(&mut self, note: &Note, registers: &Registers) {
        let Counters { instructions, active_lanes, lanes, .. } = &mut self.counters;
        *match note.class {
            Class::Scalar => &mut instructions.scalar,
            Class::Vector => &mut instructions.vector,
            Class::Matrix => &mut instructions.matrix,
            Class::ScalarMemory => &mut instructions.scalar_memory,
            Class::VectorMemory => &mut instructions.vector_memory,
            Class::Shared => &mut instructions.shared_memory,
            Class::Branch => &mut instructions.branch,
            Class::Control => &mut instructions.control,
        } += 1;
        if let Class::Vector | Class::VectorMemory | Class::Shared = note.class {
            *active_lanes += u64::from((registers.pair(EXEC) << (64 - self.lanes)).count_ones());
            *lanes += self.lanes as u64;
        }
        self.lines.clear();
        self.reached = [false; 3];
    }

    pub fn scalar_load(&mut self, bytes: usize) {
        self.counters.scalar.accesses += 1;
        self.counters.scalar.bytes_read += bytes as u64;
    }

    pub fn access(&mut self, access: &Access) {
        let counters = &mut self.counters;
        let (traffic, reached) = match access.space {
            Space::Shared => (&mut counters.shared, &mut self.reached[1]),
            Space::Scratch => (&mut counters.scratch, &mut self.reached[2]),
            _ => (&mut counters.global, &mut self.reached[0]),
        };
        let bytes = access.bytes as u64 * u64::from(access.exec.count_ones());
        traffic.accesses += u64::from(!std::mem::replace(reached, true));
        traffic.bytes_read += if let Verb::Store { .. } = access.verb { 0 } else { bytes };
        traffic.bytes_written += if access.writes() { bytes } else { 0 };
        if access.space == Space::Shared {
            counters.bank_conflicts += bank_conflicts(access);
        } else if access.space == Space::Global {
            let shift = counters.cache_line_bytes.ilog2();
            for address in active(access.exec).map(|lane| access.addresses[lane]) {
                for line in address >> shift..=(address + access.bytes as u64 - 1) >> shift {
                    if !self.lines.iter().rev().any(|&known| known == line) {
                        self.lines.push(line);
                        counters.cache_lines += 1;
                    }
                }
            }
        }
    }
}

/// The banks serve as many consecutive lanes at once as they have bytes for. Lanes that load or
/// store one word share a pass, and those that update it do not.
fn bank_conflicts(access: &Access) -> u64 {
    let group = (BANKS * BANK_BYTES / access.bytes.next_power_of_two()).min(LANES);
    let conflicts = |first: usize| {
        let (mut words, mut passes) = (Vec::with_capacity(2 * BANKS), [0u64; BANKS]);
        for lane in active(access.exec & u32::MAX >> (LANES - group) << first) {
            let start = access.addresses[lane] as usize;
            words.extend(start / BANK_BYTES..(start + access.bytes).div_ceil(BANK_BYTES));
        }
        if !matches!(access.verb, Verb::Atomic { .. }) {
            words.sort_unstable();
            words.dedup();
        }
        words.iter().for_each(|word| passes[word % BANKS] += 1);
        passes.into_iter().max().unwrap_or(0).saturating_sub(1)
    };
    (0..LANES).step_by(group).map(conflicts).sum()
}
