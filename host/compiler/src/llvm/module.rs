//! Contexts and modules.

use std::cell::RefCell;
use std::ptr::{self, null_mut};

use super::api::{Ref, call, chain, text};
use super::{Llvm, Value};

const SEVERITY_ERROR: u32 = 0;
const VERIFIER_RETURN_STATUS: u32 = 2;

/// Owns modules and all that is in them, and collects the errors that passes report.
pub struct Context {
    pub(super) llvm: &'static Llvm,
    pub(super) raw: Ref,
    errors: RefCell<Vec<String>>,
}

impl Context {
    /// Boxed, because LLVM keeps its address.
    pub fn new(llvm: &'static Llvm) -> Box<Self> {
        extern "C" fn collect(diagnostic: Ref, context: Ref) {
            // SAFETY: this is the address registered below, which lives as long as the handler.
            let Context { llvm, errors, .. } = unsafe { &*context.cast() };
            if call!(llvm, LLVMGetDiagInfoSeverity(diagnostic)) == SEVERITY_ERROR {
                errors
                    .borrow_mut()
                    .push(llvm.take(call!(llvm, LLVMGetDiagInfoDescription(diagnostic))));
            }
        }
        let raw = call!(llvm, LLVMContextCreate());
        let context = Box::new(Self { llvm, raw, errors: RefCell::default() });
        let address = ptr::from_ref(&*context).cast_mut().cast();
        call!(llvm, LLVMContextSetDiagnosticHandler(raw, collect, address));
        context
    }

    /// Reads bitcode or textual IR.
    pub fn parse(&self, bytes: &[u8]) -> Result<Module<'_>, String> {
        let (llvm, name) = (self.llvm, c"kernels".as_ptr());
        let buffer = call!(
            llvm,
            LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr(), bytes.len(), name)
        );
        let (mut raw, mut message) = (null_mut(), null_mut());
        match call!(llvm, LLVMParseIRInContext(self.raw, buffer, &mut raw, &mut message)) {
            0 => Ok(Module { context: self, raw }),
            _ => Err(llvm.take(message)),
        }
    }

    /// Fails with the errors reported since the last call, if there are any.
    pub(super) fn check(&self) -> Result<(), String> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        call!(self.llvm, LLVMContextDispose(self.raw));
    }
}

/// A module. Its context frees it.
pub struct Module<'c> {
    pub(super) context: &'c Context,
    pub(super) raw: Ref,
}

impl<'c> Module<'c> {
    fn value(&self, raw: Ref) -> Value<'c> {
        Value { context: self.context, raw }
    }

    fn list(&self, first: Ref, next: impl Fn(Ref) -> Ref) -> Vec<Value<'c>> {
        chain(first, next).map(|raw| self.value(raw)).collect()
    }

    pub fn functions(&self) -> Vec<Value<'c>> {
        let llvm = self.context.llvm;
        self.list(call!(llvm, LLVMGetFirstFunction(self.raw)), |at| {
            call!(llvm, LLVMGetNextFunction(at))
        })
    }

    /// Those that have a body.
    pub fn defined_functions(&self) -> Vec<Value<'c>> {
        self.functions().into_iter().filter(|function| function.is_defined()).collect()
    }

    pub fn variables(&self) -> Vec<Value<'c>> {
        let llvm = self.context.llvm;
        self.list(call!(llvm, LLVMGetFirstGlobal(self.raw)), |at| {
            call!(llvm, LLVMGetNextGlobal(at))
        })
    }

    /// Functions, variables and aliases.
    pub fn symbols(&self) -> Vec<Value<'c>> {
        let llvm = self.context.llvm;
        let first = call!(llvm, LLVMGetFirstGlobalAlias(self.raw));
        let aliases = self.list(first, |at| call!(llvm, LLVMGetNextGlobalAlias(at)));
        [self.functions(), self.variables(), aliases].concat()
    }

    pub fn symbol(&self, name: &str) -> Option<Value<'c>> {
        let (llvm, start, len) = (self.context.llvm, name.as_ptr(), name.len());
        let found = [
            call!(llvm, LLVMGetNamedFunctionWithLength(self.raw, start, len)),
            call!(llvm, LLVMGetNamedGlobalWithLength(self.raw, start, len)),
            call!(llvm, LLVMGetNamedGlobalAlias(self.raw, start, len)),
        ];
        found.into_iter().find(|raw| !raw.is_null()).map(|raw| self.value(raw))
    }

    /// A symbol that the caller has just [linked](Self::link) in.
    #[track_caller]
    pub fn linked(&self, name: &str) -> Value<'c> {
        self.symbol(name).expect("it was just defined")
    }

    /// The direct calls to the function of this name, if the module has one.
    pub fn calls_of(&self, name: &str) -> Vec<Value<'c>> {
        self.symbol(name).map(Value::calls).unwrap_or_default()
    }

    /// The functions that call `callee`, in the module's order, each with its calls.
    pub fn callers(&self, callee: Value<'c>) -> Vec<(Value<'c>, Vec<Value<'c>>)> {
        let mut sites = Vec::from_iter(callee.calls().into_iter().map(|it| (it.caller(), it)));
        let calls_in = |function| {
            let calls = Vec::from_iter(sites.extract_if(.., |it| it.0 == function).map(|it| it.1));
            (!calls.is_empty()).then_some((function, calls))
        };
        self.functions().into_iter().filter_map(calls_in).collect()
    }

    /// Declares an intrinsic that has one signature.
    pub(super) fn intrinsic(&self, name: &str) -> Value<'c> {
        let llvm = self.context.llvm;
        let id = call!(llvm, LLVMLookupIntrinsicID(name.as_ptr(), name.len()));
        self.value(call!(llvm, LLVMGetIntrinsicDeclaration(self.raw, id, null_mut(), 0)))
    }

    /// Adds the definitions of some textual IR, for this module's target.
    pub fn link(&self, definitions: &str) -> Result<(), String> {
        let llvm = self.context.llvm;
        let triple = text(call!(llvm, LLVMGetTarget(self.raw)));
        let other = format!("target triple = {triple:?}\n{definitions}");
        let other = self.context.parse(other.as_bytes())?;
        let layout = call!(llvm, LLVMGetDataLayoutStr(self.raw));
        call!(llvm, LLVMSetDataLayout(other.raw, layout));
        call!(llvm, LLVMLinkModules2(self.raw, other.raw));
        self.context.check()
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let llvm = self.context.llvm;
        llvm.take_buffer(call!(llvm, LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    pub fn verify(&self) -> Result<(), String> {
        let (llvm, mut message) = (self.context.llvm, null_mut());
        let failed = call!(llvm, LLVMVerifyModule(self.raw, VERIFIER_RETURN_STATUS, &mut message));
        let message = llvm.take(message);
        if failed == 0 { Ok(()) } else { Err(message) }
    }

    pub fn integer(&self, value: u64) -> Value<'c> {
        let ty = self.integer_type(64);
        self.value(call!(self.context.llvm, LLVMConstInt(ty, value, 0)))
    }

    pub fn word(&self, value: u32) -> Value<'c> {
        let ty = self.integer_type(32);
        self.value(call!(self.context.llvm, LLVMConstInt(ty, value.into(), 0)))
    }

    pub fn null(&self) -> Value<'c> {
        let ty = self.pointer_type();
        self.value(call!(self.context.llvm, LLVMConstNull(ty)))
    }

    /// A generic pointer to a new constant in `address_space`.
    pub fn string(&self, text: &str, address_space: u32) -> Value<'c> {
        let Context { llvm, raw: context, .. } = *self.context;
        let bytes = call!(llvm, LLVMConstStringInContext2(context, text.as_ptr(), text.len(), 1));
        let variable = self.variable(bytes, address_space);
        call!(llvm, LLVMSetGlobalConstant(variable, 1));
        self.generic(variable)
    }

    /// A new constant in `address_space`: an array of structs, at least one, whose fields are constants.
    pub fn table<const N: usize>(&self, rows: &[[Value<'c>; N]], address_space: u32) -> Value<'c> {
        let Context { llvm, raw: context, .. } = *self.context;
        let row = |row: &[Value; N]| {
            let fields = row.map(|field| field.raw);
            call!(llvm, LLVMConstStructInContext(context, fields.as_ptr(), N as u32, 0))
        };
        let rows: Vec<_> = rows.iter().map(row).collect();
        let ty = call!(llvm, LLVMTypeOf(rows[0]));
        let array = call!(llvm, LLVMConstArray2(ty, rows.as_ptr(), rows.len() as u64));
        let variable = self.variable(array, address_space);
        call!(llvm, LLVMSetGlobalConstant(variable, 1));
        self.value(variable)
    }

    /// A generic pointer to `size` new uninitialised bytes in `address_space`.
    pub fn bytes(&self, size: u64, align: u32, address_space: u32) -> Value<'c> {
        let (llvm, byte) = (self.context.llvm, self.integer_type(8));
        let ty = call!(llvm, LLVMArrayType2(byte, size));
        let variable = self.variable(call!(llvm, LLVMGetUndef(ty)), address_space);
        call!(llvm, LLVMSetAlignment(variable, align));
        self.generic(variable)
    }

    fn variable(&self, contents: Ref, address_space: u32) -> Ref {
        let llvm = self.context.llvm;
        let ty = call!(llvm, LLVMTypeOf(contents));
        let variable =
            call!(llvm, LLVMAddGlobalInAddressSpace(self.raw, ty, c"data".as_ptr(), address_space));
        call!(llvm, LLVMSetInitializer(variable, contents));
        self.value(variable).hide();
        variable
    }

    fn generic(&self, variable: Ref) -> Value<'c> {
        let ty = self.pointer_type();
        self.value(call!(self.context.llvm, LLVMConstAddrSpaceCast(variable, ty)))
    }

    fn integer_type(&self, bits: u32) -> Ref {
        call!(self.context.llvm, LLVMIntTypeInContext(self.context.raw, bits))
    }

    fn pointer_type(&self) -> Ref {
        call!(self.context.llvm, LLVMPointerTypeInContext(self.context.raw, 0))
    }
}
