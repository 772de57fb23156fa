//! Starts a project with one kernel. This is `ruddle new`, and the program `ruddle-new`.

mod origin;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use ruddle_toolchain::{Toolchain, printed};

use self::origin::Origin;

/// In these, `CRATE` stands for the library's name.
const SOURCES: [(&str, &str); 3] = [
    ("build.rs", include_str!("template/build.rs.in")),
    ("src/lib.rs", include_str!("template/lib.rs.in")),
    ("src/main.rs", include_str!("template/main.rs.in")),
];
/// Cargo reads a profile only from a workspace's root.
const PROFILE: &str = "
# The emulator is many times slower without this.
[profile.dev.package.ruddle-emu]
opt-level = 3
debug = false
debug-assertions = false
overflow-checks = false
";

/// What the command line gives.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The folder to make
    folder: PathBuf,
    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Depend on Ruddle in this git repository [default: wherever this command was installed from]
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Depend on Ruddle in this checkout
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

/// Makes the project. `package` is that of the running program, by which cargo knows where that was installed from.
pub fn run(Options { folder, name, git, path }: Options, package: &str) -> Result<()> {
    let origin = match (git, path) {
        (Some(url), _) => Origin::Git { url, commit: None },
        (_, Some(path)) => Origin::checkout(&path)?,
        _ => Origin::own(package),
    };
    let name = name.or_else(|| Some(folder.file_name()?.to_str()?.into()));
    let name = name.context("the folder gives no name for the package; give one with --name")?;
    let library = name.replace('-', "_");
    let is_taken =
        matches!(&*library, "core" | "std" | "ruddle" | "ruddle_device" | "ruddle_build");
    ensure!(!is_taken, "the project uses a crate called `{name}`; give another name with --name");
    ensure!(!folder.exists(), "{} exists already", folder.display());
    let toolchain = Toolchain::install()?;

    // Cargo checks the name, and sees to version control and to any workspace above.
    let program = env::var_os("CARGO").unwrap_or("cargo".into());
    let mut cargo = Command::new(&program);
    cargo.args(["new", "--quiet", "--lib", "--edition=2024", &format!("--name={name}"), "--"]);
    let status = cargo.arg(&folder).status().context("cargo cannot be run")?;
    ensure!(status.success(), "cargo could not make {}", folder.display());
    for (file, text) in SOURCES {
        write(&folder.join(file), &text.replace("CRATE", &library))?;
    }
    let mut cargo = Command::new(program);
    cargo.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(&folder);
    let root = printed(&mut cargo).map_err(|cause| anyhow!("cargo finds no workspace: {cause}"))?;
    let root = Path::new(&root).with_file_name("");
    let is_root = root == folder.canonicalize()?;
    let [device, runtime, build] =
        ["device/intrinsics", "host/runtime", "host/compiler"].map(|it| origin.dependency(it));
    let profile = if is_root { PROFILE } else { "" };
    let manifest = format!(
        include_str!("template/Cargo.toml.in"),
        name = name,
        device = device,
        runtime = runtime,
        build = build,
        profile = profile
    );
    write(&folder.join("Cargo.toml"), &manifest)?;

    eprintln!("Made `{name}`, whose kernels are built by {}.", toolchain.version());
    eprintln!("Go to {} and try `cargo run` and `cargo test`.", folder.display());
    if !is_root {
        eprint!("\nAdd this to {}:\n{PROFILE}", root.join("Cargo.toml").display());
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| path.display().to_string())
}
