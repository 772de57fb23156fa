//! Telling a kernel where all of a wave, or all of a block, is sure to be together.

use super::operations::Operations;
use super::regions::{Flow, PREPARE};
use super::uniformity::{Among, Divergence};
use crate::Target;
use crate::link::kernels::Kernel;
use crate::llvm::{Machine, Module};

/// Each is true if all the threads of its kind make the call together, and with the same argument.
pub const QUESTIONS: [(&str, Among); 2] =
    [("__ruddle.together.wave", Among::Wave), ("__ruddle.together.block", Among::Block)];

/// Runs before any pass. Only in a kernel itself is the answer known.
pub fn inline_callers(module: &Module) {
    for marker in QUESTIONS.iter().filter_map(|(name, _)| module.symbol(name)) {
        marker.touches_no_memory_of_the_program();
        marker.inline_callers();
    }
}

/// Runs once local variables are in registers, and before panics are numbered.
pub fn answer<'c>(
    module: &Module<'c>,
    machine: &Machine,
    kernels: &[Kernel<'c>],
    target: Target,
) -> Result<(), String> {
    let wave_size = target.amd().map_or(32, |processor| processor.wave_size());
    for (name, among) in QUESTIONS {
        let Some(marker) = module.symbol(name) else { continue };
        let operations = Operations::of(module);
        for (function, _) in module.callers(marker) {
            let is_full = |it: &Kernel| it.threads.is_some_and(|it| it.is_multiple_of(wave_size));
            let is_full = kernels.iter().any(|it| it.function == function && is_full(it));
            machine.run_on(module, function, PREPARE)?;
            let mut flow = Flow::of(function, &operations, target, true);
            flow.count_every_way(among == Among::Wave);
            let mut divergence = Divergence::of(function, true, !target.is_ptx(), among);
            let apart = flow.parted(&mut divergence);
            for site in marker.calls().into_iter().filter(|it| it.caller() == function) {
                let is_met = flow.is_outside(&apart, site);
                let is_together = is_full && is_met && !divergence.has(site.argument(0));
                site.replace_call(module.word(is_together.into()));
            }
            machine.run_on(module, function, "lower-expect,instsimplify,simplifycfg,adce,sroa")?;
        }
    }
    Ok(())
}
