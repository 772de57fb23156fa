//! Making panics cheap.
//!
//! A call costs a kernel a stack and the registers of the calling convention. So every path to the
//! panic handler is inlined, which also folds away the formatting that the handler ignores, and a
//! kernel's panics then share one inlined copy of the code that reports them.

use rustc_demangle::demangle;

use super::GLOBAL;
use super::kernels::Kernel;
use crate::llvm::{Module, Value};

/// What the panic handler calls, with the location, the message and its length.
pub const RAISE: &str = "__ruddle.panic";
/// Defined in `ruddle-device`. The first also takes the kernel's name, its length, and its
/// rendezvous. The second finds those where the third has left them.
const REPORTERS: [&str; 3] = ["__ruddle.report", "__ruddle.report_in_call", "__ruddle.enter"];

pub fn is_reporter(symbol: &str) -> bool {
    REPORTERS.contains(&symbol)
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
        let raise = module.symbol(&name).expect("it was just defined");
        function.calls().into_iter().for_each(|site| site.redirect(raise));
    }
    Ok(())
}

pub fn inline_callers(module: &Module) {
    for caller in module.symbol(RAISE).into_iter().flat_map(Value::reached_from) {
        caller.force_inline();
    }
}

/// Runs after optimisation, when each call of [`RAISE`] is followed by `unreachable`.
pub fn merge<'c>(module: &Module<'c>, kernels: &[Kernel<'c>]) -> Result<(), String> {
    let [Some(report), Some(report_in_call), Some(enter)] = REPORTERS.map(|it| module.symbol(it))
    else {
        return Err("the crate does not use `ruddle-device`".into());
    };
    let context = |kernel: &Kernel<'c>| {
        let Kernel { function, name, cooperative, .. } = kernel;
        let rendezvous = if *cooperative { function.parameter(0) } else { module.null() };
        [module.string(name, GLOBAL), module.integer(name.len() as u64), rendezvous]
    };
    let callers = module.symbol(RAISE).map(|raise| module.callers(raise)).unwrap_or_default();
    let kernel_of = |function| kernels.iter().find(|kernel| kernel.function == function);
    // Only recursion and function pointers leave a panic outside its kernel.
    if callers.iter().any(|&(function, _)| kernel_of(function).is_none()) {
        for kernel in kernels.iter().filter(|kernel| kernel.function.makes_calls()) {
            kernel.function.begin_with_call(enter, &context(kernel));
        }
    }
    for (function, calls) in callers {
        match kernel_of(function) {
            Some(kernel) => function.merge_final_calls(&calls, 3, report, &context(kernel)),
            None => function.merge_final_calls(&calls, 3, report_in_call, &[]),
        }
    }
    for reporter in [report, report_in_call, enter] {
        reporter.hide();
        reporter.add_flag("alwaysinline");
    }
    Ok(())
}
