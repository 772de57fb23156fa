//! Running kernels that are written in LLVM IR.

use std::sync::Arc;
use std::{ptr, slice};

use ruddle_emu::{Dispatch, Fault, Memory, Module, Options, Owner, Processor, Report};
use ruddle_object::Family;

use crate::llvm;

/// What `__syncthreads` becomes.
pub const BARRIER: &str = r#"fence syncscope("workgroup") release
    call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") acquire"#;

/// A processor, and the size of its waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub processor: Processor,
    pub lanes: usize,
}

/// Every processor, with every size of wave that it has.
pub fn targets() -> impl Iterator<Item = Target> {
    let all = Processor::instruction_sets()
        .flat_map(|processor| [32, 64].map(|lanes| Target { processor, lanes }));
    all.filter(|target| target.lanes == 64 || target.processor.is_rdna())
}

impl Target {
    /// Whether one of the words of `names` is the processor, its family, `gfx11+`, `cdna`, `rdna` or `all`.
    pub fn is(self, names: &str) -> bool {
        let groups: &[&str] = match self.processor.family() {
            Family::Gfx9 => &["all", "cdna"],
            Family::Gfx10 => &["all", "rdna", "gfx10"],
            Family::Gfx11 => &["all", "rdna", "gfx11", "gfx11+"],
            Family::Gfx12 => &["all", "rdna", "gfx12", "gfx11+"],
        };
        names.split(' ').any(|name| name == self.processor.name() || groups.contains(&name))
    }

    pub fn load(self, ir: &str) -> Kernels {
        self.load_with("", ir)
    }

    /// `features` are further ones of LLVM's, each after a comma.
    pub fn load_with(self, features: &str, ir: &str) -> Kernels {
        let features = format!("+wavefrontsize{}{features}", self.lanes);
        Kernels::new(self.processor, &llvm::code_object(self.processor.name(), &features, ir, None))
    }
}

pub struct Kernels {
    module: Module,
    pub memory: Arc<Memory>,
    pub options: Options,
    /// The dynamic shared memory of each launch.
    pub shared_bytes: u32,
}

impl Kernels {
    pub fn new(processor: Processor, code: &[u8]) -> Self {
        let memory = Arc::<Memory>::default();
        let (module, options) = (Module::load(&memory, processor, 0, code), Options::from_env());
        let (module, options) = (module.unwrap(), options.unwrap());
        module.construct(&options).unwrap();
        Self { module, memory, options, shared_bytes: 0 }
    }

    /// The same with checking alone, whatever the variables ask for.
    pub fn checked(mut self) -> Self {
        self.options = Options::default();
        self.options.check = true;
        self
    }

    /// Runs a kernel whose first argument points to `words`, and whose others are `further`.
    pub fn run(
        &self,
        name: &str,
        grid: [u32; 3],
        threads: usize,
        words: &mut [u32],
        further: &[u64],
    ) -> Result<(), Box<Fault>> {
        self.report(name, grid, threads, words, further).outcome
    }

    /// As [`run`](Self::run), with the warnings and the counters.
    pub fn report(
        &self,
        name: &str,
        grid: [u32; 3],
        threads: usize,
        words: &mut [u32],
        further: &[u64],
    ) -> Report {
        let address = self.memory.allocate(size_of_val(words), Owner::Host).unwrap();
        let start = ptr::with_exposed_provenance_mut(address as usize);
        // SAFETY: the allocation has this size, and no kernel is running.
        unsafe { slice::from_raw_parts_mut(start, words.len()) }.copy_from_slice(words);
        let arguments =
            [address].iter().chain(further).flat_map(|value| value.to_le_bytes()).collect();
        let dispatch = Dispatch {
            grid,
            block: [threads as u32, 1, 1],
            shared_bytes: self.shared_bytes,
            arguments,
            resident_blocks: 256,
            packet: None,
        };
        let index = self.module.kernels().position(|kernel| kernel.name == name).expect(name);
        let report = self.module.run(index, &dispatch, &self.options);
        // SAFETY: as above.
        words.copy_from_slice(unsafe { slice::from_raw_parts(start, words.len()) });
        self.memory.free(address);
        report
    }
}
