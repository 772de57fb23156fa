//! Choosing the form of each of NVIDIA's barriers.
//!
//! `barrier.sync` is defined when a warp's lanes arrive apart. But in a kernel that could panic, ptxas 12.9 and 13.0
//! have compiled a loop with two of them so that one warp ran a barrier ahead of another. That does not happen with
//! `bar.sync`, which CUDA C++ uses, or once the lanes have met.

use super::masks::MEET;
use super::operations::{Operations, is_barrier};
use super::regions::{Flow, PREPARE};
use super::uniformity::{Among, Divergence};
use crate::Target;
use crate::link::kernels::Kernel;
use crate::llvm::{Machine, Module};

/// `bar.sync`. All threads of the block that have not ended must come to the same one.
const ALIGNED: &str = "llvm.nvvm.barrier.cta.sync.aligned.all";

/// Aligns each barrier that a whole block is sure to come to, and has a warp's lanes meet before any other.
pub fn align<'c>(
    module: &Module<'c>,
    machine: &Machine,
    kernels: &[Kernel<'c>],
    target: Target,
) -> Result<(), String> {
    let operations = Operations::of(module);
    for function in module.functions().into_iter().filter(|&it| operations.waits(it)) {
        let mut sites = function.blocks().concat();
        sites.retain(|&it| is_barrier(it));
        if !sites.is_empty() && kernels.iter().any(|it| it.function == function) {
            machine.run_on(module, function, PREPARE)?;
            let flow = Flow::of(function, &operations, target, true);
            let apart = flow.parted(&mut Divergence::of(function, true, false, Among::Block));
            for site in sites.extract_if(.., |it| flow.is_outside(&apart, *it)) {
                module.before(site).intrinsic(ALIGNED, &[site.argument(0)]);
                site.erase_call();
            }
        }
        for site in sites {
            module.before(site).intrinsic(MEET, &[module.word(u32::MAX)]);
        }
    }
    Ok(())
}
