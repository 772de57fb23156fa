//! What a module keeps, what it may leave undefined, and what its symbols are called.

use rustc_demangle::demangle;

use super::kernels::Kernel;
use super::panics::RECORD_POINTER;
use crate::llvm::Module;

/// For f64, LLVM's AMDGPU back end turns these into junk or aborts, and NVPTX has none of them.
const UNSUPPORTED_MATH: &[&str] =
    &["exp", "exp2", "exp10", "log", "log2", "log10", "pow", "sin", "cos", "tan"];

/// Hides every definition but the roots, so that what they do not use can be dropped.
pub fn keep_only(module: &Module, is_root: impl Fn(&str) -> bool) {
    for symbol in module.symbols().into_iter().filter(|symbol| symbol.is_defined()) {
        match symbol.name().as_str() {
            "llvm.used" | "llvm.compiler.used" => symbol.erase_variable(),
            name if is_root(name) => symbol.export(),
            _ => symbol.hide(),
        }
    }
}

/// Refuses what no target can supply.
pub fn check(module: &Module) -> Result<(), String> {
    let undefined =
        module.symbols().into_iter().filter(|symbol| symbol.is_used() && !symbol.is_defined());
    for symbol in undefined {
        let name = symbol.name();
        let user = || {
            symbol
                .calls()
                .first()
                .map(|site| format!(" in `{:#}`", demangle(&site.caller().name())))
        };
        let user = || user().unwrap_or_default();
        match name.split('.').collect::<Vec<_>>()[..] {
            ["llvm", math, ty] if UNSUPPORTED_MATH.contains(&math) && ty.ends_with("f64") => {
                return Err(format!(
                    "`{name}`{} has no GPU instruction; use the libm crate",
                    user()
                ));
            }
            ["llvm", ..] | ["__ruddle_dynamic_shared"] => {}
            _ => return Err(format!("undefined symbol `{:#}`{}", demangle(&name), user())),
        }
    }
    Ok(())
}

/// Drops the hashes from internal names. They depend on where the sources are.
pub fn normalise(module: &Module, kernels: &[Kernel]) {
    let variables = module.variables();
    let mut symbols = module.symbols();
    symbols.retain(|symbol| symbol.is_defined() && symbol.name() != RECORD_POINTER);
    symbols.retain(|&symbol| kernels.iter().all(|kernel| kernel.function != symbol));
    for (index, symbol) in symbols.into_iter().enumerate() {
        let name = if variables.contains(&symbol) {
            "data".into()
        } else {
            format!("{:#}", demangle(&symbol.name()))
        };
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        symbol.rename(&format!("__{index}_{name}"));
    }
}
