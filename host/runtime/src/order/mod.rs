//! What runs before what. This is the part that makes the API safe.
//!
//! A [`Timeline`](timeline::Timeline) knows which stream used which [`Resource`] when, and makes a
//! stream wait where its next use would conflict. Work that really runs is one timeline. Each
//! capture is another, which stores the work and the edges between it. No driver sees a user's
//! capture, so its streams can always be waited for.
//!
//! All of it is one [`State`] behind the runtime's lock. Nothing waits for a device while holding
//! that lock, and nothing drops a `Resource` while holding it, because that would wait.
//!
//! A job is ordered under that lock and queued outside it. In between, its thread takes
//! [the stream's own lock](crate::raw::Stream::lock), so whatever follows the job on that stream
//! finds it queued. A thread that has a stream's lock never asks for the runtime's lock.

mod capture;
mod clock;
mod failures;
mod live;
mod recording;
mod resource;
mod reuse;
mod state;
mod timeline;
mod uses;
mod wait;

pub use capture::{Member, Point};
pub use clock::VectorClock;
pub use live::Recorded;
pub use recording::{Node, Recording};
pub use resource::{Borrow, Resource};
pub use state::{InCapture, Job, Kind, Replaying, State};
pub use timeline::Mark;
pub use uses::{Access, Extent, Use};
pub use wait::Wait;
