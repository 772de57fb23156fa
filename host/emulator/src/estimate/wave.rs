//! Timing one wave's trace.

use std::collections::VecDeque;

use ruddle_contract::processor::Timing;

use super::costs::{Cost, Work};
use super::hierarchy::Hierarchy;
use super::ledger::Ledger;
use super::multiprocessor::{Multiprocessor, Request};
use super::pipe::{Moment, later};
use super::trace::{Step, Trace};
use crate::lower::info::{Counter, MOST_INCOMPLETE};
use crate::report::Stall;

/// How many cycles a wave may be ahead of the simulation. More is quicker, and orders the waves less exactly.
const LOOKAHEAD: f64 = 128.0;
/// The cycles of work that may wait before the vector cache or the LDS. Beyond that, an access holds its wave.
const QUEUE: f64 = 64.0;

/// What a launch's waves all use.
pub struct Context<'a> {
    pub timing: &'a Timing,
    pub costs: &'a [Cost],
    pub hierarchy: Hierarchy<'a>,
    pub ledger: Ledger,
}

/// Why a wave has stopped.
pub enum Pause {
    /// It is too far ahead, and goes on at its own time.
    Ahead,
    /// It needs more of a trace.
    Exhausted,
    Barrier,
    Ended,
}

#[derive(Default)]
pub struct Wave {
    /// When it can issue its next instruction.
    pub time: f64,
    pub simd: usize,
    trace: Trace,
    next_step: usize,
    next_line: usize,
    /// The instruction that it issued last.
    pub index: u32,
    has_branched: bool,
    /// When its last vector result, its last scalar result from the vector ALU, and its last product are there.
    vector_ready: f64,
    scalar_ready: f64,
    matrix_ready: f64,
    /// For each counter, when each instruction that it counts is complete. They complete in order.
    incomplete: [VecDeque<f64>; 4],
    /// The last of each of those. The usual wait needs no more, and so spares the host a cache miss.
    latest: [f64; 4],
}

impl Wave {
    /// Makes it a new wave. All its times are in the past by then.
    pub fn start(&mut self, time: f64, simd: usize) {
        (self.time, self.simd, self.has_branched) = (time, simd, false);
        self.fresh_trace();
    }

    /// Its trace, emptied to be filled again.
    pub fn fresh_trace(&mut self) -> &mut Trace {
        (self.next_step, self.next_line) = (0, 0);
        self.trace.steps.clear();
        self.trace.lines.clear();
        &mut self.trace
    }

    /// Keeps it at its instruction until `time`, and returns for how long.
    #[inline(always)]
    pub fn stall(&mut self, ledger: &mut Ledger, cause: Stall, time: f64) -> f64 {
        let cycles = later(time - self.time, 0.0);
        ledger.stall(self.index, cause, cycles);
        self.time += cycles;
        cycles
    }

    #[inline(always)]
    fn spend(&mut self, ledger: &mut Ledger, cycles: f64) {
        ledger.issue(self.index, cycles);
        self.time += cycles;
    }

    /// Issues instructions, from the simulation's time `now`.
    pub fn advance(&mut self, now: f64, unit: &mut Multiprocessor, context: &mut Context) -> Pause {
        let pipelines = &context.timing.pipelines;
        let issue = f64::from(pipelines.issue);
        // Waiting for an ALU does not count against a run of arithmetic, or a full SIMD would switch waves at each
        // instruction. The card too stays with its oldest wave.
        let (near, mut far) = (now + LOOKAHEAD, now + LOOKAHEAD);
        loop {
            let Some(&step) = self.trace.steps.get(self.next_step) else {
                return if self.time > near { Pause::Ahead } else { Pause::Exhausted };
            };
            let (cost, ledger) = (&context.costs[step.index as usize], &mut context.ledger);
            if self.time > if cost.is_access { near } else { far } {
                return Pause::Ahead;
            }
            if std::mem::take(&mut self.has_branched) {
                let is_taken = step.index != self.index + 1;
                self.spend(ledger, pipelines.branch[usize::from(is_taken)].into());
            }
            (self.index, self.next_step) = (step.index, self.next_step + 1);
            let (simd, cycles) = (&mut unit.simds[self.simd], f64::from(cost.cycles));
            let at = |ready| Moment { now, time: later(self.time, ready) };
            match cost.work {
                Work::Idle => {}
                Work::Scalar => {
                    let start = simd.scalar.book(at(self.scalar_ready), cycles);
                    far += self.stall(ledger, Stall::Arithmetic, start);
                }
                Work::Branch => {
                    self.stall(ledger, Stall::Arithmetic, self.scalar_ready);
                    self.has_branched = true;
                }
                Work::Vector { writes_scalar, is_dependent } => {
                    let ready = if is_dependent { self.vector_ready } else { 0.0 };
                    let start = simd.vector.book(at(ready), cycles);
                    far += self.stall(ledger, Stall::Arithmetic, start);
                    self.vector_ready = start + f64::from(pipelines.dependent);
                    if writes_scalar {
                        self.scalar_ready = start + f64::from(pipelines.to_scalar);
                    }
                }
                Work::Matrix => {
                    let (at, held) = (
                        at(self.matrix_ready),
                        if pipelines.matrix_beside_vector { issue } else { cycles },
                    );
                    let start = later(simd.matrix.book(at, cycles), simd.vector.book(at, held));
                    far += later(start - at.time, 0.0);
                    self.stall(ledger, Stall::Arithmetic, start);
                    self.matrix_ready = start + cycles;
                    self.spend(ledger, held);
                    continue;
                }
                Work::Wait(limits) => self.wait(ledger, limits.map(usize::from)),
                Work::Barrier => {
                    self.spend(ledger, cycles);
                    return Pause::Barrier;
                }
                Work::End => {
                    self.wait(ledger, [0; 4]);
                    self.spend(ledger, cycles);
                    return Pause::Ended;
                }
                _ => self.access(now, step, unit, context),
            }
            self.spend(&mut context.ledger, cycles);
        }
    }

    #[inline(always)]
    fn wait(&mut self, ledger: &mut Ledger, limits: [usize; 4]) {
        for (counter, limit) in limits.into_iter().enumerate() {
            let incomplete = &mut self.incomplete[counter];
            if incomplete.len() > limit {
                let complete = incomplete.len() - limit;
                let done = if limit == 0 { self.latest[counter] } else { incomplete[complete - 1] };
                incomplete.drain(..complete);
                let is_global = counter < Counter::Lds as usize;
                self.stall(
                    ledger,
                    if is_global { Stall::Memory } else { Stall::LdsOrScalar },
                    done,
                );
            }
        }
    }

    fn access(&mut self, now: f64, step: Step, unit: &mut Multiprocessor, context: &mut Context) {
        let Context { timing, costs, hierarchy, ledger } = context;
        let Cost { work, counters, cached, .. } = costs[step.index as usize];
        self.wait(ledger, counters.map(|raises| usize::from(MOST_INCOMPLETE - u8::from(raises))));
        let at = Moment { now, time: self.time };
        let lines = &self.trace.lines[self.next_line..][..step.lines.into()];
        self.next_line += lines.len();
        // When it begins, how long it holds its resource, and when it is complete.
        let [mut start, mut cycles, mut done] = match work {
            Work::ScalarLoad => [at.time, 0.0, unit.scalar_load(timing, hierarchy, lines, at)],
            Work::WriteBack => [at.time, 0.0, at.time + f64::from(timing.hierarchy.l3_latency)],
            Work::Invalidate => {
                unit.l1.clear();
                [at.time, 0.0, at.time]
            }
            _ if step.bytes == 0 => [at.time, 0.0, at.time],
            _ => {
                let request =
                    Request { lines, bytes: step.bytes, writes: work != Work::Load, cached };
                unit.access(timing, hierarchy, request, at)
            }
        };
        if work == Work::Lds || step.passes > 0 {
            // A permutation reaches no bank, and still passes through.
            let passes = f64::from(step.passes.max(2));
            let begun = unit.lds.book(at, passes);
            (start, cycles) = (later(start, begun), later(cycles, passes));
            done = later(done, begun + passes + f64::from(timing.pipelines.lds_latency));
        }
        self.stall(
            ledger,
            if work == Work::Lds { Stall::LdsOrScalar } else { Stall::Memory },
            start - QUEUE,
        );
        for counter in (0..counters.len()).filter(|&it| counters[it]) {
            self.latest[counter] = later(done, self.latest[counter] + cycles);
            self.incomplete[counter].push_back(self.latest[counter]);
        }
    }
}
