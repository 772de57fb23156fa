//! The checker on code that has no record of its atomics, as clang's has none, and on missing waits.

use std::fmt::Write;

use ruddle_emu::Processor::{Gfx90a, Gfx1201};
use ruddle_emu::{Cause, Report};

use crate::kernel::{BARRIER, Kernels, Target, targets};

/// Kernels `k0`, `k1` and so on. A body knows `%words`, `%block`, `%thread` and `@shared`.
pub fn load(target: Target, bodies: &[impl AsRef<str>]) -> Kernels {
    let mut ir = "@shared = internal addrspace(3) global [4 x i32] undef\n".to_owned();
    for (index, body) in bodies.iter().enumerate() {
        let body = body
            .as_ref()
            .replace("global ", "ptr addrspace(1) ")
            .replace("local ", "ptr addrspace(3) ");
        writeln!(
            ir,
            r#"define amdgpu_kernel void @k{index}(ptr addrspace(1) %words) "amdgpu-flat-work-group-size"="1,128" {{
            entry:
                %block = call i32 @llvm.amdgcn.workgroup.id.x()
                %thread = call i32 @llvm.amdgcn.workitem.id.x()
                {body}
                ret void
            }}"#
        )
        .unwrap();
    }
    target.load(&ir).checked()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Silent,
    Warning,
    Race,
    Unwritten,
}
use Verdict::{Race, Silent, Warning};

fn verdict(Report { outcome, warnings, .. }: Report) -> Verdict {
    match outcome {
        Ok(()) if warnings.is_empty() => Silent,
        Ok(()) => Warning,
        Err(fault) if matches!(fault.cause, Cause::Race { .. }) => Race,
        Err(fault) if matches!(fault.cause, Cause::Unwritten { .. }) => Verdict::Unwritten,
        Err(fault) => panic!("{fault}"),
    }
}

/// Checks each body's verdict on two blocks of 128 threads.
#[track_caller]
pub fn judge(target: Target, cases: &[(String, Verdict)]) {
    let kernels = load(target, &Vec::from_iter(cases.iter().map(|case| &case.0)));
    let run =
        |index| verdict(kernels.report(&format!("k{index}"), [2, 1, 1], 128, &mut [0; 64], &[]));
    let wanted: Vec<_> = cases.iter().map(|case| case.1).collect();
    assert_eq!(Vec::from_iter((0..cases.len()).map(run)), wanted, "{target:?}");
}

/// The threads of these ranks run `first` and `second`, which know `%flag` and `%result`.
pub fn roles([one, two]: [u32; 2], first: &str, second: &str) -> String {
    format!(
        "%flag = getelementptr i32, global %words, i32 32
        %result = getelementptr i32, global %words, i32 33
        %before = mul i32 %block, 128
        %rank = add i32 %before, %thread
        switch i32 %rank, label %end [i32 {one}, label %first i32 {two}, label %second]
        first:\n{first}\nbr label %end\nsecond:\n{second}\nbr label %end\nend:"
    )
}

/// The second block passes a plain word to the first, with these orderings of the flag.
fn message(write: &str, read: &str, fence: &str) -> String {
    let writer = format!("store i32 7, global %words\n{write}");
    let reader = format!(
        "%seen = load atomic i32, global %flag {read}, align 4
        %is_set = icmp ne i32 %seen, 0
        call void @llvm.amdgcn.s.sleep(i32 1)
        br i1 %is_set, label %go, label %second
        go:\n{fence}
        %payload = load i32, global %words
        store i32 %payload, global %result"
    );
    roles([128, 0], &writer, &reader)
}

#[test]
fn fences_between_blocks_are_read_off_the_machine_code() {
    let store =
        |order| format!("store atomic i32 1, global %flag syncscope(\"agent\") {order}, align 4");
    let add = |order| format!("%old = atomicrmw xchg global %flag, i32 1 {order}");
    let (relaxed, acquire) = ("syncscope(\"agent\") monotonic", "syncscope(\"agent\") acquire");
    let fenced = format!("fence syncscope(\"agent\") seq_cst\n{}", store("monotonic"));
    for target in targets() {
        let cases = [
            (message(&store("release"), acquire, ""), Silent),
            (message(&fenced, relaxed, "fence syncscope(\"agent\") seq_cst"), Silent),
            (message(&add("release"), "acquire", ""), Silent),
            (message(&store("monotonic"), acquire, ""), Race),
            (message(&add("monotonic"), acquire, ""), Race),
            (message(&store("release"), relaxed, ""), Race),
            (message(&store("release"), relaxed, "fence syncscope(\"workgroup\") acquire"), Race),
        ];
        judge(target, &cases);
    }
}

#[test]
fn what_the_cache_bits_leave_open_is_a_warning() {
    let store = |value| format!("store i32 {value}, global %words");
    let atomic = |value| {
        format!("store atomic i32 {value}, global %words syncscope(\"agent\") monotonic, align 4")
    };
    let wide = |value| format!("store <4 x i32> splat (i32 {value}), global %words");
    let load = "%at = getelementptr i32, global %words, i32 %block
        %own = getelementptr i32, global %at, i32 %thread
        %start = getelementptr i32, global %own, i32 -64
        %value = load i32, global %start
        store i32 %value, global %result";
    for target in targets() {
        let stores_tell = target.is("gfx942 gfx950 gfx12");
        let cases = [
            (roles([0, 128], &store(1), &store(2)), if stores_tell { Race } else { Warning }),
            (roles([0, 128], &atomic(1), &atomic(2)), if stores_tell { Silent } else { Warning }),
            (roles([0, 128], &wide(1), &wide(2)), Race),
            (roles([128, 64], &store(1), load), Race),
            // Within a block, gfx90a's atomic loads have no bits either.
            (
                roles([0, 64], &store(1), load),
                if target.processor == Gfx90a { Warning } else { Race },
            ),
        ];
        judge(target, &cases);
    }
}

#[test]
fn shared_loads_and_stores_are_plain_and_shared_atomics_order_them() {
    let pass = |between| {
        let read = "%value = load i32, local @shared\nstore i32 %value, global %result";
        format!(
            "%is_first = icmp eq i32 %thread, 0
            br i1 %is_first, label %write, label %wait
            write:\nstore i32 %block, local @shared\nbr label %wait
            wait:\n{between}\n{}",
            roles([64, 256], read, "")
        )
    };
    let locked = format!(
        r#"%lock = getelementptr i32, local @shared, i32 1
        %is_first = icmp eq i32 %thread, 0
        br i1 %is_first, label %clear, label %wait
        clear:
        store <2 x i32> zeroinitializer, local @shared
        br label %wait
        wait:
        {BARRIER}
        %lane = and i32 %thread, 63
        %leads = icmp eq i32 %lane, 0
        br i1 %leads, label %take, label %end
        take:
        %old = atomicrmw xchg local %lock, i32 1 syncscope("workgroup") acquire
        %is_free = icmp eq i32 %old, 0
        br i1 %is_free, label %held, label %take
        held:
        %count = load i32, local @shared
        %more = add i32 %count, 1
        store i32 %more, local @shared
        %one = atomicrmw sub local %lock, i32 1 syncscope("workgroup") release
        br label %end
        end:"#
    );
    let cases = [
        (pass(BARRIER), Silent),
        (pass("call void @llvm.amdgcn.wave.barrier()"), Race),
        (locked, Silent),
    ];
    targets().for_each(|target| judge(target, &cases));
}

/// A body that runs `lines` with s[40:41] pointing to the words and v0 zero, and has shared memory.
fn assembly(target: Target, lines: &str) -> String {
    let waits = match target.processor {
        Gfx1201 => ["s_wait_loadcnt ", "s_wait_dscnt ", "s_wait_kmcnt "],
        _ => ["s_waitcnt vmcnt", "s_waitcnt lgkmcnt", "s_waitcnt lgkmcnt"],
    };
    let names = ["LOADS", "SHARED", "SCALARS"].into_iter().zip(waits);
    let lines =
        names.fold(lines.replace(';', "\\0A"), |lines, (name, wait)| lines.replace(name, wait));
    format!(
        r#"store volatile i32 0, local @shared
        call void asm sideeffect "{lines}", "{{s[40:41]}},{{v0}},~{{memory}}"(global %words, i32 0)"#
    )
}

#[test]
fn a_register_must_be_waited_for_by_its_own_counter_and_in_order() {
    const TWO: &str =
        "global_load_dword v1, v0, s[40:41]; global_load_dwordx2 v[2:3], v0, s[40:41]";
    const SHARED: &str = "ds_read_b32 v1, v0; ds_read_b32 v2, v0";
    const SCALAR: &str = "s_load_dword s20, s[40:41], 0; s_load_dword s23, s[40:41], 4";
    const STORE: &str = "global_load_dword v1, v0, s[40:41]; global_store_dword v0, v0, s[40:41]";
    const BUFFER: &str =
        "s_mov_b64 s[24:25], 0; s_mov_b64 s[26:27], 0; s_buffer_load_dword s20, s[24:27], 0";
    for target in targets() {
        let transposed = format!(
            "global_load_b32 v1, v0, s[40:41]; global_load_tr_b128 v[4:{}], v0, s[40:41]",
            3 + 128 / target.lanes
        );
        let mut cases = vec![
            (BUFFER, "s_mov_b32 s30, s20", Some("s20")),
            (BUFFER, "SCALARS(0); s_mov_b32 s30, s20", None),
            (TWO, "v_mov_b32 v5, v1", Some("v1")),
            (TWO, "v_mov_b32 v5, v4", None),
            (TWO, "LOADS(1); v_mov_b32 v5, v1", None),
            (TWO, "LOADS(1); v_mov_b32 v5, v3", Some("v3")),
            (TWO, "LOADS(0); v_mov_b32 v5, v3", None),
            (TWO, "SHARED(0); global_store_dword v0, v1, s[40:41]", Some("v1")),
            (TWO, "global_load_dword v1, v1, s[40:41]", Some("v1")),
            // The load could land after the move.
            (TWO, "v_mov_b32 v2, 0", Some("v2")),
            (SHARED, "SHARED(1); v_mov_b32 v5, v1", None),
            (SHARED, "SHARED(1); LOADS(0); v_mov_b32 v5, v2", Some("v2")),
            (SCALAR, "SCALARS(1); s_mov_b32 s30, s20", Some("s20")),
            (SCALAR, "s_mov_b64 s[30:31], s[22:23]", Some("s23")),
            (SCALAR, "SCALARS(0); v_mov_b32 v5, s20", None),
            // Only CDNA counts stores with loads.
            (STORE, "LOADS(1); v_mov_b32 v5, v1", target.is("rdna").then_some("v1")),
        ];
        if target.processor == Gfx1201 {
            cases.extend([
                (&*transposed, "LOADS(1); v_mov_b32 v9, v1", None),
                (&*transposed, "LOADS(1); v_mov_b32 v9, v5", Some("v5")),
                (&*transposed, "v_mov_b32 v9, v6", (target.lanes == 32).then_some("v6")),
            ]);
        }
        if target.is("gfx11+") {
            const HALVES: &str =
                "global_load_d16_b16 v1, v0, s[40:41]; global_load_d16_hi_b16 v1, v0, s[40:41]";
            cases.extend([
                (HALVES, "LOADS(1); ds_store_b16 v0, v1", None),
                (HALVES, "LOADS(1); ds_store_b32 v0, v1", Some("v1")),
            ]);
        }
        let bodies =
            cases.iter().map(|(loads, uses, _)| assembly(target, &format!("{loads};{uses}")));
        let kernels = load(target, &Vec::from_iter(bodies));
        for (index, (loads, uses, wanted)) in cases.into_iter().enumerate() {
            let outcome = kernels.run(&format!("k{index}"), [1; 3], target.lanes, &mut [0; 4], &[]);
            let found = outcome.err().map(|fault| match fault.cause {
                Cause::NotWaitedFor { register, load, .. } if load.address < fault.site.address => {
                    register
                }
                _ => panic!("{fault}"),
            });
            assert_eq!(found.as_deref(), wanted, "{target:?}: {loads}; {uses}");
        }
    }
}

#[test]
fn loans_that_start_together_may_end_apart() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %words, ptr addrspace(1) %lent) {
        store volatile i32 1, ptr addrspace(1) %lent
        %far = getelementptr i32, ptr addrspace(1) %lent, i32 200
        store volatile i32 2, ptr addrspace(1) %far
        ret void
    }";
    let (kernels, mut lent) = (targets().next().unwrap().load(ir).checked(), vec![0u32; 256]);
    let start = lent.as_mut_ptr().expose_provenance() as u64;
    // SAFETY: the words outlive the only launch.
    [16, 1024].into_iter().for_each(|size| unsafe { kernels.memory.lend(start, size) });
    kernels.run("k", [1; 3], 1, &mut [0], &[start]).unwrap();
    assert_eq!((lent[0], lent[200]), (1, 2));
}
