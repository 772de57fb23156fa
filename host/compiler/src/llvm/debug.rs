//! Reading rustc's debug locations, and writing a plain line table in their place.

use std::collections::HashMap;
use std::path::Path;
use std::ptr::{null, null_mut};

use super::api::{Ref, call, chain, string};
use super::{Context, Module, Value};

const LANGUAGE_RUST: u32 = 27;
const EMISSION_LINE_TABLES: u32 = 2;
/// Where a scope keeps its parent, and a namespace its name.
const PARENT: u32 = 1;
const NAME: u32 = 2;

/// A line of a function that an instruction is in, or was inlined into.
#[derive(Clone, Copy)]
pub struct Frame<'c> {
    context: &'c Context,
    location: Ref,
}

/// Stands for the function or the lexical block of a [`Frame`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(Ref);

impl Frame<'_> {
    pub fn line(self) -> u32 {
        call!(self.context.llvm, LLVMDILocationGetLine(self.location))
    }

    pub fn column(self) -> u32 {
        call!(self.context.llvm, LLVMDILocationGetColumn(self.location))
    }

    pub fn scope(self) -> Scope {
        Scope(call!(self.context.llvm, LLVMDILocationGetScope(self.location)))
    }

    /// From the workspace's root, if it is under that, and otherwise from the folder above its package's.
    pub fn file(self) -> String {
        let (llvm, Scope(scope), mut len) = (self.context.llvm, self.scope(), 0);
        let file = call!(llvm, LLVMDIScopeGetFile(scope));
        let start = call!(llvm, LLVMDIFileGetFilename(file, &mut len));
        let name = string(start, len);
        // This is where rustc ran, which for the workspace's root is mapped to nothing.
        let start = call!(llvm, LLVMDIFileGetDirectory(file, &mut len));
        let package = string(start, len);
        Path::new(Path::new(&package).file_name().unwrap_or_default())
            .join(name)
            .display()
            .to_string()
    }

    /// The crate that its function is from, which is the outermost of its namespaces.
    pub fn krate(self) -> String {
        let (Context { llvm, raw, .. }, Scope(scope), mut len) = (self.context, self.scope(), 0);
        let operand =
            |node: Ref, index: u32| match call!(llvm, LLVMGetMDNodeNumOperands(node)) > index {
                true => call!(llvm, LLVMGetOperand(node, index)),
                false => null_mut(),
            };
        let scopes = chain(call!(llvm, LLVMMetadataAsValue(*raw, scope)), |it| operand(it, PARENT));
        let name = scopes.last().map(|root| operand(root, NAME)).filter(|name| !name.is_null());
        let start = name.map_or(null(), |name| call!(llvm, LLVMGetMDString(name, &mut len)));
        string(start, len)
    }
}

/// Methods of an instruction.
impl<'c> Value<'c> {
    /// The innermost first.
    pub fn frames(self) -> impl Iterator<Item = Frame<'c>> {
        let (context, llvm) = (self.context, self.context.llvm);
        let first = call!(llvm, LLVMInstructionGetDebugLoc(self.raw));
        let locations = chain(first, |at| call!(llvm, LLVMDILocationGetInlinedAt(at)));
        locations.map(move |location| Frame { context, location })
    }

    /// Gives it the [`frames`](Self::frames) of `other`.
    pub fn place_like(self, other: Self) {
        let location = call!(self.context.llvm, LLVMInstructionGetDebugLoc(other.raw));
        call!(self.context.llvm, LLVMInstructionSetDebugLoc(self.raw, location));
    }
}

/// Gives a module that has no debug information a line table, a function at a time.
pub struct LineTable<'c> {
    context: &'c Context,
    builder: Ref,
    /// The unit's file, which the functions are said to be in.
    file: Ref,
    function: Ref,
    /// Those of the function in hand, by file and discriminator.
    scopes: HashMap<(String, u32), Ref>,
}

impl<'c> Module<'c> {
    pub fn strip_debug_info(&self) {
        call!(self.context.llvm, LLVMStripModuleDebugInfo(self.raw));
    }

    /// Keeps the lines, but forgets where the source's variables are.
    pub fn strip_variables(&self) {
        for instruction in self.functions().into_iter().flat_map(Value::instructions) {
            call!(self.context.llvm, _ZN4llvm11Instruction14dropDbgRecordsEv(instruction));
        }
    }

    pub fn line_table(&self, name: &str) -> LineTable<'c> {
        let (context, llvm, no) = (self.context, self.context.llvm, "".as_ptr());
        let builder = call!(llvm, LLVMCreateDIBuilder(self.raw));
        let (name, len) = (name.as_ptr(), name.len());
        let file = call!(llvm, LLVMDIBuilderCreateFile(builder, name, len, no, 0));
        let (language, kind) = (LANGUAGE_RUST, EMISSION_LINE_TABLES);
        call!(
            llvm,
            LLVMDIBuilderCreateCompileUnit(
                builder, language, file, name, len, 1, no, 0, 0, no, 0, kind, 0, 0, 0, no, 0, no, 0
            )
        );
        LineTable { context, builder, file, function: null_mut(), scopes: HashMap::new() }
    }
}

impl LineTable<'_> {
    pub fn begin(&mut self, function: Value) {
        let (llvm, builder, file, name) =
            (self.context.llvm, self.builder, self.file, function.name());
        let (no, name, len) = ("".as_ptr(), name.as_ptr(), name.len());
        let ty = call!(llvm, LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), 0, 0));
        self.function = call!(
            llvm,
            LLVMDIBuilderCreateFunction(
                builder, file, name, len, no, 0, file, 0, ty, 0, 1, 0, 0, 1
            )
        );
        call!(llvm, LLVMSetSubprogram(function.raw, self.function));
        self.scopes.clear();
    }

    /// Places an instruction of the function in hand.
    pub fn place(&mut self, instruction: Value, file: &str, line: u32, discriminator: u32) {
        let Self { context: Context { llvm, raw: context, .. }, builder, function, .. } = *self;
        let scope = *self.scopes.entry((file.into(), discriminator)).or_insert_with(|| {
            let (name, len, no) = (file.as_ptr(), file.len(), "".as_ptr());
            let file = call!(llvm, LLVMDIBuilderCreateFile(builder, name, len, no, 0));
            call!(llvm, LLVMDIBuilderCreateLexicalBlockFile(builder, function, file, discriminator))
        });
        let location =
            call!(llvm, LLVMDIBuilderCreateDebugLocation(*context, line, 0, scope, null_mut()));
        call!(llvm, LLVMInstructionSetDebugLoc(instruction.raw, location));
    }
}

impl Drop for LineTable<'_> {
    fn drop(&mut self) {
        call!(self.context.llvm, LLVMDIBuilderFinalize(self.builder));
        call!(self.context.llvm, LLVMDisposeDIBuilder(self.builder));
    }
}
