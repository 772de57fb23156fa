//! Building some programs for the host and for each processor, and comparing what they give.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use ruddle::{Launch, Module, Runtime, Stream, Value};
use ruddle_build::{Builder, Crate, Target, Toolchain};

use crate::program::{LAUNCHES, OWN, Program, RESULTS, THREADS};

const NAME: &str = "random-programs";
const TEMPLATES: [(&str, &str); 3] = [
    ("kernels.rs", include_str!("../template/kernels.rs")),
    ("native.rs", include_str!("../template/native.rs")),
    ("support.rs", include_str!("../template/support.rs")),
];

/// What one thread records.
type Results = [u128; RESULTS];

/// A crate of programs. It stays until the next one replaces it.
pub struct Batch<'a> {
    programs: &'a [Program],
    folder: PathBuf,
}

impl<'a> Batch<'a> {
    pub fn write(programs: &'a [Program], folder: PathBuf) -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
        let manifest = format!(
            "package = {{ name = '{NAME}', edition = '2024' }}\nlib.path = 'kernels.rs'\n\
             dependencies.ruddle-device.path = {:?}\n[workspace]\n",
            root.join("device/intrinsics")
        );
        let mut source = format!(
            "const OWN: usize = {OWN};\nconst RESULTS: usize = {RESULTS};\n\
             const THREADS: u32 = {THREADS};\nconst LAUNCHES: u32 = {LAUNCHES};\n"
        );
        source.extend(programs.iter().map(|it| format!("\n#[inline(always)]\n{}", it.source)));
        let names = programs.iter().map(|it| format!("kernel_{0}: program_{0}", it.index));
        source += &format!("\nprograms!({});\n", names.collect::<Vec<_>>().join(", "));

        fs::create_dir_all(&folder)?;
        fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        let made = [("Cargo.toml", &*manifest), ("programs.rs", &*source)];
        for (name, text) in TEMPLATES.into_iter().chain(made) {
            fs::write(folder.join(name), text)?;
        }
        Ok(Self { programs, folder })
    }

    /// The results of every thread of every launch of every program. They owe nothing to Ruddle, or to
    /// the optimiser.
    pub fn run_natively(&self) -> Result<Vec<Results>> {
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition", "2024", "native.rs"]).current_dir(&self.folder);
        ensure!(rustc.status().context("rustc")?.success(), "the programs do not compile");

        let (path, mut inputs) = (self.folder.join("inputs"), Vec::new());
        for launch in self.programs.iter().flat_map(|program| &program.launches) {
            inputs.extend_from_slice(&launch.shared);
            inputs.extend_from_slice(launch.own.as_flattened());
        }
        fs::write(&path, bytemuck::cast_slice(&inputs))?;
        let mut native = Command::new(self.folder.join("native"));
        let output = native.stdin(File::open(path)?).stderr(Stdio::inherit()).output()?;
        let results = bytemuck::pod_collect_to_vec(&output.stdout);
        let whole = results.len() == self.programs.len() * LAUNCHES * THREADS;
        ensure!(output.status.success() && whole, "the programs do not run natively");
        Ok(results)
    }

    /// The bundle of their kernels.
    pub fn build(&self, cache: &Path, targets: &[Target]) -> Result<Vec<u8>, ruddle_build::Error> {
        let builder = Builder::new(cache, Toolchain::find()?);
        Ok(builder.build(&Crate::new(NAME, self.folder.join("Cargo.toml")), targets)?.bundle)
    }

    /// Each program whose kernel does not give `expected`, and how it differs. A fault is an error.
    pub fn differences(
        &self,
        target: Target,
        bundle: &[u8],
        expected: &[Results],
    ) -> Result<Vec<(&'a Program, String)>> {
        let device = Runtime::open(&format!("emu:{target}"))?.device(0)?;
        let (module, stream) = (Module::load(device, bundle)?, device.stream()?);
        let mut differences = Vec::new();
        for (program, expected) in self.programs.iter().zip(expected.chunks(LAUNCHES * THREADS)) {
            let found = emulate(program, &module, &stream)?;
            differences.extend(difference(program, &found, expected).map(|how| (program, how)));
        }
        Ok(differences)
    }
}

fn emulate(program: &Program, module: &Module, stream: &Stream) -> Result<Vec<Results>> {
    let (kernel, mut found) = (module.kernel(&format!("kernel_{}", program.index))?, Vec::new());
    for inputs in &program.launches {
        let (own, mut results) = (stream.upload(&inputs.own)?, stream.zeros::<Results>(THREADS)?);
        let [first, second] = inputs.shared.each_ref().map(Value::of);
        let values = [Value::input(&own), first, second, Value::output(&mut results)];
        // SAFETY: these are the parameters in `template/kernels.rs`, with an item for each thread.
        unsafe { kernel.launch(stream, Launch::new(1, THREADS as u32), &values)? };
        found.extend(stream.download(&results)?);
    }
    Ok(found)
}

/// Describes the earliest result that differs in any thread, because the later ones follow from it.
fn difference(program: &Program, found: &[Results], expected: &[Results]) -> Option<String> {
    if found == expected {
        return None;
    }
    let wrong = |slot| (0..found.len()).filter(move |&at| found[at][slot] != expected[at][slot]);
    let (slot, at) = (0..RESULTS).find_map(|slot| Some((slot, wrong(slot).next()?)))?;
    let (inputs, thread) = (&program.launches[at / THREADS], at % THREADS);
    Some(format!(
        "results[{slot}] is {:#x}, not {:#x}, in thread {thread} with the hexadecimal inputs {:x?} \
         and {:x?}; it differs in {} of {} cases",
        found[at][slot],
        expected[at][slot],
        inputs.own[thread],
        inputs.shared,
        wrong(slot).count(),
        found.len()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_bit_is_reported_with_its_place() {
        let program = crate::program::Set::Quick.program(0);
        let expected = vec![[0; RESULTS]; LAUNCHES * THREADS];
        let mut found = expected.clone();
        assert_eq!(difference(&program, &found, &expected), None);
        found[THREADS + 7][5] = 1 << 127;
        let report = difference(&program, &found, &expected).unwrap();
        assert!(report.starts_with("results[5] is 0x8000") && report.contains("thread 7 "));
        assert!(report.contains(&format!("{:x?}", program.launches[1].own[7])), "{report}");
    }
}
