//! AMD GPU code objects and the bundles that hold them.
//!
//! This crate trusts none of its input: whatever it returns has been checked to lie inside the file,
//! and to be within its limits.

#![forbid(unsafe_code)]

mod annotations;
mod bundle;
mod code_object;
mod compressed;
mod descriptor;
mod error;
mod file;
mod header;
mod limits;
mod metadata;
mod occupancy;
mod relocation;
mod signatures;
mod target;

pub use annotations::{Annotations, Arrival, Barrier};
pub use bundle::Bundle;
pub use code_object::{CodeObject, Segment, Symbol};
pub use compressed::unpack;
pub use descriptor::{Descriptor, UserRegister};
pub use error::Error;
pub use file::read;
pub use metadata::{Argument, Kernel};
pub use occupancy::{Bottleneck, ComputeUnit};
pub use relocation::Relocation;
pub use ruddle_contract::description::MAX_BLOCK;
pub use ruddle_contract::order::{ARRIVAL_SECTION, BarrierId, Mark, Order, SYNC_SECTION, Scope};
pub use ruddle_contract::processor::{Family, Feature, Processor, Ptx};
pub use signatures::{all_signatures, ptx_comments, ptx_signatures};
pub use target::TargetId;
