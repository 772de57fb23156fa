//! The observer that counts what a launch does.

use rustc_hash::FxHashMap;

use crate::decode::Space;
use crate::exec::banks::Banks;
use crate::exec::dispatch::Launch;
use crate::exec::observer::{Issue, Observer};
use crate::lower::access::{Access, Verb};
use crate::lower::info::{Class, Counter, Effect, Kind};
use crate::memory::{Reach, View};
use crate::report::{Counters, Counts, Outcome};
use crate::state::registers::{EXEC, Registers, active};

/// [`Counters`] in the making.
pub struct Profiler {
    /// What no one instruction counts.
    launch: Counters,
    tallies: Tallies,
    lanes: usize,
    waves: usize,
    banks: Banks,
    /// For each resident wave, a bit for each vector memory instruction that it has not waited for, from the latest.
    /// It is set for a load.
    in_flight: Vec<u64>,
    /// Of the instruction in hand, which may make several accesses: its lines, and whether it has
    /// reached global, shared and scratch memory.
    lines: Vec<u64>,
    reached: [bool; 3],
}

/// The counters of each instruction, by the word of the code at which it begins. Without a profile, all share one.
struct Tallies {
    all: Counters,
    by_word: Option<FxHashMap<u32, Counters>>,
}

impl Tallies {
    #[inline(always)]
    fn of(&mut self, at: Issue) -> &mut Counters {
        self.at_word(at.info.word)
    }

    #[inline(always)]
    fn at_word(&mut self, word: u32) -> &mut Counters {
        match &mut self.by_word {
            Some(by_word) => by_word.entry(word).or_default(),
            None => &mut self.all,
        }
    }
}

impl Profiler {
    pub fn new(launch: &Launch) -> Self {
        let (kernel, cache_line_bytes) =
            (launch.kernel.name.clone(), launch.module.processor.row().cache_line_bytes);
        let by_word = launch.options.profile.then(FxHashMap::default);
        Self {
            launch: Counters { kernel, cache_line_bytes, ..Counters::default() },
            tallies: Tallies { all: Counters::default(), by_word },
            lanes: launch.lanes(),
            waves: launch.waves(),
            banks: Banks::new(launch.module.processor),
            in_flight: Vec::new(),
            lines: Vec::new(),
            reached: [false; 3],
        }
    }

    /// Takes in what the estimate has charged to the instruction at `word`.
    pub fn charge(&mut self, word: u32, cycles: u64, stall_cycles: u64) {
        let counters = self.tallies.at_word(word);
        counters.estimated_cycles += cycles;
        counters.estimated_stall_cycles += stall_cycles;
    }

    /// The launch's counters, and those of each instruction if it was profiled.
    pub fn finish(self, launch: &Launch) -> (Counters, Counts) {
        let (mut total, Tallies { all, by_word }) = (self.launch, self.tallies);
        let counts = Counts::from_iter(
            by_word.into_iter().flatten().map(|(word, it)| (launch.module.address(word), it)),
        );
        counts.iter().map(|it| &it.1).chain([&all]).for_each(|it| total.add(it));
        (total, counts)
    }
}

impl Observer for Profiler {
    fn start(&mut self, slot: usize, _: u64) {
        self.in_flight.resize(self.in_flight.len().max((slot + 1) * self.waves), 0);
        self.in_flight[slot * self.waves..][..self.waves].fill(0);
        self.launch.waves += self.waves as u64;
    }

    fn instruction(
        &mut self,
        at @ Issue { info, who, .. }: Issue,
        registers: &Registers,
    ) -> Outcome<usize> {
        let Counters { instructions, active_lanes, lanes, products_beside_loads, .. } =
            self.tallies.of(at);
        *match info.class {
            Class::Scalar => &mut instructions.scalar,
            Class::Vector => &mut instructions.vector,
            Class::Matrix => &mut instructions.matrix,
            Class::ScalarMemory => &mut instructions.scalar_memory,
            Class::VectorMemory => &mut instructions.vector_memory,
            Class::Lds => &mut instructions.shared_memory,
            Class::Branch => &mut instructions.branch,
            Class::Control => &mut instructions.control,
        } += 1;
        if let Class::Vector | Class::VectorMemory | Class::Lds = info.class {
            *active_lanes += u64::from((registers.pair(EXEC) << (64 - self.lanes)).count_ones());
            *lanes += self.lanes as u64;
        }
        let in_flight = &mut self.in_flight[who.slot * self.waves + who.wave];
        match (info.kind, info.class) {
            (Kind::Wait(limits), _) => {
                *in_flight &= !u64::MAX.unbounded_shl(limits[Counter::Vector as usize].into())
            }
            (_, Class::Matrix) => *products_beside_loads += u64::from(*in_flight != 0),
            _ if info.counters[Counter::Vector as usize] => {
                *in_flight = *in_flight << 1 | u64::from(info.effect == Some(Effect::Load))
            }
            _ => {}
        }
        self.banks.begin_instruction();
        self.lines.clear();
        self.reached = [false; 3];
        Ok(0)
    }

    fn scalar_load(
        &mut self,
        at: Issue,
        (_, bytes): (u64, usize),
        _: &Registers,
        _: &mut View,
    ) -> Outcome {
        let scalar = &mut self.tallies.of(at).scalar;
        scalar.accesses += 1;
        scalar.bytes_read += bytes as u64;
        Ok(())
    }

    fn access(&mut self, at: Issue, access: &Access, _: &Registers, _: &mut Reach) -> Outcome {
        let counters = self.tallies.of(at);
        let (traffic, reached) = match access.space {
            Space::Lds => (&mut counters.shared, &mut self.reached[1]),
            Space::Scratch => (&mut counters.scratch, &mut self.reached[2]),
            _ => (&mut counters.global, &mut self.reached[0]),
        };
        let bytes = access.bytes as u64 * u64::from(access.exec.count_ones());
        traffic.accesses += u64::from(!std::mem::replace(reached, true));
        traffic.bytes_read += if let Verb::Store { .. } = access.verb { 0 } else { bytes };
        traffic.bytes_written += if access.writes() { bytes } else { 0 };
        if access.space == Space::Lds {
            counters.bank_conflicts += self.banks.conflicts(access);
        } else if access.space == Space::Global {
            let shift = self.launch.cache_line_bytes.ilog2();
            for address in active(access.exec).map(|lane| access.addresses[lane]) {
                for line in address >> shift..=(address + access.bytes as u64 - 1) >> shift {
                    if !self.lines.iter().rev().any(|&known| known == line) {
                        self.lines.push(line);
                        counters.cache_lines += 1;
                    }
                }
            }
        }
        Ok(())
    }
}
