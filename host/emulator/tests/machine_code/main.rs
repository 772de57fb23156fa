//! The emulator against LLVM: its assembler, its disassembler, its code generator and its constant
//! folder. Kernels here are LLVM IR or assembly, so they reach what no Rust kernel does yet.

mod arithmetic;
mod calls;
mod decoding;
mod division;
mod formats;
mod generator;
mod kernel;
mod llvm;
mod matrices;
mod memory;
mod orderings;
mod programs;
mod scalars;
mod shuffles;
mod wave;
mod weak;
