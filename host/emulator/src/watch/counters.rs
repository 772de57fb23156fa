//! Counts of what a launch did.

/// What a launch did. These are counts, and imply no timing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {}
