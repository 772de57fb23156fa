//! The instances of generic kernels from other crates.
//!
//! Only a function that is not generic can choose its symbol. So `instance!` exports a variable that points to the entry.

use ruddle_contract::description::{ENTRY, INSTANCE};

use crate::llvm::Module;

pub fn is_pointer(symbol: &str) -> bool {
    symbol.starts_with(INSTANCE)
}

/// Makes ordinary entries of them.
pub fn adopt(module: &Module) {
    for pointer in module.variables() {
        let Some(id) = pointer.name().strip_prefix(INSTANCE).map(String::from) else { continue };
        for entry in pointer.named_symbols() {
            entry.rename(&format!("{ENTRY}{id}"));
            entry.export();
        }
        pointer.erase_variable();
    }
}
