//! `ruddle profile`, and what `ruddle run --profile` writes.

mod listing;
mod page;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ruddle_build::Toolchain;
use ruddle_profile::{Profile, Sources};
use serde_json::{Value, json};

use self::listing::Listing;
use crate::table::Format;

/// That of profile.json.
const VERSION: u32 = 1;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Records that programs left under RUDDLE_PROFILE, whose counts are added up
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write profile.html and profile.json [default: the first file's folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn run(Options { files, out, format }: Options) -> Result<()> {
    let mut profile = Profile::default();
    for file in &files {
        ensure!(
            !file.is_dir(),
            "{} is a folder; name the files in it that end in .counts",
            file.display()
        );
        profile.open(file).map_err(|cause| anyhow!("{}: {cause}", file.display()))?;
    }
    let folder = out.unwrap_or_else(|| files[0].with_file_name(""));
    Writer::new(&folder)?.write(
        &profile,
        Sources::around(files.iter().map(PathBuf::as_path)),
        format,
        Vec::new(),
    )
}

/// What a profile needs, which is found out before any long run.
pub struct Writer<'a> {
    folder: &'a Path,
    toolchain: Toolchain,
}

impl<'a> Writer<'a> {
    pub fn new(folder: &'a Path) -> Result<Self> {
        let toolchain =
            Toolchain::find().context("a profile needs the toolchain's disassembler")?;
        fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        Ok(Self { folder, toolchain })
    }

    /// Writes the page and the JSON, and prints the top lines or the JSON. That has the `rows` of the run's tables, if there are any.
    pub fn write(
        &self,
        profile: &Profile,
        mut sources: Sources,
        format: Format,
        rows: Vec<Value>,
    ) -> Result<()> {
        let list = |kernel| Listing::new(kernel, &self.toolchain);
        let listings = profile.kernels().into_iter().map(list).collect::<Result<Vec<_>>>()?;
        ensure!(!listings.is_empty(), "the profile has no launch");
        listings.iter().for_each(|it| sources.include(&it.annotations));
        let kernels = Vec::from_iter(listings.iter().map(|it| it.json(&mut sources)));
        let mut json = json!({ "version": VERSION, "kernels": kernels });
        if !rows.is_empty() {
            json["rows"] = rows.into();
        }
        let json = format!("{json}\n");
        let page = page::render(&listings, &mut sources).into_string();
        let paths = ["profile.json", "profile.html"].map(|name| self.folder.join(name));
        for (path, text) in paths.iter().zip([&json, &page]) {
            fs::write(path, text).with_context(|| path.display().to_string())?;
        }
        let mut out = io::stdout().lock();
        match format.json {
            true => out.write_all(json.as_bytes())?,
            false => profile.summarise(&mut out, &mut sources)?,
        }
        eprintln!("The whole profile is in {} and {}.", paths[1].display(), paths[0].display());
        Ok(())
    }
}
