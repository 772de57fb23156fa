//! Finding where a wave's lanes may be apart, and where that needs mending.

use std::collections::BTreeSet;

use super::graph::{Graph, spread};
use super::operations::{Operations, Role};
use super::uniformity::{Among, Divergence};
use crate::Target;
use crate::llvm::{Instruction, Value};

/// The passes that ready a function for [`Flow::of`].
pub const PREPARE: &str = "mergereturn,loop-simplify";

/// A function's control flow, as far as it bears on other lanes.
pub struct Flow<'c> {
    pub function: Value<'c>,
    pub graph: Graph<'c>,
    pub is_ptx: bool,
    pub is_kernel: bool,
    /// For each block, the successors in which a lane still matters to the others. One that goes
    /// anywhere else is left to end by itself.
    pub successors: Vec<Vec<usize>>,
    /// For each block, the successors that can only panic, where the wave must then be stopped.
    pub panics: Vec<Vec<usize>>,
    /// For each block, whether it has an operation that acts on whichever lanes are there.
    pub operates: Vec<bool>,
    /// For each block, whether it ends with a barrier at which other lanes can be let go on.
    pub waits: Vec<bool>,
    /// Whether the others stay parted for good from a thread that comes to a block with no successor.
    ends_apart: bool,
}

/// Blocks that only some of a wave's lanes may reach, between places that all reach together.
#[derive(Default)]
pub struct Region {
    /// The blocks outside it at whose ends the lanes part.
    pub forks: BTreeSet<usize>,
    pub members: BTreeSet<usize>,
}

impl<'c> Flow<'c> {
    pub fn of(
        function: Value<'c>,
        operations: &Operations<'c>,
        target: Target,
        is_kernel: bool,
    ) -> Self {
        let (graph, is_ptx) = (Graph::of(function), target.is_ptx());
        let having = |wanted: &dyn Fn(Role) -> bool| {
            graph.having(|it| operations.role(it).is_some_and(wanted))
        };
        let operates = having(&|it| matches!(it, Role::Implicit | Role::Call { in_waves: true }));
        let (waits, involves) = (having(&|it| it == Role::Barrier && is_kernel), having(&|_| true));
        let will_involve = graph.leading_to(|it| involves[it]);
        let goes_on = graph.leading_to(|it| involves[it] || graph.returns(it));
        let effects = graph.having(has_effect);
        let (will_act, will_wait) =
            (graph.leading_to(|it| effects[it]), graph.leading_to(|it| waits[it]));
        let matters = |from: usize, to: usize| match () {
            // The lanes of a call return together.
            () if !is_kernel => goes_on[to],
            // AMD's lanes do not end before the others do, so what they store must come first.
            () if !is_ptx && will_wait[0] => goes_on[to] && (will_act[to] || !will_wait[from]),
            () => will_involve[to],
        };
        let must_stop = |_, to: usize| !is_ptx && !goes_on[to] && will_act[to];
        let edges = |wanted: &dyn Fn(usize, usize) -> bool| {
            let from = |(from, all): (usize, &Vec<usize>)| {
                all.iter().copied().filter(|&to| goes_on[from] && wanted(from, to)).collect()
            };
            graph.successors.iter().enumerate().map(from).collect()
        };
        let (successors, panics) = (edges(&matters), edges(&must_stop));
        Self {
            function,
            graph,
            is_ptx,
            is_kernel,
            successors,
            panics,
            operates,
            waits,
            ends_apart: false,
        }
    }

    /// Has a thread that ends count as parted from the others. On AMD a lane that panics ends its wave, so
    /// `within_wave` it leaves no others behind.
    pub fn count_every_way(&mut self, within_wave: bool) {
        let graph = &self.graph;
        let involves = |it: usize| self.operates[it] || self.waits[it] || graph.returns(it);
        let (goes_on, ends_all) = (graph.leading_to(involves), within_wave && !self.is_ptx);
        self.successors = graph.successors.clone();
        self.successors.iter_mut().for_each(|all| all.retain(|&to| goes_on[to] || !ends_all));
        self.panics.iter_mut().for_each(Vec::clear);
        self.ends_apart = true;
    }

    /// The regions that the wave must walk through in order.
    pub fn regions(&self) -> Vec<Region> {
        let mut divergence =
            Divergence::of(self.function, self.is_kernel, !self.is_ptx, Among::Wave);
        let mut regions = self.group(&self.parted(&mut divergence));
        let is_ahead = self.graph.leading_to(|it| self.operates[it] || self.waits[it]);
        regions.retain(|Region { forks, members }| {
            let mut blocks = forks.iter().chain(members);
            let is_unnoticed = |&it: &usize| self.successors[it].iter().any(|&to| is_ahead[to]);
            let panics = blocks.clone().any(|&it| !self.panics[it].is_empty());
            members.iter().any(|&it| self.waits[it] || self.is_ptx && self.operates[it])
                || panics && blocks.any(is_unnoticed)
        });
        regions
    }

    /// Whether an instruction is reached, and is in no block of `region`.
    pub fn is_outside(&self, region: &Region, site: Value<'c>) -> bool {
        self.graph.position(site.parent_block()).is_some_and(|it| !region.members.contains(&it))
    }

    /// All the regions as one. Values differ once lanes have been apart, which parts them at further
    /// branches.
    pub fn parted(&self, divergence: &mut Divergence<'c>) -> Region {
        let Self { graph, successors, panics, .. } = self;
        let mut all = Region::default();
        loop {
            let known = all.forks.len();
            for fork in 0..graph.len() {
                let splits = successors[fork].len() + panics[fork].len().min(1) > 1;
                let is_new = !all.forks.contains(&fork) && !all.members.contains(&fork);
                if !splits || !is_new || !divergence.has(graph.blocks[fork].terminator()) {
                    continue;
                }
                all.forks.insert(fork);
                if successors[fork].len() > 1 {
                    let (members, join) = self.apart_after(fork);
                    let code = |&it: &usize| graph.blocks[it].code();
                    let phis = join
                        .iter()
                        .flat_map(code)
                        .filter(|it| it.instruction() == Instruction::Phi);
                    divergence.add(members.iter().flat_map(code).chain(phis));
                    all.members.extend(members);
                }
            }
            if all.forks.len() == known {
                all.forks.retain(|it| !all.members.contains(it));
                return all;
            }
        }
    }

    /// The blocks that lanes pass after `fork` until all are in one place, and that place. The earliest
    /// lanes go first. Those that come to a barrier are not joined again before the end.
    fn apart_after(&self, fork: usize) -> (BTreeSet<usize>, Option<usize>) {
        let (mut members, mut some_wait) = (BTreeSet::new(), false);
        let (mut pending, mut edges) = (BTreeSet::new(), vec![fork]);
        loop {
            let mut taken = Vec::new();
            for from in edges.drain(..) {
                for &to in &self.successors[from] {
                    if to > from {
                        pending.insert(to);
                    } else if !members.contains(&to) {
                        // Lanes may be in different rounds of this loop.
                        taken.extend(self.graph.loop_from(to).expect("only a loop leads back"));
                    }
                }
            }
            pending.retain(|it| !members.contains(it));
            if taken.is_empty() {
                let first = pending.iter().copied().find(|&it| !self.graph.returns(it));
                match first.filter(|_| pending.len() > 1 || some_wait) {
                    Some(first) => taken.push(first),
                    None => return (members, pending.pop_first()),
                }
            }
            edges.extend(taken.into_iter().filter(|&it| members.insert(it)));
            let ends = |it: usize| self.ends_apart && self.successors[it].is_empty();
            some_wait |= edges.iter().any(|&it| self.waits[it] || ends(it));
            // A loop is in a region as a whole, or has the region within one round.
            let entered = self.graph.loops.iter().filter(|it| !it.contains(&fork));
            let entered = entered.filter(|it| edges.iter().any(|block| it.contains(block)));
            let rest: Vec<_> =
                entered.cloned().flatten().filter(|&it| members.insert(it)).collect();
            some_wait |= rest.iter().any(|&it| self.waits[it]);
            edges.extend(rest);
        }
    }

    /// Splits `all` into the parts that no edge connects.
    fn group(&self, all: &Region) -> Vec<Region> {
        let mut links = vec![Vec::new(); self.graph.len()];
        for &from in all.forks.iter().chain(&all.members) {
            for &to in self.successors[from].iter().filter(|it| all.members.contains(it)) {
                links[from].push(to);
                links[to].push(from);
            }
        }
        let mut regions = Vec::<Region>::new();
        for &fork in all.forks.iter().chain(&all.members) {
            if !regions.iter().any(|it| it.forks.contains(&fork) || it.members.contains(&fork)) {
                let is_linked = spread(&links, [fork].into_iter(), |_| true);
                let part = |set: &BTreeSet<usize>| {
                    set.iter().copied().filter(|&it| is_linked[it]).collect()
                };
                regions.push(Region { forks: part(&all.forks), members: part(&all.members) });
            }
        }
        regions
    }
}

fn has_effect(instruction: Value) -> bool {
    match instruction.instruction() {
        Instruction::Store | Instruction::Update => true,
        Instruction::Call => {
            !instruction.named_callee().is_some_and(|it| it.name().starts_with("llvm.lifetime."))
        }
        _ => false,
    }
}
