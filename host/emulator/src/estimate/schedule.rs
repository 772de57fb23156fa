//! Dealing blocks to the multiprocessors, and taking the waves in the order of their times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::swap;

use super::grid::Grid;
use super::multiprocessor::Multiprocessor;
use super::pipe::{Moment, Pipe, later};
use super::trace::{Recorder, RunAhead};
use super::wave::{Context, Pause, Wave};
use crate::card::SIMDS;
use crate::exec::observed::Observed;
use crate::exec::observer::Observer;
use crate::report::{Fault, Stall};
use crate::state::lockstep::MOST_WAVES;

/// The most instructions that a wave runs before they are timed.
const INSTRUCTIONS: u32 = 256;
/// An event is a time in cycles, above so many bits with the number of a wave.
const WAVE_BITS: u32 = 20;

/// A multiprocessor's room for one block.
struct Berth {
    die: usize,
    unit: usize,
    /// The SIMD of its first wave.
    simd: usize,
    waves: Vec<Wave>,
    rank: u64,
    /// Where the emulator has the block. It begins there only when its first wave's time has come, and usually ends
    /// long before its last wave's, so few are there at once.
    slot: Option<usize>,
    began: f64,
    /// The waves that have not ended, and a bit for each of them that is at the barrier.
    running: u32,
    waiting: u64,
    /// The last time at which a wave has reached a barrier or ended.
    latest: f64,
}

#[derive(Clone, Default)]
pub struct Dispatcher {
    pub pipe: Pipe,
    started: u64,
}

pub struct Schedule<'a, 'o, O> {
    observed: &'o mut Observed<'a, (Option<Recorder>, Option<O>)>,
    pub context: Context<'o>,
    grid: Grid,
    pub units: Vec<Multiprocessor>,
    pub dispatchers: Vec<Dispatcher>,
    berths: Vec<Berth>,
    events: BinaryHeap<Reverse<u64>>,
    /// When the last block ended, and how long all were resident.
    pub end: f64,
    pub residence: f64,
}

impl<'a, 'o, O: Observer> Schedule<'a, 'o, O> {
    pub fn new(
        observed: &'o mut Observed<'a, (Option<Recorder>, Option<O>)>,
        context: Context<'o>,
        grid: Grid,
    ) -> Self {
        let dispatchers = vec![Dispatcher::default(); grid.dies as usize];
        let (units, berths, events) = Default::default();
        Self {
            observed,
            context,
            grid,
            units,
            dispatchers,
            berths,
            events,
            end: 0.0,
            residence: 0.0,
        }
    }

    pub fn run(&mut self) -> Result<(), Box<Fault>> {
        let (Grid { dies, units, resident, blocks, .. }, waves) =
            (self.grid, self.observed.launch.waves());
        let (dies, units) = (dies as usize, (dies * units) as usize);
        for index in 0..blocks.min(units as u64 * resident) as usize {
            if index < units {
                self.units.push(Multiprocessor::new(self.context.timing, index % dies));
            }
            self.berths.push(Berth {
                die: index % dies,
                unit: index % units,
                simd: index / units * waves,
                waves: (0..waves).map(|_| Wave::default()).collect(),
                rank: 0,
                slot: None,
                began: 0.0,
                running: 0,
                waiting: 0,
                latest: 0.0,
            });
            self.dispatch(index, 0.0);
        }
        while let Some(Reverse(event)) = self.events.pop() {
            let number = (event & !(u64::MAX << WAVE_BITS)) as usize;
            self.turn(number / MOST_WAVES, number % MOST_WAVES, (event >> WAVE_BITS) as f64)?;
        }
        Ok(())
    }

    fn book(events: &mut BinaryHeap<Reverse<u64>>, berth: usize, wave: usize, time: f64) {
        events.push(Reverse((time as u64) << WAVE_BITS | (berth * MOST_WAVES + wave) as u64));
    }

    /// Gives a berth its die's next block, if there is one.
    fn dispatch(&mut self, index: usize, now: f64) {
        let berth = &mut self.berths[index];
        let Dispatcher { pipe, started } = &mut self.dispatchers[berth.die];
        let Some(rank) = self.grid.rank(berth.die, *started) else { return };
        let (overheads, waves) = (&self.context.timing.overheads, berth.waves.len() as u32);
        let cycles =
            f64::from(overheads.block.max(overheads.wave * waves)) / self.grid.share_of_die;
        let time = pipe.book(Moment { now, time: berth.latest }, cycles);
        *started += 1;
        (berth.rank, berth.slot, berth.began, berth.running) = (rank, None, time, waves);
        for (number, wave) in berth.waves.iter_mut().enumerate() {
            wave.start(time, (berth.simd + number) % SIMDS as usize);
            Self::book(&mut self.events, index, number, time);
        }
    }

    fn turn(&mut self, index: usize, number: usize, now: f64) -> Result<(), Box<Fault>> {
        let berth = &mut self.berths[index];
        let wave = &mut berth.waves[number];
        loop {
            match wave.advance(now, &mut self.units[berth.unit], &mut self.context) {
                Pause::Ahead => {
                    Self::book(&mut self.events, index, number, wave.time);
                    return Ok(());
                }
                Pause::Exhausted => {
                    let slot = *berth.slot.get_or_insert_with(|| self.observed.start(berth.rank));
                    let (trace, place) =
                        (wave.fresh_trace(), index * self.observed.launch.waves() + number);
                    recorder(self.observed).wave = place as u32;
                    swap(trace, &mut recorder(self.observed).trace);
                    self.observed.run(slot, number, INSTRUCTIONS, &mut RunAhead::default())?;
                    self.observed.settle(slot);
                    swap(trace, &mut recorder(self.observed).trace);
                }
                Pause::Barrier => break berth.waiting |= 1 << number,
                Pause::Ended => break berth.running -= 1,
            }
        }
        berth.latest = later(berth.latest, wave.time);
        if berth.running == 0 {
            self.end = later(self.end, berth.latest);
            self.residence += berth.latest - berth.began;
            self.dispatch(index, now);
        } else if berth.waiting.count_ones() == berth.running {
            let delay =
                if berth.waves.len() > 1 { self.context.timing.pipelines.barrier } else { 0 };
            let waiting = std::mem::take(&mut berth.waiting);
            for (number, wave) in
                berth.waves.iter_mut().enumerate().filter(|it| waiting >> it.0 & 1 == 1)
            {
                wave.stall(
                    &mut self.context.ledger,
                    Stall::Barrier,
                    berth.latest + f64::from(delay),
                );
                Self::book(&mut self.events, index, number, wave.time);
            }
        }
        Ok(())
    }
}

fn recorder<'o, O>(observed: &'o mut Observed<(Option<Recorder>, O)>) -> &'o mut Recorder {
    observed.observer.0.as_mut().expect("an estimate has its recorder")
}
