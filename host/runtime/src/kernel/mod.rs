//! Modules, kernels and launches.

mod argument;
mod entry;
mod function;
mod image;
mod launch;
mod module;
mod panic;

pub use argument::{Argument, Value};
pub use entry::{Cache, Embedded, Entry};
pub use function::Kernel;
pub use launch::Launch;
pub use module::Module;
pub use panic::PanicRecord;
