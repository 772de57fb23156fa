//! What safety and printing cost a kernel, read from the code for every default target.

use ruddle::Embedded;
use ruddle_harness::{objects, ptx};
use ruddle_object::{CodeObject, Kernel};

/// The kernels of a bundle for each AMD processor.
fn kernels(bundle: &Embedded) -> Vec<(String, Kernel)> {
    let mut all = Vec::new();
    for (target, code) in objects(bundle) {
        let object = CodeObject::parse(code).unwrap();
        all.extend(object.kernels().iter().map(|kernel| (target.clone(), kernel.clone())));
    }
    all
}

#[track_caller]
fn needs_no_stack(target: &str, kernel: &Kernel) {
    let stack = (kernel.scratch_bytes, kernel.dynamic_stack);
    assert_eq!(stack, (0, false), "{} on {target}", kernel.name);
}

#[track_caller]
fn need_no_memory(names: &[&str]) {
    let all = kernels(&ruddle_tests::KERNELS);
    for name in names {
        let forms: Vec<_> = all.iter().filter(|(_, kernel)| kernel.name == *name).collect();
        assert!(!forms.is_empty(), "there is no kernel {name}");
        for (target, kernel) in forms {
            needs_no_stack(target, kernel);
            // LLVM would hide a small stack there.
            assert_eq!(kernel.shared_bytes, 0, "{name} on {target}");
        }
    }
}

#[test]
fn no_shipped_kernel_or_example_needs_scratch_memory() {
    let all = [
        &ruddle_probes::KERNELS,
        &ruddle_fft_kernels::KERNELS,
        &ruddle_samples::KERNELS,
        &tour::KERNELS,
    ];
    all.into_iter().flat_map(kernels).for_each(|(target, kernel)| needs_no_stack(&target, &kernel));
}

#[test]
fn checks_panics_and_printing_need_no_memory() {
    need_no_memory(&[
        "copy_checked",
        "carry_index",
        "visit",
        "look_up",
        "panic_somehow",
        "print_formats",
    ]);
}

/// Left to LLVM's own pipeline for GPUs, such kernels keep their arrays in memory.
#[test]
fn iterators_and_options_leave_no_trace() {
    need_no_memory(&["outer_products", "moving_maxima", "neighbours"]);
}

/// PTX names the panic record wherever it is used, which machine code does not.
#[test]
fn checks_that_cannot_fail_leave_no_code() {
    let can_panic = |name| {
        ptx(&ruddle_tests::KERNELS, name).concat().contains(ruddle_device::panic::RECORD_POINTER)
    };
    assert!(can_panic("carry_index"));
    assert!(!can_panic("fixed_block_4"));
}
