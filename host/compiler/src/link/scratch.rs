//! Finding the line that makes a kernel use scratch memory.

use ruddle_object::{Annotations, CodeObject};

use crate::{Disassembler, Target, Toolchain};

/// A kernel sets up the resource of its scratch memory within so many instructions.
const PROLOGUE: usize = 12;

impl Disassembler {
    /// The file and line to blame for a kernel's scratch memory, given what [`CodeObject::code`] has of it. That
    /// is its first access with a varying address, or else its first call, or else its first spill.
    pub fn scratch_line(&self, code: (u64, &[u8]), lines: &Annotations) -> Option<String> {
        let listing = self.listing(code);
        let resources =
            Vec::from_iter(listing.iter().take(PROLOGUE).filter_map(|it| resource(&it.1)));
        let ranked = listing
            .iter()
            .filter_map(|(address, text)| Some((rank(text, &resources)?, lines.source(*address)?)));
        ranked.min_by_key(|it| it.0).map(|(_, (file, line))| format!("{file}:{line}"))
    }
}

/// Before gfx942 and gfx11, scratch memory is a buffer, to whose base a kernel adds its wave's offset.
fn resource(instruction: &str) -> Option<String> {
    let first = instruction.strip_prefix("s_add_u32 s")?.split(',').next()?.parse::<u32>().ok()?;
    Some(format!("s[{first}:{}]", first + 3))
}

/// How likely an instruction is to be the cause, from 0 for the most.
fn rank(instruction: &str, resources: &[String]) -> Option<u32> {
    let absent = instruction.split([' ', ',']).filter(|&word| word == "off").count();
    let is_own = resources.iter().any(|it| instruction.contains(it));
    match instruction.split('_').next()? {
        "scratch" => Some(if absent < 2 { 0 } else { 2 }),
        "buffer" if is_own => Some(if absent < 1 { 0 } else { 2 }),
        _ => instruction.starts_with("s_swappc").then_some(1),
    }
}

/// Fails if one of the kernels `demanding` no scratch memory has some in `code`.
pub fn refuse(
    code: &[u8],
    demanding: &[String],
    target: Target,
    toolchain: &Toolchain,
) -> Result<(), String> {
    const ADVICE: &str =
        "index local arrays by constants or in `unrolled` loops, and hold fewer values";
    if target.is_ptx() {
        let text = String::from_utf8_lossy(code);
        let kernels =
            text.split(".entry ").filter_map(|it| it.split_once("\n}")?.0.split_once('('));
        let mut guilty = kernels.filter(|it| it.1.contains(".local ")).map(|it| it.0);
        return match guilty.find(|name| demanding.iter().any(|it| it == name)) {
            Some(name) => Err(format!(
                "kernel `{name}` has `no_scratch`, and keeps an array in local memory; {ADVICE}"
            )),
            None => Ok(()),
        };
    }
    let object = CodeObject::parse(code).map_err(|it| it.to_string())?;
    let mut guilty = object.kernels().iter().filter(|it| it.scratch_bytes > 0 || it.dynamic_stack);
    let Some(kernel) = guilty.find(|it| demanding.contains(&it.name)) else { return Ok(()) };
    let disassembler = Disassembler::new(toolchain, target).map_err(|it| it.to_string())?;
    let (code, lines) = (object.code(&kernel.name).ok(), object.annotations().ok());
    let line = code.zip(lines).and_then(|(code, lines)| disassembler.scratch_line(code, &lines));
    Err(format!(
        "kernel `{}` has `no_scratch`, and uses {} bytes of scratch memory for each thread{}; {ADVICE}",
        kernel.name,
        kernel.scratch_bytes,
        line.map(|it| format!(", because of {it}")).unwrap_or_default()
    ))
}
