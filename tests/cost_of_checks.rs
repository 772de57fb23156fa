//! What safety and printing cost a kernel, read from the code for every default target.

use ruddle::Embedded;
use ruddle_object::{Bundle, CodeObject, Kernel};

/// The kernels of a bundle for each AMD processor.
fn kernels(bundle: &Embedded) -> Vec<(String, Kernel)> {
    let mut all = Vec::new();
    for (target, code) in Bundle::parse(bundle.bytes()).unwrap().objects() {
        let object = CodeObject::parse(code).unwrap();
        all.extend(object.kernels().iter().map(|kernel| (target.to_string(), kernel.clone())));
    }
    assert!(!all.is_empty(), "these tests need an AMD processor in RUDDLE_ARCH");
    all
}

#[track_caller]
fn needs_no_stack(target: &str, kernel: &Kernel) {
    let stack = (kernel.scratch_bytes, kernel.dynamic_stack);
    assert_eq!(stack, (0, false), "{} on {target}", kernel.name);
}

#[test]
fn no_example_needs_scratch_memory() {
    kernels(&tour::KERNELS).iter().for_each(|(target, kernel)| needs_no_stack(target, kernel));
}

#[test]
fn checks_panics_and_printing_need_no_memory() {
    let all = kernels(&ruddle_tests::KERNELS);
    for name in
        ["copy_checked", "carry_index", "visit", "look_up", "panic_somehow", "print_formats"]
    {
        let forms: Vec<_> = all.iter().filter(|(_, kernel)| kernel.name == name).collect();
        assert!(!forms.is_empty(), "there is no kernel {name}");
        for (target, kernel) in forms {
            needs_no_stack(target, kernel);
            // LLVM would hide a small stack there.
            assert_eq!(kernel.shared_bytes, 0, "{name} on {target}");
        }
    }
}

/// Left to LLVM's own pipeline for GPUs, such kernels keep their arrays in memory.
#[test]
fn iterators_and_options_leave_no_trace() {
    let names = ["outer_products", "moving_maxima", "neighbours"];
    let all = kernels(&ruddle_tests::KERNELS);
    let found: Vec<_> = all.iter().filter(|(_, it)| names.contains(&it.name.as_str())).collect();
    assert!(found.len() >= names.len());
    for (target, kernel) in found {
        needs_no_stack(target, kernel);
        assert_eq!(kernel.shared_bytes, 0, "{} on {target}", kernel.name);
    }
}

/// PTX names the panic record wherever it is used, which machine code does not.
#[test]
fn checks_that_cannot_fail_leave_no_code() {
    let bundle = Bundle::parse(ruddle_tests::KERNELS.bytes()).unwrap();
    let ptx = str::from_utf8(bundle.ptx().expect("RUDDLE_ARCH has ptx")).unwrap();
    let can_panic = |name: &str| {
        let (_, rest) = ptx.split_once(&format!(".entry {name}(")).unwrap();
        rest.split("\n}").next().unwrap().contains(ruddle_device::panic::RECORD_POINTER)
    };
    assert!(can_panic("carry_index"));
    assert!(!can_panic("fixed_block_4"));
}
