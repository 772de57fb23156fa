//! Keeping a kernel from asking AMD's runtime for what it does not use.
//!
//! LLVM assumes that a call through a pointer needs every input. The dispatch packet and the queue are
//! in host memory. HIP sets up a heap or host calls for a kernel that lists them, and host calls need
//! atomics over PCIe, which not every machine has.

use crate::llvm::{Module, Value};

/// Each input's attribute, less `amdgpu-no-`, and the intrinsic that reads it. The others are hidden
/// arguments that only ROCm's device libraries know.
const UNUSED: [(&str, Option<&str>); 8] = [
    ("dispatch-ptr", Some("llvm.amdgcn.dispatch.ptr")),
    ("queue-ptr", Some("llvm.amdgcn.queue.ptr")),
    ("dispatch-id", Some("llvm.amdgcn.dispatch.id")),
    ("hostcall-ptr", None),
    ("heap-ptr", None),
    ("multigrid-sync-arg", None),
    ("default-queue", None),
    ("completion-action", None),
];

/// Drops what optimisation has found that functions can do without. Later steps add code to them, such as a
/// panic's report of its block, and LLVM never takes such a finding back.
pub fn forget_findings(module: &Module) {
    for function in module.defined_functions() {
        let names = function.attribute_names();
        let findings = names.iter().filter(|name| name.starts_with("amdgpu-no-"));
        findings.for_each(|name| function.remove_attribute(name));
    }
}

/// The module is the whole program, so no function needs what none of its own reads.
pub fn decline_unused(module: &Module) {
    for (input, reader) in UNUSED {
        if reader.and_then(|name| module.symbol(name)).is_some_and(Value::is_used) {
            continue;
        }
        for function in module.defined_functions() {
            function.set_attribute(&format!("amdgpu-no-{input}"), "");
        }
    }
}
