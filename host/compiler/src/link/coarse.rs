//! Finding the parameters that `amd::fetch_add_coarse` may be used on. It loses additions in any memory but the
//! device's own, so the runtime refuses other buffers for those.

use ruddle_contract::description::Access;
use ruddle_contract::signature::Signatures;

use super::kernels::Kernel;
use crate::llvm::{Module, Value};

const MARK: &str = "amdgpu.no.fine.grained.memory";

/// Runs after optimisation. `kernels` are in the order of their signatures.
pub fn mark(module: &Module, kernels: &[Kernel], signatures: &mut Signatures) {
    let additions = |function: Value<'_>| -> Vec<_> {
        let all = function.blocks().into_iter().flatten().filter(|it| it.is_marked(MARK));
        all.flat_map(|it| it.argument(0).origins())
            .filter(|it| !it.is_constant())
            .map(Value::name)
            .collect()
    };
    let is_kernel = |function: &Value| kernels.iter().any(|kernel| kernel.function == *function);
    let mut callees = module.functions().into_iter().filter(|function| !is_kernel(function));
    let is_in_a_call = callees.any(|function| !additions(function).is_empty());

    for (kernel, signature) in kernels.iter().zip(&mut signatures.kernels) {
        let names =
            Vec::from_iter((0..signature.parameters.len()).map(|index| format!("p{index}")));
        let origins = additions(kernel.function);
        // A pointer that went through memory or a call may be any parameter's.
        let is_any = origins.iter().any(|origin| !names.contains(origin))
            || is_in_a_call && !kernel.function.real_calls().is_empty();
        for (parameter, name) in signature.parameters.iter_mut().zip(&names) {
            let is_atomic = parameter.access == Access::Atomic && !parameter.kind.is_rendezvous();
            if is_atomic && (is_any || origins.contains(name)) {
                parameter.access = Access::Coarse;
            }
        }
    }
}
