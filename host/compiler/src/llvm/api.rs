//! Loading libLLVM, and the declarations of `llvm-c`.

use std::ffi::{CStr, c_char, c_void};
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use libloading::Library;

use crate::Toolchain;

/// Any of LLVM's opaque references.
pub type Ref = *mut c_void;
type Text = *const c_char;
type Message = *mut c_char;

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $output:ty)?;)*) => {
        /// A loaded libLLVM. It is never unloaded.
        #[allow(non_snake_case)]
        pub struct Llvm {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $output)?,)*
        }

        impl Llvm {
            fn bind(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of llvm-c's headers.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

/// Calls a function of the C API.
macro_rules! call {
    ($llvm:expr, $name:ident($($argument:expr),*)) => {{
        let function = $llvm.$name;
        // SAFETY: references come from LLVM and are borrowed from what owns them, and strings
        // outlive the call.
        unsafe { function($($argument),*) }
    }};
}
pub(super) use call;

api! {
    LLVMParseCommandLineOptions(i32, *const Text, Text);
    LLVMInstallFatalErrorHandler(extern "C" fn(Text));
    LLVMDisposeMessage(Message);
    LLVMGetErrorMessage(Ref) -> Message;
    LLVMDisposeErrorMessage(Message);

    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMContextSetDiagnosticHandler(Ref, extern "C" fn(Ref, Ref), Ref);
    LLVMGetDiagInfoSeverity(Ref) -> u32;
    LLVMGetDiagInfoDescription(Ref) -> Message;
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Ref;
    LLVMWriteBitcodeToMemoryBuffer(Ref) -> Ref;
    LLVMGetBufferStart(Ref) -> *const u8;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMDisposeMemoryBuffer(Ref);
    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut Message) -> i32;
    LLVMPrintModuleToString(Ref) -> Message;
    LLVMLinkModules2(Ref, Ref) -> i32;
    LLVMVerifyModule(Ref, u32, *mut Message) -> i32;
    LLVMCloneModule(Ref) -> Ref;
    LLVMGetTarget(Ref) -> Text;
    LLVMSetTarget(Ref, Text);
    LLVMGetDataLayoutStr(Ref) -> Text;
    LLVMSetDataLayout(Ref, Text);

    LLVMGetFirstFunction(Ref) -> Ref;
    LLVMGetNextFunction(Ref) -> Ref;
    LLVMGetFirstGlobal(Ref) -> Ref;
    LLVMGetNextGlobal(Ref) -> Ref;
    LLVMGetFirstGlobalAlias(Ref) -> Ref;
    LLVMGetNextGlobalAlias(Ref) -> Ref;
    LLVMGetNamedFunctionWithLength(Ref, *const u8, usize) -> Ref;
    LLVMGetNamedGlobalWithLength(Ref, *const u8, usize) -> Ref;
    LLVMGetNamedGlobalAlias(Ref, *const u8, usize) -> Ref;
    LLVMSetExternallyInitialized(Ref, i32);
    LLVMSetUnnamedAddress(Ref, u32);
    LLVMAddGlobalInAddressSpace(Ref, Ref, Text, u32) -> Ref;
    LLVMDeleteGlobal(Ref);
    LLVMSetInitializer(Ref, Ref);
    LLVMSetGlobalConstant(Ref, i32);
    LLVMSetAlignment(Ref, u32);
    LLVMSetLinkage(Ref, u32);
    LLVMSetVisibility(Ref, u32);
    LLVMIsDeclaration(Ref) -> i32;
    LLVMGlobalGetValueType(Ref) -> Ref;
    LLVMGetValueName2(Ref, *mut usize) -> *const u8;
    LLVMSetValueName2(Ref, *const u8, usize);
    LLVMGetInitializer(Ref) -> Ref;
    LLVMIsAConstantDataArray(Ref) -> Ref;
    LLVMGetRawDataValues(Ref, *mut usize) -> *const u8;
    LLVMIsAFunction(Ref) -> Ref;
    LLVMGetParam(Ref, u32) -> Ref;
    LLVMIsAArgument(Ref) -> Ref;
    LLVMGetParamParent(Ref) -> Ref;

    LLVMGetEnumAttributeKindForName(*const u8, usize) -> u32;
    LLVMCreateEnumAttribute(Ref, u32, u64) -> Ref;
    LLVMCreateStringAttribute(Ref, *const u8, u32, *const u8, u32) -> Ref;
    LLVMCreateConstantRangeAttribute(Ref, u32, u32, *const u64, *const u64) -> Ref;
    LLVMAddCallSiteAttribute(Ref, u32, Ref);
    LLVMAddAttributeAtIndex(Ref, u32, Ref);
    LLVMRemoveEnumAttributeAtIndex(Ref, u32, u32);
    LLVMGetStringAttributeAtIndex(Ref, u32, *const u8, u32) -> Ref;
    LLVMGetStringAttributeValue(Ref, *mut u32) -> *const u8;
    LLVMRemoveStringAttributeAtIndex(Ref, u32, *const u8, u32);
    LLVMRemoveCallSiteEnumAttribute(Ref, u32, u32);

    LLVMTypeOf(Ref) -> Ref;
    LLVMGetReturnType(Ref) -> Ref;
    LLVMPrintTypeToString(Ref) -> Message;
    LLVMIntTypeInContext(Ref, u32) -> Ref;
    LLVMPointerTypeInContext(Ref, u32) -> Ref;
    LLVMArrayType2(Ref, u64) -> Ref;
    LLVMGetUndef(Ref) -> Ref;
    LLVMConstNull(Ref) -> Ref;
    LLVMConstInt(Ref, u64, i32) -> Ref;
    LLVMConstStringInContext2(Ref, *const u8, usize, i32) -> Ref;
    LLVMConstAddrSpaceCast(Ref, Ref) -> Ref;
    LLVMConstStructInContext(Ref, *const Ref, u32, i32) -> Ref;
    LLVMConstArray2(Ref, *const Ref, u64) -> Ref;
    LLVMIsConstant(Ref) -> i32;
    LLVMIsAConstantInt(Ref) -> Ref;
    LLVMConstIntGetZExtValue(Ref) -> u64;

    LLVMGetFirstUse(Ref) -> Ref;
    LLVMGetNextUse(Ref) -> Ref;
    LLVMGetUser(Ref) -> Ref;
    LLVMGetOperand(Ref, u32) -> Ref;
    LLVMSetOperand(Ref, u32, Ref);
    LLVMGetNumArgOperands(Ref) -> u32;
    LLVMGetFirstBasicBlock(Ref) -> Ref;
    LLVMGetNextBasicBlock(Ref) -> Ref;
    LLVMGetFirstInstruction(Ref) -> Ref;
    LLVMGetNextInstruction(Ref) -> Ref;
    LLVMIsAAllocaInst(Ref) -> Ref;
    LLVMIsAInlineAsm(Ref) -> Ref;
    LLVMPositionBuilderBefore(Ref, Ref);
    LLVMGetInstructionOpcode(Ref) -> u32;
    LLVMGetIsDisjoint(Ref) -> i32;
    LLVMGetNumOperands(Ref) -> i32;
    LLVMIsALoadInst(Ref) -> Ref;
    LLVMIsAInstruction(Ref) -> Ref;
    LLVMIsABinaryOperator(Ref) -> Ref;
    LLVMIsACmpInst(Ref) -> Ref;
    LLVMIsAPHINode(Ref) -> Ref;
    LLVMIsASelectInst(Ref) -> Ref;
    LLVMGetIncomingBlock(Ref, u32) -> Ref;
    LLVMGetNumSuccessors(Ref) -> u32;
    LLVMGetSuccessor(Ref, u32) -> Ref;
    LLVMSetSuccessor(Ref, u32, Ref);
    LLVMMoveBasicBlockAfter(Ref, Ref);
    LLVMBlockAddress(Ref, Ref) -> Ref;
    LLVMSetVolatile(Ref, i32);
    LLVMReplaceAllUsesWith(Ref, Ref);
    LLVMIsACallInst(Ref) -> Ref;
    LLVMGetCalledValue(Ref) -> Ref;
    LLVMGetInstructionParent(Ref) -> Ref;
    LLVMGetBasicBlockParent(Ref) -> Ref;
    LLVMGetLastInstruction(Ref) -> Ref;
    LLVMInstructionEraseFromParent(Ref);
    LLVMAppendBasicBlockInContext(Ref, Ref, Text) -> Ref;
    LLVMCreateBuilderInContext(Ref) -> Ref;
    LLVMDisposeBuilder(Ref);
    LLVMPositionBuilderAtEnd(Ref, Ref);
    LLVMBuildPhi(Ref, Ref, Text) -> Ref;
    LLVMAddIncoming(Ref, *const Ref, *const Ref, u32);
    LLVMBuildBr(Ref, Ref) -> Ref;
    LLVMBuildCall2(Ref, Ref, Ref, *const Ref, u32, Text) -> Ref;
    LLVMBuildUnreachable(Ref) -> Ref;
    LLVMBuildFenceSyncScope(Ref, u32, u32, Text) -> Ref;
    LLVMSetOrdering(Ref, u32);
    LLVMSetCmpXchgSuccessOrdering(Ref, u32);
    LLVMSetCmpXchgFailureOrdering(Ref, u32);

    LLVMCountParams(Ref) -> u32;
    LLVMGetEnumAttributeAtIndex(Ref, u32, u32) -> Ref;
    LLVMGetVolatile(Ref) -> i32;
    LLVMGetAllocatedType(Ref) -> Ref;
    LLVMMoveBasicBlockBefore(Ref, Ref);
    LLVMGetPoison(Ref) -> Ref;
    LLVMInstructionRemoveFromParent(Ref);
    LLVMInsertIntoBuilder(Ref, Ref);
    LLVMBuildAlloca(Ref, Ref, Text) -> Ref;
    LLVMBuildLoad2(Ref, Ref, Ref, Text) -> Ref;
    LLVMBuildStore(Ref, Ref, Ref) -> Ref;
    LLVMBuildSub(Ref, Ref, Ref, Text) -> Ref;
    LLVMBuildICmp(Ref, u32, Ref, Ref, Text) -> Ref;
    LLVMBuildCondBr(Ref, Ref, Ref, Ref) -> Ref;
    LLVMBuildSwitch(Ref, Ref, Ref, u32) -> Ref;
    LLVMAddCase(Ref, Ref, Ref);
    LLVMBuildRetVoid(Ref) -> Ref;
    LLVMRunPassesOnFunction(Ref, Text, Ref, Ref) -> Ref;
    LLVMAddFunction(Ref, Text, Ref) -> Ref;
    LLVMDeleteFunction(Ref);
    LLVMFunctionType(Ref, *const Ref, u32, i32) -> Ref;
    LLVMCountParamTypes(Ref) -> u32;
    LLVMGetParamTypes(Ref, *mut Ref);
    LLVMGetFunctionCallConv(Ref) -> u32;
    LLVMSetFunctionCallConv(Ref, u32);
    LLVMGetAttributeCountAtIndex(Ref, u32) -> u32;
    LLVMGetAttributesAtIndex(Ref, u32, *mut Ref);
    LLVMIsStringAttribute(Ref) -> i32;
    LLVMGetStringAttributeKind(Ref, *mut u32) -> *const u8;
    LLVMGetSubprogram(Ref) -> Ref;
    LLVMRemoveBasicBlockFromParent(Ref);
    LLVMAppendExistingBasicBlock(Ref, Ref);
    LLVMGetCalledFunctionType(Ref) -> Ref;
    LLVMGetInstructionCallConv(Ref) -> u32;
    LLVMSetInstructionCallConv(Ref, u32);
    LLVMGetCallSiteAttributeCount(Ref, u32) -> u32;
    LLVMGetCallSiteAttributes(Ref, u32, *mut Ref);
    LLVMIsTailCall(Ref) -> i32;
    LLVMSetTailCall(Ref, i32);
    LLVMIsAGlobalValue(Ref) -> Ref;
    LLVMIsAGlobalVariable(Ref) -> Ref;
    LLVMIsGlobalConstant(Ref) -> i32;
    LLVMGetPointerAddressSpace(Ref) -> u32;
    LLVMIsAConstantExpr(Ref) -> Ref;
    LLVMIsAConstantVector(Ref) -> Ref;
    LLVMGetConstOpcode(Ref) -> u32;
    LLVMGetGEPSourceElementType(Ref) -> Ref;
    LLVMBuildGEP2(Ref, Ref, Ref, *const Ref, u32, Text) -> Ref;
    LLVMBuildCast(Ref, u32, Ref, Ref, Text) -> Ref;
    LLVMBuildBinOp(Ref, u32, Ref, Ref, Text) -> Ref;
    LLVMBuildInsertElement(Ref, Ref, Ref, Ref, Text) -> Ref;
    LLVMBuildInsertValue(Ref, Ref, Ref, u32, Text) -> Ref;

    LLVMGetOrdering(Ref) -> u32;
    LLVMGetCmpXchgSuccessOrdering(Ref) -> u32;
    LLVMGetCmpXchgFailureOrdering(Ref) -> u32;
    LLVMGetAtomicSyncScopeID(Ref) -> u32;
    LLVMGetSyncScopeID(Ref, *const u8, usize) -> u32;
    LLVMLookupIntrinsicID(*const u8, usize) -> u32;
    LLVMGetIntrinsicDeclaration(Ref, u32, *mut Ref, usize) -> Ref;

    LLVMMetadataAsValue(Ref, Ref) -> Ref;
    LLVMGetMDNodeNumOperands(Ref) -> u32;
    LLVMGetMDString(Ref, *mut u32) -> *const u8;
    LLVMMDStringInContext2(Ref, *const u8, usize) -> Ref;
    LLVMMDNodeInContext2(Ref, *const Ref, usize) -> Ref;
    LLVMGetMDKindIDInContext(Ref, *const u8, u32) -> u32;
    LLVMGetMetadata(Ref, u32) -> Ref;
    LLVMSetMetadata(Ref, u32, Ref);
    LLVMStripModuleDebugInfo(Ref) -> i32;
    // `llvm::Instruction::dropDbgRecords`, which `llvm-c` lacks.
    _ZN4llvm11Instruction14dropDbgRecordsEv(Ref);
    LLVMInstructionGetDebugLoc(Ref) -> Ref;
    LLVMInstructionSetDebugLoc(Ref, Ref);
    LLVMSetSubprogram(Ref, Ref);
    LLVMDILocationGetLine(Ref) -> u32;
    LLVMDILocationGetColumn(Ref) -> u32;
    LLVMDILocationGetScope(Ref) -> Ref;
    LLVMDILocationGetInlinedAt(Ref) -> Ref;
    LLVMDIScopeGetFile(Ref) -> Ref;
    LLVMDIFileGetDirectory(Ref, *mut u32) -> *const u8;
    LLVMDIFileGetFilename(Ref, *mut u32) -> *const u8;
    LLVMCreateDIBuilder(Ref) -> Ref;
    LLVMDIBuilderFinalize(Ref);
    LLVMDisposeDIBuilder(Ref);
    LLVMDIBuilderCreateFile(Ref, *const u8, usize, *const u8, usize) -> Ref;
    LLVMDIBuilderCreateCompileUnit(
        Ref, u32, Ref, *const u8, usize, i32, *const u8, usize, u32, *const u8, usize, u32, u32, i32,
        i32, *const u8, usize, *const u8, usize
    ) -> Ref;
    LLVMDIBuilderCreateSubroutineType(Ref, Ref, *mut Ref, u32, u32) -> Ref;
    LLVMDIBuilderCreateFunction(
        Ref, Ref, *const u8, usize, *const u8, usize, Ref, u32, Ref, i32, i32, u32, u32, i32
    ) -> Ref;
    LLVMDIBuilderCreateLexicalBlockFile(Ref, Ref, Ref, u32) -> Ref;
    LLVMDIBuilderCreateDebugLocation(Ref, u32, u32, Ref, Ref) -> Ref;

    LLVMGetTypeKind(Ref) -> u32;
    LLVMGetIntTypeWidth(Ref) -> u32;
    LLVMGetVectorSize(Ref) -> u32;
    LLVMGetElementType(Ref) -> Ref;
    LLVMVectorType(Ref, u32) -> Ref;
    LLVMGetAggregateElement(Ref, u32) -> Ref;
    LLVMConstIntGetSExtValue(Ref) -> i64;
    LLVMIsAConstantFP(Ref) -> Ref;
    LLVMConstRealGetDouble(Ref, *mut i32) -> f64;
    LLVMGetICmpPredicate(Ref) -> u32;
    LLVMGetFCmpPredicate(Ref) -> u32;
    LLVMSetNSW(Ref, i32);
    LLVMInstructionClone(Ref) -> Ref;
    LLVMBuildExtractElement(Ref, Ref, Ref, Text) -> Ref;

    LLVMGetTargetFromTriple(Text, *mut Ref, *mut Message) -> i32;
    LLVMCreateTargetMachine(Ref, Text, Text, Text, u32, u32, u32) -> Ref;
    LLVMDisposeTargetMachine(Ref);
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, u32, *mut Message, *mut Ref) -> i32;
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMPassBuilderOptionsSetSLPVectorization(Ref, i32);
    LLVMDisposePassBuilderOptions(Ref);
    LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;

    LLVMCreateDisasmCPUFeatures(Text, Text, Text, Ref, i32, Ref, Ref) -> Ref;
    LLVMDisasmInstruction(Ref, *const u8, u64, u64, *mut c_char, usize) -> usize;
    LLVMDisasmDispose(Ref);

    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUDisassembler();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
}

impl Llvm {
    /// The libLLVM of `toolchain` and no other: ROCm puts one of its own on the library path.
    pub fn of(toolchain: &Toolchain) -> Result<&'static Self, String> {
        static LOADED: Mutex<Vec<(PathBuf, &Llvm)>> = Mutex::new(Vec::new());
        let folder = toolchain.libraries();
        let mut loaded = LOADED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some((_, llvm)) = loaded.iter().find(|(known, _)| *known == folder) {
            return Ok(llvm);
        }
        let mut files = fs::read_dir(&folder).into_iter().flatten().flatten();
        let file =
            files.find(|file| file.file_name().as_encoded_bytes().starts_with(b"libLLVM.so."));
        let path = file.map(|file| file.path()).ok_or_else(|| {
            format!("{} has no libLLVM; use an official Linux toolchain", folder.display())
        })?;
        let named = |cause: libloading::Error| format!("{}: {cause:?}", path.display());
        // SAFETY: this is the library that rustc itself loads.
        let library = Box::leak(Box::new(unsafe { Library::new(&path) }.map_err(named)?));
        let llvm = Box::leak(Box::new(Self::bind(library).map_err(named)?));
        llvm.initialise();
        loaded.push((folder, llvm));
        Ok(llvm)
    }

    fn initialise(&self) {
        let options = [
            c"ruddle",
            // To find a thread's share of shared memory, LLVM would read the block's size from the
            // dispatch packet, which is in uncached host memory.
            c"--disable-promote-alloca-to-lds",
            // In a function of more blocks, CodeGenPrepare looks again only at those that it has changed.
            c"--cgpp-huge-func=200",
            c"--pragma-unroll-full-max-iterations=1024",
        ];
        let (count, options) = (options.len() as _, options.map(CStr::as_ptr));
        call!(self, LLVMParseCommandLineOptions(count, options.as_ptr(), c"".as_ptr()));
        call!(self, LLVMInitializeAMDGPUTargetInfo());
        call!(self, LLVMInitializeAMDGPUTarget());
        call!(self, LLVMInitializeAMDGPUTargetMC());
        call!(self, LLVMInitializeAMDGPUAsmPrinter());
        call!(self, LLVMInitializeAMDGPUAsmParser());
        call!(self, LLVMInitializeAMDGPUDisassembler());
        call!(self, LLVMInitializeNVPTXTargetInfo());
        call!(self, LLVMInitializeNVPTXTarget());
        call!(self, LLVMInitializeNVPTXTargetMC());
        call!(self, LLVMInitializeNVPTXAsmPrinter());
    }

    /// The contents of a buffer that LLVM made, which is freed.
    pub(super) fn take_buffer(&self, buffer: Ref) -> Vec<u8> {
        let (start, len) =
            (call!(self, LLVMGetBufferStart(buffer)), call!(self, LLVMGetBufferSize(buffer)));
        // SAFETY: the buffer holds `len` bytes until it is disposed of.
        let bytes = unsafe { std::slice::from_raw_parts(start, len) }.to_vec();
        call!(self, LLVMDisposeMemoryBuffer(buffer));
        bytes
    }

    /// Copies and frees a message that LLVM allocated.
    pub(super) fn take(&self, message: Message) -> String {
        let text = text(message);
        call!(self, LLVMDisposeMessage(message));
        text
    }
}

/// The items of one of LLVM's linked lists.
pub(super) fn chain(first: Ref, next: impl Fn(Ref) -> Ref) -> impl Iterator<Item = Ref> {
    let present = |raw: Ref| (!raw.is_null()).then_some(raw);
    std::iter::successors(present(first), move |&raw| present(next(raw)))
}

pub(super) fn text(string: Text) -> String {
    // SAFETY: callers pass a C string that LLVM has just returned.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().trim().to_owned()
}

/// A copy of the text that LLVM gave as a pointer and a length.
pub(super) fn string(start: *const u8, len: u32) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM returned `len` bytes, which live as long as the context.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start, len as usize) }).into_owned()
}

pub(super) fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text).expect("names of targets and passes hold no NUL")
}
