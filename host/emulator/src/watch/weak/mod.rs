//! Weak ordering: a launch in which accesses are late and caches are stale, as far as the machine
//! code allows. docs/weak-ordering.md gives the model.
//!
//! It is a simulation of discrete events. Each access lands, and each wave has its next turn, after
//! a delay that is drawn from the seed. Those times are only a way to choose an order.

mod agenda;
mod caches;
mod flight;
mod line;
mod rules;
mod system;

use std::thread;

use self::agenda::Happening;
use self::rules::Rules;
use self::system::System;
use super::{Turn, Watched};
use crate::Fault;
use crate::wave::State;

/// How many blocks start together.
const FIRST_BLOCKS: usize = 64;
/// The most instructions in one turn of a wave.
const INSTRUCTIONS: u32 = 1 << 12;
/// The time between two sweeps, which is many times the longest delay.
const SWEEP: u64 = 1 << 16;

struct Schedule<'w, 'a> {
    watched: &'w mut Watched<'a>,
    system: System,
    /// For each slot, a bit for each wave that has a turn on the agenda.
    booked: Vec<u64>,
    resident: usize,
    /// Whether a block has ended since the last sweep.
    progressed: bool,
}

pub fn run(watched: &mut Watched, seed: u64) -> Result<(), Box<Fault>> {
    let (processor, descriptor) = (watched.launch.module.processor, watched.launch.descriptor);
    let spread = processor.pick(descriptor.threadgroup_split(), descriptor.wgp_mode());
    let system = System::new(Rules { processor, spread }, seed);
    let mut schedule =
        Schedule { watched, system, booked: Vec::new(), resident: 0, progressed: false };
    let outcome = schedule.run();
    // The end of a kernel releases all that it wrote, and so does a fault.
    schedule.system.finish();
    outcome
}

impl Schedule<'_, '_> {
    fn run(&mut self) -> Result<(), Box<Fault>> {
        self.admit(FIRST_BLOCKS);
        self.system.agenda.book(SWEEP, Happening::Sweep);
        while self.resident > 0 {
            match self.system.agenda.next() {
                Happening::Turn { slot, wave } => self.turn(slot, wave)?,
                Happening::Landing { slot } => self.system.land(slot, self.system.agenda.now()),
                Happening::Sweep => self.sweep(),
            }
        }
        Ok(())
    }

    fn admit(&mut self, count: usize) {
        for _ in 0..count {
            let Some(slot) = self.watched.admit() else { return };
            let block = &self.watched.blocks[slot];
            self.system.seat(slot, block.rank, block.waves.len());
            self.booked.resize(self.watched.blocks.len(), 0);
            self.resident += 1;
            self.book(slot, 0);
        }
    }

    /// Gives a turn, some time after `earliest`, to each wave of a block that can use one.
    fn book(&mut self, slot: usize, earliest: u64) {
        let (agenda, booked) = (&mut self.system.agenda, &mut self.booked[slot]);
        for (wave, it) in self.watched.blocks[slot].waves.iter().enumerate() {
            if matches!(it.state, State::Ready | State::Sleeping) && *booked >> wave & 1 == 0 {
                *booked |= 1 << wave;
                let time = earliest.max(agenda.now()) + agenda.delay();
                agenda.book(time, Happening::Turn { slot, wave });
            }
        }
    }

    fn turn(&mut self, slot: usize, wave: usize) -> Result<(), Box<Fault>> {
        self.booked[slot] &= !(1 << wave);
        self.watched.run(slot, wave, INSTRUCTIONS, &mut self.system)?;
        let stalled_until = std::mem::take(&mut self.system.stalled_until);
        if self.watched.settle(slot) == Turn::Ended {
            (self.resident, self.progressed) = (self.resident - 1, true);
            self.admit(1);
        } else {
            self.book(slot, stalled_until);
        }
        Ok(())
    }

    /// Ends the waits that the hardware would end: for a store that a cache holds back, for a block
    /// that has not started, and for the host or another stream.
    fn sweep(&mut self) {
        self.system.caches.write_back_all();
        if !std::mem::take(&mut self.progressed) {
            self.admit(self.resident);
            thread::yield_now();
        }
        let agenda = &mut self.system.agenda;
        agenda.book(agenda.now() + SWEEP, Happening::Sweep);
    }
}
