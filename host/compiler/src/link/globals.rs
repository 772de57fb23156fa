//! Variables that the host finds by name.

use crate::llvm::{Module, Value};

/// Followed by the name of a `#[global]`.
const USER: &str = "__ruddle_global.";
/// Followed by the name of a variable that Ruddle's runtime sets, if the module has it.
const RUNTIME: &str = "__ruddle_host.";

pub fn is_shared_with_host(symbol: &str) -> bool {
    symbol.starts_with(USER) || symbol.starts_with(RUNTIME)
}

/// Runs before optimisation, which must not trust their initial values.
pub fn declare(module: &Module) {
    let variables = module.variables().into_iter();
    variables
        .filter(|variable| is_shared_with_host(&variable.name()))
        .for_each(Value::share_with_host);
}

/// Gives each its plain name, and spares the runtime from setting up those that no kernel reads.
pub fn publish<'c>(module: &Module<'c>) -> Result<Vec<Value<'c>>, String> {
    let mut published = Vec::new();
    for variable in module.variables() {
        let symbol = variable.name();
        if symbol.starts_with(RUNTIME) && !variable.is_used() {
            variable.erase_variable();
        } else if let Some(name) = symbol.strip_prefix(USER).or(symbol.strip_prefix(RUNTIME)) {
            if module.symbol(name).is_some() {
                return Err(format!(
                    "the global `{name}` has the name of a kernel or other symbol"
                ));
            }
            variable.rename(name);
            published.push(variable);
        }
    }
    Ok(published)
}
