//! What a kernel may not do, and how it is told.

use ruddle_emu::{Cause, Refusal, Region};
use ruddle_object::CodeObject;

use crate::kernel::{Kernels, targets};
use crate::llvm;

#[test]
fn a_misaligned_atomic_is_placed_in_its_memory() {
    const IR: &str = r#"
        @shared = internal addrspace(3) global [4 x i32] undef
        define amdgpu_kernel void @k(ptr addrspace(1) %words, i64 %offset) {
            %at = getelementptr i8, ptr addrspace(3) @shared, i64 %offset
            %old = atomicrmw volatile xchg ptr addrspace(3) %at, i32 1 monotonic
            store i32 %old, ptr addrspace(1) %words
            ret void
        }"#;
    for target in targets() {
        let mut kernels = target.load(IR);
        for counters in [false, true] {
            kernels.options = Default::default();
            kernels.options.counters = counters;
            kernels.run("k", [1; 3], 1, &mut [0], &[4]).unwrap();
            let fault = kernels.run("k", [1; 3], 1, &mut [0], &[6]).unwrap_err();
            let Cause::BadAddress { span, why, .. } = fault.cause else { panic!("{fault}") };
            assert_eq!(
                (why, span.address, span.region),
                (Refusal::Misaligned, 6, Region::Shared(16))
            );
        }
    }
}

#[test]
fn a_descriptor_cannot_ask_for_the_mode_that_is_missing() {
    /// The byte and the bit of `FP16_OVFL`, which is bit 26 of `COMPUTE_PGM_RSRC1`.
    const FLAG: (usize, u8) = (48 + 3, 1 << 2);
    for target in targets().filter(|target| target.lanes == 64) {
        let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %words) { store i32 1, ptr addrspace(1) %words ret void }";
        let mut code = llvm::code_object(target.processor.name(), "+wavefrontsize64", ir, None);
        let object = CodeObject::parse(&code).unwrap();
        // The first segment lies in the file as it does in memory.
        let at = object.symbols().find(|it| it.name == "k.kd").unwrap().address as usize;
        code[at + FLAG.0] |= FLAG.1;
        let outcome = Kernels::new(target.processor, &code).run("k", [1; 3], 1, &mut [0], &[]);
        assert!(outcome.unwrap_err().to_string().contains("FP16_OVFL"));
    }
}
