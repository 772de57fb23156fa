//! `cargo xtask runs`: the page of what has run where.
//!
//! A test program adds a line for each device to the file in `RUDDLE_RUNS`, with tabs between the device, the backend, its own
//! name, and the cases that passed, failed and were skipped. The record has the latest such line of each run, and its date.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};

use crate::workspace::root;

const RECORD: &str = "docs/runs.tsv";
const PAGE: &str = "docs/runs.md";
const VERSION: &str = "ruddle runs 1";
const HEAD: &str = "# What has run where

`cargo xtask runs` generates this page from [the tests' own record](testing.md#the-record-of-runs). A cell has the cases that passed, out of all in
that test program. Any others were skipped, because they need another processor or backend, or an option such as `--include-ignored`, unless it says that they failed.
A device whose name begins with \"Emulated\" is no GPU, and a backend that is named by its library is AMD's HIP runtime.
";

#[derive(clap::Args)]
pub struct Options {
    /// Files that test programs wrote under RUDDLE_RUNS, to add to the record
    files: Vec<PathBuf>,
    /// Fail if the page is stale, and write nothing
    #[arg(long, conflicts_with = "files")]
    check: bool,
}

/// The cases that passed, failed and were skipped, and the date: by device, backend and test program.
#[derive(Default)]
struct Record(BTreeMap<[String; 3], ([u32; 3], String)>);

impl Record {
    /// Lines that have no date of their own get `date`.
    fn add(&mut self, text: &str, date: &str) -> Result<()> {
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let columns = Vec::from_iter(line.trim_end().split('\t'));
            let [device, backend, suite, passed, failed, skipped, ref own @ ..] = columns[..]
            else {
                bail!("`{line}` is no line of a run");
            };
            let count = |it: &str| it.parse().with_context(|| format!("`{line}` has a bad count"));
            let (counts, date) =
                ([count(passed)?, count(failed)?, count(skipped)?], *own.first().unwrap_or(&date));
            self.0.insert([device, backend, suite].map(Into::into), (counts, date.into()));
        }
        Ok(())
    }

    fn text(&self) -> String {
        let line =
            |(run, ([passed, failed, skipped], date)): (&[String; 3], &([u32; 3], String))| {
                format!("{}\t{passed}\t{failed}\t{skipped}\t{date}\n", run.join("\t"))
            };
        format!("{VERSION}\n{}", String::from_iter(self.0.iter().map(line)))
    }

    fn page(&self) -> Result<String> {
        let suites = BTreeSet::from_iter(self.0.keys().map(|[.., suite]| suite));
        let names = String::from_iter(suites.iter().map(|suite| format!(" `{suite}` |")));
        let mut page = format!(
            "{HEAD}\n| Device | Backend |{names} Oldest run |\n|{}\n",
            "---|".repeat(suites.len() + 3)
        );
        for (device, backend) in
            BTreeSet::from_iter(self.0.keys().map(|[device, backend, _]| (device, backend)))
        {
            let runs = Vec::from_iter(
                suites.iter().map(|&suite| self.0.get(&[device, backend, suite].map(Clone::clone))),
            );
            write!(page, "| {} | `{backend}` |", device.replace('|', "\\|"))?;
            for run in &runs {
                match run.map(|it| it.0) {
                    None => write!(page, " |"),
                    Some([passed, 0, skipped]) => write!(page, " {passed}/{} |", passed + skipped),
                    Some([passed, failed, skipped]) => write!(
                        page,
                        " {passed}/{}, **{failed} failed** |",
                        passed + failed + skipped
                    ),
                }?;
            }
            writeln!(
                page,
                " {} |",
                runs.iter().flatten().map(|it| &it.1).min().expect("the row has a run")
            )?;
        }
        Ok(page)
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| path.display().to_string())
}

pub fn run(Options { files, check }: Options) -> Result<()> {
    let (mut record, stored) = (Record::default(), read(&root().join(RECORD))?);
    let (version, lines) = stored.split_once('\n').unwrap_or_default();
    ensure!(version.trim_end() == VERSION, "{RECORD} does not begin with `{VERSION}`");
    record.add(lines, "").context(RECORD)?;
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    for file in files {
        record
            .add(&read(&file)?, &now[.."2000-01-01".len()])
            .with_context(|| file.display().to_string())?;
    }
    if check {
        ensure!(
            read(&root().join(PAGE))? == record.page()?,
            "{PAGE} is stale; run `cargo xtask runs`"
        );
        return Ok(());
    }
    fs::write(root().join(RECORD), record.text())?;
    Ok(fs::write(root().join(PAGE), record.page()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_run_replaces_its_like_and_a_failure_shows() {
        let mut record = Record::default();
        record
            .add("A\temu\tfft\t1\t0\t0\t2020-01-01\nB\thip\tfft\t3\t0\t1\t2020-01-02\n", "")
            .unwrap();
        record.add("A\temu\tfft\t5\t2\t1\r\nB\thip\tsort\t2\t0\t0\n", "2021-01-01").unwrap();
        let rows = "| A | `emu` | 5/8, **2 failed** | | 2021-01-01 |\n| B | `hip` | 3/4 | 2/2 | 2020-01-02 |\n";
        assert!(record.page().unwrap().ends_with(rows), "{}", record.page().unwrap());
        assert!(record.text().ends_with("B\thip\tsort\t2\t0\t0\t2021-01-01\n"));
        assert!(record.add("A\temu\tfft\t5\n", "").is_err());
    }
}
