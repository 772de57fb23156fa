//! The toolchain's libLLVM, through its C API.
//!
//! These wrappers are private, and safe for what the link step does with them. LLVM does not check
//! the kind of a value, so each method says which kind it takes, and a value is not used once it
//! has been erased.

mod api;
mod builder;
mod calls;
mod constants;
mod copy;
mod cursor;
mod debug;
mod disassembler;
mod edges;
mod fatal;
mod flow;
mod function;
mod loops;
mod machine;
mod memory;
mod module;
mod opaque;
mod options;
mod ordering;
mod pointers;
mod rewrite;
mod shape;
mod tool;
mod value;

pub use api::Llvm;
pub use cursor::{ANCHOR, Cursor};
pub use debug::Frame;
pub use disassembler::Disassembler;
pub use flow::Instruction;
pub use machine::Machine;
pub use memory::Effect;
pub use module::{Context, Module};
pub use shape::{Opcode, Predicate};
pub use tool::IrTool;
pub use value::Value;
