//! Making panics cheap.
//!
//! A call costs a kernel a stack and the registers of the calling convention. So every path to the
//! panic handler is inlined, which also folds away the formatting that the handler ignores, and a
//! kernel's panics then share one inlined copy of the code that reports them.

use super::GLOBAL;
use super::kernels::Kernel;
use crate::llvm::{Module, Value};

/// What the panic handler calls, with the location, the message and its length.
const RAISE: &str = "__ruddle.panic";
/// Defined in `ruddle-device`. It also takes the kernel's name, its length, and its rendezvous.
pub const REPORT: &str = "__ruddle.report";

pub fn inline_callers(module: &Module) {
    for caller in module.symbol(RAISE).into_iter().flat_map(Value::reached_from) {
        caller.remove_flag("noinline");
        caller.add_flag("alwaysinline");
    }
}

/// Runs after optimisation, when each call of [`RAISE`] is followed by `unreachable`.
pub fn merge(module: &Module, kernels: &[Kernel]) -> Result<(), String> {
    let report = module.symbol(REPORT).ok_or("the crate does not use `ruddle-device`")?;
    let raise = module.symbol(RAISE);
    for function in module.functions() {
        let mut calls = raise.map(Value::calls).unwrap_or_default();
        calls.retain(|site| site.caller() == function);
        if calls.is_empty() {
            continue;
        }
        // Only recursion and function pointers leave a panic outside its kernel.
        let kernel = kernels.iter().find(|kernel| kernel.function == function);
        let name = kernel.map_or("?", |kernel| &kernel.name);
        let cooperative = kernel.is_some_and(|kernel| kernel.cooperative);
        let rendezvous = if cooperative { function.parameter(0) } else { module.null() };
        let more = [module.string(name, GLOBAL), module.integer(name.len() as u64), rendezvous];
        function.merge_final_calls(&calls, 3, report, &more);
    }
    report.hide();
    report.add_flag("alwaysinline");
    Ok(())
}
