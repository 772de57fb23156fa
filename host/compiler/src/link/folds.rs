//! Keeping code out of the way of the wrong folds that no option of LLVM 22 turns off.
//!
//! Each rule names the operands of an instruction that the code generator must know nothing about.
//! It goes by what the instruction is, and not by what is known of its operands here, because the code
//! generator finds out more as it splits and merges values.

use super::Remedy;
use crate::llvm::Opcode::*;
use crate::llvm::{Module, Predicate, Value};

/// Whether an instruction's operand, at that place, is to be hidden.
type Rule = fn(Value, u32, Value) -> bool;

const RULES: &[(Remedy, Rule)] = &[
    (Remedy::Divisions, divisions),
    (Remedy::Carries, carries),
    (Remedy::Fractions, fractions),
    (Remedy::Halves, halves),
    (Remedy::Medians, medians),
    (Remedy::Ors, ors),
    (Remedy::Roots, roots),
    (Remedy::Selects, selects),
    (Remedy::SignBytes, sign_bytes),
    (Remedy::Slots, slots),
    (Remedy::Uniformity, uniformity),
    (Remedy::WideCarries, wide_carries),
    (Remedy::Zeros, zeros),
];

/// Must run after the last optimisation.
pub fn avoid(module: &Module, remedies: &[Remedy]) {
    let rules = Vec::from_iter(RULES.iter().filter(|(remedy, _)| remedies.contains(remedy)));
    for function in module.functions() {
        if remedies.contains(&Remedy::Divisions) {
            // Its type alone would say that such a division is narrow.
            let is_odd = |it: &Value| is_division(*it) && matches!(it.bits(), 17..=31 | 33..=63);
            function.blocks().into_iter().flatten().filter(is_odd).for_each(Value::widen_division);
        }
        let is_at_risk = |it, at, operand| rules.iter().any(|(_, rule)| rule(it, at, operand));
        operands(function, is_at_risk).into_iter().for_each(|(it, at)| module.hide_operand(it, at));
    }
}

/// Each instruction and place whose operand `is_at_risk`. No fold sees through a phi.
fn operands<'c>(
    function: Value<'c>,
    is_at_risk: impl Fn(Value<'c>, u32, Value<'c>) -> bool,
) -> Vec<(Value<'c>, u32)> {
    let instructions = function.blocks().into_iter().flatten().filter(|it| !it.is(Phi));
    let all = instructions.flat_map(|it| (0..).zip(it.operands()).map(move |each| (it, each)));
    all.filter(|&(it, (at, operand))| is_at_risk(it, at, operand))
        .map(|(it, (at, _))| (it, at))
        .collect()
}

/// Before gfx12, a minimum or a maximum gives NaN for a signalling NaN. LLVM quiets the operands of one such
/// instruction, but not those of a `v_min3` or `v_max3`. It drops this wherever it knows an operand to be quiet.
pub fn quiet_extremes(module: &Module) {
    let is_extreme = |it: &Value| it.calls_any(&["llvm.min", "llvm.max"]);
    let blocks = module.functions().into_iter().flat_map(|function| function.blocks());
    for (it, at) in blocks.flatten().filter(is_extreme).flat_map(|it| [(it, 0), (it, 1)]) {
        let operand = it.argument(at);
        // It takes the bits of quiet floats for quiet floats of another width too.
        if operand.is(BitCast) && operand.argument(0).bits() != operand.bits() {
            // Hiding a vector would take it apart.
            let (user, at) = if operand.lanes().is_some() { (operand, 0) } else { (it, at) };
            module.hide_operand(user, at);
        }
        let is_number = operand.is_constant() && !operand.floats().iter().any(|it| it.is_nan());
        if !is_number && !is_extreme(&operand) {
            module.quiet_operand(it, at);
        }
    }
}

/// On gfx1100 a trap becomes a loop. If it ends its block, LLVM leaves the blocks after that unfinished.
pub fn follow_traps(module: &Module) {
    module.calls_of("llvm.trap").into_iter().for_each(|trap| module.mark_end_after(trap));
}

/// Must run after the last optimisation.
pub fn avoid_in_ptx(module: &Module, remedies: &[Remedy]) {
    if remedies.contains(&Remedy::WideShifts) {
        avoid_wide_shifts(module);
    }
    for function in module.functions().into_iter().filter(|_| remedies.contains(&Remedy::Roots)) {
        operands(function, roots).into_iter().for_each(|(it, at)| module.fence_operand(it, at));
    }
}

/// For PTX, a shift that is extended becomes a wide product, whose factor for the highest bit is negative.
/// LLVM does that only to a shift that is known not to overflow.
fn avoid_wide_shifts(module: &Module) {
    let is_at_risk =
        |it: &Value| it.is(Shl) && it.argument(1).integers().contains(&(i64::from(it.bits()) - 1));
    let blocks = module.functions().into_iter().flat_map(|function| function.blocks());
    blocks.flatten().filter(is_at_risk).for_each(Value::allow_signed_overflow);
}

fn is_division(it: Value) -> bool {
    it.is_any(&[UDiv, URem, SDiv, SRem])
}

/// A division whose operands are both known to be narrow is done in fewer bits, or in floats. Near
/// 24 bits the float is off by one, and the least number over -1 does not fit in the fewer bits.
/// Neither can happen to unsigned 16 bits. A constant divisor of up to 32 bits becomes a product.
fn divisions(it: Value, at: u32, operand: Value) -> bool {
    if !is_division(it) || it.bits() > 64 || it.bits() <= 16 && it.is_any(&[UDiv, URem]) {
        return false;
    }
    match it.argument(1).is_constant() {
        true => at == 0 && operand.bits() > 32,
        false => at == 1,
    }
}

/// `(x + y) + 0 + carry` becomes `x + y + carry`, which carries out where the first sum did. So does
/// the difference. The sum may be one that the code generator makes, for half of a product.
fn carries(it: Value, _: u32, operand: Value) -> bool {
    const CHECKED: &[&str] = &["llvm.uadd.with.overflow", "llvm.usub.with.overflow"];
    fn holds_no_sum(value: Value) -> bool {
        value.is_any(&[NoInstruction, Load, Phi])
            || value.is_any(&[ZExt, SExt]) && value.argument(0).bits() == 1
            || value.is(ZExt) && holds_no_sum(value.argument(0))
            || value.is(ExtractValue) && value.argument(0).calls_any(CHECKED)
    }
    let bits = operand.bits();
    if bits > 64 && it.calls_any(&["llvm.umul.with.overflow", "llvm.smul.with.overflow"]) {
        return true;
    }
    let carries_out = || {
        it.calls_any(CHECKED)
            || bits > 32 && it.calls_any(&["llvm.uadd.sat", "llvm.usub.sat"])
            || it.is_any(&[Add, Sub]) && is_compared_for_a_carry(it)
            // `!a < b` is the carry of `a + b`.
            || it.is(ICmp) && is_not(operand) && operand.users().nth(1).is_some()
    };
    bits >= 32 && carries_out() && !holds_no_sum(operand)
}

/// A sum of over 64 bits whose low half alone is uniform leaves its carry in one flag, and takes it from another.
/// No part of a hidden operand is uniform unless all of it is. A product by a constant may become a sum.
fn wide_carries(it: Value, _: u32, operand: Value) -> bool {
    const SUMS: &[&str] =
        &["llvm.uadd", "llvm.usub", "llvm.sadd", "llvm.ssub", "llvm.umul", "llvm.smul", "llvm.abs"];
    let is_one_half = || operand.is_any(&[ZExt, SExt]) && operand.argument(0).bits() <= 64;
    operand.bits() > 64
        && (it.is_any(&[Add, Sub, Mul]) || it.calls_any(SUMS))
        && !operand.is_constant()
        && !is_one_half()
}

fn is_not(it: Value) -> bool {
    it.is(Xor) && it.argument(1).integers() == [-1]
}

/// Whether a sum is compared with its own operand, or a step of one may be compared with its end.
fn is_compared_for_a_carry(sum: Value) -> bool {
    let (left, right) = (sum.argument(0), sum.argument(1));
    let is_with_operand =
        |it: Value| it.is(ICmp) && it.operands().any(|it| it == left || it == right);
    let is_with_end = |it: Value| {
        matches!(it.predicate(), Some(Predicate::Eq | Predicate::Ne))
            && matches!(it.argument(1).integers()[..], [0 | -1])
    };
    sum.users().any(is_with_operand)
        || matches!(right.integers()[..], [1 | -1])
            && sum.users().chain(left.users()).any(is_with_end)
}

/// The minimum of `x - floor(x)` and the float below one becomes `v_fract`, which gives NaN for infinity.
fn fractions(it: Value, _: u32, operand: Value) -> bool {
    operand.is(FSub)
        && operand.argument(1).calls_any(&["llvm.floor"])
        && it.calls_any(&["llvm.min"])
}

/// A product that is rounded to 16 bits becomes an `fma` that adds `0.0`, which loses the sign of a zero.
fn halves(it: Value, _: u32, operand: Value) -> bool {
    fn may_be_product(value: Value) -> bool {
        const OWN_INSTRUCTIONS: &[&str] =
            &["llvm.amdgcn.exp2", "llvm.amdgcn.mfma", "llvm.amdgcn.wmma"];
        if value.is_any(&[ExtractElement, InsertElement, ShuffleVector]) {
            return value.operands().any(may_be_product);
        }
        !value.is_any(&[NoInstruction, Load, Phi]) && !value.calls_any(OWN_INSTRUCTIONS)
    }
    it.is(FPTrunc) && it.bits() == 16 && may_be_product(operand)
}

/// A negation moves into the operands of a `v_med3`, which gives the least of the others for a NaN. LLVM
/// makes that instruction of a minimum and a maximum with constants.
fn medians(_: Value, _: u32, operand: Value) -> bool {
    const MOVES: &[crate::llvm::Opcode] =
        &[FNeg, Freeze, ExtractElement, InsertElement, ShuffleVector];
    let is_bound =
        |it: Value| it.calls_any(&["llvm.min", "llvm.max"]) && it.argument(1).is_constant();
    let may_be_bound = |it: Value| is_bound(it) || it.is_any(MOVES);
    operand.calls_any(&["llvm.amdgcn.fmed3"])
        || is_bound(operand) && may_be_bound(operand.argument(0))
}

/// When half of a wide `or` turns out to have all ones in one operand, the other is kept. The `or` that
/// joins two halves is split before that can happen, and so is one with a constant.
fn ors(it: Value, _: u32, _: Value) -> bool {
    if !it.is(Or) || it.bits() == 1 || it.bits() * it.lanes().unwrap_or(1) <= 32 {
        return false;
    }
    let joins = it.is_disjoint() && it.operands().any(|operand| operand.is(ZExt));
    it.lanes().is_some() || !joins && !it.argument(1).is_constant()
}

/// `if x < 0.0 { NAN } else { x.sqrt() }` becomes the root alone, whose NaN has other bits.
fn roots(it: Value, _: u32, operand: Value) -> bool {
    let is_nan = |other: Value| other.floats().iter().any(|constant| constant.is_nan());
    it.is(Select) && operand.calls_any(&["llvm.sqrt"]) && it.operands().any(is_nan)
}

/// `if x < k || x > k { y } else { k }` takes `x` for `k`, though it may be NaN.
fn selects(it: Value, _: u32, operand: Value) -> bool {
    matches!(it.predicate(), Some(Predicate::One | Predicate::Ueq))
        && operand.floats().iter().any(|constant| constant.is_normal())
}

/// When it gathers bytes into a `v_perm`, LLVM takes those that a signed shift brings in for zeros, or
/// for bytes of the next word. It turns the extension of a word's highest bytes into such a shift.
fn sign_bytes(it: Value, _: u32, operand: Value) -> bool {
    const MOVES: &[crate::llvm::Opcode] = &[
        And,
        Or,
        Shl,
        LShr,
        AShr,
        Trunc,
        ZExt,
        SExt,
        BitCast,
        Freeze,
        ExtractElement,
        InsertElement,
        ShuffleVector,
    ];
    let has_sign_bytes = operand.is(SExt) && matches!(operand.argument(0).bits(), 8 | 16 | 24)
        || operand.is(AShr) && operand.argument(1).integers().iter().any(|by| by % 8 == 0);
    has_sign_bytes && (it.is_any(MOVES) || it.calls_any(&["llvm.fsh", "llvm.bswap"]))
}

/// The address of a local variable is worked out just before the select that takes it, with scalar
/// instructions that change the flag of the select's condition.
fn slots(it: Value, _: u32, operand: Value) -> bool {
    fn is_local(value: Value) -> bool {
        value.is(Alloca)
            || value.is_any(&[GetElementPtr, AddrSpaceCast, PtrToInt, Trunc])
                && is_local(value.argument(0))
    }
    it.is(Select) && is_local(operand)
}

/// A thread's index is taken to be uniform once a mask has cleared its low bits, even if the mask is not.
fn uniformity(it: Value, _: u32, operand: Value) -> bool {
    it.is(And) && operand.calls_any(&["llvm.amdgcn.workitem.id.x"]) && !it.argument(1).is_constant()
}

/// `0.0 - x` becomes `-x`, which for a zero has the other sign. The code generator also makes such a
/// difference of a sum with something negated, and such a sum of an `fma`.
fn zeros(it: Value, at: u32, operand: Value) -> bool {
    fn may_hold_zero(value: Value) -> bool {
        value.floats().iter().any(|constant| constant.to_bits() == 0)
            || value.is_any(&[InsertElement, ShuffleVector]) && value.operands().any(may_hold_zero)
    }
    let has_constant_factor = || !it.argument(1).floats().is_empty();
    let is_added = it.is(FAdd)
        || it.is(FSub) && at == 0
        || at == 2 && it.calls_any(&["llvm.fma.", "llvm.fmuladd."]) && has_constant_factor();
    is_added && may_hold_zero(operand)
}
