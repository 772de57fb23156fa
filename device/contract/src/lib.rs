//! What a kernel, the link step and the runtime agree on. Each format is defined here and nowhere
//! else, and carries its version in its name.
//!
//! `#[kernel]` makes a [`description`] on both sides. The GPU's becomes a [`signature`], which the link
//! step follows and stores beside the code. The runtime compares that with the host's description
//! before a first launch. [`processor`] has the facts of AMD's processors.

#![no_std]
// The GPU's toolchain is Ruddle's own, and can be asked for a type's name as a constant.
#![cfg_attr(any(target_arch = "amdgpu", target_arch = "nvptx64"), feature(const_type_name))]

pub mod description;
pub mod panic;
pub mod print;
pub mod processor;

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod writer;

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
extern crate alloc;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub mod comparison;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub mod order;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub mod request;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub mod signature;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub mod validity;
