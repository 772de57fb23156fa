//! rustc's half of the work: a crate and all it depends on, as one unoptimised LLVM module.

mod plan;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use self::plan::{Plan, requests};
use crate::cache::{self, hash};
use crate::cargo::{
    Caller, Cargo, Graph, Inputs, Listing, Outcome, PackageId, Project, Request, Root, Settings,
};
use crate::error::At;
use crate::host::{Host, Wish};
use crate::target::Vendor;
use crate::{Crate, Error, Result, Toolchain};

const RUSTC_FLAGS: &[&str] = &[
    // LLVM must not run before the link step has marked functions `convergent`.
    "-Cno-prepopulate-passes",
    // This pass copies a barrier into both arms of a branch.
    "-Zmir-enable-passes=-JumpThreading",
    // These empty and then drop the first block of a loop that begins with another loop. That makes
    // one loop of the two, in which other lanes are together.
    "-Zmir-enable-passes=-RemoveZsts,-DeadStoreElimination-initial,-DeadStoreElimination-final",
    "-Zmir-enable-passes=-SimplifyLocals-before-const-prop,-SimplifyLocals-after-value-numbering",
    "-Zmir-enable-passes=-SimplifyLocals-final,-SimplifyCfg-final,-ReferencePropagation",
    // Debug assertions would turn on the checks of `unsafe` preconditions, which test the addresses of
    // local variables, and so keep those out of registers.
    "-Zub-checks=no",
    // Inlining would make up a name for each copy of each value.
    "-Zfewer-names=yes",
];

/// Beside the root package: the features that only add to a crate, and did not compile for the GPU.
const REFUSED: &str = "refused.json";
/// Also there: when the host's builds of its packages were first made.
const BIRTHS: &str = "births.json";

/// Compiles one crate, as its host was compiled or else with release settings.
pub struct Compiler<'a> {
    krate: &'a Crate,
    host: Option<&'a Host>,
    toolchain: &'a Toolchain,
    work: PathBuf,
    caller: Caller,
    project: Project,
}

impl<'a> Compiler<'a> {
    /// The nested cargo works below `directory`.
    pub fn new(
        krate: &'a Crate,
        host: Option<&'a Host>,
        toolchain: &'a Toolchain,
        directory: &Path,
    ) -> Result<Self> {
        let caller = match host {
            Some(host) => host.caller.clone(),
            None => Caller::at(krate.manifest.with_file_name("")),
        };
        let project = match host.map(|host| host.project(toolchain)).transpose()?.flatten() {
            Some(project) => project,
            None => Project::around(&krate.manifest, &caller, toolchain)?,
        };
        Ok(Self { krate, host, toolchain, work: directory.join(toolchain.id()), caller, project })
    }

    /// The bitcode for `vendor`. What it was made from is added to `inputs`.
    pub fn compile(&self, vendor: Vendor, inputs: &mut Inputs) -> Result<Vec<u8>> {
        let mut cargo = Cargo::new(vendor, &self.caller, self.toolchain, &self.work, RUSTC_FLAGS)?;
        match self.host {
            Some(host) => cargo.environment = host.environment(),
            None if self.project.members.is_empty() => {}
            None => cargo.resolve(&self.krate.manifest)?,
        }
        let (root, package) = self.root()?;
        let record = root.folder.join(REFUSED);
        let kept = cache::read(&record)?.and_then(|text| serde_json::from_str(&text).ok());
        let mut refused: BTreeSet<Request> = kept.unwrap_or_default();
        let outcome = loop {
            let plan = self.plan(&cargo, &root, &package, &refused)?;
            let outcome = self.build(&cargo, &root, &plan)?;
            if outcome.is_success {
                break outcome;
            }
            let Some(request) = self.blame(&cargo, &root, &plan, &outcome)? else {
                eprint!("{}", outcome.log);
                let features = Vec::from_iter(plan.wishes.iter().filter_map(Wish::name));
                if !features.is_empty() {
                    eprintln!("note: the program turns on {}", features.join(", "));
                }
                return Err(Error::Compile {
                    name: self.krate.name.clone(),
                    triple: vendor.triple(),
                });
            };
            refused.insert(request);
            // The user may yet mend a package of their own.
            let lasting = Vec::from_iter(refused.iter().filter(|it| it.package.folder().is_none()));
            cache::replace(&record, json!(lasting).to_string().as_bytes())?;
        };
        eprint!("{}", outcome.log);

        let module = cargo.module(&outcome)?;
        let (last, others) = outcome.messages.split_last().expect("it names the module");
        inputs.add(last, Some(Listing::read(&module.with_extension("d"))?))?;
        for message in others {
            inputs
                .add(message, message.filenames.first().map(|it| Listing::of(it)).transpose()?)?;
        }
        let governing = [self.project.root.join("Cargo.toml"), self.project.lock_file()];
        inputs.files.extend(governing.into_iter().filter(|it| it.exists()));
        inputs.files.retain(|file| !cargo.own_folders().iter().any(|it| file.starts_with(it)));
        fs::read(&module).at(&module)
    }

    /// The root package, and how to name the kernel crate to cargo.
    fn root(&self) -> Result<(Root<'_>, String)> {
        let manifest = &self.krate.manifest;
        let features = Vec::from_iter(self.features().filter(|it| !it.contains('/')));
        let downloaded = self.host.map(|host| host.download(&self.project)).transpose()?.flatten();
        let (kernels, package) = match downloaded {
            Some(package) => (Root::dependency(&package, features), package.as_str().into()),
            None => {
                let name = Project::read(manifest)?["package"]["name"].take();
                let path = manifest.with_file_name("");
                let kernels = json!({
                    "package": name,
                    "path": path.to_string_lossy(),
                    "features": features,
                    "default-features": false,
                });
                (kernels, PackageId::specify(&path, name.as_str().unwrap_or_default()))
            }
        };
        let folder = self.work.join("roots").join(format!("{:016x}", hash(manifest)));
        let inherits = if self.host.is_some_and(Host::is_dev) { "dev" } else { "release" };
        Ok((Root { folder, project: &self.project, kernels, inherits }, package))
    }

    /// Builds, and again if a build script's output had to be brought in line with the host's.
    fn build(&self, cargo: &Cargo, root: &Root, plan: &Plan) -> Result<Outcome> {
        root.write(&requests(&plan.wishes), &self.settings(&plan.graph)?)?;
        let package = &plan.graph.units[plan.graph.root()].pkg_id;
        for package in plan.pairs.cleaned(&plan.graph, &root.folder.join(BIRTHS))? {
            cargo.clean(root, &package)?;
        }
        let mut changed = BTreeSet::new();
        loop {
            let outcome = cargo.build(root, package)?;
            let now = plan.pairs.align_scripts(&plan.graph, &outcome.messages)?;
            if now.is_empty() {
                return Ok(outcome);
            }
            if now.is_subset(&changed) {
                let name = now.first().map_or("", PackageId::name);
                return Err(Error::Host(format!(
                    "the build script of `{name}` runs again at every build, and gives the GPU \
                     something else than it gave the host"
                )));
            }
            changed.extend(now);
        }
    }

    /// What each package that runs on the GPU, or is the user's own, is compiled with.
    fn settings(&self, graph: &Graph) -> Result<BTreeMap<String, Settings>> {
        let profile = self.host.map(|it| it.profile(&self.project, self.toolchain)).transpose()?;
        let (common, mut all) = (graph.common(), BTreeMap::new());
        let kernels = &graph.units[graph.root()].pkg_id;
        for (index, unit) in graph.units.iter().enumerate() {
            let (package, is_common) = (&unit.pkg_id, common.contains(&index));
            let folder = package.folder();
            if !unit.is_library() || !unit.is_for_gpu() && (is_common || folder.is_none()) {
                continue;
            }
            let mut settings = match self.host.zip(profile.as_ref()).filter(|_| !is_common) {
                Some((host, _)) if package == kernels => host.own_settings()?,
                Some((host, profile)) => host.settings(profile, package),
                None => Settings::default(),
            };
            if !is_common {
                // The link step reads the fields of kernels' items from this.
                settings
                    .flags
                    .extend(["-Cdebuginfo=2", "-Zinline-mir-preserve-debug=no"].map(Into::into));
            }
            let (name, version) = (package.name(), package.version());
            if let Some(folder) = folder {
                // So `file!()` and panics name a file as on the host, wherever the project is.
                if folder.starts_with(&self.project.root) && !self.project.members.is_empty() {
                    let root = self.project.root.display();
                    settings.flags.push(format!("--remap-path-prefix={root}="));
                }
                settings.flags.push(format!("-Cmetadata=ruddle-{name}-{version}"));
            }
            // Cargo refuses two spellings for one package, and its configuration may have the short one.
            let has_namesake =
                graph.units.iter().any(|it| it.pkg_id.name() == name && it.pkg_id != *package);
            all.insert(if has_namesake { package.as_str() } else { name }.to_owned(), settings);
        }
        Ok(all)
    }
}
