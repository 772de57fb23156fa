//! Intrinsics that compute.

pub(crate) mod amd;
