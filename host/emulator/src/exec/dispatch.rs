//! What the runtime and the hardware set up before a kernel's first instruction.
//!
//! It follows "Initial Kernel Execution State" and the hidden arguments in LLVM's AMDGPU usage guide.

use std::time::Instant;

use ruddle_object::{Descriptor, Family, Feature, Kernel, Processor, UserRegister};

use crate::card::Emulated;
use crate::exec::module::{MAX_SCRATCH_BYTES, Module};
use crate::isa::buffer::Resource;
use crate::isa::lanes::vectorised;
use crate::lower::TEMPORARIES;
use crate::lower::program::Program;
use crate::memory::{Allocation, Bytes};
use crate::options::Options;
use crate::report::{Cause, Fault, LaneFault, Site};
use crate::state::lockstep::Lockstep;
use crate::state::mode;
use crate::state::registers::{
    ALL_LANES, BLOCK_RANK, EXEC, INITIAL, LANES, MODE, Registers, Row, SCC, TTMP8, WAVE_NUMBER,
    WAVES_IN_BLOCK,
};
use crate::state::wave::{State, Wave};
use crate::state::workgroup::Workgroup;

/// Bytes of an HSA kernel dispatch packet, which is kept in front of the arguments.
const PACKET_BYTES: usize = 64;
/// HIP's default `hipLimitStackSize`. A kernel whose depth of stack is unknown gets this or its fixed
/// size, whichever is larger, and not their sum.
const DYNAMIC_STACK_BYTES: u32 = 1024;
/// Code that loads the preloaded arguments itself, for firmware that does not.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;

/// The shape and arguments of a launch. The caller has checked them against the device's limits.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared_bytes: u32,
    /// The explicit arguments, at the offsets that the metadata gives.
    pub arguments: Vec<u8>,
    /// How many blocks the device can hold at once.
    pub resident_blocks: usize,
    /// The packet, if the launch comes from an HSA queue. Whoever wrote that has chosen the size of
    /// scratch memory, and put the hidden arguments in `arguments`.
    pub packet: Option<[u8; PACKET_BYTES]>,
}

/// A launch in progress.
pub struct Launch<'a> {
    pub module: &'a Module,
    pub program: &'a Program,
    pub dispatch: &'a Dispatch,
    pub options: &'a Options,
    /// When its time is up, if it has a limit.
    pub deadline: Option<Instant>,
    pub kernel: &'a Kernel,
    pub descriptor: &'a Descriptor,
    entry: usize,
    /// The scalar registers that every wave starts with.
    scalars: [u32; 256],
    /// For each vector register that has threads' positions, that of each row of threads in a block.
    thread_indices: Vec<Vec<Row>>,
}

impl Module {
    /// Sets up a launch of the kernel at `index`, and hands it to `run`.
    pub(crate) fn launch<T>(
        &self,
        index: usize,
        dispatch: &Dispatch,
        options: &Options,
        run: impl FnOnce(&Launch) -> T,
    ) -> Result<T, Box<Fault>> {
        let (kernel, descriptor) = &self.kernels[index];
        let program = self.program(descriptor, options.is_observed());
        let failure = |cause| Box::new(Fault::at_entry(&kernel.name, descriptor.entry(), cause));
        let skipped =
            if descriptor.preloaded_words().is_empty() { 0 } else { PRELOAD_PROLOGUE_BYTES };
        let entry =
            program.at_address(self.base.wrapping_add(descriptor.entry()).wrapping_add(skipped));
        let entry = entry.ok_or_else(|| failure(Cause::BadJump))?;
        let packet = packet(self, kernel, dispatch).ok_or_else(|| failure(Cause::BadArguments))?;
        let thread_indices = thread_indices(self.processor, descriptor, dispatch.block);
        let mut scalars =
            scalars(self.processor, descriptor, scratch_bytes(kernel, dispatch), &packet);
        scalars[usize::from(WAVES_IN_BLOCK)] =
            dispatch.block.iter().product::<u32>().div_ceil(descriptor.wave_size());
        let packet = self.memory.insert(packet);
        let launch = Launch {
            module: self,
            program,
            dispatch,
            options,
            deadline: options.time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            kernel,
            descriptor,
            entry,
            scalars,
            thread_indices,
        };
        let report = run(&launch);
        self.memory.retire(packet);
        Ok(report)
    }
}

fn scratch_bytes(kernel: &Kernel, dispatch: &Dispatch) -> u32 {
    let least = if kernel.dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
    let usual = kernel.scratch_bytes.max(least);
    let asked = |packet: [u8; PACKET_BYTES]| u32::from_le_bytes(packet.as_chunks().0[6]);
    dispatch.packet.map_or(usual, |it| asked(it).min(MAX_SCRATCH_BYTES)).next_multiple_of(16)
}

/// The dispatch packet, followed by the arguments.
fn packet(module: &Module, kernel: &Kernel, dispatch: &Dispatch) -> Option<Allocation> {
    let Dispatch { grid, block, shared_bytes, .. } = *dispatch;
    let size = PACKET_BYTES + kernel.argument_bytes as usize;
    let mut packet = module.memory.packet(size, module.device)?;
    packet.write(PACKET_BYTES as u64, &dispatch.arguments)?;
    if let Some(given) = &dispatch.packet {
        return packet.write(0, given).map(|()| packet);
    }
    let arguments = packet.start() + PACKET_BYTES as u64;
    let mut put = |offset: usize, size: usize, value: u64| {
        packet.write(offset as u64, value.to_le_bytes().get(..size)?)
    };
    let dimensions =
        (0..3).rfind(|&axis| grid[axis] > 1 || block[axis] > 1).unwrap_or(0) as u32 + 1;
    put(2, 2, dimensions.into())?;
    for axis in 0..3 {
        put(4 + 2 * axis, 2, block[axis].into())?;
        put(12 + 4 * axis, 4, u64::from(grid[axis]) * u64::from(block[axis]))?;
    }
    put(24, 4, scratch_bytes(kernel, dispatch).into())?;
    put(28, 4, u64::from(kernel.shared_bytes) + u64::from(shared_bytes))?;
    put(40, 8, arguments)?;
    for argument in &kernel.arguments {
        let axis = |name: &str| "xyz".find(name);
        let value = match argument.kind.rsplit_once('_') {
            Some(("hidden_block_count", name)) => grid[axis(name)?],
            Some(("hidden_group_size", name)) => block[axis(name)?],
            Some(("hidden_grid", "dims")) => dimensions,
            Some(("hidden_dynamic_lds", "size")) => shared_bytes,
            // Remainders and offsets are zero, and there are no host calls.
            _ => continue,
        };
        put(PACKET_BYTES + argument.offset as usize, argument.size as usize, value.into())?;
    }
    Some(packet)
}

fn scalars(
    processor: Processor,
    descriptor: &Descriptor,
    scratch_bytes: u32,
    packet: &Allocation,
) -> [u32; 256] {
    let mut words = Vec::new();
    for register in descriptor.user_registers() {
        let value: u128 = match register {
            UserRegister::PrivateSegmentBuffer => Resource::scratch(descriptor.wave_size()).0,
            UserRegister::DispatchPointer => packet.start().into(),
            UserRegister::KernargPointer => (packet.start() + PACKET_BYTES as u64).into(),
            UserRegister::PrivateSegmentSize => scratch_bytes.into(),
            _ => 0,
        };
        words.extend((0..register.width()).map(|word| (value >> (32 * word)) as u32));
    }
    words.extend(descriptor.preloaded_words().map(|word| packet.word(PACKET_BYTES / 4 + word)));
    let mut registers = Registers { scalar: [0; 256], rows: Vec::new() };
    for (register, word) in (0..descriptor.user_register_count() as u8).zip(words) {
        registers.set_word(register, word);
    }
    registers.set(ALL_LANES, 2, u64::MAX);
    registers.set_word(MODE, mode::initial(processor, descriptor));
    registers.scalar
}

fn position(rank: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    // Divisions are a good part of the start of a short block.
    if rank < x {
        return [rank as u32, 0, 0];
    }
    [rank % x, rank / x % y, rank / x / y].map(|at| at as u32)
}

/// A thread's position is in v0 to v2, or packed into v0 with ten bits for each axis.
fn thread_indices(processor: Processor, descriptor: &Descriptor, block: [u32; 3]) -> Vec<Vec<Row>> {
    let axes: Vec<_> = (0..3).take(descriptor.thread_index_dimensions()).collect();
    let in_register = if processor.has(Feature::PackedThreadIds) { 3 } else { 1 };
    let rows =
        block.iter().product::<u32>().next_multiple_of(descriptor.wave_size()) as usize / LANES;
    let register = |axes: &[usize]| {
        let word = |rank: usize| {
            let at = position(rank as u64, block);
            axes.iter().rfold(0, |word, &axis| word << 10 | at[axis] & 0x3ff)
        };
        (0..rows).map(|row| Row(std::array::from_fn(|lane| word(row * LANES + lane)))).collect()
    };
    axes.chunks(in_register).map(register).collect()
}

vectorised! {
    /// Gives each wave its number and its threads' positions, and puts it before operation `entry`.
    fn start_waves(waves: &mut [Wave], thread_indices: &[Vec<Row>], entry: usize) {
        let halves = waves[0].lanes / LANES;
        for (register, indices) in (TEMPORARIES..).zip(thread_indices) {
            for (turn, row) in indices.iter().enumerate() {
                let (number, half) = (turn >> (halves - 1), turn & (halves - 1));
                waves[number].registers.rows[register * halves + half] = *row;
            }
        }
        for (number, wave) in waves.iter_mut().enumerate() {
            wave.registers.set_word(WAVE_NUMBER, number as u32);
            (wave.next, wave.state) = (entry, State::Ready);
        }
    }
}

impl Launch<'_> {
    pub fn blocks(&self) -> u64 {
        self.dispatch.grid.iter().fold(1, |all, &count| all.saturating_mul(count.into()))
    }

    pub fn lanes(&self) -> usize {
        self.descriptor.wave_size() as usize
    }

    /// Those of one block.
    pub fn waves(&self) -> usize {
        self.scalars[usize::from(WAVES_IN_BLOCK)] as usize
    }

    /// Whether the waves of a block may be on different compute units.
    pub fn is_spread(&self) -> bool {
        self.module.processor.pick(self.descriptor.threadgroup_split(), self.descriptor.wgp_mode())
    }

    /// Those of one block, static and dynamic.
    pub fn shared_bytes(&self) -> usize {
        self.kernel.shared_bytes as usize + self.dispatch.shared_bytes as usize
    }

    /// Room for a block, to [`start`](Self::start) any number of blocks in.
    pub fn room(&self) -> Workgroup {
        let (lanes, halves) = (self.lanes(), self.lanes() / LANES);
        let wave = |_| Wave {
            registers: Registers {
                scalar: self.scalars,
                rows: vec![Row::ZERO; (TEMPORARIES + self.thread_indices.len()) * halves],
            },
            scratch: Bytes::new(scratch_bytes(self.kernel, self.dispatch) as usize * lanes),
            lanes,
            next: self.entry,
            state: State::Ended,
        };
        Workgroup {
            rank: 0,
            waves: (0..self.waves()).map(wave).collect(),
            united: false,
            lds: Bytes::new(self.shared_bytes().next_multiple_of(4)),
        }
    }

    /// As on a GPU, shared memory and the other registers keep what the last block left.
    pub fn start(&self, block: &mut Workgroup, rank: u64) {
        self.start_united(block, rank);
        if std::mem::take(&mut block.united) {
            Lockstep::new(&mut block.waves, true).separate();
        }
    }

    /// As [`start`](Self::start), but if the waves are all full it leaves them [united](Workgroup::united).
    pub fn start_united(&self, block: &mut Workgroup, rank: u64) {
        let (lanes, at) = (self.lanes(), position(rank, self.dispatch.grid));
        block.rank = rank;
        let first = &mut block.waves[0].registers;
        first.scalar[..INITIAL].copy_from_slice(&self.scalars[..INITIAL]);
        first.set_word(SCC, 0);
        first.set_word(BLOCK_RANK, rank as u32);
        first.set(EXEC, 2, u64::MAX >> (64 - lanes));
        if self.module.processor.family() == Family::Gfx12 {
            let [x, y, z] = at;
            first.set_word(TTMP8 - 1, z << 16 | y);
            first.set_word(TTMP8 + 1, x);
        } else {
            let indices = at.iter().zip(self.descriptor.block_index_enabled());
            let enabled = indices.filter_map(|(&index, enabled)| enabled.then_some(index));
            for (register, index) in (self.descriptor.user_register_count() as u8..).zip(enabled) {
                first.set_word(register, index);
            }
        }
        start_waves(&mut block.waves, &self.thread_indices, self.entry);
        let rest = self.dispatch.block.iter().product::<u32>() as usize & (lanes - 1);
        block.united = rest == 0;
        if !block.united
            && let [.., last] = Lockstep::new(&mut block.waves, true).separate()
        {
            last.registers.set(EXEC, 2, !(u64::MAX << rest));
        }
    }

    pub fn fault(
        &self,
        block: &Workgroup,
        wave: usize,
        LaneFault { lane, cause }: LaneFault,
    ) -> Box<Fault> {
        let word = self.program.operations[block.waves[wave].next].word;
        let site = self.site(word, block.rank, wave * self.lanes() + lane as usize);
        Box::new(self.fault_at(site, cause))
    }

    pub fn fault_at(&self, site: Site, cause: Cause) -> Fault {
        Fault { kernel: self.kernel.name.clone(), site, cause }
    }

    /// The instruction at a word of the code, in the block and the thread of these ranks.
    pub fn site(&self, word: u32, block: u64, thread: usize) -> Site {
        let Dispatch { grid, block: size, .. } = *self.dispatch;
        self.module.site(word, position(block, grid), position(thread as u64, size))
    }
}
