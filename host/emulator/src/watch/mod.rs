//! Launches in which every instruction and access is seen: for checking, weak ordering and counters.
//!
//! Such a launch runs a second lowering of its module, which has [`Event`]s, so the fast one pays
//! nothing. It takes one thread of the host, and so does the same each time. A scheduling loop
//! chooses the waves that [`Watched`] runs, and a [`Model`] moves their data.

mod access;
mod check;
mod counters;
mod in_order;
mod note;
mod weak;

pub use access::{Access, Request, Verb};
pub use check::Role;
pub use counters::{Counters, Instructions, Traffic};
pub use note::{Class, Counter, Kind, NO_WAIT, Note};

use self::check::Checker;
use self::counters::Tally;
use crate::access::Reach;
use crate::block::{Block, Turn};
use crate::dispatch::Launch;
use crate::fault::Outcome;
use crate::registers::{Registers, Scalar};
use crate::view::View;
use crate::wave::{State, Watcher};
use crate::{Fault, Report};

/// How many runs of a wave there are between two looks at the clock.
const RUNS_PER_LOOK: u32 = 64;

/// What a watched program stops for.
pub enum Event {
    /// The instruction with this note comes next.
    Instruction(u32),
    /// Stands for an access, which the watcher has to perform.
    Access(Request),
    /// Comes before a load into scalar registers, from the sum of `parts` and `offset`.
    ScalarLoad { parts: [Scalar; 2], offset: i32, bytes: usize },
}

/// A wave of a resident block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Who {
    /// The block's place in [`Watched::blocks`], which another takes when it has ended.
    pub slot: usize,
    /// The block's rank in the grid.
    pub block: u64,
    pub wave: usize,
}

/// A memory system.
pub trait Model {
    /// Comes before every instruction, and returns whether it may run. If not, it is offered again.
    fn instruction(&mut self, who: Who, note: &Note, registers: &mut Registers) -> bool;
    /// Performs an access of the instruction in hand, now or later. Scalar loads do not come here.
    fn access(&mut self, who: Who, note: &Note, access: &Access, registers: &mut Registers);
}

/// A launch in progress, whose waves run when they are told to.
pub struct Watched<'a> {
    pub launch: &'a Launch<'a>,
    /// All the waves of a free slot have ended.
    pub blocks: Vec<Block>,
    free: Vec<usize>,
    next_block: u64,
    runs: u32,
    view: View<'a>,
    checker: Option<Checker<'a>>,
    tally: Option<Tally>,
}

pub fn run(launch: &Launch) -> Report {
    let checker = match launch.options.check.then(|| Checker::new(launch)).transpose() {
        Ok(checker) => checker,
        Err(fault) => return Err(fault).into(),
    };
    let tally = || Tally::new(&launch.kernel.name, launch.module.processor, launch.lanes());
    let mut watched = Watched {
        launch,
        blocks: Vec::new(),
        free: Vec::new(),
        next_block: 0,
        runs: 0,
        view: View::new(&launch.module.memory, launch.module.device),
        checker,
        tally: launch.options.counters.then(tally),
    };
    let outcome = match launch.options.weak {
        Some(seed) => weak::run(&mut watched, seed),
        None => in_order::run(&mut watched),
    };
    let (outcome, warnings) = match watched.checker {
        Some(checker) => checker.finish(outcome),
        None => (outcome, Vec::new()),
    };
    Report { outcome, warnings, counters: watched.tally.map(|tally| tally.counters) }
}

impl Watched<'_> {
    /// Starts the grid's next block, if there is one and the device has room, and returns its slot.
    pub fn admit(&mut self) -> Option<usize> {
        let resident = self.blocks.len() - self.free.len();
        if self.next_block == self.launch.blocks()
            || resident >= self.launch.dispatch.resident_blocks.max(1)
        {
            return None;
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.blocks.push(self.launch.room());
            self.blocks.len() - 1
        });
        self.launch.start(&mut self.blocks[slot], self.next_block);
        if let Some(checker) = &mut self.checker {
            checker.start(slot, self.next_block);
        }
        if let Some(tally) = &mut self.tally {
            tally.counters.waves += self.blocks[slot].waves.len() as u64;
        }
        self.next_block += 1;
        Some(slot)
    }

    /// Runs a wave for at most `limit` instructions, unless it is at a barrier or has ended.
    pub fn run(
        &mut self,
        slot: usize,
        wave: usize,
        limit: u32,
        model: &mut impl Model,
    ) -> Result<(), Box<Fault>> {
        let launch = self.launch;
        if !matches!(self.blocks[slot].waves[wave].state, State::Ready | State::Sleeping) {
            return Ok(());
        }
        self.runs = self.runs.wrapping_add(1);
        if self.runs.is_multiple_of(RUNS_PER_LOOK) && launch.is_overdue() {
            return launch.overdue(launch.stuck(&self.blocks)).map_or(Ok(()), Err);
        }
        self.checker.as_mut().map_or(Ok(()), Checker::may_go_on)?;
        let (checker, tally) = (self.checker.as_mut(), self.tally.as_mut());
        let (block, notes) = (&mut self.blocks[slot], &launch.program.notes[..]);
        let who = Who { slot, block: block.rank, wave };
        let mut watch = Watch { who, notes, note: 0, left: limit, model, checker, tally };
        let outcome =
            block.waves[wave].run(launch.program, &mut self.view, &mut block.shared, &mut watch);
        outcome.map_err(|fault| launch.fault(block, wave, *fault))
    }

    /// Opens a block's barrier if its waves are all there, and frees its slot if they have all
    /// ended. It is not to be asked about a free slot.
    pub fn settle(&mut self, slot: usize) -> Turn {
        let turn = self.blocks[slot].settle();
        match (turn, &mut self.checker) {
            (Some(Turn::Ended), _) => self.free.push(slot),
            (None, Some(checker)) => checker.barrier(slot),
            _ => {}
        }
        turn.unwrap_or(Turn::Busy)
    }
}

/// One run of one wave.
struct Watch<'a, 'l, M> {
    who: Who,
    notes: &'a [Note],
    /// That of the instruction in hand. A run never ends within an instruction.
    note: usize,
    /// How many more instructions it may begin.
    left: u32,
    model: &'a mut M,
    checker: Option<&'a mut Checker<'l>>,
    tally: Option<&'a mut Tally>,
}

impl<M: Model> Watcher for Watch<'_, '_, M> {
    #[inline(always)]
    fn event(
        &mut self,
        event: &Event,
        registers: &mut Registers,
        reach: &mut Reach,
    ) -> Outcome<bool> {
        let who = self.who;
        match *event {
            Event::Instruction(index) => {
                self.note = index as usize;
                let note = &self.notes[self.note];
                if self.left == 0 || !self.model.instruction(who, note, registers) {
                    return Ok(false);
                }
                self.left -= 1;
                if let Some(checker) = &mut self.checker {
                    checker.instruction(who, self.note, note, registers)?;
                }
                if let Some(tally) = &mut self.tally {
                    tally.instruction(note, registers);
                }
            }
            Event::Access(ref request) => self.access(request, registers, reach)?,
            Event::ScalarLoad { parts: [base, further], offset, bytes } => {
                let address = base.read(registers).wrapping_add(further.read(registers));
                let load = (address.wrapping_add_signed(offset.into()), bytes);
                if let Some(checker) = &mut self.checker {
                    checker.scalar_load(who, self.note, load, registers, reach.view)?;
                }
                if let Some(tally) = &mut self.tally {
                    tally.scalar_load(bytes);
                }
            }
        }
        Ok(true)
    }
}

impl<M: Model> Watch<'_, '_, M> {
    #[inline(never)]
    fn access(
        &mut self,
        request: &Request,
        registers: &mut Registers,
        reach: &mut Reach,
    ) -> Outcome {
        let (who, note) = (self.who, &self.notes[self.note]);
        request.resolve(registers, reach, |access, registers, reach| {
            if let Some(checker) = &mut self.checker {
                checker.access(who, self.note, note, access, reach)?;
            }
            if let Some(tally) = &mut self.tally {
                tally.access(access);
            }
            self.model.access(who, note, access, registers);
            Ok(())
        })
    }
}
