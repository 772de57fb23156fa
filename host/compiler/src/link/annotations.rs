//! Source lines, and the record of atomics, fences and barriers, for the emulator's reports and its checker.
//!
//! rustc's debug information names every inlined function and depends on where the sources are. All
//! that is kept of it is, for each instruction, the innermost line that is not in Ruddle or `core`.
//! `ruddle_contract::order` has the record's format.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use ruddle_object::{ARRIVAL_SECTION, Annotations, BarrierId, Mark, Order, SYNC_SECTION, Scope};

use crate::llvm::{Effect, Frame, Module, Opcode, Value};

/// A user is told of the line that calls into these.
const LIBRARIES: [&str; 3] = ["core", "compiler_builtins", "ruddle_device"];

fn is_users(frame: Frame) -> bool {
    !LIBRARIES.contains(&frame.krate().as_str())
}

/// The innermost file and line of an instruction that are the user's.
pub fn source(instruction: Value) -> Option<(String, u32)> {
    instruction.frames().find(|&frame| is_users(frame)).map(|it| (it.file(), it.line()))
}

/// A load that LLVM has hoisted has lost its line. Where a branch has become a select, that and all that
/// was hoisted for it have the place of the branch.
fn is_hoisted(instruction: Value) -> bool {
    fn feeds_select(value: Value, steps: u32) -> bool {
        let place = |it: Value| Vec::from_iter(it.frames().map(|it| (it.line(), it.column())));
        value
            .users()
            .filter(|&user| place(user) == place(value))
            .any(|user| user.is(Opcode::Select) || steps > 0 && feeds_select(user, steps - 1))
    }
    /// More than LLVM would hoist with one load.
    const STEPS: u32 = 4;
    matches!(instruction.effect(), Effect::Load(_))
        && (instruction.frames().next().is_none() || feeds_select(instruction, STEPS))
}

/// Which barrier of the source a call is. Files' names are left out, because they may be absolute.
pub fn barrier_id(call: Value) -> Option<BarrierId> {
    const FNV_PRIME: u32 = 0x0100_0193;
    let places = call.frames().flat_map(|frame| [frame.line(), frame.column()]);
    let is_whole = call.frames().all(|frame| frame.line() != 0);
    let hash = places.reduce(|hash, part| hash.wrapping_mul(FNV_PRIME).rotate_left(5) ^ part);
    hash.filter(|_| is_whole).map(BarrierId::new)
}

/// The IR of a function `name`, which leaves no instruction, and records that its argument tells which of
/// these barriers a lane has come to.
pub fn arrival(name: &str, cases: &[(u32, Value)]) -> String {
    let known = cases.iter().filter_map(|&(value, call)| Some((value, barrier_id(call)?, call)));
    let mut text = format!(".long {}", known.clone().count());
    for (value, id, call) in known {
        let (file, line) = source(call).unwrap_or_default();
        let bytes = String::from_iter(file.bytes().map(|byte| format!("{byte}, ")));
        let _ = write!(text, r"\0A.long {value}, {}, {line}\0A.byte {bytes}0", id.discriminator());
    }
    let start = format!(r"1:\0A.pushsection {ARRIVAL_SECTION}\0A.quad 1b\0A.asciz \22$0\22");
    format!(
        r#"define void @{name}(i32 %value) convergent {{
        call void asm sideeffect "{start}\0A{text}\0A.popsection", "v"(i32 %value) convergent nounwind
        ret void
        }}"#
    )
}

/// Runs after the last optimisation. It returns a script for the linker, which puts the record's
/// sections in order. LLVM writes them in that of their addresses in its own memory.
pub fn write(module: &Module, wave_size: u32) -> String {
    let functions = module.defined_functions().into_iter();
    let functions: Vec<_> = functions.map(|function| (function, function.blocks())).collect();
    let (mut files, mut names) = (HashMap::new(), Vec::new());
    let source = |&instruction: &Value| {
        // Such a load takes the line of a use.
        let is_hoisted = is_hoisted(instruction);
        let users = is_hoisted.then(|| instruction.users()).into_iter().flatten();
        let frames = instruction.frames().chain(users.flat_map(Value::frames));
        let place = frames.filter(|frame| frame.line() != 0).find_map(|frame| {
            let file = files.entry(frame.scope()).or_insert_with(|| {
                names.push(frame.file());
                is_users(frame).then(|| names.len() - 1)
            });
            Some(((*file)?, frame.line()))
        });
        let is_barrier = instruction.effect() == Effect::Barrier;
        (place, is_hoisted, is_barrier.then(|| barrier_id(instruction)).flatten())
    };
    let instructions = functions.iter().flat_map(|(_, blocks)| blocks.iter().flatten());
    let mut sources = instructions.map(source).collect::<Vec<_>>().into_iter();
    module.strip_debug_info();

    let (mut table, mut sections) = (module.line_table("kernels"), BTreeSet::new());
    for (function, blocks) in &functions {
        table.begin(*function);
        for block in blocks {
            let effects: Vec<_> = block.iter().map(|instruction| instruction.effect()).collect();
            for (&instruction, orders) in block.iter().zip(orders(&effects)) {
                let (place, is_hoisted, barrier) = sources.next().expect("each has one");
                let mark =
                    orders.map(|(own, near)| Mark::new(own, near, is_hoisted).discriminator());
                let discriminator = mark.or(barrier.map(BarrierId::discriminator));
                let (file, line) = match place {
                    Some((file, line)) => (names[file].as_str(), line),
                    None => (Annotations::NOWHERE, discriminator.is_some().into()),
                };
                table.place(instruction, file, line, discriminator.unwrap_or(0));
            }
            for (index, order) in fences(&effects) {
                module.label_before(block[index + 1], &order.fence_section());
                sections.insert(order.fence_section());
            }
            for (&instruction, effect) in block.iter().zip(effects) {
                match effect {
                    Effect::WaveBarrier if !is_pause(instruction) => {
                        module.label(instruction, SYNC_SECTION)
                    }
                    // LLVM would make it a wave barrier too.
                    Effect::Barrier if has_one_wave(*function, wave_size) => {
                        module.label_before(instruction, SYNC_SECTION);
                        instruction.erase_call();
                    }
                    _ => continue,
                }
                sections.insert(SYNC_SECTION.into());
            }
        }
    }
    let rules = sections.iter().map(|name| format!("{name} : {{ *({name}) }}\n"));
    format!("OVERWRITE_SECTIONS {{\n{}}}\n", String::from_iter(rules))
}

fn is_pause(wave_barrier: Value) -> bool {
    let next = Some(wave_barrier.following()).filter(|it| it.effect() == Effect::Call);
    next.and_then(Value::named_callee).is_some_and(|it| it.name() == "llvm.amdgcn.s.sleep")
}

fn has_one_wave(function: Value, wave_size: u32) -> bool {
    let sizes = function.attribute("amdgpu-flat-work-group-size");
    let most = sizes.and_then(|it| it.split_once(',')?.1.parse::<u32>().ok());
    most.is_some_and(|most| most <= wave_size)
}

/// [`Mark::own`] and [`Mark::near`] for each instruction of a basic block that may access memory.
fn orders(effects: &[Effect]) -> impl Iterator<Item = Option<(Order, Order)>> {
    let (plain, mut loads, mut writes) = Default::default();
    for effect in effects {
        match *effect {
            Effect::Load(order) => loads = order.union(loads),
            Effect::Write(order) => writes = order.union(writes),
            _ => {}
        }
    }
    effects.iter().map(move |effect| match *effect {
        Effect::Load(order) => Some((order, loads)),
        Effect::Write(order) => Some((order, writes)),
        Effect::Call => Some((plain, Order::union(loads, writes))),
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
