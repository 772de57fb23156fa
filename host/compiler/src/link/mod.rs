//! The link step: rustc's module in, one target's code out.
//!
//! rustc cannot express scoped fences, shared memory or launch bounds, so `ruddle-device` calls
//! undefined marker functions, all named `__ruddle.…`, and this step gives them their meaning.

mod annotations;
mod atomics;
mod branches;
mod call_graph;
mod casts;
mod coarse;
mod context;
mod convergence;
mod destination;
mod features;
mod folds;
mod globals;
mod inline;
mod inputs;
mod instances;
mod kernels;
mod markers;
mod math;
mod object_file;
mod panics;
mod prepare;
mod releases;
mod remedies;
mod scratch;
mod signatures;
mod sites;
mod stack;
mod symbols;
mod unpacking;
mod unroll;
mod wgmma;

use std::fs;
use std::path::Path;

use include_dir::{Dir, File, include_dir};
pub use markers::newer_ptx;
pub use prepare::{Prepared, prepare};
pub use remedies::Remedy;

use crate::llvm::{Context, Llvm, Machine, Value};
use crate::{Target, Toolchain, command};

/// All the source that decides what this step makes. A cached result is stale once this changes.
pub fn source() -> Vec<&'static [u8]> {
    static FOLDERS: [Dir; 3] = [
        include_dir!("$CARGO_MANIFEST_DIR/src/layouts"),
        include_dir!("$CARGO_MANIFEST_DIR/src/link"),
        include_dir!("$CARGO_MANIFEST_DIR/src/llvm"),
    ];
    let (mut folders, mut files) =
        (Vec::from_iter(&FOLDERS), vec![&include_bytes!("../target.rs")[..]]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(folder.files().map(File::contents));
    }
    files
}

/// The address spaces, which both vendors number alike.
const GLOBAL: u32 = 1;
const SHARED: u32 = 3;

/// LLVM threads no jumps for a GPU, but Rust needs it: otherwise an `Option` stays a value that is made
/// and then tested, a `for` loop has no known count, and so nothing is unrolled. It copies no block that
/// has a `convergent` call, so barriers and what lanes do together stay where they are. With
/// `simplifycfg` before it, local arrays stay in memory.
const THREAD: &str = "globaldce,cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,jump-threading))";
/// O3 looks for bounds checks that follow from ranges or from each other only before it unrolls.
const OPTIMISE: &str =
    "globaldce,default<O3>,function(correlated-propagation,constraint-elimination)";
const TIDY: &str = "always-inline,function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,infer-address-spaces),globaldce";

/// Writes a code object or PTX to `product`.
pub fn link(
    prepared: &Prepared,
    target: Target,
    remedies: &[Remedy],
    toolchain: &Toolchain,
    product: &Path,
) -> Result<(), String> {
    let llvm = Llvm::of(toolchain)?;
    llvm.blame_fatal_errors_on(target);
    let _options = llvm.hold_options(remedies::options(remedies));
    let (context, machine) = (Context::new(llvm), Machine::new(llvm, target)?);
    let (module, mut signatures) = (context.parse(&prepared.bitcode)?, prepared.signatures.clone());

    kernels::fix_blocks(&module, &mut signatures, target)?;
    machine.run(&module, "globaldce")?;
    markers::describe(&module, target)?;
    let kernels = kernels::declare(&module, &signatures, target)?;
    globals::check_crates(&module, &kernels, &signatures)?;
    kernels::retarget(&module, target);
    machine.run_generically(&module, THREAD)?;
    kernels::bound_indices(&module, &kernels);
    convergence::free_tests(&module, &machine)?;
    kernels::tell_threads(&module, &kernels)?;
    unroll::run(&module, &machine)?;
    if !prepared.annotates {
        module.strip_debug_info();
    }
    convergence::answer(&module, &machine, &kernels, target)?;
    sites::number(&module, target)?;
    machine.run(&module, OPTIMISE)?;

    // They have served, and one about a local array's address would keep it out of registers.
    module.calls_of("llvm.assume").into_iter().for_each(Value::erase_call);
    convergence::enforce(&module, &machine, &kernels, target)?;
    if target.is_ptx() {
        convergence::align_barriers(&module, &machine, &kernels, target)?;
    }
    sites::look_up(&module, &machine, &kernels, target)?;
    let calls = call_graph::CallGraph::new(&module);
    let reporting = panics::merge(&module, &machine, &kernels, &calls, target)?;
    machine.run(&module, TIDY)?;
    coarse::mark(&module, &kernels, &mut signatures);
    let globals = globals::publish(&module, &signatures)?;
    if !target.is_ptx() {
        inputs::forget_findings(&module);
        // Finds the registers and hidden arguments that each kernel can do without.
        machine.run(&module, "amdgpu-attributor")?;
        inputs::decline_unused(&module);
        if remedies.contains(&Remedy::Branches) {
            branches::separate(&module);
        }
        folds::avoid(&module, remedies);
        if remedies.contains(&Remedy::Quiet) {
            folds::quiet_extremes(&module);
        }
        if remedies.contains(&Remedy::Traps) {
            folds::follow_traps(&module);
        }
        features::withhold(&module, remedies);
        for function in module.functions() {
            function.sort_blocks();
            if remedies.contains(&Remedy::Edges) {
                function.separate_from_phis(&module);
            }
        }
    } else {
        folds::avoid_in_ptx(&module, remedies);
    }
    symbols::check(&module, &kernels, target)?;
    let stacks = stack::Stacks::new(&module, &kernels, &calls);
    symbols::normalise(&module, &kernels, &globals);
    let stacks = stacks.ask_for_frames(&module, target)?;
    let script = target
        .amd()
        .filter(|_| prepared.annotates)
        .map(|it| annotations::write(&module, it.wave_size()));
    if remedies.contains(&Remedy::Releases) {
        releases::mend(&module, target);
    }
    if !target.is_ptx() {
        signatures::add_section(&module, &signatures.to_string())?;
    }
    module.verify()?;
    let code = stacks.size(machine.emit(&module)?)?;
    let code = destination::declare(code, &reporting, target)?;

    let write = |path: &Path, bytes: &[u8]| {
        fs::write(path, bytes).map_err(|cause| format!("{}: {cause}", path.display()))
    };
    let demanding = signatures.kernels.iter().filter(|it| it.no_scratch);
    let demanding = Vec::from_iter(demanding.map(|it| it.symbol.clone()));
    if target.is_ptx() {
        let code = match remedies.contains(&Remedy::Unpacking) {
            true => unpacking::shift_instead(&String::from_utf8_lossy(&code)).into_bytes(),
            false => code,
        };
        scratch::refuse(&code, &demanding, target, toolchain)?;
        return write(
            product,
            &[code, ruddle_object::ptx_comments(&signatures.to_string()).into()].concat(),
        );
    }
    let [object, rules] = ["o", "ld"].map(|it| product.with_file_name(format!(".{target}.{it}")));
    write(&object, &code)?;
    write(&rules, script.unwrap_or_default().as_bytes())?;
    let mut linker = toolchain.linker();
    linker.args(["-flavor", "gnu", "-shared", "--no-undefined", "--script"]).arg(rules);
    command::output(linker.arg("-o").arg(product).arg(object)).map_err(|it| it.to_string())?;
    if demanding.is_empty() {
        return Ok(());
    }
    let code = fs::read(product).map_err(|cause| format!("{}: {cause}", product.display()))?;
    scratch::refuse(&code, &demanding, target, toolchain)
}
