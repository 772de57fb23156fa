//! Keeping code out of the way of two wrong folds in LLVM 22's AMD code generator.
//!
//! - When half of a wide `or` turns out to have all ones in one operand, `si-fold-operands` keeps the
//!   other. So each such `or` is split first, and InstCombine settles those halves.
//! - A sign extension that is folded into the SDWA operand of a float instruction loses its sign. So
//!   empty assembly hides it from the float.

use crate::Target;
use crate::llvm::{Module, Opcode, Value};

const PREFIX: &str = "__ruddle.fold.";

fn split_or(words: usize) -> String {
    let (whole, parts) = (format!("i{}", 32 * words), format!("<{words} x i32>"));
    let word = |at: usize| {
        let next = at + 1;
        format!(
            "%a{at} = lshr {whole} %a, {0}
            %b{at} = lshr {whole} %b, {0}
            %x{at} = trunc {whole} %a{at} to i32
            %y{at} = trunc {whole} %b{at} to i32
            %z{at} = or i32 %x{at}, %y{at}
            %r{next} = insertelement {parts} %r{at}, i32 %z{at}, i32 {at}\n",
            32 * at
        )
    };
    format!(
        "define {whole} @{PREFIX}{whole}({whole} %a, {whole} %b) alwaysinline {{
            %r0 = bitcast {whole} 0 to {parts}
            {}
            %r = bitcast {parts} %r{words} to {whole}
            ret {whole} %r
        }}",
        String::from_iter((0..words).map(word))
    )
}

fn hidden_cast((integer, float): (&str, &str)) -> String {
    format!(
        r#"define {float} @{PREFIX}{float}({integer} %x) alwaysinline {{
            %hidden = call {integer} asm "", "=v,0"({integer} %x) memory(none) nounwind willreturn
            %r = bitcast {integer} %hidden to {float}
            ret {float} %r
        }}"#
    )
}

/// Leaves calls, so the module must be tidied afterwards.
pub fn avoid(module: &Module, target: Target) -> Result<(), String> {
    let (ors, casts) = ([2, 4].map(split_or), [("i32", "float"), ("i16", "half")].map(hidden_cast));
    module.link(&[ors, casts].concat().join("\n"))?;
    let (helpers, functions): (Vec<_>, Vec<_>) =
        module.functions().into_iter().partition(|it| it.name().starts_with(PREFIX));
    let has_sdwa = ["gfx9", "gfx10"].iter().any(|family| target.processor().starts_with(family));
    let is_extended = |it: Value| it.is(Opcode::SExt) || it.is(Opcode::AShr);
    let is_at_risk = |it: Value| match it.is(Opcode::Or) {
        true => !it.is_disjoint() && it.argument(1).as_integer().is_none(),
        false => has_sdwa && it.is(Opcode::BitCast) && is_extended(it.argument(0)),
    };
    functions.into_iter().for_each(|function| function.replace_by_calls(is_at_risk, &helpers));
    helpers.into_iter().for_each(Value::hide);
    Ok(())
}
