//! Builds the kernels in `tests/kernels` for the GPU.

fn main() {
    ruddle_build::embed();
}
