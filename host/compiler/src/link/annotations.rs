//! Source lines, and the record of atomics and fences, for the emulator's reports and its checker.
//!
//! rustc's debug information names every inlined function and depends on where the sources are. All
//! that is kept of it is, for each instruction, the innermost line that is not in Ruddle or `core`.
//! `ruddle_object::Order` has the record's format.

use std::collections::{BTreeSet, HashMap};

use ruddle_object::{Annotations, Mark, Order, Scope};

use crate::llvm::{Effect, Module, Value};

/// A user is told of the line that calls into these.
const LIBRARIES: [&str; 3] = ["core", "compiler_builtins", "ruddle_device"];

/// Runs after the last optimisation. It returns a script for the linker, which puts the sections of
/// fences in order. LLVM writes them in that of their addresses in its own memory.
pub fn write(module: &Module) -> String {
    let functions = module.functions().into_iter().filter(|function| function.is_defined());
    let functions: Vec<_> = functions.map(|function| (function, function.blocks())).collect();
    let (mut files, mut names) = (HashMap::new(), Vec::new());
    let source = |instruction: &Value| {
        // A load that LLVM has hoisted has lost its line, and takes that of a use.
        let is_hoisted = instruction.frames().next().is_none()
            && matches!(instruction.effect(), Effect::Load(_));
        let users = is_hoisted.then(|| instruction.users()).into_iter().flatten();
        let frames = instruction.frames().chain(users.flat_map(Value::frames));
        frames.filter(|frame| frame.line() != 0).find_map(|frame| {
            let file = files.entry(frame.scope()).or_insert_with(|| {
                names.push(frame.file());
                (!LIBRARIES.contains(&frame.krate().as_str())).then(|| names.len() - 1)
            });
            Some(((*file)?, frame.line()))
        })
    };
    let instructions = functions.iter().flat_map(|(_, blocks)| blocks.iter().flatten());
    let mut sources = instructions.map(source).collect::<Vec<_>>().into_iter();
    module.strip_debug_info();

    let (mut table, mut sections) = (module.line_table("kernels"), BTreeSet::new());
    for (function, blocks) in &functions {
        table.begin(*function);
        for block in blocks {
            let effects: Vec<_> = block.iter().map(|instruction| instruction.effect()).collect();
            for (&instruction, mark) in block.iter().zip(marks(&effects)) {
                let (file, line) = match sources.next().flatten() {
                    Some((file, line)) => (names[file].as_str(), line),
                    None => (Annotations::NOWHERE, mark.is_some().into()),
                };
                table.place(instruction, file, line, mark.map_or(0, Mark::discriminator));
            }
            for (index, order) in fences(&effects) {
                module.label_before(block[index + 1], &order.fence_section());
                sections.insert(order.fence_section());
            }
        }
    }
    let rules = sections.iter().map(|name| format!("{name} : {{ *({name}) }}\n"));
    format!("OVERWRITE_SECTIONS {{\n{}}}\n", String::from_iter(rules))
}

/// The mark of each instruction of a basic block that may access memory.
fn marks(effects: &[Effect]) -> impl Iterator<Item = Option<Mark>> {
    let (plain, mut loads, mut writes) = Default::default();
    for effect in effects {
        match *effect {
            Effect::Load(order) => loads = order.union(loads),
            Effect::Write(order) => writes = order.union(writes),
            _ => {}
        }
    }
    effects.iter().map(move |effect| match *effect {
        Effect::Load(order) => Some(Mark::new(order, loads)),
        Effect::Write(order) => Some(Mark::new(order, writes)),
        Effect::Call => Some(Mark::new(plain, Order::union(loads, writes))),
        _ => None,
    })
}

/// The fences of a basic block that order more than one wave, and more than a barrier beside them.
fn fences(effects: &[Effect]) -> impl Iterator<Item = (usize, Order)> {
    effects.iter().enumerate().filter_map(|(index, effect)| {
        let Effect::Fence(order) = *effect else { return None };
        let neighbours = &effects[index.saturating_sub(1)..=index + 1];
        let covered =
            if neighbours.contains(&Effect::Barrier) { Scope::Block } else { Scope::Wave };
        (order.scope > covered).then_some((index, order))
    })
}
