//! A kernel's instructions, with the lines of source that they come from.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use ruddle_build::{Disassembler, Toolchain};
use ruddle_object::{Annotations, CodeObject};
use serde_json::{Value, json};

use crate::table::printable;

/// A code object may name any file as its source.
const MOST_SOURCE_BYTES: u64 = 4 << 20;

pub struct Lister {
    disassembler: Disassembler,
    annotations: Annotations,
    /// Where sources are looked for. Their paths start at the root of the workspace that built them.
    roots: Vec<PathBuf>,
    sources: HashMap<String, Vec<String>>,
}

impl Lister {
    /// For an object that was read from `file`.
    pub fn new(object: &CodeObject, file: &Path) -> Result<Self> {
        let starts = [file.canonicalize()?, env::current_dir()?];
        Ok(Self {
            disassembler: Disassembler::for_object(&Toolchain::find()?, object)?,
            annotations: object.annotations()?,
            roots: starts.iter().flat_map(|start| start.ancestors()).map(Into::into).collect(),
            sources: HashMap::new(),
        })
    }

    /// The instructions of what [`CodeObject::code`] gives.
    pub fn list(&mut self, code: (u64, &[u8])) -> Vec<Value> {
        let mut all = Vec::new();
        for (address, text) in self.disassembler.listing(code) {
            let (file, line) = self.annotations.source(address).unzip();
            let source = file.zip(line).and_then(|(file, line)| {
                let lines =
                    self.sources.entry(file.into()).or_insert_with(|| read(&self.roots, file));
                lines.get(line as usize - 1)
            });
            all.push(json!({
                "address": address, "text": text, "file": file, "line": line, "source": source
            }));
        }
        all
    }
}

/// The lines of a source file, or none if it is not to be found.
fn read(roots: &[PathBuf], file: &str) -> Vec<String> {
    let is_fit = |it: fs::Metadata| it.is_file() && it.len() <= MOST_SOURCE_BYTES;
    let path = roots.iter().map(|root| root.join(file)).find(|it| it.metadata().is_ok_and(is_fit));
    let text = path.and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    text.lines().map(|line| line.trim().into()).collect()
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
