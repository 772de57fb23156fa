//! What correct kernels from HIP, Triton and rocPRIM do that looks like a race, and its faulty twins.

use ruddle_emu::Cause;

use crate::checking::Verdict::{Race, Silent, Warning};
use crate::checking::{judge, load, roles};
use crate::kernel::{BARRIER, targets};

/// Every thread applies `update`, which makes `%new` of `%old`, to the word at `at`.
fn compare_exchange_loop(at: &str, update: &str) -> String {
    format!(
        r#"br label %seed
        seed:
        %first = load i32, {at}
        br label %again
        again:
        %old = phi i32 [%first, %seed], [%found, %again]
        {update}
        %pair = cmpxchg {at}, i32 %old, i32 %new syncscope("agent") monotonic monotonic
        %found = extractvalue {{i32, i1}} %pair, 0
        %is_done = extractvalue {{i32, i1}} %pair, 1
        br i1 %is_done, label %done, label %again
        done:"#
    )
}

#[test]
fn a_load_that_seeds_a_compare_exchange_is_no_race() {
    let own = "%item = and i32 %thread, 3\n%at = getelementptr i32, global %words, i32 %item";
    let cleared = format!(
        "%is_first = icmp eq i32 %thread, 0
        br i1 %is_first, label %clear, label %wait
        clear:\nstore i32 0, local @shared\nbr label %wait\nwait:\n{BARRIER}"
    );
    let product = "%new = mul i32 %old, 3";
    let expanded = |operation| format!("{own}\n%was = atomicrmw {operation} monotonic");
    let cases = [
        // The first is a scalar load.
        (compare_exchange_loop("global %words", product), Silent),
        (format!("{own}\n{}", compare_exchange_loop("global %at", product)), Silent),
        (format!("{cleared}\n{}", compare_exchange_loop("local @shared", product)), Silent),
        (expanded("fadd global %at, float 1.0"), Silent),
        (expanded("fmax global %words, double 1.0"), Silent),
        (expanded("add global %at, i8 1"), Silent),
    ];
    targets().for_each(|target| judge(target, &cases));
}

#[test]
fn stores_of_one_value_are_a_warning_and_stores_of_two_a_race() {
    let to_shared = |value| format!("store volatile i32 {value}, local @shared");
    let then_read = "%own = load volatile i32, local @shared
        %at = getelementptr i32, global %words, i32 %block
        %sum = atomicrmw add global %at, i32 %own monotonic";
    let row = |value| {
        format!(
            "%lane = and i32 %thread, 15
            %at = getelementptr <4 x i32>, global %words, i32 %lane
            %four = insertelement <4 x i32> splat (i32 1), i32 {value}, i32 3
            store <4 x i32> %four, global %at"
        )
    };
    let cases = [
        (to_shared("%block"), Warning),
        (to_shared("%thread"), Race),
        (format!("{}\n{then_read}", to_shared("7")), Warning),
        (row("%lane"), Warning),
        (row("%block"), Race),
    ];
    targets().for_each(|target| judge(target, &cases));
}

#[test]
fn a_read_that_races_stops_the_launch_only_if_a_result_depends_on_it() {
    // As in Triton, where each wave loads a small tensor and one of them stores it.
    let in_place = |storer: u32| {
        format!(
            "%at = getelementptr <4 x i32>, global %words, i32 %block
            %four = load <4 x i32>, global %at
            %more = add <4 x i32> %four, splat (i32 1)
            call void asm sideeffect \"\", \"v\"(<4 x i32> %more)
            %is_first = icmp eq i32 %thread, 0
            br i1 %is_first, label %own, label %others
            own:\nstore <4 x i32> %more, global %at\nbr label %end
            others:
            %stores = icmp eq i32 %thread, {storer}
            br i1 %stores, label %copy, label %end
            copy:
            %far = getelementptr <4 x i32>, global %at, i32 4
            store <4 x i32> %more, global %far\nbr label %end\nend:"
        )
    };
    let tested_first = r#"%item = and i32 %thread, 1
        %at = getelementptr i32, global %words, i32 %item
        %most = load i32, global %at
        %is_more = icmp ugt i32 %thread, %most
        br i1 %is_more, label %raise, label %end
        raise:
        %was = atomicrmw umax global %at, i32 %thread syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
        br label %end
        end:"#;
    let steered = "%seen = load i32, local @shared
        %is_low = icmp ult i32 %seen, 9
        br i1 %is_low, label %low, label %end
        low:\nstore i32 1, global %result";
    let cases = [
        (in_place(200), Warning),
        (in_place(70), Race),
        (tested_first.into(), Warning),
        (roles([0, 64], "store i32 5, local @shared", steered), Race),
    ];
    targets().for_each(|target| judge(target, &cases));
}

#[test]
fn waves_may_pass_a_message_through_a_flag_in_shared_memory() {
    let flag = "local getelementptr (i32, local @shared, i32 1)";
    let body = |order| {
        let writer = format!(
            "store i32 7, local @shared
            store atomic i32 1, {flag} syncscope(\"workgroup\") {order}, align 4"
        );
        let reader = format!(
            "%seen = load atomic i32, {flag} syncscope(\"workgroup\") acquire, align 4
            %is_set = icmp ne i32 %seen, 0
            br i1 %is_set, label %go, label %second
            go:\n%payload = load i32, local @shared\nstore i32 %payload, global %result"
        );
        format!("store i32 0, {flag}\n{BARRIER}\n{}", roles([64, 0], &writer, &reader))
    };
    targets().for_each(|target| judge(target, &[(body("release"), Warning)]));
}

#[test]
fn sixteen_bytes_that_bypass_the_cache_may_be_atomic() {
    let writer = "store volatile <4 x i32> splat (i32 1), global %words";
    let reader = "%four = load volatile <4 x i32>, global %words
        %state = call i32 @llvm.vector.reduce.and(<4 x i32> %four)
        %is_set = icmp ne i32 %state, 0
        call void @llvm.amdgcn.s.sleep(i32 1)
        br i1 %is_set, label %go, label %second
        go:\nstore i32 %state, global %result";
    for target in targets() {
        let stores_tell = target.is("gfx942 gfx950 gfx12");
        let verdict = if stores_tell { Silent } else { Warning };
        judge(target, &[(roles([128, 0], writer, reader), verdict)]);
    }
}

#[test]
fn waves_at_different_barriers_are_a_warning_unless_they_have_ended_or_are_staggered() {
    let split = |first: &str, second: &str| {
        format!(
            "%wave = call i32 @llvm.amdgcn.readfirstlane(i32 %thread)
            %is_low = icmp ult i32 %wave, 64
            br i1 %is_low, label %low, label %high
            low:\n{first}\ncall void asm sideeffect \"s_nop 1\", \"\"()\nbr label %end
            high:\n{second}\nbr label %end\nend:"
        )
    };
    let staggered = format!("call void @llvm.amdgcn.s.setprio(i16 1)\n{BARRIER}");
    for target in targets() {
        judge(target, &[(split(BARRIER, ""), Silent), (split(&staggered, BARRIER), Silent)]);
        let report =
            load(target, &[split(BARRIER, BARRIER)]).report("k0", [1; 3], 128, &mut [0], &[]);
        let [warning] = &report.warnings[..] else { panic!("{target:?}: {report:?}") };
        let Cause::DivergentBarrier { other, .. } = &warning.cause else { panic!("{warning}") };
        assert_eq!((warning.site.thread[0], other.thread[0], &report.outcome), (64, 0, &Ok(())));
        assert_ne!(warning.site.address, other.address);
    }
}

#[test]
fn lanes_race_only_in_code_whose_record_has_their_syncs() {
    let ir = |discriminator: u32| {
        format!(
            r#"@shared = internal addrspace(3) global [4 x i32] undef
            define amdgpu_kernel void @k(ptr addrspace(1) %words) !dbg !2 {{
                %thread = call i32 @llvm.amdgcn.workitem.id.x()
                %bin = and i32 %thread, 3
                %at = getelementptr i32, ptr addrspace(3) @shared, i32 %bin
                store volatile i32 %thread, ptr addrspace(3) %at, !dbg !4
                ret void
            }}
            !llvm.dbg.cu = !{{!0}}
            !llvm.module.flags = !{{!5}}
            !0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, emissionKind: LineTablesOnly)
            !1 = !DIFile(filename: "k.rs", directory: "")
            !2 = distinct !DISubprogram(name: "k", file: !1, type: !6, spFlags: DISPFlagDefinition, unit: !0)
            !3 = !DILexicalBlockFile(scope: !2, file: !1, discriminator: {discriminator})
            !4 = !DILocation(line: 5, scope: !3)
            !5 = !{{i32 2, !"Debug Info Version", i32 3}}
            !6 = !DISubroutineType(types: !{{}})"#
        )
    };
    for target in targets() {
        // A plain access in each version of the record.
        let [first, second] = [0x0052_0100, 0x5202_0000].map(|discriminator| {
            target.load(&ir(discriminator)).checked().report("k", [1; 3], 32, &mut [0], &[])
        });
        assert_eq!((first.outcome, first.warnings), (Ok(()), vec![]), "{target:?}");
        let fault = second.outcome.unwrap_err();
        let Cause::Race { other, .. } = &fault.cause else { panic!("{fault}") };
        assert_eq!((fault.site.thread[0], other.thread[0]), (4, 0), "{target:?}");
    }
}
