//! Builds this crate for the GPU.

fn main() {
    // A user's dev build should not slow the library's kernels.
    ruddle_build::Embed::new().release().run();
}
