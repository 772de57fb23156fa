//! Values that nothing wrote: each use is found, and what is only carried along is left alone.

use ruddle_emu::{Cause, Memory, Options, Owner, Region};

use crate::checking::Verdict::{Silent, Unwritten, Warning};
use crate::checking::{judge, load, roles};
use crate::kernel::targets;

const OUT: &str = "global %result";

/// Thread 1 has `%array` in scratch memory, of which `%written` is item 1 and `%unwritten` item 2. It
/// writes the first with `store`, and runs `rest`.
fn with_array(store: &str, rest: &str) -> String {
    let body = format!(
        "%own = call i32 asm \"\", \"=v,0\"(i32 %thread)
        %next = add i32 %own, 1
        %written = getelementptr i32, ptr addrspace(5) %array, i32 %own
        %unwritten = getelementptr i32, ptr addrspace(5) %array, i32 %next
        store {store}, ptr addrspace(5) %written
        call void asm sideeffect \"\", \"v,~{{memory}}\"(ptr addrspace(5) %array)
        %good = load i32, ptr addrspace(5) %written
        %bad = load i32, ptr addrspace(5) %unwritten
        {rest}"
    );
    format!("%array = alloca [300 x i32], align 16, addrspace(5)\n{}", roles([1, 999], &body, ""))
}

/// Keeps LLVM from seeing through a value.
fn hidden(name: &str, value: &str) -> String {
    format!("%{name} = call i32 asm sideeffect \"\", \"=v,0\"(i32 {value})")
}

#[test]
fn unwritten_scratch_memory_is_found_where_its_value_is_used() {
    let stored = |value: &str| with_array("i32 7", &format!("{value}\nstore i32 %value, {OUT}"));
    let byte = "%low = trunc i32 %bad to i8\n%value = zext i8 %low to i32";
    let steered = format!(
        "%is_low = icmp ult i32 %bad, 9\nbr i1 %is_low, label %low, label %end\nlow:\nstore i32 1, {OUT}"
    );
    let moved = "store volatile i32 %bad, ptr addrspace(5) %written
        %value = load volatile i32, ptr addrspace(5) %written";
    let through_shared = "store volatile i32 %bad, local @shared
        %value = load volatile i32, local @shared";
    let cases = [
        (stored("%value = add i32 %good, 1"), Silent),
        (stored("%value = add i32 %bad, 0"), Unwritten),
        (stored("%value = add i32 %bad, %good"), Unwritten),
        (stored("%value = call i32 @llvm.smax(i32 %bad, i32 %good)"), Unwritten),
        (stored("%is = icmp eq i32 %bad, 5\n%value = zext i1 %is to i32"), Unwritten),
        (stored("%value = call i32 @llvm.amdgcn.readfirstlane(i32 %bad)"), Unwritten),
        (stored(moved), Unwritten),
        (stored(through_shared), Unwritten),
        (stored(&format!("{}\n%value = mul i32 %part, 3", hidden("part", "%bad"))), Unwritten),
        (
            with_array(
                "i32 7",
                &format!("{byte}\n%more = add i32 %value, 1\nstore i32 %more, {OUT}"),
            ),
            Unwritten,
        ),
        (
            with_array("i32 7", &format!("%was = atomicrmw add {OUT}, i32 %bad monotonic")),
            Unwritten,
        ),
    ];
    for target in targets() {
        judge(target, &cases);
        // Whether a branch or the mask guards the store is LLVM's choice.
        let report = load(target, &[with_array("i32 7", &steered)]).report(
            "k0",
            [1; 3],
            2,
            &mut [0; 64],
            &[],
        );
        let found = report.outcome.as_ref().err().map(|it| &**it).or(report.warnings.first());
        assert!(matches!(found.map(|it| &it.cause), Some(Cause::Unwritten { .. })), "{report:?}");
    }
}

#[test]
fn a_finding_names_the_read_and_the_use() {
    let body = with_array("i32 7", &format!("%sum = add i32 %bad, %good\nstore i32 %sum, {OUT}"));
    for target in targets() {
        let fault = load(target, &[&body]).run("k0", [1; 3], 2, &mut [0; 64], &[]).unwrap_err();
        let Cause::Unwritten { span, used: Some(used), .. } = &fault.cause else {
            panic!("{fault}")
        };
        assert!(matches!(span.region, Region::Scratch(1200..)), "{fault}");
        assert_eq!((span.address % 16, span.bytes, fault.site.thread[0]), (8, 4, 1), "{fault}");
        assert!(
            fault.site.instruction.contains("load") && used.instruction.contains("store"),
            "{fault}"
        );
    }
}

#[test]
fn padding_and_values_that_are_dropped_are_no_use() {
    let stored =
        |store, value: &str| with_array(store, &format!("{value}\nstore i32 %value, {OUT}"));
    let selected = format!(
        "{}\n{}\n%is = icmp eq i32 %one, 1\n%value = select i1 %is, i32 %good, i32 %kept",
        hidden("one", "1"),
        hidden("kept", "%bad")
    );
    let masked = format!("{}\n%value = and i32 %whole, 255", hidden("whole", "%good"));
    let copied = "%pair = load <2 x i32>, ptr addrspace(5) %written, align 4
        store <2 x i32> %pair, global %words";
    let clock = format!(
        "{}\n%now = call i64 @llvm.readcyclecounter()\n%value = trunc i64 %now to i32",
        hidden("kept", "%bad")
    );
    let cases = [
        (stored("i32 7", &selected), Silent),
        (stored("i8 7", &masked), Silent),
        (stored("i8 7", "%value = add i32 %good, 0"), Silent),
        (stored("i8 7", "%value = mul i32 %good, 77"), Unwritten),
        (with_array("i32 7", copied), Silent),
        (stored("i32 7", &clock), Silent),
    ];
    targets().for_each(|target| judge(target, &cases));
}

#[test]
fn a_call_does_not_inherit_what_an_earlier_one_wrote() {
    let ir = r#"define internal i32 @pick(i32 %to, i32 %from) noinline {
            %array = alloca [300 x i32], addrspace(5)
            %in = getelementptr i32, ptr addrspace(5) %array, i32 %to
            %out = getelementptr i32, ptr addrspace(5) %array, i32 %from
            store volatile i32 7, ptr addrspace(5) %in
            %value = load volatile i32, ptr addrspace(5) %out
            ret i32 %value
        }
        define amdgpu_kernel void @k(ptr addrspace(1) %words, i64 %wide) {
            %second = trunc i64 %wide to i32
            %a = call i32 @pick(i32 1, i32 1)
            %b = call i32 @pick(i32 2, i32 %second)
            %sum = add i32 %a, %b
            store i32 %sum, ptr addrspace(1) %words
            ret void
        }"#;
    for target in targets() {
        let kernels = target.load(ir).checked();
        let [own, stale] = [2, 1].map(|second| kernels.run("k", [1; 3], 1, &mut [0], &[second]));
        assert_eq!(own, Ok(()), "{target:?}");
        assert!(matches!(stale.unwrap_err().cause, Cause::Unwritten { .. }), "{target:?}");
    }
}

#[test]
fn foreign_code_may_read_unwritten_shared_memory_and_drop_the_value() {
    let read = |rest: &str| {
        let body = format!(
            "store volatile i32 1, local @shared
            %bad = load volatile i32, local getelementptr (i32, local @shared, i32 1)\n{rest}"
        );
        roles([0, 999], &body, "")
    };
    let looked_up = "%item = and i32 %bad, 1
        %at = getelementptr i32, global %words, i32 %item
        %dropped = load volatile i32, global %at";
    let cases = [
        (read(&format!("store i32 1, {OUT}")), Silent),
        (read(looked_up), Warning),
        (read(&format!("store i32 %bad, {OUT}")), Unwritten),
    ];
    targets().for_each(|target| judge(target, &cases));
}

#[test]
fn many_small_buffers_share_pages_and_keep_their_gaps() {
    let mut options = Options::default();
    options.check = true;
    let memory = Memory::new(&options);
    let allocate = |_| memory.allocate_packed(16, Owner::Device(0)).unwrap();
    let starts = Vec::from_iter((0..10_000).map(allocate));
    let pages = std::collections::HashSet::<_>::from_iter(starts.iter().map(|start| start / 4096));
    assert!(pages.len() < 1000, "{} pages", pages.len());
    for &start in &starts {
        assert!(start % 256 == 0 && memory.holds(start, 16));
        assert_eq!([start - 1, start + 16, start + 255].map(|at| memory.describe(at)), [None; 3]);
    }
    let [freed, kept] = [starts[9000], starts[9001]];
    // SAFETY: the allocation has this byte, and no kernel is running.
    unsafe { std::ptr::with_exposed_provenance_mut::<u8>(kept as usize).write(7) };
    memory.free(freed);
    assert_eq!(memory.read(kept, 1), Some(vec![7]));
}
