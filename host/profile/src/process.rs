//! The profile of this process.

use std::io::{self, Write};
use std::path::{self, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, fs, mem, process};

use parking_lot::Mutex;
use ruddle_emu::{Module, Options, PROFILE_VARIABLE, Report};

use crate::estimates::Estimates;
use crate::{Profile, Sources};

static PROFILE: LazyLock<Mutex<Profile>> = LazyLock::new(Mutex::default);
static FOLDER: OnceLock<PathBuf> = OnceLock::new();
/// They are kept only if the variable asks for estimates.
static ESTIMATES: OnceLock<Mutex<Estimates>> = OnceLock::new();

/// Adds a launch of a module's kernel at `index`, and takes the counts out of its report.
pub fn add(module: &Module, index: usize, report: &mut Report) {
    if let Some(counts) = report.profile.take()
        && let Some(kernel) = module.kernels().nth(index)
    {
        PROFILE.lock().add(&kernel.name, module.bytes(), 1, report.is_sample, counts);
    }
    if let Some((estimate, all)) = report.estimate.as_ref().zip(ESTIMATES.get()) {
        all.lock().add(estimate);
    }
}

/// The launches since the last call.
pub fn take() -> Profile {
    mem::take(&mut PROFILE.lock())
}

/// If the variable names a folder, makes that, and has the profile saved there when the process ends. That comes after whatever is
/// registered later, such as a wait for unfinished work. If a variable asks for estimates, they are printed then.
pub fn save_at_exit() -> Result<(), String> {
    if Options::from_env().is_ok_and(|it| it.estimate) && ESTIMATES.set(Mutex::default()).is_ok() {
        // SAFETY: the C library runs the handler before it unloads the code, if it ever does.
        unsafe { libc::atexit(print_estimates) };
    }
    let Some(folder) = env::var_os(PROFILE_VARIABLE).filter(|it| !it.is_empty()) else {
        return Ok(());
    };
    // The program may change its folder before it ends.
    let made = fs::create_dir_all(&folder).and_then(|()| path::absolute(&folder));
    let folder = made.map_err(|cause| {
        format!("{PROFILE_VARIABLE} is {folder:?}, which cannot be a folder: {cause}")
    })?;
    if FOLDER.set(folder).is_ok() {
        // SAFETY: the C library runs the handler before it unloads the code, if it ever does.
        unsafe { libc::atexit(save) };
    }
    Ok(())
}

extern "C" fn print_estimates() {
    // There is nowhere else to say that stderr is closed.
    let _ = ESTIMATES.get().map(|it| it.lock().summarise(&mut io::stderr().lock()));
}

extern "C" fn save() {
    let (profile, Some(folder)) = (take(), FOLDER.get()) else { return };
    if profile.kernels().is_empty() {
        return;
    }
    let (path, mut stderr) =
        (folder.join(format!("{}.counts", process::id())), io::stderr().lock());
    // There is nowhere else to say that stderr is closed.
    let _ = profile.summarise(&mut stderr, &mut Sources::around([folder.as_path()]));
    let _ = match profile.save(&path) {
        Ok(()) => writeln!(
            stderr,
            "ruddle: for the whole profile as a page, run: ruddle profile {path:?}"
        ),
        Err(cause) => writeln!(stderr, "ruddle: the profile was not saved as {path:?}: {cause}"),
    };
}
