//! Weak ordering: a launch in which accesses are late and caches are stale, as far as the machine
//! code allows. docs/weak-ordering.md gives the model.
//!
//! It is a simulation of discrete events. Each access lands, and each wave has its next turn, after
//! a delay that is drawn from the seed. Those times are only a way to choose an order.

mod caches;
mod events;
mod flight;
mod line;
mod rules;
mod system;

use std::thread;

use self::events::Event;
use self::rules::Rules;
use self::system::System;
use crate::exec::observed::Observed;
use crate::exec::observer::Observer;
use crate::report::Fault;
use crate::state::wave::State;
use crate::state::workgroup::Turn;

/// How many blocks start together.
const FIRST_BLOCKS: usize = 64;
/// The most instructions in one turn of a wave.
const INSTRUCTIONS: u32 = 1 << 12;
/// The time between two sweeps, which is many times the longest delay.
const SWEEP: u64 = 1 << 16;

struct Schedule<'w, 'a, O> {
    observed: &'w mut Observed<'a, O>,
    system: System,
    /// For each slot, a bit for each wave that has a turn in the queue of events.
    booked: Vec<u64>,
    resident: usize,
    /// Whether a block has ended since the last sweep.
    progressed: bool,
}

pub fn run(observed: &mut Observed<impl Observer>, seed: u64) -> Result<(), Box<Fault>> {
    let (board, spread) = (observed.launch.module.board, observed.launch.is_spread());
    let system = System::new(Rules { board, spread }, seed);
    let mut schedule =
        Schedule { observed, system, booked: Vec::new(), resident: 0, progressed: false };
    let outcome = schedule.run();
    // The end of a kernel releases all that it wrote, and so does a fault.
    schedule.system.finish();
    outcome
}

impl<O: Observer> Schedule<'_, '_, O> {
    fn run(&mut self) -> Result<(), Box<Fault>> {
        self.admit(FIRST_BLOCKS);
        self.system.events.book(SWEEP, Event::Sweep);
        while self.resident > 0 {
            match self.system.events.next() {
                Event::Turn { slot, wave } => self.turn(slot, wave)?,
                Event::Landing { slot } => self.system.land(slot, self.system.events.now()),
                Event::Sweep => self.sweep(),
            }
        }
        Ok(())
    }

    fn admit(&mut self, count: usize) {
        for _ in 0..count {
            let Some(slot) = self.observed.admit() else { return };
            let block = &self.observed.blocks[slot];
            self.system.start(slot, block.rank, block.waves.len());
            self.booked.resize(self.observed.blocks.len(), 0);
            self.resident += 1;
            self.book(slot, 0);
        }
    }

    /// Gives a turn, some time after `earliest`, to each wave of a block that can use one.
    fn book(&mut self, slot: usize, earliest: u64) {
        let (events, booked) = (&mut self.system.events, &mut self.booked[slot]);
        for (wave, it) in self.observed.blocks[slot].waves.iter().enumerate() {
            if matches!(it.state, State::Ready | State::Sleeping) && *booked >> wave & 1 == 0 {
                *booked |= 1 << wave;
                let time = earliest.max(events.now()) + events.delay();
                events.book(time, Event::Turn { slot, wave });
            }
        }
    }

    fn turn(&mut self, slot: usize, wave: usize) -> Result<(), Box<Fault>> {
        self.booked[slot] &= !(1 << wave);
        self.observed.run(slot, wave, INSTRUCTIONS, &mut self.system)?;
        let stalled_until = std::mem::take(&mut self.system.stalled_until);
        if self.observed.settle(slot) == Turn::Ended {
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
        let events = &mut self.system.events;
        events.book(events.now() + SWEEP, Event::Sweep);
    }
}
