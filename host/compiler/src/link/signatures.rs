//! Gathering the signatures of kernels and globals, giving each its symbol, and storing them in the code.

use std::collections::{HashMap, HashSet};

use ruddle_contract::description::{PROBE, SIGNATURE};
use ruddle_contract::signature::{NAME, Signatures, name_of, path_of};

use super::symbols;
use crate::llvm::{Machine, Module};
use crate::target::Vendor;
use crate::{Target, layouts};

pub fn is_part(symbol: &str) -> bool {
    symbol.starts_with(SIGNATURE) || symbol.starts_with(PROBE)
}

/// Takes them and their probes out of the module, which must still have its debug information.
pub fn take(module: &Module) -> Result<Signatures, String> {
    let mut texts = Vec::new();
    for variable in module.variables().into_iter().filter(|it| it.name().starts_with(SIGNATURE)) {
        texts.push(variable.contents().unwrap_or_default());
        variable.erase_variable();
    }
    texts.sort();
    let mut signatures = Signatures::parse(&String::from_utf8_lossy(&texts.concat()))
        .map_err(|_| "its kernels come from another version of `ruddle-device`")?;
    let Signatures { kernels, globals } = &mut signatures;
    let kernels = kernels.iter_mut().map(|it| (it.id.as_str(), &mut it.symbol));
    let (ids, places): (Vec<_>, Vec<_>) =
        kernels.chain(globals.iter_mut().map(|it| (it.id.as_str(), &mut it.symbol))).unzip();
    places.into_iter().zip(choose_symbols(&ids)).for_each(|(place, symbol)| *place = symbol);

    layouts::fill(&mut signatures, &probes(module)?).map_err(|cause| cause.to_string())?;
    let probes = module.functions().into_iter().filter(|it| it.name().starts_with(PROBE));
    probes.for_each(|probe| probe.hide());
    Ok(signatures)
}

/// An object that has only the probes, for their debug information. That is the same for any processor, and
/// PTX cannot hold it, so the object is an AMD one.
fn probes(module: &Module) -> Result<Vec<u8>, String> {
    let target = Target::placeholder(Vendor::Amd);
    let (probes, machine) =
        (module.copy_for(Vendor::Amd.triple()), Machine::new(module.llvm(), target)?);
    symbols::keep_only(&probes, |name| name.starts_with(PROBE));
    // This leaves no local variable, whose address space would be that of the other vendor.
    machine.run_generically(&probes, "globaldce,always-inline,function(sroa)")?;
    super::kernels::retarget(&probes, target);
    machine.emit(&probes)
}

/// A name that is unique is the symbol. Otherwise that is the path, with `__` for `::`, and a number if even
/// that is taken.
fn choose_symbols(ids: &[&str]) -> Vec<String> {
    let mut counts = HashMap::<_, u32>::new();
    ids.iter().for_each(|id| *counts.entry(name_of(id)).or_default() += 1);
    let is_plain = |name: &str| counts[name] == 1 && !is_runtimes(name);
    let plain = counts.keys().filter(|name| is_plain(name));
    let mut taken: HashSet<_> = plain.map(|&name| name.to_owned()).collect();
    let symbol = |id: &&str| {
        if is_plain(name_of(id)) {
            return name_of(id).to_owned();
        }
        let path = path_of(id).replace("r#", "").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut candidates = [path.clone()].into_iter().chain((2..).map(|n| format!("{path}_{n}")));
        candidates.find(|candidate| taken.insert(candidate.clone())).expect("they never end")
    };
    ids.iter().map(symbol).collect()
}

/// Whether the runtime would take it for one of its own variables, such as `ruddle_print_v1`.
fn is_runtimes(name: &str) -> bool {
    let parts = name.strip_prefix("ruddle_").and_then(|rest| rest.rsplit_once("_v"));
    parts.is_some_and(|(_, version)| version.parse::<u32>().is_ok())
}

/// Gives an AMD module the section that holds `text`.
pub fn add_section(module: &Module, text: &str) -> Result<(), String> {
    let bytes = Vec::from_iter(text.bytes().map(|byte| byte.to_string())).join(",");
    module.link(&format!(
        "module asm \".pushsection {NAME},\\22\\22,@progbits\"\n\
         module asm \".byte {bytes}\"\n\
         module asm \".popsection\"\n"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_unique_is_its_own_symbol() {
        let ids = [
            "a::r#in::f 1.0.0 lib.rs:1:1",
            "b::f 1.0.0 lib.rs:1:1",
            "b::f 2.0.0 lib.rs:1:1",
            "c::a__in__f 1.0.0 lib.rs:1:1",
            "c::ruddle_print_v1 1.0.0 lib.rs:2:1",
        ];
        let expected = ["a__in__f_2", "b__f", "b__f_2", "a__in__f", "c__ruddle_print_v1"];
        assert_eq!(choose_symbols(&ids), expected);
    }
}
