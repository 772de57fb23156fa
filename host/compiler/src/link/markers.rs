//! Giving marker functions their bodies.

use ruddle_object::Ptx;

use super::{SHARED, atomics, inline, wgmma};
use crate::Target;
use crate::llvm::Module;
use crate::target::Vendor;

const PREFIX: &str = "__ruddle.";
/// By these, AMD's code asks for its processor's digits and for its features.
pub const QUESTIONS: [&str; 2] = ["__ruddle.processor", "__ruddle.features"];

/// The newer PTX that a crate's code asks about. Its bitcode has the names of the markers that it calls.
pub fn newer_ptx(bitcode: &[u8]) -> impl Iterator<Item = Ptx> {
    let is_asked = move |ptx: &Ptx| {
        memchr::memmem::find(bitcode, format!("{PREFIX}has.{}", ptx.name()).as_bytes()).is_some()
    };
    Ptx::ALL[1..].iter().copied().filter(is_asked)
}

/// Defines all but those that [`describe`] does.
pub fn define(module: &Module, vendor: Vendor) -> Result<(), String> {
    allocate_shared(module)?;
    let mut text = String::from(match vendor {
        Vendor::Amd => include_str!("amd.ll"),
        Vendor::Nvidia => include_str!("ptx.ll"),
    });
    for function in module.functions() {
        let name = function.name();
        text.extend(name.strip_prefix(PREFIX).and_then(|marker| atomics::body(marker, vendor)));
    }
    module.link(&text)?;
    wgmma::define(module)?;
    inline::define(module)?;
    inline_all(module);
    Ok(())
}

/// Defines the markers that ask about the target.
pub fn describe(module: &Module, target: Target) -> Result<(), String> {
    let mut text = String::new();
    if let Some(processor) = target.amd() {
        let (digits, features) = (processor.digits(), processor.row().features.0);
        text += &format!("define i32 @{}() {{ ret i32 {digits} }}\n", QUESTIONS[0]);
        text += &format!("define i64 @{}() {{ ret i64 {features} }}\n", QUESTIONS[1]);
        // HIP before 6.4 does not know version 6, which only a generic target needs.
        let version = if processor.is_generic() { 600 } else { 500 };
        text += "!llvm.module.flags = !{!0}\n";
        text += &format!("!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}\n");
    }
    if let Some(own) = target.ptx() {
        for &ptx in Ptx::ALL {
            let (name, has) = (ptx.name(), u32::from(ptx <= own));
            text += &format!("define i32 @__ruddle.has.{name}() {{ ret i32 {has} }}\n");
        }
        text += &format!("define i32 @__ruddle.capability() {{ ret i32 {} }}\n", own.capability());
        // `wgmma` swizzles by an address's own bits, in patterns of 1024 bytes.
        let shared = module.symbol("__ruddle_dynamic_shared").filter(|_| own >= Ptx::Sm90a);
        shared.inspect(|it| it.align(1024));
    }
    module.link(&text)?;
    inline_all(module);
    Ok(())
}

fn inline_all(module: &Module) {
    for function in module.defined_functions() {
        let name = function.name();
        if name.starts_with(PREFIX) && !super::panics::is_reporter(&name) {
            function.hide();
            function.add_flag("alwaysinline");
        }
    }
}

/// Gives each call of the `shared` marker an array, before any inlining can copy the call.
fn allocate_shared(module: &Module) -> Result<(), String> {
    for site in module.calls_of("__ruddle.shared") {
        let [Some(size), Some(align)] = [0, 1].map(|index| site.argument(index).as_integer())
        else {
            return Err("the size of a shared array is not a constant".into());
        };
        site.caller().force_inline();
        // So aligned, neighbouring items can move in one wide access.
        let align = if size >= 16 { align.max(16) } else { align };
        // An atomic update of 16 bits may rewrite the word around them.
        let (size, align) = if size % 4 == 2 { (size + 2, align.max(4)) } else { (size, align) };
        site.replace_call(module.bytes(size.max(1), align as u32, SHARED));
    }
    Ok(())
}
