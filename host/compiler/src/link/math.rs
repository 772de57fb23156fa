//! Making libm, and the `%` of floats, fit for a GPU.

use rustc_demangle::demangle;

use crate::llvm::{Module, Opcode, Value};

/// Followed by `<name>.<type>`. `ruddle-device` defines these, and each gives the same bits as the
/// functions of libm that it stands for.
const SUBSTITUTE: &str = "__ruddle.libm.";
/// Followed by the type. `ruddle-device` defines these where LLVM's own `frem` is wrong.
const REMAINDER: &str = "__ruddle.remainder.";

/// Must run while the substitutes, which nothing calls yet, are still in the module.
pub fn adapt(module: &Module) {
    let functions = module.functions();
    let named = |prefix: &'static str| {
        let rest = move |function: Value| Some(function.name().strip_prefix(prefix)?.to_owned());
        functions.iter().filter_map(move |&function| Some((rest(function)?, function)))
    };
    let substitutes: Vec<_> = named(SUBSTITUTE).collect();
    let remainders: Vec<_> = named(REMAINDER).map(|(_, function)| function).collect();

    for &function in &functions {
        if !remainders.is_empty() {
            function.replace_by_calls(|it| it.is(Opcode::FRem), &remainders);
        }
        let Some(name) = name_in_libm(function) else { continue };
        // libm raises floating-point exceptions with volatile reads of its stack. GPUs do not report
        // those, and the reads would cost scratch memory.
        function.relax_loads();
        let fits = |(wanted, substitute): &&(String, Value)| {
            let stem = wanted.split('.').next();
            (stem == Some(&name) || stem == name.strip_suffix('f'))
                && substitute.signature() == function.signature()
        };
        let substitute = substitutes.iter().find(fits).map(|&(_, substitute)| substitute);
        for site in function.calls() {
            substitute.inspect(|&substitute| site.redirect(substitute));
            // A function that calls another needs a stack for its return address.
            if name_in_libm(site.caller()).is_some() {
                let callee = substitute.unwrap_or(function);
                callee.force_inline();
            }
        }
    }
}

/// The last part of the function's path, without type arguments, if the path begins with `libm`.
fn name_in_libm(function: Value) -> Option<String> {
    let path = format!("{:#}", demangle(&function.name()));
    let path = path.strip_prefix("libm::")?.split("::<").next()?;
    path.rsplit("::").next().map(str::to_owned)
}
