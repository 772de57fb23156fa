//! Withholding the instructions that LLVM 22 selects wrongly, by telling it that the processor lacks them.

use super::Remedy;
use crate::llvm::{Module, Opcode, Value};

/// LLVM makes a `v_dot4` of sums of products only where it has both the unsigned and the signed form.
/// For each, these are the features, and how the names of the intrinsics that need them begin.
const DOTS: [(&str, [&str; 2]); 2] = [
    ("-dot7-insts", ["llvm.amdgcn.udot4", "llvm.amdgcn.udot8"]),
    ("-dot1-insts,-dot8-insts", ["llvm.amdgcn.sdot", "llvm.amdgcn.sudot"]),
];

/// Runs after the last inlining, which needs functions to agree in their features.
pub fn withhold(module: &Module, remedies: &[Remedy]) {
    for function in module.defined_functions() {
        let mut features = Vec::new();
        if remedies.contains(&Remedy::Bitop3) {
            features.push("-bitop3-insts");
        }
        if remedies.contains(&Remedy::Dot4) {
            let instructions = function.blocks().concat();
            let is_needed = |names: &[&str]| instructions.iter().any(|it| it.calls_any(names));
            match DOTS.iter().find(|(_, names)| !is_needed(names)) {
                Some((unneeded, _)) => features.push(unneeded),
                None => hide_products(module, &instructions),
            }
        }
        function.set_attribute("target-features", &features.join(","));
    }
}

/// For a function that asks for both forms. No operand of a product is then known to be a byte.
fn hide_products(module: &Module, instructions: &[Value]) {
    instructions.iter().filter(|it| it.is(Opcode::Mul)).for_each(|&it| module.hide_operand(it, 0));
}
