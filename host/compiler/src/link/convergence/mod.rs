//! Keeping to docs/convergence.md: which lanes are together at a wave operation, and what a barrier
//! waits for.
//!
//! The definition rests on the loops of the source, so [`pin`] fixes those before LLVM runs. AMD's
//! code generator then brings the right lanes together by itself. [`enforce`] runs after
//! optimisation, and mends the three things that the hardware would still get wrong:
//!
//! - NVIDIA's lanes run apart, so each operation must be told which lanes to wait for.
//! - A barrier must let the lanes that are not at it go on first.
//! - AMD's lanes that panic are put off until the end of the kernel, while the others go on.
//!
//! None of that is a matter where the whole wave takes one way. `regions` finds the places where it
//! may not, and `walk` has the wave go through those in order.

mod barriers;
mod detour;
mod graph;
mod loops;
mod masks;
mod operations;
mod proofs;
mod regions;
mod uniformity;
mod walk;

use std::collections::HashMap;

pub use self::barriers::align as align_barriers;
pub(super) use self::graph::Graph;
pub use self::loops::free_tests;
use self::operations::{Operations, is_barrier};
pub use self::proofs::{answer, inline_callers as inline_questions};
use self::regions::{Flow, PREPARE};
use self::walk::Walk;
use super::kernels::Kernel;
use crate::Target;
use crate::llvm::{Instruction, Machine, Module, Value};

/// Runs on the code as rustc emitted it, once the markers are defined.
pub fn pin(module: &Module, target: Target) {
    let operations = Operations::of(module);
    for function in module.functions() {
        let (has_waves, has_barrier) = (operations.in_waves(function), operations.waits(function));
        // `enforce` sees one function at a time.
        if has_barrier || has_waves && target.is_ptx() {
            function.force_inline();
        }
        if has_waves {
            // That would make a loop of a recursion, and move what its last call does after the loop.
            function.set_attribute("disable-tail-calls", "true");
            loops::pin(module, function, &operations);
        }
    }
}

/// Runs after optimisation, while each panic is a call that is followed by `unreachable`.
pub fn enforce<'c>(
    module: &Module<'c>,
    machine: &Machine,
    kernels: &[Kernel<'c>],
    target: Target,
) -> Result<(), String> {
    let (operations, mut changed) = (Operations::of(module), Vec::new());
    let is_kernel = |function| kernels.iter().any(|kernel| kernel.function == function);
    let mut functions = module.functions();
    functions.retain(|&it| match target.is_ptx() {
        // Its barrier waits for each thread by itself, and its panics happen at once.
        true => operations.in_waves(it),
        false => is_kernel(it) && (operations.in_waves(it) || operations.waits(it)),
    });
    if functions.is_empty() {
        return Ok(());
    }
    let helpers = walk::Helpers::define(module, target)?;
    for function in functions {
        machine.run_on(module, function, PREPARE)?;
        isolate_ends(function);
        let flow = Flow::of(function, &operations, target, is_kernel(function));
        let walks = Vec::from_iter(flow.regions().iter().map(|it| Walk::plan(&flow, it)));
        let (lanes, mut guards) = (masks::of_function(module, &flow), HashMap::new());
        if !walks.is_empty() {
            guards = walk::write(module, &flow, &walks, &helpers, lanes)?;
            changed.push(function);
        }
        if target.is_ptx() {
            masks::give(module, &flow, &operations, lanes, &guards);
        }
    }
    machine.run(module, "always-inline")?;
    let passes = "sroa,simplifycfg,instcombine<no-verify-fixpoint>,early-cse";
    changed.into_iter().try_for_each(|function| machine.run_on(module, function, passes))
}

/// Makes each barrier the last thing in its block, and the return the only thing in its own.
fn isolate_ends(function: Value) {
    for instruction in function.blocks().concat() {
        if instruction.instruction() == Instruction::Return {
            instruction.split_before();
        } else if is_barrier(instruction) {
            instruction.following().split_before();
        }
    }
}
