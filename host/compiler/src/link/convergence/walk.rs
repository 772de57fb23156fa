//! Having a whole wave go through a region's blocks in order.
//!
//! Each lane holds the position of the block that it is to run next. The wave comes to a guard for
//! each block in turn, at which only those lanes go in, and it repeats a loop while any lane is in
//! it. Between the guards all lanes are together. So there they can vote on who takes part in an
//! operation, see that one of them has panicked, and pass one barrier for all that wait at any.
//!
//! Code that does nothing with other lanes needs no guard of its own. It stays as it is, in the
//! *stretch* of the guard before it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::detour::Detour;
use super::operations::is_barrier;
use super::regions::{Flow, Region};
use crate::Target;
use crate::link::annotations;
use crate::llvm::{Cursor, Module, Value};

const AMD: &str = r#"
define i1 @__ruddle.walk.any(i32 %lanes, i1 %yes) convergent {
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %yes)
  %any = icmp ne i64 %mask, 0
  ret i1 %any
}
define void @__ruddle.walk.barrier() convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}"#;

const PTX: &str = r#"
define i1 @__ruddle.walk.any(i32 %lanes, i1 %yes) convergent {
  %any = call i1 @llvm.nvvm.vote.any.sync(i32 %lanes, i1 %yes)
  ret i1 %any
}
define void @__ruddle.walk.barrier() convergent {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}"#;

/// The functions that a walk calls.
pub struct Helpers<'c> {
    any: Value<'c>,
    barrier: Value<'c>,
}

impl<'c> Helpers<'c> {
    pub fn define(module: &Module<'c>, target: Target) -> Result<Self, String> {
        module.link(if target.is_ptx() { PTX } else { AMD })?;
        let [any, barrier] = ["any", "barrier"].map(|name| {
            let helper = module.linked(&format!("__ruddle.walk.{name}"));
            helper.hide();
            helper.force_inline();
            helper
        });
        Ok(Self { any, barrier })
    }
}

/// An edge that goes through the walk.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    errand: Errand,
}

/// What a lane does before its next block. Its number is that block's position, plus this many times
/// the number of blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Errand {
    Nothing = 0,
    Wait = 1,
    Panic = 2,
}

/// How a wave goes through one region.
pub struct Walk {
    /// For each block of the region, the first of its stretch.
    stretches: BTreeMap<usize, usize>,
    /// The loops that have guards in them.
    loops: Vec<Range<usize>>,
    edges: Vec<Edge>,
}

impl Walk {
    pub fn plan(flow: &Flow, Region { forks, members }: &Region) -> Self {
        let mut edges = Vec::new();
        for from in 0..flow.graph.len() {
            let is_inside = members.contains(&from);
            let is_parted = is_inside || forks.contains(&from);
            let errand = if is_inside && flow.waits[from] { Errand::Wait } else { Errand::Nothing };
            // Any other edge into the region is taken by the whole wave.
            let targets = flow.graph.successors[from].iter().filter(|to| {
                members.contains(to)
                    || is_parted && flow.successors[from].contains(to)
                    || errand == Errand::Wait
            });
            edges.extend(targets.map(|&to| Edge { from, to, errand }));
            let panics = flow.panics[from].iter().filter(|_| is_parted && errand != Errand::Wait);
            edges.extend(panics.map(|&to| Edge { from, to, errand: Errand::Panic }));
        }
        let mut walk = Self { stretches: BTreeMap::new(), loops: Vec::new(), edges };
        loop {
            walk.cut(flow, members);
            let is_guarded = |body: &&Range<usize>| {
                let is_cut = |it| walk.stretches.get(&it) != walk.stretches.get(&body.start);
                (*body).clone().all(|it| members.contains(&it))
                    && (*body).clone().any(|it| is_cut(it) || flow.operates[it])
            };
            let loops: Vec<_> = flow.graph.loops.iter().filter(is_guarded).cloned().collect();
            if loops.iter().all(|it| walk.loops.contains(it)) {
                break;
            }
            walk.loops = flow
                .graph
                .loops
                .iter()
                .filter(|it| loops.contains(it) || walk.loops.contains(it))
                .cloned()
                .collect();
        }
        let Self { stretches, loops, edges } = &mut walk;
        edges.retain(|&Edge { from, to, errand }| match stretches.get(&to) {
            Some(_) if to <= from && stretches.contains_key(&from) => {
                errand != Errand::Nothing || loops.iter().any(|it| it.start == to)
            }
            Some(&first) => first == to,
            None => true,
        });
        walk
    }

    /// Begins a stretch at each block that needs a guard.
    fn cut(&mut self, flow: &Flow, members: &BTreeSet<usize>) {
        self.stretches.clear();
        for &block in members {
            let crosses =
                |from| self.loops.iter().any(|it| it.contains(&from) != it.contains(&block));
            let stretch_from = |&from: &usize| {
                self.stretches.get(&from).copied().filter(|_| !flow.waits[from] && !crosses(from))
            };
            let ways_in = flow.graph.predecessors[block].iter();
            let ways_in = ways_in.filter(|&&from| from < block || !members.contains(&from));
            let first = match Vec::from_iter(BTreeSet::from_iter(ways_in.map(stretch_from)))[..] {
                [Some(first)] if !flow.operates[block] => first,
                _ => block,
            };
            self.stretches.insert(block, first);
        }
    }

    fn targets(&self, wanted: impl Fn(&Edge) -> bool) -> BTreeSet<usize> {
        self.edges.iter().filter(|edge| wanted(edge)).map(|edge| edge.to).collect()
    }

    fn has(&self, errand: Errand) -> bool {
        self.edges.iter().any(|edge| edge.errand == errand)
    }
}

/// Writes the `walks` of a function, in which `lanes` is the mask of the lanes that NVIDIA's votes wait
/// for. It returns the masks of the guarded blocks that need one.
pub fn write<'c>(
    module: &Module<'c>,
    flow: &Flow<'c>,
    walks: &[Walk],
    helpers: &Helpers<'c>,
    lanes: Value<'c>,
) -> Result<HashMap<usize, Value<'c>>, String> {
    let targets = walks.iter().flat_map(|walk| walk.targets(|_| true));
    let detour = &Detour::prepare(module, &flow.graph, targets);
    let mut masks = HashMap::new();
    for walk in walks {
        let mut writer = Writer { module, flow, walk, helpers, detour, lanes, stop: None };
        writer.write(&mut masks)?;
    }
    Ok(masks)
}

struct Writer<'a, 'c> {
    module: &'a Module<'c>,
    flow: &'a Flow<'c>,
    walk: &'a Walk,
    helpers: &'a Helpers<'c>,
    detour: &'a Detour<'a, 'c>,
    lanes: Value<'c>,
    /// Where the wave goes once a lane has panicked.
    stop: Option<Value<'c>>,
}

impl<'a, 'c> Writer<'a, 'c> {
    fn write(&mut self, masks: &mut HashMap<usize, Value<'c>>) -> Result<(), String> {
        let Self { flow, walk, detour, .. } = *self;
        let is_inside = |block| walk.stretches.contains_key(&block);
        self.stop = walk.has(Errand::Panic).then(|| self.write_stop());
        let (start, mut cursor) = self.new_block();
        self.forget(&cursor, |edge| !is_inside(edge.from) || edge.errand == Errand::Wait);
        let (mut ends, mut tops) = (HashMap::new(), Vec::new());
        for (&block, &first) in &walk.stretches {
            if let Some(body) = walk.loops.iter().find(|it| it.start == block) {
                let (top, inside) = self.new_block();
                std::mem::replace(&mut cursor, inside).jump(top);
                cursor.anchor();
                self.forget(&cursor, |&Edge { from, to, errand }| {
                    let is_within_a_round =
                        body.contains(&from) && (from + 1..body.end).contains(&to);
                    errand != Errand::Nothing || !is_within_a_round
                });
                tops.push(top);
            }
            if first == block {
                if flow.operates[block] {
                    cursor = self.stop_for_panics(cursor);
                }
                cursor.anchor();
                let is_here = self.is_within(&cursor, block..block + 1);
                if flow.is_ptx && flow.operates[block] {
                    masks.insert(
                        block,
                        cursor.intrinsic(super::masks::VOTE, &[self.lanes, is_here]),
                    );
                }
                let (end, after) = self.new_block();
                std::mem::replace(&mut cursor, after).branch(
                    is_here,
                    flow.graph.blocks[block],
                    end,
                );
                ends.insert(block, end);
            }
            for body in walk.loops.iter().filter(|it| it.end == block + 1) {
                let top = tops.pop().expect("each loop has begun");
                cursor = self.go_if_any(cursor, body.clone(), top);
            }
        }
        self.write_end(cursor, start)?;
        for &Edge { from, to, errand } in &walk.edges {
            if errand == Errand::Wait {
                let code = flow.graph.blocks[from].code().into_iter();
                code.filter(|&it| is_barrier(it)).for_each(Value::erase_call);
            }
            let stop = walk.stretches.get(&from).map_or(start, |first| ends[first]);
            detour.divert(from, to, self.numbers(errand).start + to, stop);
        }
        Ok(())
    }

    /// Lanes that wait pass a barrier, and walk again. The others leave the region.
    fn write_end(&self, cursor: Cursor<'a, 'c>, start: Value<'c>) -> Result<(), String> {
        let Self { walk, detour, .. } = *self;
        let mut cursor = self.stop_for_panics(cursor);
        cursor.anchor();
        if walk.has(Errand::Wait) {
            let ((again, waiting), (done, leaving)) = (self.new_block(), self.new_block());
            let waits = self.is_within(&cursor, self.numbers(Errand::Wait));
            std::mem::replace(&mut cursor, leaving).branch(waits, again, done);
            self.write_barrier(&waiting)?;
            let next =
                waiting.subtract(waiting.load(detour.next), self.numbers(Errand::Wait).start);
            waiting.store(detour.next, next);
            waiting.jump(start);
        }
        let is_exit =
            |it: &Edge| it.errand != Errand::Panic && !walk.stretches.contains_key(&it.to);
        self.forget(&cursor, is_exit);
        detour.dispatch(cursor, walk.targets(is_exit).into_iter(), 0);
        Ok(())
    }

    /// One barrier for all that wait at any. The checker is told which each lane has come to.
    fn write_barrier(&self, cursor: &Cursor<'a, 'c>) -> Result<(), String> {
        let Self { module, flow, walk, .. } = *self;
        let case = |&Edge { from, to, errand }: &Edge| {
            let call = flow.graph.blocks[from].code().into_iter().find(|&it| is_barrier(it));
            Some((
                (self.numbers(errand).start + to) as u32,
                call.filter(|_| errand == Errand::Wait)?,
            ))
        };
        let cases: Vec<_> = walk.edges.iter().filter_map(case).collect();
        let ids: HashSet<_> = cases.iter().map(|it| annotations::barrier_id(it.1)).collect();
        if ids.len() > 1 {
            let name = format!("__ruddle.walk.arrival.{}", module.functions().len());
            module.link(&annotations::arrival(&name, &cases))?;
            let arrival = module.linked(&name);
            arrival.hide();
            arrival.force_inline();
            cursor.call(arrival, &[cursor.load(self.detour.next)]);
        }
        let barrier = cursor.call(self.helpers.barrier, &[]);
        if ids.len() == 1 {
            barrier.place_like(cases[0].1);
        }
        Ok(())
    }

    /// The lanes that have panicked report it, which ends the wave. The others have nothing to do.
    fn write_stop(&self) -> Value<'c> {
        let ((stop, cursor), (idle, leaving)) = (self.new_block(), self.new_block());
        leaving.leave();
        let panics = self.walk.targets(|it| it.errand == Errand::Panic).into_iter();
        let mut cases = self.detour.cases(panics, self.numbers(Errand::Panic).start);
        cases.push((0, idle));
        let next = cursor.load(self.detour.next);
        cursor.switch(next, &cases);
        stop
    }

    fn stop_for_panics(&self, cursor: Cursor<'a, 'c>) -> Cursor<'a, 'c> {
        match self.stop {
            Some(stop) => self.go_if_any(cursor, self.numbers(Errand::Panic), stop),
            None => cursor,
        }
    }

    /// Sends all lanes to `target` if any has one of `numbers`, and returns the place where none has.
    fn go_if_any(
        &self,
        cursor: Cursor<'a, 'c>,
        numbers: Range<usize>,
        target: Value<'c>,
    ) -> Cursor<'a, 'c> {
        let any = cursor.call(self.helpers.any, &[self.lanes, self.is_within(&cursor, numbers)]);
        let (otherwise, after) = self.new_block();
        cursor.branch(any, target, otherwise);
        after
    }

    /// Frees the values that are needed along no edge that a lane may be `pending` on.
    fn forget(&self, cursor: &Cursor<'a, 'c>, pending: impl Fn(&Edge) -> bool) {
        self.detour.forget(cursor, &self.walk.targets(|_| true), &self.walk.targets(pending));
    }

    fn numbers(&self, errand: Errand) -> Range<usize> {
        let len = self.flow.graph.len();
        errand as usize * len..(errand as usize + 1) * len
    }

    fn is_within(&self, cursor: &Cursor<'a, 'c>, numbers: Range<usize>) -> Value<'c> {
        cursor.is_within(cursor.load(self.detour.next), numbers)
    }

    fn new_block(&self) -> (Value<'c>, Cursor<'a, 'c>) {
        let block = self.detour.new_block();
        (block, self.module.at_end(block))
    }
}
