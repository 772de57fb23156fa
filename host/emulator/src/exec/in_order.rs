//! The plain way to run an observed launch: every access takes effect at once, and a block runs alone
//! for as long as blocks end by themselves.

use std::thread;

use crate::exec::observed::{MemoryModel, Observed};
use crate::exec::observer::{Observer, WaveId};
use crate::lower::info::InstructionInfo;
use crate::report::Fault;
use crate::state::registers::Registers;
use crate::state::wave::State;
use crate::state::workgroup::Turn;

/// How many instructions a wave may run, and how many barriers a block may pass, in one turn.
const INSTRUCTIONS: u32 = 1 << 16;
const BARRIERS: usize = 1 << 10;

struct InOrder;

impl MemoryModel for InOrder {
    #[inline(always)]
    fn instruction(&mut self, _: WaveId, _: &InstructionInfo, _: &mut Registers) -> bool {
        true
    }
}

pub fn run(observed: &mut Observed<impl Observer>) -> Result<(), Box<Fault>> {
    let mut resident = Vec::from_iter(observed.admit());
    while !resident.is_empty() {
        let (mut ended, mut waiting) = (0, 0);
        for slot in std::mem::take(&mut resident) {
            match turn(observed, slot)? {
                Turn::Ended => ended += 1,
                turn => {
                    waiting += usize::from(turn == Turn::Waiting);
                    resident.push(slot);
                }
            }
        }
        let more = if ended == 0 { waiting.max(1) } else { ended };
        resident.extend((0..more).map_while(|_| observed.admit()));
        if ended == 0 {
            // What it waits for may come from the host, or from another stream.
            thread::yield_now();
        }
    }
    Ok(())
}

fn turn(observed: &mut Observed<impl Observer>, slot: usize) -> Result<Turn, Box<Fault>> {
    for _ in 0..BARRIERS {
        for wave in 0..observed.blocks[slot].waves.len() {
            observed.run(slot, wave, INSTRUCTIONS, &mut InOrder)?;
        }
        let is_cut_short =
            observed.blocks[slot].waves.iter().any(|wave| wave.state == State::Ready);
        let turn = observed.settle(slot);
        if is_cut_short || turn != Turn::Busy {
            return Ok(turn);
        }
    }
    Ok(Turn::Busy)
}
