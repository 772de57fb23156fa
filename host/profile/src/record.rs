//! A profile as a file.
//!
//! Version 1 is text with tabs between the columns. After the line of [`VERSION`] comes one with the names of the counters. A kernel's
//! line has the file name of its code object, which lies beside the record, its launches, and its percent-encoded name. A fourth
//! column, [`SAMPLE`], marks launches that ran only a sample of their blocks. The line of each of its instructions has an empty column,
//! the address, and the counters.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io, process};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use ruddle_emu::{Counters, Counts};
use rustc_hash::FxBuildHasher;

use crate::{Kernel, Profile};

const VERSION: &str = "ruddle counts 1";
const SAMPLE: &str = "sample";
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

impl Profile {
    /// Writes the record, and the code objects that its folder lacks.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let mut text =
            format!("{VERSION}\n{}\n", Counters::default().named().map(|it| it.0).join("\t"));
        for Kernel { name, code, launches, is_sample, instructions } in self.kernels() {
            let object = format!("{:016x}.co", FxBuildHasher.hash_one(code));
            if !path.with_file_name(&object).exists() {
                // Another process may be reading or writing the same one.
                let new = path.with_file_name(format!(".{}", process::id()));
                fs::write(&new, code)
                    .and_then(|()| fs::rename(new, path.with_file_name(&object)))?;
            }
            let mark = if *is_sample { format!("\t{SAMPLE}") } else { String::new() };
            let _ = writeln!(
                text,
                "{object}\t{launches}\t{}{mark}",
                utf8_percent_encode(name, ESCAPED)
            );
            for (address, counters) in instructions {
                let _ = writeln!(
                    text,
                    "\t{address}\t{}",
                    counters.named().map(|it| it.1.to_string()).join("\t")
                );
            }
        }
        fs::write(path, text)
    }

    /// Adds the launches of a record. If that fails, it may have added some.
    pub fn open(&mut self, path: &Path) -> Result<(), String> {
        let bytes = ruddle_object::read(path).map_err(|cause| cause.to_string())?;
        let text = String::from_utf8_lossy(&bytes);
        let mut lines =
            (1..).zip(text.lines().map(|line| Vec::from_iter(line.split('\t')))).peekable();
        let version = lines.next().filter(|(_, version)| *version == [VERSION]);
        let Some((_, names)) = version.and(lines.next()) else {
            return Err(format!("it does not begin with `{VERSION}`, as a record of counts does"));
        };
        let (damaged, mut objects) =
            (|number: u32| format!("line {number} is damaged"), HashMap::new());
        while let Some((number, columns)) = lines.next() {
            let ([object, launches, name] | [object, launches, name, SAMPLE]) = columns[..] else {
                return Err(damaged(number));
            };
            let is_sample = columns.len() == 4;
            let launches = launches
                .parse()
                .ok()
                .filter(|_| !object.contains('/'))
                .ok_or_else(|| damaged(number))?;
            if !objects.contains_key(object) {
                let code = ruddle_object::read(&path.with_file_name(object))
                    .map_err(|it| format!("{object:?}: {it}"))?;
                objects.insert(object, Arc::from(code));
            }
            let mut counts = Counts::new();
            while let Some((number, columns)) = lines.next_if(|(_, columns)| columns[0].is_empty())
            {
                counts.push(instruction(&names, &columns[1..]).ok_or_else(|| damaged(number))?);
            }
            self.add(
                &percent_decode_str(name).decode_utf8_lossy(),
                &objects[object],
                launches,
                is_sample,
                counts,
            );
        }
        Ok(())
    }
}

/// Counters are found by their names, so a record may lack one that is newer.
fn instruction(names: &[&str], columns: &[&str]) -> Option<(u64, Counters)> {
    let (address, values) =
        columns.split_first().filter(|(_, values)| values.len() == names.len())?;
    let mut counters = Counters::default();
    for (name, counter) in counters.named_mut() {
        *counter = names
            .iter()
            .position(|&it| it == name)
            .map_or(Some(0), |at| values[at].parse().ok())?;
    }
    Some((address.parse().ok()?, counters))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users keep such files, so this must open as long as version 1 does.
    const STORED: &str = "ruddle counts 1\nvector_instructions\tbank_conflicts\na.co\t2\tone%09kernel\n\t256\t7\t3\n\t260\t1\t0\n";

    fn opened(text: &str) -> Result<Profile, String> {
        let (folder, mut profile) = (tempfile::tempdir().unwrap(), Profile::default());
        fs::write(folder.path().join("a.co"), "code").unwrap();
        fs::write(folder.path().join("1.counts"), text).unwrap();
        profile.open(&folder.path().join("1.counts")).map(|()| profile)
    }

    #[test]
    fn version_1_opens_and_adds_up_with_what_is_saved_of_it() {
        let (mut profile, folder) =
            (opened(&STORED.replace('\n', "\r\n")).unwrap(), tempfile::tempdir().unwrap());
        profile.save(&folder.path().join("2.counts")).unwrap();
        profile.open(&folder.path().join("2.counts")).unwrap();
        let [kernel] = profile.kernels()[..] else { panic!("both are of one kernel") };
        assert_eq!(
            (&*kernel.name, &*kernel.code, kernel.launches),
            ("one\tkernel", &b"code"[..], 4)
        );
        assert_eq!(
            (kernel.instructions[&256].bank_conflicts, kernel.total().instructions.vector),
            (6, 16)
        );
    }

    #[test]
    fn damage_is_named() {
        for (good, bad, cause) in [
            ("counts 1", "counts 2", "does not begin"),
            ("\t7\t3", "\t7", "line 4"),
            ("\t7\t3", "\t7\t-3", "line 4"),
            ("kernel\n", "kernel\twhole\n", "line 3"),
            ("a.co", "../a.co", "line 3"),
            ("a.co", "b.co", "b.co"),
        ] {
            let message = opened(&STORED.replace(good, bad)).err().unwrap();
            assert!(message.contains(cause), "{message}");
        }
    }
}
