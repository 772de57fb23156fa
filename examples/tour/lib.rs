//! The kernels of the numbered examples. Each folder has an example's `kernels.rs`, and the `main.rs`
//! that launches them and checks the result.

#![no_std]
#![forbid(unsafe_code)]

#[path = "08_cooperative_solver/kernels.rs"]
pub mod cooperative_solver;
#[path = "07_graph/kernels.rs"]
pub mod graph;
#[path = "04_histogram/kernels.rs"]
pub mod histogram;
#[path = "12_library/kernels.rs"]
pub mod library;
#[path = "11_mandelbrot/kernels.rs"]
pub mod mandelbrot;
#[path = "06_matrix_cores/kernels.rs"]
pub mod matrix_cores;
#[path = "10_print_and_panic/kernels.rs"]
pub mod print_and_panic;
#[path = "02_reduction/kernels.rs"]
pub mod reduction;
#[path = "03_scan/kernels.rs"]
pub mod scan;
#[path = "05_tiled_product/kernels.rs"]
pub mod tiled_product;
#[path = "09_two_devices/kernels.rs"]
pub mod two_devices;
#[path = "01_vector_add/kernels.rs"]
pub mod vector_add;

ruddle_device::embed_kernels!();
