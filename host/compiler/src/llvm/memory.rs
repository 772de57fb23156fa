//! What instructions do to memory, and labels for those that leave no machine code.

use ruddle_object::{Order, Scope};

use super::Opcode;
use super::api::call;
use super::builder::Builder;
use super::{Context, Module, Value};

const WAVE_BARRIER: &str = "llvm.amdgcn.wave.barrier";
const NOT_ATOMIC: u32 = 0;
pub(super) const ACQUIRE: u32 = 4;
pub(super) const RELEASE: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Nothing,
    Load(Order),
    /// A store or an atomic update.
    Write(Order),
    Fence(Order),
    Barrier,
    /// The middle of `wave::sync`, and the start of `pause`.
    WaveBarrier,
    /// Any other call, which may become plain accesses.
    Call,
}

impl Value<'_> {
    /// That of an instruction for an AMD processor.
    pub fn effect(self) -> Effect {
        let (llvm, raw) = (self.context.llvm, self.raw);
        let order = || self.order(call!(llvm, LLVMGetOrdering(raw)));
        match self.opcode() {
            Opcode::Load => Effect::Load(order()),
            Opcode::Store | Opcode::AtomicRmw => Effect::Write(order()),
            Opcode::Fence => Effect::Fence(order()),
            Opcode::AtomicCmpXchg => {
                let success = self.order(call!(llvm, LLVMGetCmpXchgSuccessOrdering(raw)));
                let failure = self.order(call!(llvm, LLVMGetCmpXchgFailureOrdering(raw)));
                Effect::Write(success.union(failure))
            }
            Opcode::Call => match self.with(self.called()).name().as_str() {
                "llvm.amdgcn.s.barrier" => Effect::Barrier,
                WAVE_BARRIER => Effect::WaveBarrier,
                _ => Effect::Call,
            },
            _ => Effect::Nothing,
        }
    }

    fn order(self, ordering: u32) -> Order {
        if ordering == NOT_ATOMIC {
            return Order::default();
        }
        let Context { llvm, raw: context, .. } = self.context;
        let own = call!(llvm, LLVMGetAtomicSyncScopeID(self.raw));
        let is = |name: &str| {
            call!(llvm, LLVMGetSyncScopeID(*context, name.as_ptr(), name.len())) == own
        };
        let scopes = [
            ("singlethread", Scope::Wave),
            ("wavefront", Scope::Wave),
            ("workgroup", Scope::Block),
            ("agent", Scope::Device),
        ];
        let scope = scopes.into_iter().find(|(name, _)| is(name)).map_or(Scope::System, |it| it.1);
        Order::new(scope, ordering == ACQUIRE || ordering > RELEASE, ordering >= RELEASE)
    }
}

impl<'c> Module<'c> {
    /// Has the address of the machine code that comes just before `instruction` listed in `section`.
    ///
    /// The wave barrier is no instruction, but stays in its place until the code is written out.
    pub fn label_before(&self, instruction: Value<'c>, section: &str) {
        self.label(Builder::before(instruction).call(self.intrinsic(WAVE_BARRIER), &[]), section);
    }

    /// The same, for a wave barrier that is there already.
    pub fn label(&self, wave_barrier: Value<'c>, section: &str) {
        const KIND: &str = "pcsections";
        let (Context { llvm, raw: context, .. }, site) = (self.context, wave_barrier.raw);
        let (llvm, context) = (*llvm, *context);
        let name = call!(llvm, LLVMMDStringInContext2(context, section.as_ptr(), section.len()));
        let node = call!(llvm, LLVMMDNodeInContext2(context, &name, 1));
        let node = call!(llvm, LLVMMetadataAsValue(context, node));
        let kind = call!(llvm, LLVMGetMDKindIDInContext(context, KIND.as_ptr(), KIND.len() as u32));
        call!(llvm, LLVMSetMetadata(site, kind, node));
    }
}
