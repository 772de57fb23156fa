//! What the emulator tells its caller of a kernel: what went wrong, and what it counted.

mod counters;
mod fault;
mod status;
mod warned;

pub use counters::{Counters, Counts, Instructions, Traffic};
pub use fault::{
    AccessKind, Atomicity, Cause, Doubt, Fault, LaneFault, Outcome, Refusal, Region, Site, Span,
};
pub use status::{Activity, WaveStatus};
pub use warned::Warned;
