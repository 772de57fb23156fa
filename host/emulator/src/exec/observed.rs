//! Launches in which an [`Observer`] sees every instruction and access.
//!
//! Such a launch runs a second lowering of its module, which has [`Event`]s, so the fast one pays
//! nothing. It takes one thread of the host, and so does the same each time. A scheduling loop
//! chooses the waves that [`Observed`] runs, and a [`MemoryModel`] moves their data.

use std::slice;

use super::dispatch::Launch;
use super::interpreter::{self, EventSink};
use super::observer::{Issue, Observer, WaveId};
use crate::lower::access::{Access, Request};
use crate::lower::info::InstructionInfo;
use crate::lower::operation::Event;
use crate::memory::{Reach, View};
use crate::report::{Fault, Outcome};
use crate::state::lockstep::Lockstep;
use crate::state::registers::Registers;
use crate::state::wave::State;
use crate::state::workgroup::{Turn, Workgroup};

/// After so many instructions, the next run of a wave begins with a look at the clock.
const INSTRUCTIONS_PER_LOOK: u32 = 1024;

/// When accesses take effect.
pub trait MemoryModel {
    /// Comes before every instruction, and returns whether it may run. If not, it is offered again.
    fn instruction(
        &mut self,
        who: WaveId,
        info: &InstructionInfo,
        registers: &mut Registers,
    ) -> bool;

    /// Performs an access of the instruction in hand: at once, unless the model delays it. Scalar loads do not
    /// come here.
    #[inline(always)]
    fn access(
        &mut self,
        _: WaveId,
        _: &InstructionInfo,
        access: &Access,
        registers: &mut Registers,
    ) {
        access.perform(registers);
    }
}

/// A launch in progress, whose waves run when they are told to.
pub struct Observed<'a, O> {
    pub launch: &'a Launch<'a>,
    /// All the waves of a free slot have ended.
    pub blocks: Vec<Workgroup>,
    pub observer: O,
    free: Vec<usize>,
    next_block: u64,
    until_look: u32,
    view: View<'a>,
}

impl<'a, O: Observer> Observed<'a, O> {
    pub fn new(launch: &'a Launch<'a>, observer: O) -> Self {
        let view = View::new(&launch.module.memory, launch.module.device);
        Self {
            launch,
            blocks: Vec::new(),
            observer,
            free: Vec::new(),
            next_block: 0,
            until_look: INSTRUCTIONS_PER_LOOK,
            view,
        }
    }

    /// Starts the grid's next workgroup, if there is one and the device has room, and returns its slot.
    pub fn admit(&mut self) -> Option<usize> {
        let resident = self.blocks.len() - self.free.len();
        if self.next_block == self.launch.blocks()
            || resident >= self.launch.dispatch.resident_blocks.max(1)
        {
            return None;
        }
        self.next_block += 1;
        Some(self.start(self.next_block - 1))
    }

    /// Starts the workgroup of this rank, for a loop that keeps the order and the room itself, and returns its slot.
    pub fn start(&mut self, rank: u64) -> usize {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.blocks.push(self.launch.room());
            self.blocks.len() - 1
        });
        self.launch.start(&mut self.blocks[slot], rank);
        self.observer.start(slot, rank);
        slot
    }

    /// Runs a wave for at most `limit` instructions, unless it is at a barrier or has ended.
    pub fn run(
        &mut self,
        slot: usize,
        wave: usize,
        limit: u32,
        model: &mut impl MemoryModel,
    ) -> Result<(), Box<Fault>> {
        let launch = self.launch;
        if !matches!(self.blocks[slot].waves[wave].state, State::Ready | State::Sleeping) {
            return Ok(());
        }
        if self.until_look == 0 {
            self.until_look = INSTRUCTIONS_PER_LOOK;
            if launch.is_overdue() {
                return launch.overdue(launch.stuck(&self.blocks)).map_or(Ok(()), Err);
            }
        }
        self.observer.resume()?;
        let (block, infos) = (&mut self.blocks[slot], &launch.program.infos[..]);
        let who = WaveId { slot, block: block.rank, wave };
        let mut run =
            Run { who, infos, index: 0, left: limit, model, observer: &mut self.observer };
        let alone = Lockstep::new(slice::from_mut(&mut block.waves[wave]), true);
        let outcome =
            interpreter::run(alone, launch.program, &mut self.view, &mut block.lds, &mut run);
        self.until_look = self.until_look.saturating_sub((limit - run.left).max(1));
        outcome.map(drop).map_err(|(_, fault)| launch.fault(block, wave, *fault))
    }

    /// Opens a workgroup's barrier if its waves are all there, and frees its slot if they have all
    /// ended. It is not to be asked about a free slot.
    pub fn settle(&mut self, slot: usize) -> Turn {
        let turn = self.blocks[slot].settle();
        match turn {
            Some(Turn::Ended) => self.free.push(slot),
            Some(_) => {}
            None => self.observer.barrier(slot),
        }
        turn.unwrap_or(Turn::Busy)
    }
}

/// One run of one wave.
struct Run<'a, M, O> {
    who: WaveId,
    infos: &'a [InstructionInfo],
    /// That of the instruction in hand. A run never ends within an instruction.
    index: usize,
    /// How many more instructions it may begin.
    left: u32,
    model: &'a mut M,
    observer: &'a mut O,
}

impl<M: MemoryModel, O: Observer> EventSink for Run<'_, M, O> {
    #[inline(always)]
    fn event(
        &mut self,
        operation: usize,
        event: &Event,
        registers: &mut Registers,
        reach: &mut Reach,
    ) -> Outcome<Option<usize>> {
        match *event {
            Event::Instruction(index) => {
                self.index = index as usize;
                let at = self.issue(operation);
                if self.left == 0 || !self.model.instruction(at.who, at.info, registers) {
                    return Ok(None);
                }
                self.left -= 1;
                return self.observer.instruction(at, registers).map(Some);
            }
            Event::Access(ref request) => self.access(operation, request, registers, reach)?,
            Event::ScalarLoad { parts: [base, further], offset, bytes } => {
                let address = base.read(registers).wrapping_add(further.read(registers));
                let load = (address.wrapping_add_signed(offset.into()), bytes);
                self.observer.scalar_load(self.issue(operation), load, registers, reach.view)?;
            }
        }
        Ok(Some(0))
    }
}

impl<'a, M: MemoryModel, O: Observer> Run<'a, M, O> {
    #[inline(always)]
    fn issue(&self, operation: usize) -> Issue<'a> {
        Issue { who: self.who, index: self.index, info: &self.infos[self.index], operation }
    }

    #[inline(never)]
    fn access(
        &mut self,
        operation: usize,
        request: &Request,
        registers: &mut Registers,
        reach: &mut Reach,
    ) -> Outcome {
        let at = self.issue(operation);
        request.resolve(registers, reach, |access, registers, reach| {
            self.observer.access(at, access, registers, reach)?;
            self.model.access(at.who, at.info, access, registers);
            self.observer.accessed(at, access, registers, reach);
            Ok(())
        })
    }
}
