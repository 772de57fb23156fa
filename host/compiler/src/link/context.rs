//! What a kernel hands down to the functions that recursion or a pointer keeps from being inlined.
//!
//! They need to know whose panic theirs is, where the stack ends, and where their shared arrays are. The
//! kernel puts that on its stack, and passes it as a last argument. Shared memory would not do, since a
//! kernel may need all of it. And left to itself, LLVM gives each array that is behind a pointer to every kernel.

use std::collections::{HashMap, HashSet};

use rustc_demangle::demangle;

use super::call_graph::CallGraph;
use super::kernels::Kernel;
use super::panics::RAISE;
use super::{GLOBAL, SHARED, destination, globals, stack};
use crate::Target;
use crate::llvm::{Machine, Module, Value};

/// Followed by the name of a function of `context.ll`.
const HELPER: &str = "__ruddle.context.";
/// The size of its `%Context`, without the shared arrays.
const FIXED_WORDS: u64 = 6;

const FOREIGN_POINTER: &str = "a function with a shared array was called through a pointer that \
                               another kernel left in a buffer; take its address in this kernel";

/// The shared arrays of the functions that are behind pointers.
struct Arrays<'c> {
    /// Their places in a context.
    places: HashMap<Value<'c>, u32>,
    by_function: HashMap<String, Vec<Value<'c>>>,
}

pub fn helper<'c>(module: &Module<'c>, name: &str) -> Value<'c> {
    module.symbol(&format!("{HELPER}{name}")).expect("context.ll defines it")
}

/// Lets the helpers be dropped, once they are inlined.
pub fn retire_helpers(module: &Module) {
    module.functions().into_iter().filter(|it| it.name().starts_with(HELPER)).for_each(Value::hide);
}

/// What a report says of a kernel: its name, the name's length, and its rendezvous.
pub fn of_kernel<'c>(module: &Module<'c>, kernel: &Kernel<'c>) -> [Value<'c>; 3] {
    let [name, len] = text(module, &kernel.name);
    [name, len, if kernel.has_rendezvous { kernel.function.parameter(0) } else { module.null() }]
}

fn text<'c>(module: &Module<'c>, text: &str) -> [Value<'c>; 2] {
    [module.string(text, GLOBAL), module.integer(text.len() as u64)]
}

/// Defines the helpers. Afterwards, each function that raises a panic and is no kernel has a context as
/// its last parameter. It returns the names of the kernels that pass one.
pub fn pass<'c>(
    module: &Module<'c>,
    machine: &Machine,
    kernels: &[Kernel<'c>],
    calls: &CallGraph,
    target: Target,
) -> Result<Vec<String>, String> {
    let arrays = Arrays::new(module, calls);
    let raises = module.calls_of(RAISE).into_iter();
    let mut needy = Vec::from_iter(raises.map(|site| site.caller().name()));
    let kernel_names: HashSet<_> = kernels.iter().map(|it| it.function.name()).collect();
    needy.retain(|name| !kernel_names.contains(name));
    needy.extend(calls.recursive().map(String::from).chain(arrays.by_function.keys().cloned()));
    let needy = calls.reaching(needy.iter().map(String::as_str));
    let givers = kernels.iter().filter(|it| needy.contains(it.function.name().as_str()));
    let givers = Vec::from_iter(givers);

    let place = if target.is_ptx() { "ptr" } else { "ptr addrspace(5)" };
    let helpers = [destination::helper(target), stack::helpers(target)].concat();
    module.link(&format!("%Place = type {place}\n{}{helpers}", include_str!("context.ll")))?;

    let recursive: HashSet<_> = calls.recursive().collect();
    let named = arrays.named_by(kernels);
    let mut contexts = HashMap::new();
    for &kernel in &givers {
        let (function, name) = (kernel.function, kernel.function.name());
        let context = function.new_slot(FIXED_WORDS + arrays.places.len() as u64);
        let begin = |name, more: &[Value<'c>]| {
            function.begin_with_call(helper(module, name), &[&[context], more].concat());
        };
        begin("enter", &of_kernel(module, kernel));
        if calls.reached_by(&name).any(|it| recursive.contains(it)) {
            begin("limit_stack", &[stack::new_room(module, kernel)?]);
        }
        let mut seen = HashSet::new();
        let reached = calls.reached_by(&name).filter_map(|it| arrays.by_function.get(it));
        for &array in reached.flatten().filter(|&&array| seen.insert(array)) {
            let place = module.word(arrays.places[&array]);
            match named[&function].contains(&array) {
                true => begin("share", &[place, array]),
                false => begin("withhold", &[place]),
            }
        }
        contexts.insert(function, context);
    }

    let like = helper(module, "enter").parameter(0);
    let function = |name| module.symbol(name).expect("the graph is of this module");
    // Pointers of one signature must stay alike, and those of two signatures apart.
    let by_pointers = needy.iter().any(|name| function(name).is_address_taken());
    let mut takers = HashSet::new();
    for name in calls.functions().filter(|&name| !kernel_names.contains(name)) {
        if needy.contains(name) || by_pointers && function(name).is_address_taken() {
            let taker = function(name).add_parameter(module, like);
            contexts.insert(taker, taker.last_parameter());
            takers.insert(taker);
        }
    }
    for (name, caller) in calls.functions().map(|name| (name, function(name))) {
        let context = contexts.get(&caller).copied().unwrap_or(like.null_like());
        for site in caller.real_calls() {
            if site.direct_callee().map_or(by_pointers, |callee| takers.contains(&callee)) {
                site.add_argument(context);
            }
        }
        for &array in arrays.by_function.get(name).into_iter().flatten() {
            let [message, len] = text(module, FOREIGN_POINTER);
            let arguments = [context, module.word(arrays.places[&array]), message, len];
            caller.replace_symbol(array, helper(module, "shared"), &arguments);
        }
        if recursive.contains(name) {
            let [message, len] = text(module, &stack::overflow_in(name));
            caller.begin_with_call(helper(module, "check_stack"), &[context, message, len]);
        }
    }
    // These two raise panics, which must be their callers' before they are merged.
    ["check_stack", "shared"].into_iter().for_each(|name| helper(module, name).hide());
    machine.run(module, "always-inline,globaldce")?;
    Ok(givers.iter().map(|kernel| kernel.function.name()).collect())
}

impl<'c> Arrays<'c> {
    fn new(module: &Module<'c>, calls: &CallGraph) -> Self {
        let (mut places, mut by_function) = (HashMap::new(), HashMap::new());
        for name in calls.behind_pointers() {
            let mut arrays = module.symbol(name).map(Value::named_symbols).unwrap_or_default();
            // Dynamic shared memory is only declared, and takes no room.
            arrays.retain(|it| it.writable_space() == Some(SHARED) && it.is_defined());
            for &array in &arrays {
                let next = places.len() as u32;
                places.entry(array).or_insert(next);
            }
            by_function.extend((!arrays.is_empty()).then(|| (name.to_owned(), arrays)));
        }
        Self { places, by_function }
    }

    /// For each kernel, the arrays of the functions whose addresses it can come by. Those are the ones that
    /// it names, however indirectly, and those of the kernels with which it shares a static.
    fn named_by(&self, kernels: &[Kernel<'c>]) -> HashMap<Value<'c>, HashSet<Value<'c>>> {
        if self.places.is_empty() {
            return HashMap::new();
        }
        let may_hold_pointers = |symbol: &Value| {
            symbol.writable_space().is_some_and(|space| space != SHARED)
                && !globals::is_shared_with_host(&symbol.name())
                && !demangle(&symbol.name()).to_string().starts_with("ruddle_device")
        };
        let (mut named, mut sharing, mut shared) = (HashMap::new(), Vec::new(), HashSet::new());
        for kernel in kernels {
            let (mut seen, mut left) = (HashSet::new(), vec![kernel.function]);
            while let Some(symbol) = left.pop() {
                left.extend(symbol.named_symbols().into_iter().filter(|&it| seen.insert(it)));
            }
            let has_statics = seen.iter().any(may_hold_pointers);
            seen.retain(|symbol| self.places.contains_key(symbol));
            if has_statics {
                sharing.push(kernel.function);
                shared.extend(&seen);
            }
            named.insert(kernel.function, seen);
        }
        named.extend(sharing.into_iter().map(|kernel| (kernel, shared.clone())));
        named
    }
}
