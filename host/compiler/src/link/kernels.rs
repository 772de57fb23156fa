//! Turning the functions that `#[kernel]` exports into kernels.

use ruddle_contract::description::{Access, Bounds, ENTRY, MAX_ARGUMENT_BYTES, Passing};
use ruddle_contract::signature::{self, Parameter, Signatures};
use ruddle_object::MAX_BLOCK;

use crate::Target;
use crate::llvm::{Module, Value};

pub struct Kernel<'c> {
    pub function: Value<'c>,
    /// Its symbol.
    pub name: String,
    /// Whether its first parameter points to a rendezvous, where a panic is made known.
    pub has_rendezvous: bool,
    /// The most threads that its block has along each axis.
    pub widest: [u32; 3],
    /// The threads in its block, if that is fixed.
    pub threads: Option<u32>,
    /// The bytes of stack that it asks for.
    pub stack: Option<u32>,
}

/// The threads in the block, for code that needs them as a constant.
const THREADS: &str = "__ruddle.fixed_threads";

pub fn is_entry(symbol: &str) -> bool {
    symbol.starts_with(ENTRY)
}

/// Gives each kernel whose block follows the target its block, and drops those that have none.
pub fn fix_blocks(
    module: &Module,
    signatures: &mut Signatures,
    target: Target,
) -> Result<(), String> {
    let threads = |kernel: &signature::Kernel| kernel.blocks.get(target.rank()).copied();
    for kernel in signatures.kernels.extract_if(.., |it| threads(it) == Some(0)) {
        module.symbol(&format!("{ENTRY}{}", kernel.id)).into_iter().for_each(Value::hide);
    }
    for kernel in &mut signatures.kernels {
        let Some(max_block) = threads(kernel) else { continue };
        if max_block > MAX_BLOCK {
            let name = &kernel.symbol;
            return Err(format!(
                "kernel `{name}` has a block of {max_block} threads, and the limit is {MAX_BLOCK}"
            ));
        }
        kernel.bounds = Bounds { max_block, block: Some([max_block, 1, 1]), ..kernel.bounds };
    }
    Ok(())
}

/// Writes a kernel around each entry, with the arguments and launch bounds of its signature.
pub fn declare<'c>(
    module: &Module<'c>,
    signatures: &Signatures,
    target: Target,
) -> Result<Vec<Kernel<'c>>, String> {
    let mut text = String::new();
    for signature in &signatures.kernels {
        let (name, bytes) = (&signature.symbol, signature.argument_bytes());
        super::symbols::vacate(module, name)?;
        if bytes > MAX_ARGUMENT_BYTES {
            return Err(format!(
                "the arguments of kernel `{name}` have {bytes} bytes, and the limit is \
                 {MAX_ARGUMENT_BYTES}; pass a buffer"
            ));
        }
        text += &definition(signature, target);
    }
    module.link(&text)?;
    let kernel = |signature: &signature::Kernel| {
        let name = signature.symbol.clone();
        let has_rendezvous = signature.parameters.first().is_some_and(|it| it.kind.is_rendezvous());
        let [entry, function] =
            [&format!("{ENTRY}{}", signature.id), &name].map(|symbol| module.linked(symbol));
        entry.hide();
        entry.add_flag("alwaysinline");
        function.export();
        let Bounds { block, max_block, stack, .. } = signature.bounds;
        let (widest, threads) = (block.unwrap_or([max_block; 3]), block.map(|_| max_block));
        Kernel { function, name, has_rendezvous, widest, threads, stack }
    };
    Ok(signatures.kernels.iter().map(kernel).collect())
}

/// The entry takes a pointer and two words for each parameter.
fn definition(signature: &signature::Kernel, target: Target) -> String {
    let signature::Kernel { symbol: name, id, parameters, .. } = signature;
    let (mut arguments, mut body, mut words) = (Vec::new(), String::new(), Vec::new());
    for (index, parameter) in parameters.iter().enumerate() {
        let (value, size, align) =
            (format!("%p{index}"), parameter.item.size, parameter.item.align);
        let (mut pointer, mut lengths) = ("null".to_owned(), ["0", "0"].map(String::from));
        match parameter.passing() {
            Passing::Nothing => {}
            Passing::Integer => {
                let (bits, cast) = (8 * size, if size == 8 { "bitcast" } else { "zext" });
                arguments.push(format!("i{bits} {value}"));
                body += &format!("{value}.word = {cast} i{bits} {value} to i64\n");
                lengths[0] = format!("{value}.word");
            }
            Passing::Bytes if target.is_ptx() => {
                arguments.push(format!("ptr byval([{size} x i8]) align {align} {value}"));
                pointer = value;
            }
            Passing::Bytes => {
                arguments
                    .push(format!("ptr addrspace(4) byref([{size} x i8]) align {align} {value}"));
                body += &format!("{value}.any = addrspacecast ptr addrspace(4) {value} to ptr\n");
                pointer = format!("{value}.any");
            }
            Passing::Pointer(count) => {
                let is_constant = count > 0 && parameter.access == Access::Read;
                // These let loads pass stores, and use the scalar or the read-only cache.
                let constant = if is_constant { "noalias readonly" } else { "" };
                let present = if count > 0 { "nonnull" } else { "" };
                arguments.push(format!("ptr noundef {present} {constant} {value}"));
                for (at, length) in lengths.iter_mut().take(count as usize).enumerate() {
                    *length = format!("{value}.{at}");
                    arguments.push(format!("i64 noundef {length}"));
                }
                pointer = value;
            }
        }
        words.push(format!("ptr {pointer}, i64 {}, i64 {}", lengths[0], lengths[1]));
    }
    if !target.is_ptx() {
        body += &early_loads(parameters);
    }
    let types = vec!["ptr, i64, i64"; words.len()].join(", ");
    let (arguments, words) = (arguments.join(", "), words.join(", "));
    let convention = if target.is_ptx() { "ptx_kernel" } else { "amdgpu_kernel" };
    format!(
        "declare void @\"{ENTRY}{id}\"({types})\n\
         define {convention} void @\"{name}\"({arguments}) nounwind {} {{\n\
         {body}call void @\"{ENTRY}{id}\"({words})\nret void\n}}\n",
        bounds(signature.bounds, target)
    )
}

/// Empty assembly that uses the first few arguments. LLVM would load each where it is needed, which
/// makes a wave wait for one after another, and can leave a wait inside a loop.
fn early_loads(parameters: &[Parameter]) -> String {
    const MOST: usize = 8;
    let words = parameters.iter().enumerate().flat_map(|(index, it)| match it.passing() {
        Passing::Integer if it.item.size >= 4 => vec![format!("i{} %p{index}", 8 * it.item.size)],
        Passing::Pointer(lengths) => (0..lengths)
            .map(|at| format!("i64 %p{index}.{at}"))
            .chain([format!("ptr readnone captures(none) %p{index}")])
            .collect(),
        _ => Vec::new(),
    });
    let words: Vec<_> = words.take(MOST).collect();
    format!(
        "call void asm sideeffect \"\", \"{}\"({}) memory(inaccessiblemem: write) nounwind willreturn\n",
        vec!["s"; words.len()].join(","),
        words.join(", ")
    )
}

/// Launch bounds, as attributes.
fn bounds(Bounds { max_block, block, min_waves, .. }: Bounds, target: Target) -> String {
    let mut attributes = Vec::new();
    if target.is_ptx() {
        attributes.push(format!(r#""nvvm.maxntid"="{max_block}""#));
        // A multiprocessor has four schedulers of 32 lanes, and PTX counts blocks.
        let blocks = min_waves.map(|waves| (waves * 4 * 32).div_ceil(max_block));
        attributes.extend(blocks.map(|blocks| format!(r#""nvvm.minctasm"="{blocks}""#)));
    } else {
        let least = if block.is_some() { max_block } else { 1 };
        attributes.push(format!(r#""amdgpu-flat-work-group-size"="{least},{max_block}""#));
        attributes.push(r#""uniform-work-group-size"="true""#.into());
        attributes.extend(min_waves.map(|waves| format!(r#""amdgpu-waves-per-eu"="{waves}""#)));
        let exact =
            |[x, y, z]: [u32; 3]| format!("!reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}");
        attributes.extend(block.map(exact));
    }
    attributes.join(" ")
}

/// Sets every function's processor, and stops LLVM from moving a call that may reach a barrier into
/// a branch. It drops `convergent` again wherever it can prove that none does.
pub fn retarget(module: &Module, target: Target) {
    for function in module.defined_functions() {
        function.set_attribute("target-cpu", target.processor());
        function.remove_attribute("target-features");
        function.add_flag("convergent");
    }
}

/// Gives each thread index in a kernel its range, once that is inlined. LLVM does so for NVIDIA alone,
/// and drops an assumption about an index if it has one about the thread's rank.
pub fn bound_indices(module: &Module, kernels: &[Kernel]) {
    for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
        for site in module.calls_of(&format!("llvm.amdgcn.workitem.id.{letter}")) {
            if let Some(kernel) = kernels.iter().find(|kernel| kernel.function == site.caller()) {
                site.returns_less_than(kernel.widest[axis]);
            }
        }
    }
}

/// Runs before any pass, so that each call of [`THREADS`] ends up in a kernel.
pub fn inline_askers(module: &Module) {
    module.symbol(THREADS).into_iter().for_each(Value::inline_callers);
}

/// Answers those calls, once they are inlined.
pub fn tell_threads(module: &Module, kernels: &[Kernel]) -> Result<(), String> {
    for site in module.calls_of(THREADS) {
        let kernel = kernels.iter().find(|kernel| kernel.function == site.caller());
        let Some(threads) = kernel.and_then(|kernel| kernel.threads) else {
            let user = kernel.map_or("a function that cannot be inlined".into(), |it| {
                format!("kernel `{}`", it.name)
            });
            return Err(format!(
                "{user} shares tiles among a block, which needs `#[kernel(block = …)]`"
            ));
        };
        site.replace_call(module.word(threads));
    }
    Ok(())
}
