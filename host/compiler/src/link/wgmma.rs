//! The body of Hopper's `wgmma`, whose assembly names each of up to 128 registers.

use std::collections::BTreeSet;

use crate::llvm::Module;

/// Takes a pointer to the sums, one to the left operand, the right one's descriptor, and whether each is stored
/// across its depth. Then come constants: the columns, whether the items are `bf16`, and whether the left operand
/// is four registers and not a descriptor.
const MARKER: &str = "__ruddle.wgmma";

pub fn define(module: &Module) -> Result<(), String> {
    let mut defined = BTreeSet::new();
    for site in module.calls_of(MARKER) {
        let [Some(columns), Some(is_brain), Some(in_registers)] =
            [5, 6, 7].map(|at| site.argument(at).as_integer())
        else {
            return Err("the shape of a `wgmma` is not a constant".into());
        };
        let name = format!("{MARKER}.{columns}.{is_brain}.{in_registers}");
        if defined.insert(name.clone()) {
            module.link(&definition(&name, columns, is_brain != 0, in_registers != 0))?;
        }
        site.redirect(module.linked(&name));
    }
    Ok(())
}

fn definition(name: &str, columns: u64, is_brain: bool, in_registers: bool) -> String {
    let (sums, item) = (columns / 2, if is_brain { "bf16" } else { "f16" });
    let list = |count, each: &dyn Fn(u64) -> String, between| {
        Vec::from_iter((0..count).map(each)).join(between)
    };
    let (words, ty, constraint) = if in_registers { (4, "i32", "r") } else { (1, "i64", "l") };
    let load = |to: &'static str, ty: &'static str, from: u32| {
        move |at| {
            format!(
                "%{to}.at{at} = getelementptr {ty}, ptr %{from}, i32 {at}\n%{to}{at} = load {ty}, ptr %{to}.at{at}"
            )
        }
    };
    let loads =
        [list(sums, &load("sum", "float", 0), "\n"), list(words, &load("left", ty, 1), "\n")]
            .join("\n");

    // The operands are numbered: the sums, the left operand, the right one, and the two flags.
    let (left, right) = (list(words, &|at| format!("${}", sums + at), ", "), sums + words);
    let (left, flags) = match in_registers {
        true => (format!("{{{left}}}"), format!("${}", right + 2)),
        false => (left, format!("${}, ${}", right + 1, right + 2)),
    };
    let assembly = format!(
        "wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.{item}.{item} {{{}}}, {left}, ${right}, 1, 1, 1, {flags};",
        list(sums, &|at| format!("${at}"), ", ")
    );
    let constraints = [
        list(sums, &|_| "=f".into(), ","),
        list(words, &|_| constraint.into(), ","),
        "l,n,n".into(),
        list(sums, &|at| at.to_string(), ","),
    ];
    let (constraints, result) = (constraints.join(","), list(sums, &|_| "float".into(), ", "));
    let (lefts, olds) = (
        list(words, &|at| format!("{ty} %left{at}"), ", "),
        list(sums, &|at| format!("float %sum{at}"), ", "),
    );
    let stores = list(
        sums,
        &|at| {
            format!(
                "%new{at} = extractvalue {{ {result} }} %all, {at}\nstore float %new{at}, ptr %sum.at{at}"
            )
        },
        "\n",
    );
    format!(
        "define void @{name}(ptr, ptr, i64, i32, i32, i32, i32, i32) {{\n{loads}\n\
         %all = call {{ {result} }} asm sideeffect \"{assembly}\", \"{constraints}\"({lefts}, i64 %2, i32 %3, i32 %4, {olds}) convergent\n\
         {stores}\nret void\n}}"
    )
}
