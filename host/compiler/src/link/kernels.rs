//! Turning the functions that `#[kernel]` exports into kernels.

use crate::Target;
use crate::llvm::{Module, Value};

/// Followed by `<max block>.<plain | cooperative>.<name>`.
const PREFIX: &str = "__ruddle_kernel.";
const PTX_KERNEL: u32 = 71;
const AMDGPU_KERNEL: u32 = 91;

pub struct Kernel<'c> {
    pub function: Value<'c>,
    pub name: String,
    /// Whether its first parameter points to a grid's rendezvous.
    pub cooperative: bool,
}

pub fn is_entry(symbol: &str) -> bool {
    symbol.starts_with(PREFIX)
}

/// Gives each entry its name, calling convention and launch bounds.
pub fn declare<'c>(module: &Module<'c>, target: Target) -> Result<Vec<Kernel<'c>>, String> {
    let mut kernels = Vec::<Kernel>::new();
    for function in module.functions() {
        let symbol = function.name();
        let fields: Vec<_> = symbol.strip_prefix(PREFIX).unwrap_or("").split('.').collect();
        let [max_block, style, name] = fields[..] else { continue };
        if kernels.iter().any(|kernel| kernel.name == name) {
            return Err(format!("two kernels are called `{name}`"));
        }
        if let Some(namesake) = module.symbol(name) {
            if !namesake.is_defined() {
                return Err(format!(
                    "undefined symbol `{name}`; a kernel of that name cannot be called"
                ));
            }
            namesake.rename(&format!("{name}_internal"));
        }
        function.rename(name);
        function.export();
        if target.is_ptx() {
            function.set_calling_convention(PTX_KERNEL);
            function.set_attribute("nvvm.maxntid", max_block);
        } else {
            function.set_calling_convention(AMDGPU_KERNEL);
            function.set_attribute("amdgpu-flat-work-group-size", &format!("1,{max_block}"));
            function.set_attribute("uniform-work-group-size", "true");
        }
        kernels.push(Kernel {
            function,
            name: name.to_owned(),
            cooperative: style == "cooperative",
        });
    }
    Ok(kernels)
}

/// Sets every function's processor, and stops LLVM from moving a call that may reach a barrier into
/// a branch. It drops `convergent` again wherever it can prove that none does.
pub fn retarget(module: &Module, target: Target) {
    for function in module.functions().into_iter().filter(|function| function.is_defined()) {
        function.set_attribute("target-cpu", target.processor());
        function.remove_attribute("target-features");
        function.add_flag("convergent");
    }
}
