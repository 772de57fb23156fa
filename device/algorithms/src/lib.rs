//! The GPU's side of `ruddle-algorithms`. Use that crate, which exports all of this that is stable.
//!
//! Each level is built on the one before: [`wave`] and [`stage`], [`block`], [`chain`], and the [`kernels`]. They use only
//! what any kernel can, and are compiled only where an `instance!` asks for them.

#![no_std]
#![forbid(unsafe_code)]

pub mod block;
pub mod chain;
pub mod kernels;
pub mod key;
pub mod operations;
pub mod random;
pub mod stage;
pub mod table;
pub mod wave;
