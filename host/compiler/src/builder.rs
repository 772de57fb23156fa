//! The whole route from a crate to a bundle, and the cache that lets most of it be skipped.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use ruddle_object::{Bundle, Ptx, TargetId};

use crate::bitcode::Compiler;
use crate::cache::{self, hash};
use crate::cargo::Inputs;
use crate::error::At;
use crate::host::Host;
use crate::target::Vendor;
use crate::{Error, Remedy, Result, Target, Toolchain, link};

/// Within a crate's folder, the code that was linked from each of its recent builds.
const LINKED: &str = ".linked";

/// A package whose library holds kernels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Crate {
    /// The package's name.
    pub name: String,
    /// Its `Cargo.toml`.
    pub manifest: PathBuf,
    /// Every feature to enable; `default` is not implied.
    pub features: Vec<String>,
}

impl Crate {
    /// The package called `name`, with no features.
    pub fn new(name: impl Into<String>, manifest: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), manifest: manifest.into(), features: Vec::new() }
    }
}

/// What a build made. The next build of a crate of that name replaces the files, perhaps from another
/// process, so take the bytes from here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The bundle of all targets, as it was written to `bundle_path`.
    pub bundle: Vec<u8>,
    /// Where the bundle is.
    pub bundle_path: PathBuf,
    /// Each target's code object or PTX, which lies beside the bundle.
    pub files: Vec<(Target, PathBuf)>,
    /// What was written to each of `files`.
    pub code: Vec<Vec<u8>>,
    /// The files whose change would make it stale.
    pub sources: Vec<PathBuf>,
    /// The environment variables whose change would.
    pub variables: Vec<String>,
}

/// Builds kernel crates into one directory, which is also its cache.
#[derive(Clone, Debug)]
pub struct Builder {
    directory: PathBuf,
    toolchain: Toolchain,
    annotates: bool,
    remedies: Vec<Remedy>,
}

impl Builder {
    /// A builder that writes `<directory>/<crate>/`: `<processor>.co`, `kernels.ptx` and
    /// `kernels.bundle`. PTX for a newer card is named as `sm_80.ptx` is.
    pub fn new(directory: impl Into<PathBuf>, toolchain: Toolchain) -> Self {
        Self {
            directory: directory.into(),
            toolchain,
            annotates: true,
            remedies: Remedy::ALL.into(),
        }
    }

    /// Leaves out source lines and the record of atomics and fences, so that a test can show that
    /// they change no instruction.
    #[doc(hidden)]
    pub fn without_annotations(self) -> Self {
        Self { annotates: false, ..self }
    }

    /// Leaves out remedies for LLVM's faults, so that a test can show that the faults are still there.
    #[doc(hidden)]
    pub fn without_remedies(mut self, remedies: &[Remedy]) -> Self {
        self.remedies.retain(|remedy| !remedies.contains(remedy));
        self
    }

    /// Brings `krate` up to date for `targets`, with release settings. rustc's messages go to stderr
    /// as it wrote them. Builds from several processes take turns.
    pub fn build(&self, krate: &Crate, targets: &[Target]) -> Result<Built> {
        self.build_for(None, krate, targets)
    }

    /// As [`build`](Self::build), but with what `host` was built with, if there is one.
    pub(crate) fn build_for(
        &self,
        host: Option<&Host>,
        krate: &Crate,
        targets: &[Target],
    ) -> Result<Built> {
        let mut targets = targets.to_vec();
        targets.sort_by_key(|target| target.rank());
        targets.dedup();
        let krate = &Crate { manifest: absolute(&krate.manifest)?, ..krate.clone() };
        let directory = absolute(&self.directory)?;
        let compiler = Compiler::new(krate, host, &self.toolchain, &directory.join(".cargo"))?;
        let (mut read, folder) = (Inputs::default(), directory.join(&krate.name));
        let (mut ptx, amd): (Vec<_>, Vec<_>) = targets.into_iter().partition(|it| it.is_ptx());
        let mut compile = |vendor, targets: &[Target]| {
            (!targets.is_empty()).then(|| compiler.compile(vendor, &mut read)).transpose()
        };
        let link = |bitcode: Option<Vec<u8>>, targets: &[Target]| {
            bitcode.map_or(Ok(Vec::new()), |it| self.link(krate, &folder, &it, targets))
        };
        let for_amd = compile(Vendor::Amd, &amd)?;
        let _turn = cache::lock(&folder)?;
        // rustc keeps only one core busy, so AMD's code is linked meanwhile.
        let linked = thread::scope(|scope| -> Result<_> {
            let first = scope.spawn(|| link(for_amd, &amd));
            let for_nvidia = compile(Vendor::Nvidia, &ptx)?;
            ptx.extend(for_nvidia.iter().flat_map(|it| link::newer_ptx(it)).map(Target::of_ptx));
            let second = link(for_nvidia, &ptx);
            Ok([first.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?, second?]
                .concat())
        })?;
        let targets = [amd, ptx].concat();
        let mut bundle = Bundle::default();
        for (target, bytes) in targets.iter().zip(&linked) {
            match target.ptx() {
                None => bundle.add_object(TargetId::new(target.processor()), bytes),
                Some(ptx) => bundle.add_ptx(ptx, bytes),
            }
        }
        let (bundle, bundle_path) = (bundle.to_bytes(), folder.join("kernels.bundle"));
        let files = Vec::from_iter(targets.iter().map(|&it| (it, code_path(&folder, it))));
        for ((_, path), bytes) in files.iter().zip(&linked) {
            cache::replace(path, bytes)?;
        }
        cache::replace(&bundle_path, &bundle)?;
        cache::prune(&folder.join(LINKED))?;
        let (sources, variables) = (Vec::from_iter(read.files), Vec::from_iter(read.variables));
        Ok(Built { bundle, bundle_path, files, code: linked, sources, variables })
    }

    /// Each target's code, which is kept under the hash of all that decides it.
    fn link(
        &self,
        krate: &Crate,
        folder: &Path,
        bitcode: &[u8],
        targets: &[Target],
    ) -> Result<Vec<Vec<u8>>> {
        let Self { annotates, remedies, toolchain, .. } = self;
        let settings = hash((toolchain.version(), bitcode, annotates, remedies, link::source()));
        let entry = cache::entry(&folder.join(LINKED), settings)?;
        let prepared = OnceLock::new();
        let link = |&target: &Target| {
            let kept = code_path(&entry, target);
            if !kept.exists() {
                // A link that is cut short must leave nothing under the final name.
                let product = kept.with_extension("new");
                let prepare =
                    || link::prepare(bitcode, target.vendor(), *annotates, remedies, toolchain);
                (prepared.get_or_init(prepare).as_ref().map_err(String::clone))
                    .and_then(|it| link::link(it, target, remedies, toolchain, &product))
                    .map_err(|cause| Error::Link { name: krate.name.clone(), target, cause })?;
                fs::rename(&product, &kept).at(&kept)?;
            }
            fs::read(&kept).at(&kept)
        };
        in_parallel(targets, link).into_iter().collect()
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).at(path)
}

fn code_path(folder: &Path, target: Target) -> PathBuf {
    folder.join(match target.ptx() {
        None => format!("{target}.co"),
        Some(Ptx::Sm75) => "kernels.ptx".into(),
        Some(_) => format!("{target}.ptx"),
    })
}

/// `items.map(work)`, on every core.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(items.len());
    let mut done: Vec<_> = thread::scope(|scope| {
        // LLVM recurses as deeply as on rustc's own threads.
        let spawn = |_| thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, worker);
        let workers: Vec<_> =
            (0..threads).map(spawn).map(|thread| thread.expect("a thread starts")).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined.flat_map(|done| done.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}
