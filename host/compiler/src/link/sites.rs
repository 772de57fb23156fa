//! Numbering the places that panic.
//!
//! LLVM computes what a panic reports before the branch that leads to it. For a location and a message
//! that is ten instructions and six registers in the path that does not panic. For a number it is one.

use super::GLOBAL;
use super::panics::RAISE;
use crate::Target;
use crate::llvm::{Machine, Module};

/// For each number, the arguments of [`RAISE`].
const TABLE: &str = "__ruddle.panic_sites";
/// Raises the panic of a number.
const RAISE_AT: &str = "__ruddle.panic_at";

/// Runs once panics are inlined, and before LLVM merges the blocks that raise them. A panic whose
/// location or message is not a constant stays as it is.
pub fn number(module: &Module, target: Target) -> Result<(), String> {
    let (mut rows, mut numbered) = (Vec::new(), Vec::new());
    for site in module.symbol(RAISE).iter().flat_map(|raise| raise.calls()) {
        let row = [0, 1, 2].map(|index| site.argument(index));
        if row.iter().all(|argument| argument.is_constant()) {
            let number = rows.iter().position(|known| *known == row).unwrap_or(rows.len());
            rows.extend((number == rows.len()).then_some(row));
            numbered.push((site, number as u32));
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    let table = module.table(&rows, GLOBAL);
    table.rename(TABLE);
    table.export();
    // Without it, LLVM would widen the number to 64 bits where it is made.
    let copy = if target.is_ptx() { r#""mov.b32 $0, $1;", "=r,r""# } else { r#""", "=v,0""# };
    module.link(&format!(
        "%Row = type {{ ptr, ptr, i64 }}\n\
         @{TABLE} = external addrspace({GLOBAL}) constant %Row\n\
         declare void @{RAISE}(ptr, ptr, i64) noreturn\n\
         define void @{RAISE_AT}(i32 %number) noreturn nounwind noinline cold {{\n\
         %index = call i32 asm {copy}(i32 %number)\n\
         %at = getelementptr %Row, ptr addrspace({GLOBAL}) @{TABLE}, i32 %index\n\
         %row = load %Row, ptr addrspace({GLOBAL}) %at\n\
         %location = extractvalue %Row %row, 0\n\
         %message = extractvalue %Row %row, 1\n\
         %len = extractvalue %Row %row, 2\n\
         call void @{RAISE}(ptr %location, ptr %message, i64 %len)\nunreachable\n}}"
    ))?;
    let raise_at = module.symbol(RAISE_AT).expect("it was just defined");
    for (site, number) in numbered {
        site.call_instead(raise_at, &[module.word(number)]);
    }
    Ok(())
}

/// Runs after optimisation. It leaves each function one call of [`RAISE`] for all its numbered panics.
pub fn look_up(module: &Module, machine: &Machine) -> Result<(), String> {
    let [Some(raise_at), Some(table)] = [RAISE_AT, TABLE].map(|name| module.symbol(name)) else {
        return Ok(());
    };
    for (function, calls) in module.callers(raise_at) {
        function.merge_final_calls(&calls, 1, raise_at, &[]);
    }
    table.hide();
    raise_at.hide();
    raise_at.force_inline();
    machine.run(module, "always-inline,globaldce")
}
