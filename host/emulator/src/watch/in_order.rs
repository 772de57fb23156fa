//! The plain way to run a watched launch: every access takes effect at once, and a block runs alone
//! for as long as blocks end by themselves.

use std::thread;

use super::{Access, Model, Note, Turn, Watched, Who};
use crate::Fault;
use crate::registers::Registers;
use crate::wave::State;

/// How many instructions a wave may run, and how many barriers a block may pass, in one turn.
const INSTRUCTIONS: u32 = 1 << 16;
const BARRIERS: usize = 1 << 10;

struct InOrder;

impl Model for InOrder {
    #[inline(always)]
    fn instruction(&mut self, _: Who, _: &Note, _: &mut Registers) -> bool {
        true
    }

    #[inline(always)]
    fn access(&mut self, _: Who, _: &Note, access: &Access, registers: &mut Registers) {
        access.perform(registers);
    }
}

pub fn run(watched: &mut Watched) -> Result<(), Box<Fault>> {
    let mut resident = Vec::from_iter(watched.admit());
    while !resident.is_empty() {
        let (mut ended, mut waiting) = (0, 0);
        for slot in std::mem::take(&mut resident) {
            match turn(watched, slot)? {
                Turn::Ended => ended += 1,
                turn => {
                    waiting += usize::from(turn == Turn::Waiting);
                    resident.push(slot);
                }
            }
        }
        let more = if ended == 0 { waiting.max(1) } else { ended };
        resident.extend((0..more).map_while(|_| watched.admit()));
        if ended == 0 {
            // What it waits for may come from the host, or from another stream.
            thread::yield_now();
        }
    }
    Ok(())
}

fn turn(watched: &mut Watched, slot: usize) -> Result<Turn, Box<Fault>> {
    for _ in 0..BARRIERS {
        for wave in 0..watched.blocks[slot].waves.len() {
            watched.run(slot, wave, INSTRUCTIONS, &mut InOrder)?;
        }
        let is_cut_short = watched.blocks[slot].waves.iter().any(|wave| wave.state == State::Ready);
        let turn = watched.settle(slot);
        if is_cut_short || turn != Turn::Busy {
            return Ok(turn);
        }
    }
    Ok(Turn::Busy)
}
