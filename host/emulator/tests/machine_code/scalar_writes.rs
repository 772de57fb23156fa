//! gfx9's scalar stores and atomics. `every_access` has what each of them computes.

use crate::kernel::targets;
use crate::wave::{Case, assemble, check};

#[test]
#[rustfmt::skip]
fn a_scalar_write_finds_its_address_and_its_bounds() {
    // s[20:23] is a buffer of 12 bytes. Memory's words 16 to 19 are read back.
    let around = |lines: &str| format!(
        "s_add_u32 s20, s40, 64; s_addc_u32 s21, s41, 0; s_mov_b32 s22, 12; s_mov_b64 s[24:25], 5; s_mov_b64 s[26:27], -1; s_mov_b32 m0, 1;
         s_mov_b64 exec, 0; {lines}; s_mov_b64 exec, -1; s_dcache_wb; global_load_dwordx4 v[0:3], v0, s[40:41] offset:64; v_mov_b32 v4, s26"
    );
    check("", &[
        Case("cdna", &around("s_store_dword s24, s[40:41], 71"), &[], &[0, 5, 0, 0]),
        Case("cdna", &around("s_scratch_store_dword s24, s[40:41], m0 offset:8; s_scratch_load_dword s26, s[40:41], m0 offset:8"), &[], &[0, 0, 5, 0, 5]),
        Case("cdna", &around("s_buffer_store_dwordx4 s[24:27], s[20:23], 0"), &[], &[5, 0, !0, 0]),
        Case("cdna", &around("s_buffer_atomic_swap_x2 s[26:27], s[20:23], 8 glc"), &[], &[0; 5]),
        Case("cdna", &around("s_atomic_add s24, s[20:21], 0; s_atomic_add s24, s[20:21], 0; s_atomic_add s26, s[20:21], 0 glc"), &[], &[9, 0, 0, 0, 10]),
    ]);
}

#[test]
fn a_scalar_write_is_counted() {
    for target in targets().filter(|target| target.is("cdna")) {
        let lines = [
            "",
            "s_store_dwordx2 s[40:41], s[40:41], 0; s_mov_b32 s20, 1; s_atomic_add s20, s[40:41], 8",
        ];
        let mut snippets = assemble(target, &lines, "");
        let [without, with] = [0, 1].map(|index| snippets.count(index));
        assert_eq!(with.instructions.scalar_memory - without.instructions.scalar_memory, 2);
        assert_eq!(with.global.bytes_written - without.global.bytes_written, 12, "{target:?}");
    }
}

/// Each block takes a ticket from word 0 with `take`, and stores its own number at word 1 + `place`.
fn tickets(take: &str, place: &str) -> String {
    format!(
        r#"define amdgpu_kernel void @k(ptr addrspace(1) %words) {{
            %block = call i32 @llvm.amdgcn.workgroup.id.x()
            call void asm sideeffect "s_mov_b32 s20, 1\0A{take}\0As_lshl_b32 m0, {place}, 2
                s_store_dword $1, $0, m0 offset:4\0As_dcache_wb\0As_waitcnt lgkmcnt(0)", "s,s,~{{s20}},~{{memory}}"(ptr addrspace(1) %words, i32 %block)
            ret void
        }}"#
    )
}

#[test]
fn checking_and_weak_ordering_see_scalar_writes() {
    const TAKE: &str = "s_atomic_add s20, $0, 0 glc";
    let waited = format!("{TAKE}\\0As_waitcnt lgkmcnt(0)");
    for target in targets().filter(|target| target.is("cdna")) {
        let run = |ir: String, check: bool, weak: Option<u64>| {
            let (mut kernels, mut words) = (target.load(&ir), [0; 9]);
            (kernels.options.check, kernels.options.weak) = (check, weak);
            kernels.run("k", [8, 1, 1], 64, &mut words, &[]).map(|()| words)
        };
        for (check, weak) in [(false, None), (true, None), (false, Some(1))] {
            let mut words = run(tickets(&waited, "s20"), check, weak).unwrap();
            words.sort_unstable();
            assert_eq!(words, [0, 1, 2, 3, 4, 5, 6, 7, 8], "{target:?}");
        }
        let said = |ir| run(ir, true, None).unwrap_err().to_string();
        let early = said(tickets(TAKE, "s20"));
        assert!(early.contains("s20") && early.contains("wait"), "{early}");
        // On gfx90a any store may be atomic, so two that meet are only warned of.
        if !target.is("gfx90a") {
            let racing = said(tickets(&waited, "0"));
            assert!(racing.contains("race"), "{racing}");
        }
    }
}
