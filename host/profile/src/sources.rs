//! The files of source that a code object names.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use ruddle_object::Annotations;

/// A code object may name any file as its source.
const MOST_BYTES: u64 = 4 << 20;

/// Files of source, each of which is read once.
pub struct Sources {
    /// Where they are looked for. Their paths start at the root of the workspace that built them.
    roots: Vec<PathBuf>,
    files: HashMap<String, Vec<String>>,
}

impl Sources {
    /// They are looked for above each of `paths`, and above the current folder.
    pub fn around<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let starts = paths.into_iter().map(|it| it.canonicalize().or_else(|_| path::absolute(it)));
        let starts = Vec::from_iter(starts.chain([env::current_dir()]).flatten());
        Self {
            roots: starts.iter().flat_map(|it| it.ancestors()).map(Into::into).collect(),
            files: HashMap::new(),
        }
    }

    /// From now on they are looked for where a code object was compiled too, after the other places.
    pub fn include(&mut self, annotations: &Annotations) {
        self.roots
            .extend(annotations.folder().map(PathBuf::from).filter(|it| !self.roots.contains(it)));
    }

    /// The lines of a file, or none if it is not to be found.
    pub fn file(&mut self, file: &str) -> &[String] {
        let read = || {
            let is_fit = |it: fs::Metadata| it.is_file() && it.len() <= MOST_BYTES;
            let path = self
                .roots
                .iter()
                .map(|root| root.join(file))
                .find(|it| it.metadata().is_ok_and(is_fit));
            let bytes = path.and_then(|path| fs::read(path).ok()).unwrap_or_default();
            String::from_utf8_lossy(&bytes)
                .trim_start_matches('\u{feff}')
                .lines()
                .map(Into::into)
                .collect()
        };
        self.files.entry(file.into()).or_insert_with(read)
    }

    /// One line, counted from 1, without its indentation.
    pub fn line(&mut self, (file, line): (&str, u32)) -> Option<&str> {
        Some(self.file(file).get((line as usize).checked_sub(1)?)?.trim())
    }
}

/// Text that came from a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
