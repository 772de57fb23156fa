//! Casting floats to 128-bit integers. LLVM aborts on the saturating intrinsics that rustc uses for
//! that, but it can expand the plain conversions.

use crate::llvm::Module;

/// Gives each such intrinsic a definition, under another name.
pub fn define(module: &Module) -> Result<(), String> {
    let ranges = [("ui", 0, u128::MAX, 128), ("si", i128::MIN, i128::MAX as u128, 127)];
    for (sign, least, greatest, bits) in ranges {
        for (suffix, ty) in [("f32", "float"), ("f64", "double")] {
            let Some(intrinsic) = module.symbol(&format!("llvm.fpto{sign}.sat.i128.{suffix}"))
            else {
                continue;
            };
            let name = format!("__ruddle.fpto{sign}.{suffix}");
            let [low, high] = [least as f64, 2f64.powi(bits)].map(f64::to_bits);
            module.link(&format!(
                "define i128 @{name}({ty} %x) {{
                    %wide = {} {ty} %x to double
                    %below = fcmp ole double %wide, 0x{low:016X}
                    %above = fcmp oge double %wide, 0x{high:016X}
                    %nan = fcmp uno double %wide, 0.0
                    %plain = fpto{sign} double %wide to i128
                    %raised = select i1 %below, i128 {least}, i128 %plain
                    %within = select i1 %above, i128 {}, i128 %raised
                    %r = select i1 %nan, i128 0, i128 %within
                    ret i128 %r
                }}",
                if ty == "float" { "fpext" } else { "bitcast" },
                greatest as i128,
            ))?;
            let function = module.linked(&name);
            intrinsic.calls().into_iter().for_each(|site| site.redirect(function));
        }
    }
    Ok(())
}
