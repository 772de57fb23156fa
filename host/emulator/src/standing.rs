//! The time limit, and where the waves stand when it stops a launch.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use crate::block::Block;
use crate::dispatch::Launch;
use crate::registers::EXEC;
use crate::wave::State;
use crate::{Cause, Fault, Site};

/// The most places that a message lists.
const PLACES: usize = 12;

/// Where a wave stood when its launch was stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// Its first active thread, and the instruction that it waits in or would run next.
    pub site: Site,
    /// What it was doing.
    pub activity: Activity,
}

/// What a wave that has not ended is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Activity {
    /// Running instructions.
    Running,
    /// Pausing, as the loop of a spin-wait does.
    Sleeping,
    /// Waiting for the rest of its block.
    AtBarrier,
}

/// A [`Standing`], before anything has been looked up.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Stuck {
    block: u64,
    thread: usize,
    word: u32,
    activity: Activity,
}

impl Launch<'_> {
    #[inline]
    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The waves of `blocks` that have not ended.
    pub fn stuck(&self, blocks: &[Block]) -> Vec<Stuck> {
        let mut stuck = Vec::new();
        for block in blocks {
            for (number, wave) in block.waves.iter().enumerate() {
                // A wave that waits has already stepped past the instruction that made it.
                let (activity, operation) = match wave.state {
                    State::Ready => (Activity::Running, wave.next),
                    State::Sleeping => (Activity::Sleeping, wave.next - 1),
                    State::AtBarrier => (Activity::AtBarrier, wave.next - 1),
                    State::Ended => continue,
                };
                let lane = wave.registers.pair(EXEC).trailing_zeros() as usize % self.lanes();
                let (thread, word) =
                    (number * self.lanes() + lane, self.program.operations[operation].word);
                stuck.push(Stuck { block: block.rank, thread, word, activity });
            }
        }
        stuck
    }

    /// The fault of a launch whose time was up, unless it left no wave.
    pub fn overdue(&self, mut stuck: Vec<Stuck>) -> Option<Box<Fault>> {
        stuck.sort_unstable();
        let standing = |it: &Stuck| Standing {
            site: self.site(it.word, it.block, it.thread),
            activity: it.activity,
        };
        let waves: Vec<_> = stuck.iter().map(standing).collect();
        // A wave at a barrier is only held up by one that is not.
        let site = waves.iter().min_by_key(|wave| wave.activity)?.site.clone();
        let cause = Cause::TimeLimit { limit: self.options.time_limit?, waves };
        Some(Box::new(self.fault_at(site, cause)))
    }
}

/// A line for each instruction at which waves stand.
pub struct Summary<'a>(pub &'a [Standing]);

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut places = BTreeMap::new();
        for wave in self.0 {
            places.entry((wave.activity, wave.site.address)).or_insert((&wave.site, 0)).1 += 1;
        }
        for ((activity, _), (first, count)) in places.iter().take(PLACES) {
            let activity = match activity {
                Activity::Running => "running",
                Activity::Sleeping => "sleeping",
                Activity::AtBarrier => "at a barrier",
            };
            match count {
                1 => write!(f, "\n  1 wave is {activity}, in {first}")?,
                _ => write!(f, "\n  {count} waves are {activity}, the first in {first}")?,
            }
        }
        if places.len() > PLACES {
            write!(f, "\n  and others stand at {} more instructions", places.len() - PLACES)?;
        }
        Ok(())
    }
}
