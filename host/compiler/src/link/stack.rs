//! Giving each kernel that makes calls a stack that it cannot overflow.
//!
//! The call graph bounds every depth but that of recursion. So a function in a cycle begins by comparing the
//! stack pointer with the kernel's *room*, and the stack is that room and one more step of any cycle. The
//! sizes of frames are known only once the code is generated, so both figures are written into that code.

use std::collections::{BTreeMap, HashMap};

use ruddle_contract::panic::PTX_STACK_COMMENT;
use ruddle_object::Descriptor;
use rustc_demangle::demangle;

use super::call_graph::{CallGraph, Depth};
use super::kernels::Kernel;
use super::object_file::{ObjectFile, field};
use crate::Target;
use crate::llvm::{Module, Value};

/// Followed by a kernel's name, for the variable that holds its room.
const ROOM: &str = "__ruddle.room.";
/// What that starts with, so that it has bytes in the file.
const UNSET: u32 = 1;

/// Unless its kernel says otherwise, recursion gets this many of its largest frame, within these bytes.
/// A GPU sets that aside for every thread that it can hold.
const USUAL_FRAMES: u64 = 8;
const USUAL_BYTES: [u64; 2] = [8 << 10, 32 << 10];

/// The scratch memory that each AMD processor can give a wave.
const MOST_FOR_A_WAVE: u64 = 8191 << 10;
/// NVIDIA's driver allocates registers, so this stands for those that a function saves: all 255.
const PTX_SAVED_BYTES: u64 = 1024;

/// The IR of `stack_limit`, which a kernel calls with its room, and of `is_past`.
pub fn helpers(target: Target) -> String {
    let (read, limit, past) = match target.is_ptx() {
        // The stack grows down from the kernel's frame.
        true => (
            r#"%now = call i32 asm sideeffect "stacksave.u32 $0;", "=r"()"#,
            "sub i32 %now, %room",
            "slt",
        ),
        // It grows up from zero. A place in the frame stands for its top, because LLVM 22's `stacksave`
        // divides that by the wave's size even on processors that count it for one lane.
        false => (
            "%slot = alloca i32, addrspace(5)\n%now = ptrtoint ptr addrspace(5) %slot to i32",
            "add i32 0, %room",
            "sgt",
        ),
    };
    format!(
        "define i32 @__ruddle.context.stack_limit(i32 %room) alwaysinline {{\n\
         {read}\n%limit = {limit}\nret i32 %limit\n}}\n\
         define i1 @__ruddle.context.is_past(i32 %limit) alwaysinline {{\n\
         {read}\n%past = icmp {past} i32 %now, %limit\nret i1 %past\n}}\n"
    )
}

/// The message of the check in `function`.
pub fn overflow_in(function: &str) -> String {
    format!(
        "stack overflow in `{:#.300}`; recurse less deeply, or give the kernel more stack with \
         `#[kernel(stack = BYTES)]`",
        format!("{:#}", demangle(function))
    )
}

/// Makes the variable for a kernel's room.
pub fn new_room<'c>(module: &Module<'c>, kernel: &Kernel) -> Result<Value<'c>, String> {
    let name = format!("{ROOM}{}", kernel.function.name());
    module
        .link(&format!("@\"{name}\" = addrspace(1) externally_initialized global i32 {UNSET}"))?;
    let room = module.linked(&name);
    room.hide();
    Ok(room)
}

/// The kernels that make calls. `S` is a symbol, and later its final name.
pub struct Stacks<'g, S> {
    calls: &'g CallGraph,
    kernels: Vec<Caller<S>>,
    /// Those of the graph that are still there, by their names in it.
    functions: BTreeMap<&'g str, S>,
}

struct Caller<S> {
    name: String,
    asked: Option<u32>,
    /// Only a kernel with recursion has one.
    room: Option<S>,
}

/// Stacks whose symbols have their final names.
pub struct Named<'g>(Stacks<'g, String>, Target);

impl<'g, 'c> Stacks<'g, Value<'c>> {
    /// Runs after the last pass, and before symbols are renamed.
    pub fn new(module: &Module<'c>, kernels: &[Kernel<'c>], calls: &'g CallGraph) -> Self {
        let caller = |kernel: &Kernel| {
            let name = kernel.function.name();
            Caller { room: module.symbol(&format!("{ROOM}{name}")), name, asked: kernel.stack }
        };
        let callers = kernels.iter().filter(|kernel| !kernel.function.real_calls().is_empty());
        let kernels = Vec::from_iter(callers.map(caller));
        let reached = kernels.iter().flat_map(|kernel| calls.reached_by(&kernel.name));
        let functions = reached.filter_map(|name| Some((name, module.symbol(name)?))).collect();
        Self { calls, kernels, functions }
    }

    /// Runs once symbols are renamed. LLVM's figure for an internal function would not reach the object.
    pub fn ask_for_frames(self, module: &Module, target: Target) -> Result<Named<'g>, String> {
        let Self { calls, kernels, functions } = self;
        let named = |Caller { name, asked, room }| Caller {
            name,
            asked,
            room: Option::map(room, Value::name),
        };
        let kernels = Vec::from_iter(kernels.into_iter().map(named));
        let functions =
            BTreeMap::from_iter(functions.into_iter().map(|(key, it)| (key, it.name())));
        if !target.is_ptx() {
            let internal =
                functions.values().filter(|&it| kernels.iter().all(|kernel| kernel.name != *it));
            let copy = |it| {
                format!("module asm \".set {it}.private_seg_size, .L{it}.private_seg_size\"\n")
            };
            module.link(&String::from_iter(internal.map(copy)))?;
        }
        Ok(Named(Stacks { calls, kernels, functions }, target))
    }
}

impl Named<'_> {
    /// Writes each kernel's room and the size of its stack into PTX, or into an unlinked object.
    pub fn size(self, code: Vec<u8>) -> Result<Vec<u8>, String> {
        match self {
            Self(stacks, _) if stacks.kernels.is_empty() => Ok(code),
            Self(stacks, target) if target.is_ptx() => {
                stacks.size_in_ptx(&String::from_utf8_lossy(&code))
            }
            Self(stacks, _) => stacks.size_in_object(ObjectFile::new(code)?),
        }
    }
}

impl Stacks<'_, String> {
    /// With a fixed size, the stack is the same under every host and every release of HIP.
    fn size_in_object(&self, mut file: ObjectFile) -> Result<Vec<u8>, String> {
        let frame = |(&key, name)| Ok((key, file.value(&format!("{name}.private_seg_size"))?));
        let frames: HashMap<_, _> =
            self.functions.iter().map(frame).collect::<Result<_, String>>()?;
        let depths = self.calls.depths(|name| frames.get(name).copied().unwrap_or(0), true);
        let mut sizes = Vec::new();
        for (name, metadata) in file.kernels() {
            let Some(kernel) = self.kernels.iter().find(|it| it.name == name) else { continue };
            if kernel.room.is_none() && metadata[".uses_dynamic_stack"].as_bool() != Some(true) {
                continue;
            }
            let most = MOST_FOR_A_WAVE / metadata[".wavefront_size"].as_u64().unwrap_or(64);
            let (room, bytes) = kernel.room_and_size(depths[name.as_str()], most)?;
            let fixed = [
                (".uses_dynamic_stack", false.into()),
                (".private_segment_fixed_size", bytes.into()),
            ];
            for (key, value) in fixed {
                *field(metadata, key).ok_or_else(|| format!("kernel `{name}` has no {key}"))? =
                    value;
            }
            sizes.push((kernel, room, bytes));
        }
        for (kernel, room, bytes) in sizes {
            Descriptor::fix_stack(file.contents(&format!("{}.kd", kernel.name))?, bytes);
            if let Some(variable) = &kernel.room {
                *file.contents(variable)? = room.to_le_bytes();
            }
        }
        Ok(file.finish())
    }

    /// NVIDIA's driver sizes a stack only where it sees no cycle, so the host is told of the size.
    fn size_in_ptx(&self, ptx: &str) -> Result<Vec<u8>, String> {
        /// What a thread can have of local memory.
        const MOST: u64 = 512 << 10;
        // The driver knows a kernel's own frame.
        let locals = locals_in_ptx(ptx);
        let frame = |key: &str| {
            let found = self.functions.get(key).and_then(|name| locals.get(name.as_str()));
            found.map_or(0, |bytes| bytes + PTX_SAVED_BYTES)
        };
        let (depths, mut rooms, mut sizes) =
            (self.calls.depths(frame, false), HashMap::new(), HashMap::new());
        for kernel in &self.kernels {
            let (room, bytes) = kernel.room_and_size(depths[kernel.name.as_str()], MOST)?;
            rooms.extend(kernel.room.as_deref().map(|variable| (variable, room)));
            sizes.insert(kernel.name.as_str(), bytes);
        }
        let (mut text, mut size, unset) = (String::new(), None, format!(" = {UNSET};"));
        for line in ptx.lines() {
            let variable = line.strip_suffix(&unset);
            match variable.and_then(|it| Some((it, rooms.remove(it.rsplit(' ').next()?)?))) {
                Some((start, room)) => text += &format!("{start} = {room};\n"),
                None => text += &format!("{line}\n"),
            }
            if let Some((_, head)) = line.split_once(".entry ") {
                size = head.split('(').next().and_then(|name| sizes.get(name));
            } else if let Some(bytes) = size.take_if(|_| line == "{") {
                text += &format!("{PTX_STACK_COMMENT}{bytes}\n");
            }
        }
        match rooms.keys().next() {
            Some(variable) => Err(format!("the PTX has no variable `{variable}`")),
            None => Ok(text.into()),
        }
    }
}

/// The bytes of local variables in each function that is no kernel.
fn locals_in_ptx(ptx: &str) -> HashMap<&str, u64> {
    let (mut all, mut function) = (HashMap::new(), None);
    for line in ptx.lines().map(str::trim) {
        if line.contains(".entry ") {
            function = None;
        } else if let Some(head) = line.strip_prefix(".func ") {
            // Its result, if it has one, is in parentheses before its name.
            let rest = head.trim_start().strip_prefix('(').and_then(|it| it.split_once(')'));
            function = rest.map_or(head, |it| it.1).split('(').next().map(str::trim);
            all.extend(function.map(|name| (name, 0)));
        } else if let Some((name, local)) = function.zip(line.strip_prefix(".local ")) {
            let bytes = local.split(['[', ']']).nth(1).and_then(|it| it.parse::<u64>().ok());
            all.entry(name).and_modify(|sum| *sum += bytes.unwrap_or(0));
        }
    }
    all
}

impl Caller<String> {
    fn room_and_size(&self, depth: Depth, most: u64) -> Result<(u32, u32), String> {
        const ALIGNMENT: u64 = 16;
        // A function that passes its check may have the rest of its own frame past the room, and then calls.
        let (known, step) =
            (depth.without_recursion(), depth.recursive_frame + depth.recursive_step);
        let usual = (USUAL_FRAMES * depth.recursive_frame).clamp(USUAL_BYTES[0], USUAL_BYTES[1]);
        let for_recursion = match (&self.room, self.asked) {
            (None, _) => 0,
            (_, Some(asked)) => asked.into(),
            (_, None) => usual.min(most.saturating_sub(known + step + ALIGNMENT)),
        };
        let room = known + for_recursion;
        let bytes = (room + step).max(1).next_multiple_of(ALIGNMENT);
        if bytes > most {
            return Err(format!(
                "kernel `{}` needs {bytes} bytes of stack for each thread, of which {for_recursion} are \
                 for recursion, and the limit is {most}; ask for less, or make its local arrays smaller",
                self.name
            ));
        }
        Ok((room as u32, bytes as u32))
    }
}
