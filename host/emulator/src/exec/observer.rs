//! What sees a launch step by step.

use crate::lower::access::Access;
use crate::lower::info::InstructionInfo;
use crate::memory::{Reach, View};
use crate::report::{Fault, Outcome};
use crate::state::registers::Registers;

/// A wave of a resident workgroup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WaveId {
    /// The workgroup's place among the resident ones, which another takes when it has ended.
    pub slot: usize,
    /// The workgroup's rank in the grid.
    pub block: u64,
    pub wave: usize,
}

/// One wave at one instruction.
#[derive(Clone, Copy)]
pub struct Issue<'a> {
    pub who: WaveId,
    /// The instruction's place among those of the program.
    pub index: usize,
    pub info: &'a InstructionInfo,
    /// The place of the event in hand among the program's operations.
    pub operation: usize,
}

/// It sees each step before that is taken, changes nothing, and may stop the launch with a fault.
#[expect(unused_variables, reason = "an observer takes only what it needs")]
pub trait Observer {
    /// The workgroup of this rank begins in `slot`.
    fn start(&mut self, slot: usize, rank: u64) {}

    /// A wave is about to have a turn.
    fn resume(&mut self) -> Result<(), Box<Fault>> {
        Ok(())
    }

    /// Returns how many of the next operations may run unseen, by the memory model too. Each must only
    /// compute, or announce an instruction.
    fn instruction(&mut self, at: Issue, registers: &Registers) -> Outcome<usize>;

    /// One row of lanes, whose addresses have been checked.
    fn access(
        &mut self,
        at: Issue,
        access: &Access,
        registers: &Registers,
        reach: &mut Reach,
    ) -> Outcome;

    /// The memory model has taken that access. Unless it delays accesses, the data has moved.
    fn accessed(&mut self, at: Issue, access: &Access, registers: &Registers, reach: &mut Reach) {}

    /// An address and a number of bytes, which have not been checked.
    fn scalar_load(
        &mut self,
        at: Issue,
        load: (u64, usize),
        registers: &Registers,
        view: &mut View,
    ) -> Outcome;

    /// The barrier of the workgroup in `slot` has opened.
    fn barrier(&mut self, slot: usize) {}
}

/// Each of two that is there.
impl<A: Observer, B: Observer> Observer for (Option<A>, Option<B>) {
    fn start(&mut self, slot: usize, rank: u64) {
        self.0.iter_mut().for_each(|it| it.start(slot, rank));
        self.1.iter_mut().for_each(|it| it.start(slot, rank));
    }

    fn resume(&mut self) -> Result<(), Box<Fault>> {
        both!(self.resume())
    }

    #[inline(always)]
    fn instruction(&mut self, at: Issue, registers: &Registers) -> Outcome<usize> {
        let unseen = match &mut self.0 {
            Some(first) => first.instruction(at, registers)?,
            None => 0,
        };
        match &mut self.1 {
            Some(second) => Ok(second.instruction(at, registers)?.min(unseen)),
            None => Ok(unseen),
        }
    }

    #[inline(always)]
    fn access(
        &mut self,
        at: Issue,
        access: &Access,
        registers: &Registers,
        reach: &mut Reach,
    ) -> Outcome {
        both!(self.access(at, access, registers, reach))
    }

    #[inline(always)]
    fn accessed(&mut self, at: Issue, access: &Access, registers: &Registers, reach: &mut Reach) {
        self.0.iter_mut().for_each(|it| it.accessed(at, access, registers, reach));
        self.1.iter_mut().for_each(|it| it.accessed(at, access, registers, reach));
    }

    #[inline(always)]
    fn scalar_load(
        &mut self,
        at: Issue,
        load: (u64, usize),
        registers: &Registers,
        view: &mut View,
    ) -> Outcome {
        both!(self.scalar_load(at, load, registers, view))
    }

    fn barrier(&mut self, slot: usize) {
        self.0.iter_mut().for_each(|it| it.barrier(slot));
        self.1.iter_mut().for_each(|it| it.barrier(slot));
    }
}

macro_rules! both {
    ($pair:ident.$method:ident $arguments:tt) => {{
        if let Some(first) = &mut $pair.0 {
            first.$method $arguments?;
        }
        match &mut $pair.1 {
            Some(second) => second.$method $arguments,
            None => Ok(()),
        }
    }};
}
use both;
