//! The host's build of a kernel crate, which its kernels follow.
//!
//! All of this runs below the compiler that expands `embed_kernels!`. That compiler's arguments give the
//! crate's own settings and the very files of its dependencies, and cargo's fingerprints of those files
//! give the rest.

mod cleaned;
mod configured;
mod definitions;
mod features;
mod fingerprints;
mod pairs;
mod probe;
mod profile;
mod record;
mod request;
mod scripts;
mod tokens;

use std::env;
use std::path::{Path, PathBuf};

pub use self::features::Effect;
pub use self::pairs::{Pairs, Wish};
use self::profile::Profile;
pub use self::record::Record;
use crate::cargo::{Caller, PackageId, Project, Settings, script_output};
use crate::command::values;
use crate::{Crate, Error, Result, Toolchain, cache};
use ruddle_toolchain::cargo_home;

pub struct Host {
    pub caller: Caller,
    /// The compiler's.
    arguments: Vec<String>,
    krate: Crate,
    version: String,
    /// The `OUT_DIR` of the crate's build script.
    out: PathBuf,
    record: Record,
}

impl Host {
    fn new(arguments: Vec<String>) -> Result<Self> {
        let variable = |name| {
            env::var(name)
                .map_err(|cause| Error::Host(format!("{name}, which cargo sets: {cause}")))
        };
        let mut krate = Crate::new(variable("CARGO_PKG_NAME")?, variable("CARGO_MANIFEST_PATH")?);
        let features = values(&arguments, "--cfg").filter_map(|it| it.strip_prefix("feature="));
        krate.features = features.map(|it| it.trim_matches('"').into()).collect();
        let out = PathBuf::from(variable("OUT_DIR")?);
        let caller = Caller::above().unwrap_or_else(|| {
            let shell = env::var_os("PWD").map(PathBuf::from).filter(|it| it.is_dir());
            Caller::at(shell.unwrap_or_else(|| krate.manifest.with_file_name("")))
        });
        let (version, record) = (variable("CARGO_PKG_VERSION")?, Record::read(&out)?);
        Ok(Self { caller, arguments, krate, version, out, record })
    }

    /// `<target>/<profile>`, which cargo tells nobody. `OUT_DIR` is in its folder `build`.
    fn profile_folder(&self) -> &Path {
        fingerprints::profile_folder(&self.out).unwrap_or(&self.out)
    }

    /// The program's workspace, if cargo builds one.
    pub fn project(&self, toolchain: &Toolchain) -> Result<Option<Project>> {
        let Some(manifest) = self.caller.manifest() else { return Ok(None) };
        let project = Project::around(&manifest, &self.caller, toolchain)?;
        // An alias can hide the manifest from us.
        Ok((!project.sources(&self.krate.name, &self.version)?.is_empty()).then_some(project))
    }

    /// The kernel crate, if `project` has it from a registry or a git repository.
    pub fn download(&self, project: &Project) -> Result<Option<PackageId>> {
        let Crate { name, manifest, .. } = &self.krate;
        let is_vendored = manifest.with_file_name(".cargo-checksum.json").exists();
        let is_download = is_vendored || manifest.starts_with(cargo_home());
        Ok(match &project.sources(name, &self.version)?[..] {
            [Some(source)] if is_download => {
                // A lock file ends a repository's URL with the commit.
                let source = source.split('#').next().unwrap_or_default();
                Some(PackageId::new(source, name, &self.version))
            }
            _ => None,
        })
    }

    /// Whether build scripts should see a profile that descends from `dev`.
    pub fn is_dev(&self) -> bool {
        self.record.profile == "debug" && !self.record.settings.is_release
    }

    /// Whether the build script said that kernels go without this.
    pub fn keeps(&self, wish: &Wish) -> bool {
        wish.name().is_some_and(|name| self.record.settings.host_only.contains(&name))
    }

    /// What the nested cargo cannot learn from the caller's environment and configuration.
    pub fn environment(&self) -> Vec<(String, String)> {
        let mut variables = vec![("CARGO_BUILD_JOBS".to_owned(), self.record.jobs.clone())];
        // Cargo tells build scripts of the `--cfg`s that are for all crates, and ours are not.
        for cfg in values(&self.record.rustflags, "--cfg") {
            let (name, value) = cfg.split_once('=').unwrap_or((cfg, ""));
            let name = format!("CARGO_CFG_{}", name.trim().to_uppercase());
            let value = value.trim().trim_matches('"');
            match variables.iter_mut().find(|(known, _)| *known == name) {
                Some((_, list)) => *list = format!("{list},{value}"),
                None => variables.push((name, value.into())),
            }
        }
        variables
    }

    pub fn profile(&self, project: &Project, toolchain: &Toolchain) -> Result<Profile> {
        let folder = self.profile_folder().file_name().unwrap_or_default().to_string_lossy();
        // Two pairs of profiles share a folder.
        let name =
            match (self.caller.values("--profile").last(), &*folder, self.caller.subcommand()) {
                (Some(name), ..) => name,
                (_, "debug", "test" | "t") => "test",
                (_, "debug", _) => "dev",
                (_, "release", "bench") => "bench",
                (_, name, _) => name,
            };
        Profile::find(name, project, &self.caller, toolchain)
    }

    fn has_assertions(&self) -> bool {
        let level = codegen(&self.arguments, "opt-level");
        switch(&self.arguments, "debug-assertions")
            .unwrap_or(level.is_none_or(|it| it == "0") && !self.arguments.contains(&"-O".into()))
    }

    /// What the kernel crate is being compiled with.
    pub fn own_settings(&self) -> Result<Settings> {
        let assertions = self.has_assertions();
        let overflow = switch(&self.arguments, "overflow-checks").unwrap_or(assertions);
        // The build script runs for the GPU too, and may choose otherwise there.
        let output = cache::read(&script_output(&self.out))?.unwrap_or_default();
        let is_scripted = |cfg: &str| {
            output.lines().any(|it| it.trim_end().ends_with(&format!(":rustc-cfg={cfg}")))
        };
        let cfgs = values(&self.arguments, "--cfg");
        let cfgs = cfgs.filter(|it| !it.starts_with("feature=") && !is_scripted(it));
        Ok(self.with_checks(assertions, overflow, cfgs.chain(self.cfgs())))
    }

    /// What one of its dependencies was compiled with.
    pub fn settings(&self, profile: &Profile, package: &PackageId) -> Settings {
        let flags = &self.record.rustflags;
        let (assertions, overflow) = profile.checks(package);
        let flagged = switch(flags, "debug-assertions");
        // Cargo names overflow checks only where they differ from the assertions, which they follow.
        let unnamed = flagged.filter(|_| overflow == assertions);
        let overflow = switch(flags, "overflow-checks").or(unnamed).unwrap_or(overflow);
        self.with_checks(flagged.unwrap_or(assertions), overflow, self.cfgs())
    }

    fn cfgs(&self) -> impl Iterator<Item = &str> {
        values(&self.record.rustflags, "--cfg")
    }

    fn with_checks<'a>(
        &self,
        assertions: bool,
        overflow: bool,
        cfgs: impl Iterator<Item = &'a str>,
    ) -> Settings {
        let follows = !self.record.settings.is_release;
        Settings {
            debug_assertions: assertions && follows,
            overflow_checks: overflow && follows,
            flags: cfgs.map(|cfg| format!("--cfg={cfg}")).collect(),
        }
    }
}

/// The last value that rustc's `flags` give to one of its `-C` options.
fn codegen<'a>(flags: &'a [String], name: &str) -> Option<&'a str> {
    let options = values(flags, "--codegen").chain(values(flags, "-C"));
    let options = options.map(|option| option.split_once('=').unwrap_or((option, "yes")));
    options.filter(|(it, _)| it.replace('_', "-") == name).last().map(|(_, value)| value)
}

fn switch(flags: &[String], name: &str) -> Option<bool> {
    codegen(flags, name).map(|value| matches!(value, "y" | "yes" | "on" | "true"))
}
