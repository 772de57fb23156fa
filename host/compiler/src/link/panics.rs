//! Making panics cheap.
//!
//! A call costs a kernel a stack and the registers of the calling convention. So every path to the
//! panic handler is inlined, which also folds away the formatting that the handler ignores, and a
//! kernel's panics then share one inlined copy of the code that reports them.

use std::collections::BTreeSet;

use rustc_demangle::demangle;

use super::call_graph::CallGraph;
use super::context;
use super::kernels::Kernel;
use crate::Target;
use crate::llvm::{Machine, Module, Value};

/// What the panic handler calls, with the location, the message and its length.
pub const RAISE: &str = "__ruddle.panic";
/// Defined in `ruddle-device`. It also takes the kernel's name, its length, its rendezvous, and the launch's
/// destination.
const REPORT: &str = "__ruddle.report";

pub fn is_reporter(symbol: &str) -> bool {
    symbol == REPORT
}

/// `expect` and `Result::unwrap` format their message with `{}`, which would lose it. So their
/// calls raise the message itself.
pub fn keep_messages(module: &Module) -> Result<(), String> {
    const FORMATTERS: [(&str, &str, u32); 2] = [
        ("core::option::expect_failed", "ptr, i64, ptr", 2),
        ("core::result::unwrap_failed", "ptr, i64, ptr, ptr, ptr", 4),
    ];
    for function in module.functions().into_iter().filter(|it| it.name().contains("_failed")) {
        let path = format!("{:#}", demangle(&function.name()));
        let is_it = |(name, types, _): &&(&str, &str, u32)| {
            *name == path && function.signature() == format!("void ({types})")
        };
        let Some((_, types, location)) = FORMATTERS.iter().find(is_it) else { continue };
        let name = format!("{RAISE}.{location}");
        module.link(&format!(
            "declare void @{RAISE}(ptr, ptr, i64) noreturn\n\
             define void @{name}({types}) noreturn {{\n\
             call void @{RAISE}(ptr %{location}, ptr %0, i64 %1)\nunreachable\n}}"
        ))?;
        let raise = module.linked(&name);
        function.calls().into_iter().for_each(|site| site.redirect(raise));
    }
    Ok(())
}

pub fn inline_callers(module: &Module) {
    module.symbol(RAISE).into_iter().for_each(Value::inline_callers);
}

/// Runs after optimisation, when each call of [`RAISE`] is followed by `unreachable`. It returns the names
/// of the kernels that can panic.
pub fn merge<'c>(
    module: &Module<'c>,
    machine: &Machine,
    kernels: &[Kernel<'c>],
    calls: &CallGraph,
    target: Target,
) -> Result<BTreeSet<String>, String> {
    let report = module.symbol(REPORT).ok_or("the crate does not use `ruddle-device`")?;
    let raisers = || module.symbol(RAISE).map(|raise| module.callers(raise)).unwrap_or_default();
    // Its own debug assertions would have nobody to report to.
    let own = raisers().into_iter().filter(|&(function, _)| function == report);
    own.flat_map(|(_, sites)| sites).for_each(Value::erase_call);

    let mut reporting =
        BTreeSet::from_iter(context::pass(module, machine, kernels, calls, target)?);
    for (function, sites) in raisers() {
        let Some(kernel) = kernels.iter().find(|kernel| kernel.function == function) else {
            let report = context::helper(module, "report_in_call");
            function.merge_final_calls(&sites, 3, report, &[function.last_parameter()]);
            continue;
        };
        let report = context::helper(module, "report_in_kernel");
        function.merge_final_calls(&sites, 3, report, &context::of_kernel(module, kernel));
        reporting.insert(function.name());
    }
    context::retire_helpers(module);
    report.hide();
    report.add_flag("alwaysinline");
    Ok(reporting)
}
