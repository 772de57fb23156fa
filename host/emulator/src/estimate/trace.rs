//! What a wave has run and the model has not yet timed.

use super::addresses::Addresses;
use super::cache::LINE_BYTES;
use crate::decode::Space;
use crate::exec::banks::Banks;
use crate::exec::dispatch::Launch;
use crate::exec::observed::MemoryModel;
use crate::exec::observer::{Issue, Observer, WaveId};
use crate::lower::access::{Access, Verb};
use crate::lower::info::{Class, InstructionInfo, Kind};
use crate::memory::{Reach, View};
use crate::report::Outcome;
use crate::state::registers::{LANES, Registers, active};

/// Lines of scratch memory are numbered from here, and all others stay below.
const SCRATCH: u32 = 1 << 31;
/// Lanes share a request if they are among so many lines of each other.
const COALESCED: usize = 4;

/// One instruction of one wave.
#[derive(Clone, Copy)]
pub struct Step {
    /// Its place among the program's.
    pub index: u32,
    /// How many of the trace's lines are its own.
    pub lines: u16,
    /// The passes of the LDS that it needs.
    pub passes: u16,
    /// The bytes of registers that it moves to or from the vector cache, with those of inactive lanes.
    pub bytes: u16,
}

#[derive(Clone, Copy)]
pub struct Line {
    pub number: u32,
    /// A bit for each half that it reaches.
    pub halves: u8,
    /// The atomic updates that must follow each other.
    pub updates: u8,
    pub is_remote: bool,
}

#[derive(Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub lines: Vec<Line>,
}

/// Adds to the trace that it has been given.
pub struct Recorder {
    pub trace: Trace,
    /// The number of the wave in hand among all that the card holds.
    pub wave: u32,
    pub addresses: Addresses,
    banks: Banks,
    device: usize,
}

impl Recorder {
    pub fn new(launch: &Launch, mut addresses: Addresses) -> Self {
        addresses.begin_launch();
        let (banks, device) = (Banks::new(launch.module.processor), launch.module.device);
        Self { trace: Trace::default(), wave: 0, addresses, banks, device }
    }

    fn step(&mut self) -> &mut Step {
        self.trace.steps.last_mut().expect("an instruction comes before its accesses")
    }

    /// Adds the lines of `bytes` bytes at `address`. `like` has their other fields, and a mark for their numbers.
    #[inline(always)]
    fn reach(&mut self, address: u64, bytes: u64, like: Line) {
        let Trace { steps, lines } = &mut self.trace;
        let own = &mut steps.last_mut().expect("an instruction comes before its accesses").lines;
        for half in address / (LINE_BYTES / 2)..=(address + bytes - 1) / (LINE_BYTES / 2) {
            let (number, halves) = (((half / 2) as u32 % SCRATCH) | like.number, 1 << (half % 2));
            let mut recent = lines.iter_mut().rev().take(COALESCED.min((*own).into()));
            if let Some(line) = recent.find(|it| it.number == number) {
                line.halves |= halves;
                line.updates = line.updates.saturating_add(like.updates);
            } else {
                lines.push(Line { number, halves, ..like });
                *own += 1;
            }
        }
    }

    /// A card lays the lanes' words side by side, so a wave that reaches one place of its own reaches whole lines.
    fn scratch(&mut self, access: &Access, reach: &mut Reach) {
        let (all, lanes) = (reach.scratch.len() as u64, reach.lanes as u64);
        let (start, like) = (reach.scratch.start(), Line { number: SCRATCH, ..PLAIN });
        for lane in active(access.exec) {
            let (within, number) =
                (access.addresses[lane] - start, lane as u64 + u64::from(access.first_lane));
            let offset = (within - number * (all / lanes)) & !3;
            for word in (0..access.bytes as u64).step_by(4) {
                self.reach(
                    u64::from(self.wave) * all + (offset + word) * lanes + 4 * number,
                    4,
                    like,
                );
            }
        }
    }
}

const PLAIN: Line = Line { number: 0, halves: 0, updates: 0, is_remote: false };

impl Observer for Recorder {
    #[inline(always)]
    fn instruction(&mut self, at: Issue, _: &Registers) -> Outcome<usize> {
        self.banks.begin_instruction();
        self.trace.steps.push(Step { index: at.index as u32, lines: 0, passes: 0, bytes: 0 });
        Ok(0)
    }

    fn access(&mut self, _: Issue, access: &Access, _: &Registers, reach: &mut Reach) -> Outcome {
        if access.space == Space::Lds {
            let passes = self.banks.passes(access) + self.banks.conflicts(access);
            self.step().passes += passes as u16;
            return Ok(());
        }
        self.step().bytes += (LANES * access.bytes.max(4)) as u16;
        if access.space == Space::Scratch {
            self.scratch(access, reach);
            return Ok(());
        }
        let (first, bytes) =
            (access.addresses[access.exec.trailing_zeros() as usize], access.bytes as u64);
        let find = || reach.view.allocation(first).map(|it| &**it);
        let mapping = self.addresses.mapping(first, self.device, find);
        let updates = matches!(access.verb, Verb::Atomic { .. }).into();
        let like = Line { updates, is_remote: mapping.is_remote, ..PLAIN };
        // Lanes in another allocation than the first's go by its shift too, and may wrap.
        let shifted = |address: u64| address.wrapping_add(mapping.shift) << 1 >> 1;
        if access.is_row {
            self.reach(shifted(first), LANES as u64 * bytes, like);
        } else {
            // Lanes mostly come in runs, each of which follows the last or repeats it.
            let mut run = first..first;
            for address in active(access.exec).map(|lane| access.addresses[lane]) {
                if run.is_empty() || updates == 0 && (run.start..=run.end).contains(&address) {
                    run.end = run.end.max(address + bytes);
                } else {
                    self.reach(shifted(run.start), run.end - run.start, like);
                    run = address..address + bytes;
                }
            }
            self.reach(shifted(run.start), run.end - run.start, like);
        }
        Ok(())
    }

    fn scalar_load(
        &mut self,
        _: Issue,
        (address, bytes): (u64, usize),
        _: &Registers,
        view: &mut View,
    ) -> Outcome {
        // One that is refused is about to fault.
        if view.check(address, bytes, false).is_ok() {
            let find = || view.allocation(address).map(|it| &**it);
            let mapping = self.addresses.mapping(address, self.device, find);
            let like = Line { is_remote: mapping.is_remote, ..PLAIN };
            self.reach(address.wrapping_add(mapping.shift), bytes as u64, like);
        }
        Ok(())
    }
}

/// Lets a wave run ahead of its time, but not into a cache control or a vector access whose cache bits make it coherent.
/// So a spin-wait on such an access ends when it would on the card. A flag in the LDS, or one that is written with no cache
/// bit, can be seen early, by as many instructions as the schedule lets a wave run at once.
#[derive(Default)]
pub struct RunAhead {
    has_begun: bool,
}

impl MemoryModel for RunAhead {
    #[inline(always)]
    fn instruction(&mut self, _: WaveId, info: &InstructionInfo, _: &mut Registers) -> bool {
        let bits = &info.bits;
        let is_coherent = || bits.glc || bits.sc1 || bits.scope > 0 || bits.hint & 1 == 1;
        let orders = info.kind == Kind::Cache || info.class == Class::VectorMemory && is_coherent();
        !(std::mem::replace(&mut self.has_begun, true) && orders)
    }
}
