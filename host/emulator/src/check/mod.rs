//! Checking mode: data races, undefined values, divergent barriers and missing waits.
//!
//! | Part | Knows |
//! |---|---|
//! | `roles`, `inference` | How each instruction synchronises |
//! | `happens_before`, `vector_clock` | Which accesses are ordered |
//! | `shadow`, `global`, `lds` | Shadow memory: the accesses that a later one could race with |
//! | `races` | What a conflict there amounts to |
//! | `undefined`, `replica` | Where a value that nothing wrote is used |
//! | `barriers`, `waitcnt` | Which barrier each thread is at, and which loads are incomplete |
//!
//! Races are looked for within one launch. The runtime orders the launches that use one buffer, unless
//! they share it through atomics.

mod barriers;
mod findings;
mod global;
mod happens_before;
mod inference;
mod lds;
mod races;
mod replica;
mod roles;
mod shadow;
mod undefined;
mod vector_clock;
mod waitcnt;

use ruddle_object::{Feature, Order, Scope};

use self::barriers::Waiter;
use self::findings::Findings;
use self::global::GlobalShadow;
use self::happens_before::{HappensBefore, INSTRUCTION_BITS};
use self::lds::LdsShadow;
use self::races::{Act, Agreements, RaceDetector};
use self::roles::{Role, Roles, Stretch};
use self::undefined::{BlockValues, Undefined, WaveValues};
use self::waitcnt::Waitcnt;
use crate::decode::Space;
use crate::exec::dispatch::Launch;
use crate::exec::observer::{Issue, Observer, WaveId};
use crate::lower::access::{Access, Verb};
use crate::lower::info::{Counter, InstructionInfo, Kind};
use crate::memory::{Reach, View};
use crate::report::{Cause, Fault, Outcome};
use crate::state::registers::{EXEC, Registers, active};
use crate::state::wave::uniform;

/// The scalar register that the calling convention keeps the stack pointer in.
const STACK_POINTER: u8 = 32;

/// What is known of a resident block.
struct Block<'a> {
    lds: LdsShadow,
    values: BlockValues,
    /// The first thread that has come to the barrier that is to open next.
    waiter: Option<Waiter<'a>>,
}

#[derive(Default)]
struct Wave {
    waits: Waitcnt,
    values: WaveValues,
}

pub struct Checker<'a> {
    launch: &'a Launch<'a>,
    roles: &'a Roles,
    ordering: HappensBefore,
    global: GlobalShadow,
    /// By slot.
    blocks: Vec<Block<'a>>,
    /// By slot, and then by wave.
    waves: Vec<Wave>,
    waves_in_block: usize,
    /// The counter of scalar loads.
    scalar: Counter,
    agreements: Agreements,
    undefined: Undefined,
    findings: Findings,
}

/// A [`RaceDetector`] that leaves the checker's shadow memory free to be borrowed.
macro_rules! detector {
    ($checker:ident, $act:ident, $store:expr) => {
        RaceDetector {
            act: $act,
            store: $store,
            from: $checker.ordering.viewpoint($act.who, $act.info),
            launch: $checker.launch,
            roles: $checker.roles,
            findings: &mut $checker.findings,
            agreements: &mut $checker.agreements,
            undefined: &mut $checker.undefined,
        }
    };
}

impl<'a> Checker<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Result<Self, Box<Fault>> {
        let Launch { module, program, kernel, .. } = launch;
        if program.infos.len() > 1 << INSTRUCTION_BITS {
            let cause =
                Cause::UnknownInstruction("room to check more than 2^21 instructions in a module");
            return Err(Box::new(Fault::at_entry(&kernel.name, launch.descriptor.entry(), cause)));
        }
        let roles = program.analysis(|| Roles::new(module, program));
        Ok(Self {
            launch,
            roles,
            ordering: HappensBefore::new(launch.blocks(), roles.has_syncs),
            global: GlobalShadow::default(),
            blocks: Vec::new(),
            waves: Vec::new(),
            waves_in_block: launch.waves(),
            scalar: Counter::of_scalar_loads(module.processor),
            agreements: Agreements::default(),
            undefined: Undefined::default(),
            findings: Findings::default(),
        })
    }

    /// What came of the launch, given how it ended, and the warnings.
    pub fn finish(self, outcome: Result<(), Box<Fault>>) -> (Result<(), Box<Fault>>, Vec<Fault>) {
        self.findings.finish(outcome)
    }

    #[inline(always)]
    fn wave(&mut self, who: WaveId) -> &mut Wave {
        &mut self.waves[who.slot * self.waves_in_block + who.wave]
    }

    /// The number of a wave's first active lane, if it has one.
    fn first_lane(&self, registers: &Registers) -> Option<u8> {
        let lane = registers.pair(EXEC).trailing_zeros() as usize;
        (lane < self.launch.lanes()).then_some(lane as u8)
    }

    #[cold]
    fn blame_wait(
        &mut self,
        who: WaveId,
        info: &InstructionInfo,
        registers: &Registers,
    ) -> Outcome {
        let launch = self.launch;
        let Some((register, load)) = self.wave(who).waits.culprit(info, &launch.program.infos)
        else {
            return Ok(());
        };
        let thread =
            who.wave * launch.lanes() + usize::from(self.first_lane(registers).unwrap_or(0));
        let load = Box::new(launch.site(launch.program.infos[load].word, who.block, thread));
        Err(uniform(registers, Cause::NotWaitedFor { register, load }))
    }

    /// Takes in what comes just before an instruction.
    #[inline(never)]
    fn precede(&mut self, at: Issue, role: &Role, registers: &Registers) {
        if let Some(order) = role.fence
            && self.first_lane(registers).is_some()
        {
            self.ordering.fence(at.who, order);
        }
        if role.follows_sync {
            self.ordering.sync(at.who);
        }
        if role.follows_call {
            // Without flat scratch, the stack pointer counts the bytes of the whole wave.
            let is_flat = self.launch.module.processor.has(Feature::ArchitectedFlatScratch);
            let unit = if is_flat { 1 } else { self.launch.lanes() };
            self.wave(at.who).values.pop_frames(registers.word(STACK_POINTER) as usize / unit);
        }
        if let Some(meeting) = role.meeting {
            self.arrive(at, meeting, registers);
        }
    }
}

impl Observer for Checker<'_> {
    fn resume(&mut self) -> Result<(), Box<Fault>> {
        self.findings.resume()
    }

    fn start(&mut self, slot: usize, rank: u64) {
        let count = self.waves_in_block;
        self.ordering.start(slot, rank, count);
        if slot == self.blocks.len() {
            let lds = LdsShadow::new(self.launch.shared_bytes());
            self.blocks.push(Block { lds, values: BlockValues::default(), waiter: None });
            self.waves.resize_with((slot + 1) * count, Wave::default);
        }
        let block = &mut self.blocks[slot];
        block.lds.clear();
        (block.values, block.waiter) = Default::default();
        for wave in &mut self.waves[slot * count..][..count] {
            wave.waits.clear();
            wave.values.clear();
        }
    }

    fn barrier(&mut self, slot: usize) {
        self.ordering.barrier(slot);
        self.blocks[slot].lds.barrier();
        self.blocks[slot].waiter = None;
    }

    #[inline(always)]
    fn instruction(&mut self, at: Issue, registers: &Registers) -> Outcome<usize> {
        let (Issue { who, index, info, .. }, role) = (at, &self.roles.each[at.index]);
        if role.is_eventful {
            self.precede(at, role, registers);
        }
        let (scalar, infos) = (self.scalar, &self.launch.program.infos);
        let mut wave = self.wave(who);
        if wave.waits.is_early(info.scalars_read, &role.used) {
            self.blame_wait(who, info, registers)?;
            wave = self.wave(who);
        }
        if let Kind::Wait(limits) = info.kind {
            wave.waits.wait(limits, scalar, infos);
        } else if info.counters != [false; 4] {
            wave.waits.issue(index, info, scalar);
        }
        if wave.values.replica.is_some() {
            self.follow_instruction(at, registers);
            return Ok(0);
        }
        let Stretch { operations, scalars, ref vectors } = role.stretch;
        Ok(if operations == 0 || wave.waits.is_early(scalars, vectors) { 0 } else { operations })
    }

    #[inline(always)]
    fn access(
        &mut self,
        at: Issue,
        access: &Access,
        registers: &Registers,
        reach: &mut Reach,
    ) -> Outcome {
        let (Issue { who, index, info, .. }, role) = (at, &self.roles.each[at.index]);
        let (writes, is_shared) = (access.writes(), access.space == Space::Lds);
        let wave = &mut self.waves[who.slot * self.waves_in_block + who.wave];
        if role.may_release
            && writes
            && access.space == Space::Global
            && wave.waits.has_written_all()
        {
            self.ordering.fence(who, Order::new(Scope::Device, false, true));
        }
        wave.waits.access(index, info, access.space, writes);
        if wave.values.replica.is_some() {
            self.follow_access(at, access, registers);
        }
        if access.space == Space::Scratch {
            return Ok(());
        }
        let (claim, bytes) = (role.claim(is_shared, access.bytes), access.bytes as u32);
        let reads = !matches!(access.verb, Verb::Store { .. });
        // An exchange whose result goes nowhere is a store.
        let needs = reads && (!writes || info.returns() || !info.name.contains("_swap"));
        let act =
            Act { who, info: index, bytes, needs: if needs { bytes } else { 0 }, writes, claim };
        if act.is_atomic() && reads {
            self.ordering.receive(who, access, claim);
        }
        let detector = &mut detector!(self, act, (!reads).then_some((access, registers)));
        if is_shared {
            self.blocks[who.slot].lds.access(
                detector,
                &self.ordering,
                access,
                reach.lds.start(),
            )?;
        } else {
            self.global.access(detector, access, reach.view)?;
        }
        if act.is_atomic() && writes {
            self.ordering.send(who, access, claim);
            // The lanes of one update read what the others have released.
            if reads && self.roles.has_syncs {
                self.ordering.receive(who, access, claim);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn accessed(&mut self, at: Issue, access: &Access, registers: &Registers, reach: &mut Reach) {
        if access.space == Space::Scratch
            || !self.undefined.spans.is_empty()
            || self.wave(at.who).values.replica.is_some()
            || access.space == Space::Lds && self.blocks[at.who.slot].values.has_lds()
        {
            self.move_differences(at, access, registers, reach);
        }
    }

    /// LLVM loads a whole word for a byte at its start, so that byte is all that must be there.
    #[inline]
    fn scalar_load(
        &mut self,
        at: Issue,
        (address, bytes): (u64, usize),
        registers: &Registers,
        view: &mut View,
    ) -> Outcome {
        let (role, bytes) = (&self.roles.each[at.index], bytes.min(4) as u32);
        let (first, words) = (address & !u64::from(bytes - 1), u32::from(role.words));
        let addresses = || active(words).map(move |word| first.wrapping_add(4 * word as u64));
        let end = first.saturating_add(4 * u64::from(u32::BITS - words.leading_zeros()));
        if view.allocation(first).is_some_and(|it| end <= it.start() + it.writable().start) {
            return Ok(());
        }
        for address in addresses() {
            let wholly = |view: &mut View| view.check(address, bytes as usize, false);
            view.check(address, 1, false)
                .or_else(|_| wholly(view))
                .map_err(|cause| uniform(registers, cause))?;
        }
        let (claim, lane) = (role.claim(false, 0), self.first_lane(registers).unwrap_or(0));
        let act = Act { who: at.who, info: at.index, bytes, needs: 1, writes: false, claim };
        let lanes = addresses().map(|address| (address, lane));
        self.global.visit(&mut detector!(self, act, None), view, lanes)?;
        if !self.undefined.spans.is_empty() {
            self.flip_scalar_load(at, first, registers);
        }
        Ok(())
    }
}
