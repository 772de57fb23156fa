//! Unrolling the loops that must be, so that what they index stays in registers.
//!
//! LLVM unrolls a loop only while it stays small, and makes registers of a local array only once every index is
//! a constant. This runs before it has to choose. It unrolls each loop over `unrolled(…)`, and in a function
//! that has tiles, each loop with a constant count that indexes a local array.

use std::collections::HashSet;

use super::annotations;
use super::convergence::Graph;
use crate::llvm::{Machine, Module, Opcode, Value};

/// `unrolled` calls the first, and each round of its loop passes the result to the second.
const BEGIN: &str = "__ruddle.unroll.begin";
const ROUND: &str = "__ruddle.unroll.round";

/// It finds each loop's count, and leaves the loop in the form that the unroller takes.
const PREPARE: &str =
    "sroa,early-cse<memssa>,instsimplify,simplifycfg,loop-simplify,lcssa,loop(loop-rotate)";
const UNROLL: &str = "loop(loop-unroll-full),instsimplify,simplifycfg";
/// For a count that follows from the launch bounds, or from a test that was made before.
const LOOK_CLOSER: &str =
    "instcombine<no-verify-fixpoint>,gvn,jump-threading,correlated-propagation";

pub fn is_asked_for(module: &Module) -> bool {
    module.symbol(ROUND).is_some()
}

/// Runs before any pass. A loop and its beginning must end up in one function, and so must a tile and its uses.
pub fn inline_callers(module: &Module) {
    for marker in [BEGIN, ROUND].into_iter().filter_map(|name| module.symbol(name)) {
        marker.touches_no_memory_of_the_program();
        marker.inline_callers();
    }
    // No pass may copy it, or the rounds would get a phi.
    module.symbol(BEGIN).iter().for_each(|begin| begin.add_flag("convergent"));
}

/// Runs once those are inlined.
pub fn run(module: &Module, machine: &Machine) -> Result<(), String> {
    let Some(round) = module.symbol(ROUND) else { return Ok(()) };
    let request = module.unrolling_request()?;
    for (function, _) in module.callers(round) {
        // An inner loop's count may follow from an outer one's index.
        let (mut most_left, mut has_looked) = (usize::MAX, false);
        loop {
            machine.run_on(module, function, PREPARE)?;
            let graph = Graph::of(function);
            let (marked, indexing) = (marked_loops(&graph), indexing_loops(&graph));
            let state = graph.blocks.iter().map(|block| block.code().len()).sum::<usize>();
            if marked.is_empty() && indexing.is_empty() || state == most_left && has_looked {
                refuse(marked.first().map(|it| it.1))?;
                break;
            }
            has_looked = state == std::mem::replace(&mut most_left, state);
            if has_looked {
                machine.run_on(module, function, LOOK_CLOSER)?;
                machine.run_on(module, function, PREPARE)?;
                most_left = function.blocks().iter().map(Vec::len).sum();
            }
            ask(function, request);
            machine.run_on(module, function, UNROLL)?;
        }
        function.blocks().into_iter().flatten().for_each(|it| it.withdraw(request));
    }
    for name in [ROUND, BEGIN] {
        module.calls_of(name).into_iter().for_each(Value::erase_call);
    }
    Ok(())
}

/// Marks the ends of the rounds of each loop that is to be unrolled.
fn ask<'c>(function: Value<'c>, request: Value<'c>) {
    let graph = Graph::of(function);
    let headers = marked_loops(&graph).into_iter().map(|it| it.0).chain(indexing_loops(&graph));
    for header in headers {
        let latches = graph.predecessors[header].iter().filter(|&&from| from >= header);
        latches.for_each(|&latch| graph.blocks[latch].terminator().attach(request));
    }
}

/// The header of each loop that has a round of `unrolled` but not its beginning, with that round. The markers
/// of a loop that is gone are erased.
fn marked_loops<'c>(graph: &Graph<'c>) -> Vec<(usize, Value<'c>)> {
    let mut found = Vec::new();
    for (position, block) in graph.blocks.iter().enumerate() {
        for round in block.code().into_iter().filter(|it| it.calls_any(&[ROUND])) {
            let begin = Some(round.argument(0)).filter(|it| it.calls_any(&[BEGIN]));
            let Some(begin) = begin.and_then(|it| graph.position(it.parent_block())) else {
                // The iterator is still in memory, or is kept from one round of an outer loop to the next.
                let around = graph.loops.iter().find(|it| it.contains(&position));
                found.extend(around.map(|it| (it.start, round)));
                continue;
            };
            let mut around = graph.loops.iter().filter(|it| it.contains(&position));
            match around.rfind(|it| !it.contains(&begin)) {
                Some(body) => found.push((body.start, round)),
                None => round.erase_call(),
            }
        }
    }
    found
}

/// The headers of the loops on whose rounds an index into a local array depends.
fn indexing_loops(graph: &Graph) -> Vec<usize> {
    let is_local = |it: Value| it.origins().iter().all(|origin| origin.is(Opcode::Alloca));
    let code = graph.blocks.iter().flat_map(|block| block.code());
    let mut open = Vec::from_iter(code.filter(|&it| it.is(Opcode::GetElementPtr) && is_local(it)));
    let (mut seen, mut headers) = (HashSet::new(), Vec::new());
    while let Some(value) = open.pop() {
        let is_made = !value.is_any(&[Opcode::NoInstruction, Opcode::Alloca, Opcode::Load]);
        if !is_made || !seen.insert(value) {
            continue;
        }
        let position = value.is(Opcode::Phi).then(|| graph.position(value.parent_block()));
        headers.extend(position.flatten().filter(|&it| graph.loop_from(it).is_some()));
        open.extend(value.operands());
    }
    headers
}

fn refuse(round: Option<Value>) -> Result<(), String> {
    let Some(round) = round else { return Ok(()) };
    let place = annotations::source(round).map(|(file, line)| format!(" at {file}:{line}"));
    Err(format!(
        "the loop{} cannot be unrolled; `unrolled` needs a constant count of at most 1024",
        place.unwrap_or_default()
    ))
}
