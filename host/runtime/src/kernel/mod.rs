//! Modules, kernels and launches.

mod argument;
mod counterpart;
mod entry;
mod function;
mod global;
mod image;
mod launch;
mod module;
mod needs;
mod occupancy;
mod panic;
mod print;

pub use argument::{Argument, RawPointer, Reference, Value};
pub use entry::{Cache, Embedded, Entry, Latest, Launches};
pub use function::Kernel;
pub use global::Global;
pub use launch::Launch;
pub use module::Module;
pub use panic::{PanicRecord, Record};
pub use print::Output;
