//! A kernel's counts beside its disassembly.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ruddle::emulation::Counters;
use ruddle_build::{Disassembler, Toolchain};
use ruddle_object::{Annotations, CodeObject};
use ruddle_profile::{Kernel, Line, Sources, accuracy};
use serde_json::{Map, Value, json};

pub struct Listing<'a> {
    pub kernel: &'a Kernel,
    pub processor: String,
    pub annotations: Annotations,
    /// By their addresses: the kernel's own instructions, and those that ran in the functions that it called.
    pub texts: BTreeMap<u64, String>,
}

impl<'a> Listing<'a> {
    pub fn new(kernel: &'a Kernel, toolchain: &Toolchain) -> Result<Self> {
        let disassemble = || {
            let object = CodeObject::parse(&kernel.code)?;
            let disassembler = Disassembler::for_object(toolchain, &object)?;
            let mut texts = BTreeMap::from_iter(disassembler.listing(object.code(&kernel.name)?));
            for &address in kernel.instructions.keys() {
                let text = || Some(disassembler.instruction(object.at(address)?)?.0);
                texts.entry(address).or_insert_with(|| text().unwrap_or_default());
            }
            anyhow::Ok(texts)
        };
        let texts =
            disassemble().with_context(|| format!("kernel `{}`", kernel.name.escape_debug()))?;
        let (processor, annotations) = kernel.describe();
        Ok(Self { kernel, processor, annotations, texts })
    }

    /// How far to trust its estimated cycles, if it has any.
    pub fn accuracy(&self) -> Option<String> {
        (self.kernel.total().estimated_cycles > 0).then(|| accuracy(&self.processor))
    }

    pub fn json(&self, sources: &mut Sources) -> Value {
        let Kernel { name, launches, is_sample, instructions, .. } = self.kernel;
        let line = |Line { place, counters }| {
            let ((file, line), source) = (place.unzip(), place.and_then(|it| sources.line(it)));
            json!({ "file": file, "line": line, "source": source, "counts": counts(&counters) })
        };
        let instruction = |(address, text): (&u64, &String)| {
            let ((file, line), counts) =
                (self.annotations.source(*address).unzip(), instructions.get(address).map(counts));
            json!({ "address": address, "text": text, "file": file, "line": line, "counts": counts })
        };
        json!({
            "name": name,
            "processor": self.processor,
            "launches": launches,
            "sample": is_sample,
            "accuracy": self.accuracy(),
            "counts": counts(&self.kernel.total()),
            "lines": Vec::from_iter(self.kernel.lines(&self.annotations).into_iter().map(line)),
            "instructions": Vec::from_iter(self.texts.iter().map(instruction)),
        })
    }
}

fn counts(counters: &Counters) -> Value {
    let all = [("instructions", counters.instructions.total())].into_iter().chain(counters.named());
    Map::from_iter(all.map(|(name, count)| (name.into(), count.into()))).into()
}
