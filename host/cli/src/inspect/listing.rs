//! A kernel's instructions, with the lines of source that they come from.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use ruddle_build::{Disassembler, Toolchain};
use ruddle_object::{Annotations, CodeObject};
use ruddle_profile::{Sources, printable};
use serde_json::{Value, json};

pub struct Lister {
    disassembler: Disassembler,
    annotations: Annotations,
    sources: Sources,
}

impl Lister {
    /// For an object that was read from `file`.
    pub fn new(object: &CodeObject, file: &Path) -> Result<Self> {
        let (annotations, mut sources) = (object.annotations()?, Sources::around([file]));
        sources.include(&annotations);
        Ok(Self {
            disassembler: Disassembler::for_object(&Toolchain::find()?, object)?,
            annotations,
            sources,
        })
    }

    /// The instructions of what [`CodeObject::code`] gives.
    pub fn list(&mut self, code: (u64, &[u8])) -> Vec<Value> {
        let mut all = Vec::new();
        for (address, text) in self.disassembler.listing(code) {
            let (file, line) = self.annotations.source(address).unzip();
            let source = file.zip(line).and_then(|place| self.sources.line(place));
            all.push(json!({
                "address": address, "text": text, "file": file, "line": line, "source": source
            }));
        }
        all
    }
}

/// Prints what [`Lister::list`] made, with a line of source wherever that changes.
pub fn print(out: &mut impl Write, instructions: &Value) -> io::Result<()> {
    let mut last = None;
    for instruction in instructions.as_array().into_iter().flatten() {
        let text = |key: &str| printable(instruction[key].as_str().unwrap_or_default());
        if let Some(line) = instruction["line"].as_u64()
            && last.replace((&instruction["file"], line)) != Some((&instruction["file"], line))
        {
            writeln!(out, "; {}:{line}  {}", text("file"), text("source"))?;
        }
        writeln!(out, "  {:6x}  {}", instruction["address"].as_u64().unwrap_or(0), text("text"))?;
    }
    Ok(())
}
