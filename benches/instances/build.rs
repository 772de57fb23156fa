//! Builds this crate for the GPU.

fn main() {
    // These kernels are measured against CUB.
    ruddle_build::Embed::new().release().run();
}
