//! Instructions that compute nothing: branches, clocks, traps, waits and hints.

use ruddle_emu::Cause;

use crate::kernel::targets;
use crate::sweep::{self, Inputs, Results, Trial, implemented};
use crate::wave::{Case, assemble, check};

#[test]
#[rustfmt::skip]
fn each_branch_is_taken_only_if_its_condition_holds() {
    // The line that makes the condition, and the branches that it takes and does not.
    let conditions = [
        ("s_cmp_eq_u32 1, 1", "scc1", "scc0"),
        ("s_cmp_eq_u32 0, 1", "scc0", "scc1"),
        ("s_mov_b64 vcc, 0", "vccz", "vccnz"),
        ("s_mov_b64 vcc, 8", "vccnz", "vccz"),
        ("s_mov_b64 exec, 0", "execz", "execnz"),
        ("s_mov_b64 exec, 8", "execnz", "execz"),
    ];
    let lines = conditions.map(|(line, taken, not)| format!(
        "s_mov_b64 s[20:21], 0; s_mov_b64 s[22:23], exec; {line}; s_cbranch_{taken} 1; s_mov_b32 s20, 1; s_cbranch_{not} 1; s_mov_b32 s21, 2;
         s_mov_b64 exec, s[22:23]; v_mov_b32 v0, s20; v_mov_b32 v1, s21"
    ));
    check("", &lines.each_ref().map(|lines| Case("all", lines, &[], &[0, 2])));
}

#[test]
fn waits_hints_and_cache_controls_change_no_register() {
    let parts = [
        "nop",
        "s_wait",
        "sleep",
        "prefetch",
        "_inv",
        "_wb",
        "perflevel",
        "prio",
        "ttrace",
        "wakeup",
        "version",
        "pipeflush",
    ];
    sweep::check("", 64, 90, |processor| {
        let trial = |(name, (_, code)): (String, (String, [u32; 4]))| {
            let words = code[..processor.inspect(&code).instruction.words].iter();
            let is_right = |inputs: &Inputs, results: &Results| inputs[..8] == *results;
            Trial {
                name,
                line: words.map(|word| format!(".long {word};")).collect(),
                is_right: Box::new(is_right),
            }
        };
        let all = implemented(processor, "sop1 sopk sopp vop1 smem ds global mubuf").into_iter();
        all.filter(|(name, _)| parts.iter().any(|part| name.contains(part))).map(trial).collect()
    });
}

#[test]
fn clocks_never_run_backwards_and_are_never_zero() {
    let reads = [
        ("cdna", "s_memtime s[@]"),
        ("cdna", "s_memrealtime s[@]"),
        ("rdna", "s_sendmsg_rtn_b64 s[@], sendmsg(MSG_RTN_GET_REALTIME)"),
    ];
    for (names, read) in reads {
        let moves = "v_mov_b32 v0, s20; v_mov_b32 v1, s21; v_mov_b32 v2, s22; v_mov_b32 v3, s23";
        let lines =
            format!("{}; {}; {moves}", read.replace('@', "20:21"), read.replace('@', "22:23"));
        for target in targets().filter(|target| target.is(names)) {
            let v = assemble(target, &[&lines], "").run(0, |_, _| {})[0];
            let [first, second] = [0, 2].map(|at| sweep::joined(&v[at..], 2));
            assert!(0 < first && first <= second, "{read} on {target:?}: {first}, {second}");
        }
    }
}

#[test]
fn a_trap_is_a_fault() {
    for target in targets() {
        let fault = assemble(target, &["s_trap 2"], "").try_run(0, |_, _| {}).unwrap_err();
        assert_eq!(fault.cause, Cause::Trap, "{target:?}");
    }
}
