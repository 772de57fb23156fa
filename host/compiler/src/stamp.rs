//! Records of what a file was made from, to tell whether it is still fresh.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::At;

/// The settings and source files behind a product. It lies beside the product.
#[derive(Serialize, Deserialize)]
pub struct Stamp {
    settings: u64,
    sources: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Stamp {
    /// The stamp of `product`, if that was made with `settings` from the sources as they now are.
    pub fn fresh(product: &Path, settings: u64) -> Option<Self> {
        let stamp: Self = serde_json::from_slice(&fs::read(beside(product)).ok()?).ok()?;
        let unchanged =
            |(path, time): &(PathBuf, Option<_>)| time == &modified(path) && time.is_some();
        let fresh = stamp.settings == settings && stamp.sources.iter().all(unchanged);
        (fresh && product.exists()).then_some(stamp)
    }

    /// Makes `product` stale, before work on it that may be cut short.
    pub fn remove(product: &Path) -> Result<()> {
        let path = beside(product);
        fs::write(&path, "").at(&path)
    }

    /// Records work on `product` that began at `start`. A source saved since then may or may not
    /// have been read, and leaves the product stale.
    pub fn write(
        product: &Path,
        settings: u64,
        sources: Vec<PathBuf>,
        start: SystemTime,
    ) -> Result<Self> {
        let now = SystemTime::now();
        let dated = |path: PathBuf| {
            let time = modified(&path).filter(|time| !(start..=now).contains(time));
            (path, time)
        };
        let stamp = Self { settings, sources: sources.into_iter().map(dated).collect() };
        let path = beside(product);
        serde_json::to_vec(&stamp)
            .map_err(Into::into)
            .and_then(|text| fs::write(&path, text))
            .at(&path)?;
        Ok(stamp)
    }

    pub fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().map(|(path, _)| path)
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn beside(product: &Path) -> PathBuf {
    let name = product.file_name().unwrap_or_default();
    product.with_file_name(format!(".{}.stamp", name.display()))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}
