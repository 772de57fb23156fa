//! Numbering the places that panic.
//!
//! LLVM computes what a panic reports before the branch that leads to it. For a location and a message
//! that is ten instructions and six registers in the path that does not panic. For a number it is one.
//!
//! On AMD processors, lanes that panic are put off while the others go on, until the kernel's end or
//! its next wave operation or barrier. So the numbers follow the order of the code, and only the lanes
//! with the least one report.

use std::collections::HashMap;

use super::GLOBAL;
use super::convergence::Graph;
use super::kernels::Kernel;
use super::panics::RAISE;
use crate::Target;
use crate::llvm::{Machine, Module, Value};

/// For each number, the arguments of [`RAISE`].
const TABLE: &str = "__ruddle.panic_sites";
/// Raises the panic of a number.
const RAISE_AT: &str = "__ruddle.panic_at";
/// Whether no active lane has a lower number than this one.
const IS_LEAST: &str = "__ruddle.is_least";

/// Runs once panics are inlined, and before LLVM merges the blocks that raise them. A panic whose
/// location or message is not a constant stays as it is.
pub fn number(module: &Module, target: Target) -> Result<(), String> {
    let (mut rows, mut numbered) = (Vec::new(), Vec::new());
    let callers = module.symbol(RAISE).map(|raise| module.callers(raise)).unwrap_or_default();
    for (function, mut sites) in callers {
        sort(function, &mut sites);
        let mut numbers = HashMap::new();
        for site in sites {
            let row = [0, 1, 2].map(|index| site.argument(index));
            if row.iter().all(|argument| argument.is_constant()) {
                let number = *numbers.entry(row).or_insert(rows.len());
                rows.extend((number == rows.len()).then_some(row));
                numbered.push((site, number as u32));
            }
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    let table = module.table(&rows, GLOBAL);
    table.rename(TABLE);
    table.export();
    // Without it, LLVM would widen the number to 64 bits where it is made.
    let copy = if target.is_ptx() { r#""mov.b32 $0, $1;", "=r,r""# } else { r#""", "=v,0""# };
    module.link(&format!(
        "%Row = type {{ ptr, ptr, i64 }}\n\
         @{TABLE} = external addrspace({GLOBAL}) constant %Row\n\
         declare void @{RAISE}(ptr, ptr, i64) noreturn\n\
         define void @{RAISE_AT}(i32 %number) noreturn nounwind noinline cold {{\n\
         %index = call i32 asm {copy}(i32 %number)\n\
         %at = getelementptr %Row, ptr addrspace({GLOBAL}) @{TABLE}, i32 %index\n\
         %row = load %Row, ptr addrspace({GLOBAL}) %at\n\
         %location = extractvalue %Row %row, 0\n\
         %message = extractvalue %Row %row, 1\n\
         %len = extractvalue %Row %row, 2\n\
         call void @{RAISE}(ptr %location, ptr %message, i64 %len)\nunreachable\n}}"
    ))?;
    let raise_at = module.linked(RAISE_AT);
    for (site, number) in numbered {
        site.call_instead(raise_at, &[module.word(number)]);
    }
    Ok(())
}

/// Puts calls that never return in the order of the branches that lead to them.
fn sort<'c>(function: Value<'c>, sites: &mut [Value<'c>]) {
    let (graph, mut ranks) = (Graph::of(function), Vec::new());
    for (block, ways_in) in graph.predecessors.iter().enumerate() {
        let rank =
            |&from: &usize| if graph.successors[from].len() > 1 { from } else { ranks[from] };
        ranks.push(ways_in.iter().filter(|&&from| from < block).map(rank).min().unwrap_or(0));
    }
    sites.sort_by_key(|site| graph.position(site.parent_block()).map(|it| (ranks[it], it)));
}

/// Runs after optimisation. It leaves each function one call of [`RAISE`] for all its numbered panics.
pub fn look_up<'c>(
    module: &Module<'c>,
    machine: &Machine,
    kernels: &[Kernel<'c>],
    target: Target,
) -> Result<(), String> {
    let [Some(raise_at), Some(table)] = [RAISE_AT, TABLE].map(|name| module.symbol(name)) else {
        return Ok(());
    };
    for (function, calls) in module.callers(raise_at) {
        function.merge_final_calls(&calls, 1, raise_at, &[]);
    }
    if !target.is_ptx() {
        let mut sites = raise_at.calls();
        sites.retain(|site| kernels.iter().any(|kernel| kernel.function == site.caller()));
        keep_to_the_least(module, &sites)?;
    }
    table.hide();
    raise_at.hide();
    raise_at.force_inline();
    machine.run(module, "always-inline,globaldce")
}

/// Has only the lanes with the least number make each of these calls, while the others return.
fn keep_to_the_least<'c>(module: &Module<'c>, sites: &[Value<'c>]) -> Result<(), String> {
    module.link(&format!(
        "define i1 @{IS_LEAST}(i32 %number) convergent {{\n\
         entry: br label %again\n\
         again: %least = phi i32 [-1, %entry], [%lower, %more]\n\
         %is_lower = icmp ult i32 %number, %least\n\
         %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %is_lower)\n\
         %is_found = icmp eq i64 %lanes, 0\n\
         br i1 %is_found, label %found, label %more\n\
         more: %wide = call i64 @llvm.cttz.i64(i64 %lanes, i1 true)\n\
         %lane = trunc i64 %wide to i32\n\
         %lower = call i32 @llvm.amdgcn.readlane.i32(i32 %number, i32 %lane)\n\
         br label %again\n\
         found: %is_least = icmp eq i32 %number, %least\n\
         ret i1 %is_least\n}}"
    ))?;
    let is_least = module.linked(IS_LEAST);
    is_least.hide();
    is_least.force_inline();
    for &site in sites {
        let (number, raising) = (site.argument(0), site.parent_block());
        let numbers = number.needs();
        if numbers.iter().all(|&(it, _)| it.is_constant() && it == numbers[0].0) {
            continue;
        }
        let (block, leaving) = (site.split_before(), site.caller().new_block());
        module.at_end(leaving).leave();
        block.terminator().erase_call();
        let cursor = module.at_end(block);
        let reports = cursor.call(is_least, &[number]);
        cursor.branch(reports, raising, leaving);
    }
    Ok(())
}
