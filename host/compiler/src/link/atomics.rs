//! The bodies of the fence and the atomic operations, as textual IR.
//!
//! Each takes `ordering * 3 + scope` as its last argument and switches on it. The argument is a
//! constant once the call is inlined, so one case remains.

use std::fmt::Write;

use crate::target::Vendor;

const ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const SYSTEM: usize = 2;

/// The definition of `marker`, if it is `fence` or `atomic.<operation>.<type>`.
pub fn body(marker: &str, vendor: Vendor) -> Option<String> {
    let (operation, ty) = match marker {
        "fence" => ("fence", "void"),
        _ => marker.strip_prefix("atomic.")?.split_once('.')?,
    };
    let (output, parameters) = match operation {
        "fence" => ("void", String::new()),
        "load" => (ty, "ptr %at, ".into()),
        "store" => ("void", format!("ptr %at, {ty} %value, ")),
        "cmpxchg" => (ty, format!("ptr %at, {ty} %current, {ty} %value, ")),
        _ => (ty, format!("ptr %at, {ty} %value, ")),
    };
    let (mut labels, mut cases) = (String::new(), String::new());
    for code in 0..ORDERINGS.len() * 3 {
        let access =
            Access { vendor, operation, ty, ordering: ORDERINGS[code / 3], scope: code % 3 };
        let result = if output == "void" { "" } else { "%result" };
        let case = format!("{}\nret {output} {result}", access.instructions());
        // Writing to a string cannot fail.
        let _ = write!(labels, " i32 {code}, label %case{code}");
        let _ =
            writeln!(cases, "case{code}:\n{}", case.replace("%result", &format!("%result{code}")));
    }
    Some(format!(
        "define {output} @__ruddle.{marker}({parameters}i32 %code) {{\n\
         switch i32 %code, label %case14 [{labels} ]\n{cases}}}\n"
    ))
}

struct Access<'a> {
    vendor: Vendor,
    operation: &'a str,
    ty: &'a str,
    ordering: &'a str,
    scope: usize,
}

impl Access<'_> {
    fn syncscope(&self) -> String {
        let names = match self.vendor {
            Vendor::Amd => ["workgroup", "agent", ""],
            Vendor::Nvidia => ["block", "device", ""],
        };
        format!("syncscope(\"{}\")", names[self.scope])
    }

    fn instructions(&self) -> String {
        let Self { operation, ty, ordering, .. } = *self;
        let (scope, align) = (self.syncscope(), if ty == "i64" { 8 } else { 4 });
        let unless =
            |invalid: [&str; 2]| if invalid.contains(&ordering) { "seq_cst" } else { ordering };
        match operation {
            "fence" if ordering == "monotonic" => String::new(),
            "fence" => format!("fence {scope} {ordering}"),
            "load" => {
                let ordering = unless(["release", "acq_rel"]);
                format!("%result = load atomic {ty}, ptr %at {scope} {ordering}, align {align}")
            }
            "store" => {
                let ordering = unless(["acquire", "acq_rel"]);
                format!("store atomic {ty} %value, ptr %at {scope} {ordering}, align {align}")
            }
            "cmpxchg" => {
                let failure = match ordering {
                    "release" => "monotonic",
                    "acq_rel" => "acquire",
                    same => same,
                };
                format!(
                    "%result.pair = cmpxchg ptr %at, {ty} %current, {ty} %value {scope} {ordering} {failure}, align {align}\n\
                     %result = extractvalue {{ {ty}, i1 }} %result.pair, 0"
                )
            }
            _ if self.vendor == Vendor::Nvidia => self.ptx_update(),
            _ => format!(
                "%result = atomicrmw {operation} ptr %at, {ty} %value {scope} {ordering}, align {align}"
            ),
        }
    }

    /// LLVM 22 emits every `atomicrmw` as PTX's default, relaxed at device scope. So the ordering
    /// comes from fences around it, and system scope from inline assembly.
    fn ptx_update(&self) -> String {
        let Self { operation, ty, ordering, .. } = *self;
        let fence = |ordering| Access { operation: "fence", ordering, ..*self }.instructions();
        let before = fence(if ordering == "acquire" { "monotonic" } else { ordering });
        let after = fence(if matches!(ordering, "monotonic" | "release") {
            "monotonic"
        } else {
            "acquire"
        });
        if self.scope != SYSTEM {
            return format!(
                "{before}\n%result = atomicrmw {operation} ptr %at, {ty} %value monotonic\n{after}"
            );
        }
        let (name, class) = match operation {
            "xchg" => ("exch", 'b'),
            "add" | "sub" => ("add", 'u'),
            "min" | "max" => (operation, 's'),
            "umin" | "umax" => (&operation[1..], 'u'),
            bitwise => (bitwise, 'b'),
        };
        let (bits, register) = if ty == "i64" { (64, 'l') } else { (32, 'r') };
        let sign = if operation == "sub" { "sub" } else { "add" };
        format!(
            "{before}\n%result.operand = {sign} {ty} 0, %value\n\
             %result = call {ty} asm sideeffect \"atom.relaxed.sys.{name}.{class}{bits} $0, [$1], $2;\", \
             \"={register},l,{register},~{{memory}}\"(ptr %at, {ty} %result.operand)\n{after}"
        )
    }
}
