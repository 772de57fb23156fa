//! The first half of the link step, which all of a vendor's targets share.

use ruddle_contract::signature::Signatures;

use super::{
    Remedy, THREAD, casts, convergence, globals, instances, kernels, markers, math, panics,
    remedies, signatures, symbols, unroll,
};
use crate::llvm::{Context, Llvm, Machine, Module, Value};
use crate::target::Vendor;
use crate::{Target, Toolchain};

/// What each target's [`link`](super::link) starts from.
pub struct Prepared {
    pub(super) bitcode: Vec<u8>,
    pub(super) signatures: Signatures,
    /// Whether its code is to get [`annotations`](super::annotations).
    pub(super) annotates: bool,
}

/// Does all that rustc's module needs before the target is known.
pub fn prepare(
    bitcode: &[u8],
    vendor: Vendor,
    annotates: bool,
    remedies: &[Remedy],
    toolchain: &Toolchain,
) -> Result<Prepared, String> {
    let (llvm, target) = (Llvm::of(toolchain)?, Target::placeholder(vendor));
    let _options = llvm.hold_options(remedies::options(remedies));
    let (context, machine) = (Context::new(llvm), Machine::new(llvm, target)?);
    let module = context.parse(bitcode)?;
    let signatures = prune(&module, &machine)?;

    let annotates = annotates && vendor == Vendor::Amd;
    // A loop that cannot be unrolled is named by its line.
    if !annotates && !unroll::is_asked_for(&module) {
        module.strip_debug_info();
    }
    globals::declare(&module);
    if remedies.contains(&Remedy::Casts) {
        casts::define(&module)?;
    }
    markers::define(&module, vendor)?;
    kernels::retarget(&module, target);
    panics::inline_callers(&module);
    convergence::pin(&module, target);
    convergence::inline_questions(&module);
    unroll::inline_callers(&module);
    kernels::inline_askers(&module);
    // PTX has one target as a rule, and so nothing to share.
    if vendor == Vendor::Amd {
        inline_what_is_common(&module, &machine)?;
    }
    Ok(Prepared { bitcode: module.to_bitcode(), signatures, annotates })
}

/// Drops what no kernel uses, which is megabytes of `core`, and takes the signatures out.
fn prune(module: &Module, machine: &Machine) -> Result<Signatures, String> {
    math::adapt(module);
    symbols::keep_only(module, |name| {
        kernels::is_entry(name)
            || instances::is_pointer(name)
            || signatures::is_part(name)
            || globals::is_shared_with_host(name)
            || panics::is_reporter(name)
    });
    panics::keep_messages(module)?;
    machine.run(module, "globaldce")?;
    // Nothing reads them, and they would make inlining half as slow again.
    module.strip_variables();
    instances::adopt(module);
    let signatures = signatures::take(module)?;
    machine.run(module, "globaldce")?;
    Ok(signatures)
}

/// Runs [`THREAD`] on the functions that never ask about the processor. The others must wait for the answer, or the
/// code for every processor would be inlined into them, and would count in their size.
fn inline_what_is_common(module: &Module, machine: &Machine) -> Result<(), String> {
    const FLAGS: [&str; 3] = ["alwaysinline", "noinline", "optnone"];
    let questions = markers::QUESTIONS.iter().filter_map(|name| module.symbol(name));
    let askers = Vec::from_iter(questions.flat_map(Value::reached_from));
    // By name, because a pass may drop a function.
    let kept = askers.iter().map(|asker| (asker.name(), FLAGS.map(|it| asker.has_flag(it))));
    let kept = Vec::from_iter(kept);
    let set = |function: Value, values: [bool; 3]| {
        FLAGS.into_iter().zip(values).for_each(|(flag, value)| function.set_flag(flag, value))
    };
    askers.into_iter().for_each(|asker| set(asker, [false, true, true]));
    machine.run_generically(module, THREAD)?;
    for (name, values) in kept {
        module.symbol(&name).inspect(|&asker| set(asker, values));
    }
    Ok(())
}
