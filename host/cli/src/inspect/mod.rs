//! `ruddle inspect`.

mod listing;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ruddle::Launch;
use ruddle_build::{Disassembler, Toolchain};
use ruddle_contract::signature::{self, Parameter, path_of, short};
use ruddle_object::{Argument, Bottleneck, Bundle, CodeObject, ComputeUnit, Kernel, MAX_BLOCK};
use ruddle_profile::printable;
use serde_json::{Value, json};

use self::listing::Lister;
use crate::table::Format;

const COLUMNS: [&str; 11] = [
    "kernel",
    "target",
    "vgprs",
    "sgprs",
    "shared_bytes",
    "scratch_bytes",
    "scratch_line",
    "block",
    "waves_per_simd",
    "limited_by",
    "signature",
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A code object or a bundle, from Ruddle or from clang
    file: PathBuf,
    /// Show only this kernel
    #[arg(long, short)]
    kernel: Option<String>,
    /// Show only this processor
    #[arg(long)]
    arch: Option<String>,
    /// The threads in a block, for the occupancy [default: the kernel's fixed block, or else 256 at most]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_BLOCK)))]
    block: Option<u32>,
    /// Bytes of dynamic shared memory, for the occupancy
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// Also list the instructions, with the lines of source that they come from
    #[arg(long)]
    disasm: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(options: &Options) -> Result<()> {
    let mut rows = read(options).with_context(|| options.file.display().to_string())?;
    rows.sort_by(|a, b| a["kernel"].as_str().cmp(&b["kernel"].as_str()));
    options.format.print(&COLUMNS, &rows)?;
    if options.disasm && !options.format.json {
        let mut out = io::BufWriter::new(io::stdout().lock());
        for row in &rows {
            let [kernel, target] =
                ["kernel", "target"].map(|key| printable(row[key].as_str().unwrap_or_default()));
            writeln!(out, "\n{kernel} on {target}:")?;
            listing::print(&mut out, &row["instructions"])?;
        }
        out.flush()?;
    }
    Ok(())
}

/// The code objects of a file, which is one or a bundle of them.
fn objects(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    if !Bundle::is_bundle(bytes) {
        return Ok(vec![bytes]);
    }
    Ok(Bundle::parse(bytes)?.objects().map(|(_, code)| code).collect())
}

fn read(options: &Options) -> Result<Vec<Value>> {
    let (bytes, mut rows, mut targets) = (ruddle_object::read(&options.file)?, vec![], vec![]);
    let mut names = BTreeSet::new();
    for code in objects(&bytes)? {
        let object = CodeObject::parse(code)?;
        let processor = object.target().processor();
        targets.push(processor.to_owned());
        if options.arch.as_ref().is_some_and(|wanted| !wanted.eq_ignore_ascii_case(processor)) {
            continue;
        }
        names.extend(object.kernels().iter().map(|kernel| printable(&kernel.name)));
        let mut lister = options.disasm.then(|| Lister::new(&object, &options.file)).transpose()?;
        // The table needs no toolchain but for this column.
        let reader = LazyCell::new(|| {
            Some((
                Disassembler::for_object(&Toolchain::find().ok()?, &object).ok()?,
                object.annotations().ok()?,
            ))
        });
        let signatures = object.signatures()?;
        let named = options.kernel.as_ref().map(|name| (name, signatures.kernels_named(name)));
        let is_wanted = |kernel: &&Kernel| {
            named.as_ref().is_none_or(|(name, found)| {
                **name == kernel.name || found.iter().any(|it| it.symbol == kernel.name)
            })
        };
        let by_symbol: HashMap<_, _> =
            signatures.kernels.iter().map(|it| (&it.symbol, it)).collect();
        for kernel in object.kernels().iter().filter(is_wanted) {
            let mut row = describe(kernel, &object, options);
            if let Some(signature) = by_symbol.get(&kernel.name) {
                row["path"] = path_of(&signature.id).into();
                row["signature"] = parameters(signature).into();
                row["parameters"] = signature.parameters.iter().map(parameter).collect();
            }
            if kernel.scratch_bytes > 0
                && let Some((disassembler, lines)) = &*reader
            {
                row["scratch_line"] =
                    disassembler.scratch_line(object.code(&kernel.name)?, lines).into();
            }
            if let Some(lister) = &mut lister {
                row["instructions"] = lister.list(object.code(&kernel.name)?).into();
            }
            rows.push(row);
        }
    }
    ensure!(
        !targets.is_empty(),
        "it has no AMD code, and NVIDIA's driver assigns PTX its registers"
    );
    let kernel = options.kernel.as_ref().map_or(String::new(), |name| format!(" `{name}`"));
    let arch = options.arch.as_ref().map_or(String::new(), |name| format!(" for {name}"));
    let known = match names.is_empty() {
        true => format!("its code is for {}", targets.join(", ")),
        false => format!("its kernels are {}", Vec::from_iter(names).join(", ")),
    };
    ensure!(!rows.is_empty(), "it has no kernel{kernel}{arch}; {known}");
    Ok(rows)
}

/// What an argument is, in a word.
pub fn role(argument: &Argument) -> String {
    match argument.kind.as_str() {
        _ if argument.is_buffer() => "buffer".into(),
        _ if argument.is_length() => "length".into(),
        "by_value" => format!("{} bytes", argument.size),
        other => other.into(),
    }
}

/// Such as `(buffer, length, 4 bytes)`.
pub fn roles(kernel: &Kernel) -> String {
    format!("({})", Vec::from_iter(kernel.explicit_arguments().map(role)).join(", "))
}

/// Such as `(input: &[f32], scale: f32)`.
pub fn parameters(kernel: &signature::Kernel) -> String {
    format!("({})", Vec::from_iter(kernel.parameters.iter().map(Parameter::to_string)).join(", "))
}

fn parameter(Parameter { name, kind, access, type_name, item }: &Parameter) -> Value {
    let field = |it: &signature::Field| json!({ "path": it.path, "offset": it.offset, "count": it.count, "scalar": it.scalar });
    json!({
        "name": name,
        "type": short(type_name),
        "kind": kind.word(),
        "access": access.word(),
        "item": {
            "type": short(&item.type_name),
            "size": item.size,
            "align": item.align,
            "fields": Vec::from_iter(item.fields.iter().map(field)),
        },
    })
}

fn describe(kernel: &Kernel, object: &CodeObject, options: &Options) -> Value {
    let usual = if kernel.block.is_some() { u32::MAX } else { Launch::USUAL_BLOCK };
    let block = options.block.unwrap_or(kernel.max_block.min(usual));
    let occupancy = |unit: ComputeUnit| {
        let (waves, bottleneck) = unit.waves_per_simd(kernel, block, options.shared);
        let limit = match bottleneck {
            _ if block > kernel.max_block => return (0, "its largest block"),
            Bottleneck::Vgprs => "vector registers",
            Bottleneck::Sgprs => "scalar registers",
            Bottleneck::SharedMemory => "shared memory",
            _ => "wave slots",
        };
        (waves, limit)
    };
    let (waves, limit) = ComputeUnit::of(object.target().processor()).map(occupancy).unzip();
    let argument = |it: &Argument| json!({ "offset": it.offset, "size": it.size, "kind": it.kind, "is_length": it.is_length() });
    json!({
        "kernel": kernel.name,
        "target": object.target().to_string(),
        "vgprs": kernel.vgprs,
        "sgprs": kernel.sgprs,
        "shared_bytes": kernel.shared_bytes,
        "scratch_bytes": kernel.scratch_bytes,
        "scratch_line": null,
        "dynamic_stack": kernel.dynamic_stack,
        "wave_size": kernel.wave_size,
        "max_block": kernel.max_block,
        "fixed_block": kernel.block,
        "block": block,
        "waves_per_simd": waves,
        "limited_by": limit,
        "signature": roles(kernel),
        "arguments": Vec::from_iter(kernel.explicit_arguments().map(argument)),
    })
}
