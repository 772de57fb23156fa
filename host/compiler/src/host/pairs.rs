//! Matching each unit of the GPU's build with the host's, and finding what the GPU's lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use super::features::{self, Effect};
use super::fingerprints::{self, Fingerprints};
use super::{Host, cleaned, definitions, scripts};
use crate::cargo::{Graph, Listing, Message, PackageId, Project, Request, Unit};
use crate::command::values;
use crate::error::At;
use crate::{Error, Result};

const PAUSE: Duration = Duration::from_millis(100);
/// How many pauses cargo may take to write a record once its compiler has ended.
const PATIENCE: u32 = 100;

/// The host's units and their features, by the index of the GPU's. Ruddle's own are left out.
#[derive(Default)]
pub struct Pairs(BTreeMap<usize, (fingerprints::Unit, BTreeSet<String>)>);

/// Something that the host's build has, and the GPU's lacks.
pub struct Wish {
    pub request: Request,
    pub effect: Effect,
    /// For `std` or `alloc`, a definition that it changes.
    pub changes: Option<String>,
}

impl Wish {
    /// `package/feature`, if it is a feature.
    pub fn name(&self) -> Option<String> {
        Some(format!("{}/{}", self.request.package.name(), self.request.feature.as_ref()?))
    }
}

impl Pairs {
    /// Waits for any dependency that is still being compiled.
    pub fn find(host: &Host, graph: &Graph) -> Result<Self> {
        let libraries = values(&host.arguments, "--extern").filter_map(|it| it.split_once('='));
        let libraries = BTreeMap::from_iter(libraries.map(|(name, path)| {
            // Options such as `priv:` come before the name.
            (name.rsplit(':').next().unwrap_or(name), Path::new(path))
        }));
        let searched =
            values(&host.arguments, "-L").filter_map(|it| it.strip_prefix("dependency="));
        let folders = searched.map(Path::new).chain([&*host.out]);
        let profiles = folders.filter_map(fingerprints::profile_folder).collect();
        let packages = graph.units.iter().map(|it| it.pkg_id.name()).collect();
        let mut pauses = 0;
        loop {
            let records = Fingerprints::read(&profiles, &packages);
            let package = match Self::walk(&host.out, &libraries, &records, graph) {
                Ok(pairs) => return Ok(pairs),
                Err(package) => package,
            };
            pauses = if records.are_pending() { 0 } else { pauses + 1 };
            if pauses > PATIENCE {
                return Err(Error::Host(format!(
                    "cargo has left no record of how it built `{package}` in {}, so kernels cannot be \
                     given the same features. If `{package}` compiled, run `cargo clean`; if that does \
                     not help, this cargo keeps its records in a way that Ruddle does not know",
                    host.profile_folder().display()
                )));
            }
            thread::sleep(PAUSE);
        }
    }

    /// Goes down both graphs by the names that crates know their dependencies by. The error is the name
    /// of a package that has no record.
    fn walk<'g>(
        out: &Path,
        libraries: &BTreeMap<&str, &Path>,
        records: &Fingerprints,
        graph: &'g Graph,
    ) -> std::result::Result<Self, &'g str> {
        let (common, mut pairs, mut next) = (graph.common(), BTreeMap::new(), Vec::new());
        let edges = |index: usize| {
            let edges = graph.units[index].dependencies.iter();
            edges
                .filter(|edge| !common.contains(&edge.index))
                .map(|it| (it, &graph.units[it.index]))
        };
        for (edge, unit) in edges(graph.root()) {
            let found = match libraries.get(&*edge.extern_crate_name) {
                _ if unit.runs_script() => records.script(out),
                Some(path) => records.library(path),
                None => continue,
            };
            next.push((edge.index, found.ok_or(unit.pkg_id.name())?));
        }
        while let Some((index, found)) = next.pop() {
            let package = graph.units[index].pkg_id.name();
            // Tables for different targets may give one name to different packages.
            if found.package != package || pairs.contains_key(&index) {
                continue;
            }
            let details = found.details().ok_or(package)?;
            for (edge, unit) in edges(index) {
                let named = details.dependencies.iter().filter(|it| it.0 == edge.extern_crate_name);
                for (_, fingerprint) in named {
                    next.push((edge.index, records.with(*fingerprint).ok_or(unit.pkg_id.name())?));
                }
            }
            pairs.insert(index, (found.clone(), details.features));
        }
        Ok(Self(pairs))
    }

    /// What to ask for besides `asked`. Versions come before features, which depend on them.
    pub fn wishes(&self, graph: &Graph, asked: &[Request]) -> Result<Vec<Wish>> {
        let mut wishes = Vec::new();
        for (&index, (found, features)) in &self.0 {
            let unit = &graph.units[index];
            if !unit.is_library() {
                continue;
            }
            let (files, is_for_gpu) = (Listing::read(&found.listing())?.files, unit.is_for_gpu());
            // Clippy lists its configuration before the crate's root.
            let root = files.iter().find(|it| it.extension().is_none_or(|it| it != "toml"));
            let root = root.cloned().unwrap_or_default();
            let Some(base) = base(&root, &unit.target.src_path) else {
                let package = other_version(unit, &root)?;
                let request = package.map(|package| Request { package, is_for_gpu, feature: None });
                let request = request.filter(|it| !asked.contains(it)).ok_or_else(|| {
                    Error::Host(format!(
                        "the program has `{}` from {}, but its kernels would have it from {}. Run \
                         cargo in the program's own workspace, whose lock file and patches they follow",
                        found.package,
                        root.display(),
                        unit.target.src_path.display()
                    ))
                })?;
                return Ok(vec![Wish { request, effect: Effect::Changes, changes: None }]);
            };
            let missing = features.difference(&unit.features);
            let (std, missing): (Vec<_>, Vec<_>) =
                missing.partition(|it| is_for_gpu && features::is_std(it));
            let sources = files.iter().filter(|it| it.extension().is_some_and(|it| it == "rs"));
            let sources = Vec::from_iter(sources.map(|file| base.join(file)));
            let mut others =
                BTreeSet::from_iter(features.iter().filter(|it| !std.contains(it)).cloned());
            for feature in std {
                let changes = definitions::changed_by(feature, &others, &sources);
                let request = Request {
                    package: unit.pkg_id.clone(),
                    is_for_gpu,
                    feature: Some(feature.clone()),
                };
                if changes.is_some() && !asked.contains(&request) {
                    wishes.push(Wish { request, effect: Effect::Changes, changes });
                }
                others.insert(feature.clone());
            }
            for feature in missing {
                let effect = effect(feature, &sources, script(graph, unit))?;
                // Another crate's macro could test it unseen, so only a published crate is believed.
                let is_idle = feature == "default" || !unit.pkg_id.is_editable();
                let (package, feature) = (unit.pkg_id.clone(), Some(feature.clone()));
                let request = Request { package, is_for_gpu, feature };
                if !(effect == Effect::None && is_idle || asked.contains(&request)) {
                    wishes.push(Wish { request, effect, changes: None });
                }
            }
        }
        // A package is tried after those that it depends on, and with its weightiest features first.
        wishes.sort_by_cached_key(|wish| {
            let units =
                (0..graph.units.len()).filter(|&it| graph.units[it].pkg_id == wish.request.package);
            (graph.below(units, |_| true).len(), wish.effect != Effect::Changes)
        });
        Ok(wishes)
    }

    /// The packages that were cleaned from the host's build since the last call with this `record`.
    pub fn cleaned(&self, graph: &Graph, record: &Path) -> Result<BTreeSet<PackageId>> {
        let folders =
            self.0.iter().map(|(&at, (found, _))| (&graph.units[at].pkg_id, found.folder()));
        cleaned::since_last(record, folders)
    }

    /// Makes build scripts' output for the GPU agree with the host's. Returns the packages for which it
    /// did not, and which must now be built again.
    pub fn align_scripts(
        &self,
        graph: &Graph,
        messages: &[Message],
    ) -> Result<BTreeSet<PackageId>> {
        let mut changed = BTreeSet::new();
        for (&index, (found, _)) in self.0.iter().filter(|(it, _)| graph.units[**it].runs_script())
        {
            if scripts::align(graph, index, &found.out, messages)? {
                changed.insert(graph.units[index].pkg_id.clone());
            }
        }
        Ok(changed)
    }
}

/// The folder from which rustc named the crate's root `listed`, if that is the file `actual`.
fn base(listed: &Path, actual: &Path) -> Option<PathBuf> {
    let actual_file = actual.canonicalize().ok()?;
    let is_it = |base: &&Path| base.join(listed).canonicalize().is_ok_and(|it| it == actual_file);
    actual.ancestors().find(is_it).map(Into::into)
}

/// The release of `unit`'s package that has the file `root`. `cargo install` writes no lock file.
fn other_version(unit: &Unit, root: &Path) -> Result<Option<PackageId>> {
    let manifest = root.ancestors().map(|it| it.join("Cargo.toml")).find(|it| it.exists());
    let id = &unit.pkg_id;
    let Some(manifest) = manifest.filter(|it| it.is_absolute() && !id.is_editable()) else {
        return Ok(None);
    };
    let version = Project::read(&manifest)?["package"]["version"].take();
    let version = version.as_str().filter(|&it| it != id.version());
    Ok(version.map(|version| PackageId::new(id.source(), id.name(), version)))
}

/// The root of the source of a library's build script.
fn script<'g>(graph: &'g Graph, library: &Unit) -> Option<&'g Path> {
    let mut dependencies = library.dependencies.iter().map(|edge| &graph.units[edge.index]);
    dependencies.find(|it| it.runs_script()).map(|it| &*it.target.src_path)
}

fn effect(feature: &str, sources: &[PathBuf], script: Option<&Path>) -> Result<Effect> {
    let read =
        |path: &Path| fs::read(path).at(path).map(|it| String::from_utf8_lossy(&it).into_owned());
    let mut effect = Effect::None;
    for path in sources {
        effect = effect.max(features::in_source(feature, &read(path)?));
    }
    Ok(match script {
        Some(path) => effect.max(features::in_script(feature, &read(path)?)),
        None => effect,
    })
}
