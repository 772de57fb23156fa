//! The memory system: it puts accesses in flight, and holds waves at their waits.
//!
//! A result reaches its registers at the wait that covers it, and never sooner.

use std::collections::VecDeque;

use super::caches::Caches;
use super::events::{Event, EventQueue};
use super::flight::{Flight, Payload, intersect};
use super::rules::{Control, Route, Rules};
use crate::card::Placement;
use crate::decode::Space;
use crate::exec::observed::MemoryModel;
use crate::exec::observer::WaveId;
use crate::lower::access::Access;
use crate::lower::info::{Class, Counter, InstructionInfo, Kind, MOST_INCOMPLETE, NO_WAIT};
use crate::state::registers::Registers;

/// One in so many accesses finds the wave's turn over.
const PREEMPTED: u32 = 4;
/// One in so many accesses finds that its bytes have left a cache, or leave it at once.
const EVICTED: u32 = 6;

pub struct System {
    pub events: EventQueue,
    pub caches: Caches,
    /// When the accesses that have just stalled a wave will have landed.
    pub stalled_until: u64,
    rules: Rules,
    blocks: Vec<Block>,
}

#[derive(Default)]
struct Block {
    /// In the order in which they land.
    flights: VecDeque<Flight>,
    waves: Vec<Wave>,
}

struct Wave {
    route: Route,
    /// How many instructions each [`Counter`] has ever counted.
    counted: [u64; 4],
    /// Results that have not been waited for.
    landed: Vec<Flight>,
}

/// For each counter, the last ticket that a wait covers. The first of all is 1.
type Tickets = [u64; 4];

impl Block {
    /// When the last flight that a wait covers is due, if any is still to land.
    fn awaited(&self, wave: usize, tickets: Tickets) -> Option<u64> {
        let covered = |it: &&Flight| it.wave == wave && it.ticket <= tickets[it.counter];
        self.flights.iter().rfind(covered).map(|flight| flight.due)
    }

    /// Results arrive in the order of their instructions, which may share a register.
    fn deliver(&mut self, wave: usize, tickets: Tickets, registers: &mut Registers) {
        let landed = &mut self.waves[wave].landed;
        landed.sort_by_key(|flight| flight.ticket);
        let covered = landed.extract_if(.., |it| it.ticket <= tickets[it.counter]);
        covered.for_each(|flight| flight.deliver(registers));
    }
}

impl System {
    pub fn new(rules: Rules, seed: u64) -> Self {
        let (events, caches) = (EventQueue::new(seed), Caches::default());
        Self { events, caches, stalled_until: 0, rules, blocks: Vec::new() }
    }

    /// Takes on a block that is starting.
    pub fn start(&mut self, slot: usize, rank: u64, waves: usize) {
        self.blocks.resize_with(self.blocks.len().max(slot + 1), Block::default);
        let (block, waves_in_block) = (rank as u32, waves as u32);
        let wave = |wave| Wave {
            route: self.rules.route(Placement { block, wave, waves_in_block }),
            counted: [0; 4],
            landed: Vec::new(),
        };
        self.blocks[slot].waves = (0..waves_in_block).map(wave).collect();
    }

    /// Lands those of a block's flights that are due by `time`.
    pub fn land(&mut self, slot: usize, time: u64) {
        let Block { flights, waves } = &mut self.blocks[slot];
        while let Some(mut flight) = flights.pop_front_if(|flight| flight.due <= time) {
            let wave = &mut waves[flight.wave];
            flight.land(&mut self.caches, wave.route);
            if flight.returns() {
                wave.landed.push(flight);
            }
        }
    }

    pub fn finish(&mut self) {
        (0..self.blocks.len()).for_each(|slot| self.land(slot, u64::MAX));
        self.caches.write_back_all();
    }

    /// Returns whether no counter is above its limit.
    fn wait(&mut self, who: WaveId, limits: [u8; 4], registers: &mut Registers) -> bool {
        let block = &mut self.blocks[who.slot];
        let counted = block.waves[who.wave].counted;
        let tickets = std::array::from_fn(|counter| match limits[counter] {
            NO_WAIT => 0,
            limit => counted[counter].saturating_sub(limit.into()),
        });
        if let Some(due) = block.awaited(who.wave, tickets) {
            self.stalled_until = due;
            return false;
        }
        block.deliver(who.wave, tickets, registers);
        true
    }

    /// A flight of the instruction in hand, due as soon as those that it must follow.
    fn prepare(
        &self,
        who: WaveId,
        info: &InstructionInfo,
        payload: Option<Box<Payload>>,
    ) -> Flight {
        // A flat instruction raises two counters, and each answers for its own memory.
        let is_shared = payload.as_ref().is_some_and(|it| it.access.space == Space::Lds);
        let raised = |counter: Counter| info.counters[counter as usize].then_some(counter);
        let is_scalar = info.class == Class::ScalarMemory;
        let counter =
            raised(Counter::Lds).filter(|_| is_shared || is_scalar).or(raised(Counter::Store));
        let (counter, block) =
            (counter.unwrap_or(Counter::Vector) as usize, &self.blocks[who.slot]);
        let (ticket, loaded) = (block.waves[who.wave].counted[counter], info.loaded.clone());
        let mut flight = Flight { wave: who.wave, due: 0, counter, ticket, loaded, payload };
        let last = block.flights.iter().rfind(|earlier| flight.follows(earlier, self.rules));
        flight.due = last.map_or(0, |earlier| earlier.due);
        flight
    }

    fn send(&mut self, slot: usize, mut flight: Flight) {
        flight.due = flight.due.max(self.events.now() + self.events.delay());
        self.events.book(flight.due, Event::Landing { slot });
        let flights = &mut self.blocks[slot].flights;
        flights.insert(flights.partition_point(|other| other.due <= flight.due), flight);
    }

    /// Delivers a result at once, behind any earlier one for the same registers.
    fn hand_over(&mut self, who: WaveId, flight: &Flight, registers: &mut Registers) {
        let block = &self.blocks[who.slot];
        let all = block.flights.iter().chain(&block.waves[who.wave].landed);
        let mut tickets = [0; 4];
        for it in all.filter(|it| it.wave == who.wave && intersect(&it.loaded, &flight.loaded)) {
            tickets[it.counter] = tickets[it.counter].max(it.ticket);
        }
        if let Some(due) = block.awaited(who.wave, tickets) {
            self.land(who.slot, due);
        }
        self.blocks[who.slot].deliver(who.wave, tickets, registers);
        flight.deliver(registers);
    }

    fn control(&mut self, who: WaveId, info: &InstructionInfo) {
        let route = self.blocks[who.slot].waves[who.wave].route;
        match self.rules.control(info.name, info.bits) {
            Control::Invalidate(levels) => self.caches.invalidate(route, levels),
            Control::WriteBack => self.send(who.slot, self.prepare(who, info, None)),
            Control::Refresh => self.caches.write_back(route),
            Control::Nothing => {}
        }
    }
}

impl MemoryModel for System {
    fn instruction(
        &mut self,
        who: WaveId,
        info: &InstructionInfo,
        registers: &mut Registers,
    ) -> bool {
        let may_run = match info.kind {
            Kind::Wait(limits) => return self.wait(who, limits, registers),
            // Nothing comes after it, so holding it back orders nothing.
            Kind::End => return self.wait(who, [0; 4], registers),
            Kind::Memory if info.class != Class::ScalarMemory => {
                !self.events.one_in(PREEMPTED) && self.wait(who, [MOST_INCOMPLETE; 4], registers)
            }
            _ if info.counters == [false; 4] && info.kind != Kind::Cache => return true,
            _ => true,
        };
        if may_run {
            let counted = &mut self.blocks[who.slot].waves[who.wave].counted;
            counted.iter_mut().zip(info.counters).for_each(|(all, one)| *all += u64::from(one));
            if info.kind == Kind::Cache || info.class == Class::ScalarMemory {
                self.control(who, info);
            }
        }
        may_run
    }

    fn access(
        &mut self,
        who: WaveId,
        info: &InstructionInfo,
        access: &Access,
        registers: &mut Registers,
    ) {
        // A scalar write passes the vector caches by.
        let is_cached = access.space == Space::Global && info.class != Class::ScalarMemory;
        let mut kept = |may: bool| may && is_cached && !self.events.one_in(EVICTED);
        let cached = self.rules.caches(info.bits).map(&mut kept);
        let payload =
            Payload::new(access, registers, cached, kept(self.rules.holds_back(info.bits)));
        let mut flight = self.prepare(who, info, Some(payload));
        let is_needed_now = flight.returns() && !access.deferrable;
        // No other thread can tell when scratch memory is touched.
        if !is_needed_now && access.space != Space::Scratch {
            return self.send(who.slot, flight);
        }
        self.land(who.slot, flight.due);
        flight.land(&mut self.caches, self.blocks[who.slot].waves[who.wave].route);
        if is_needed_now {
            self.hand_over(who, &flight, registers);
        } else if flight.returns() {
            self.blocks[who.slot].waves[who.wave].landed.push(flight);
        }
    }
}
