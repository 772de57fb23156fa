//! How `embed_kernels!` asks a crate's build script for its kernels.
//!
//! The request, on stdin, is rustc's arguments with a zero byte between them. The answer, on stdout, is
//! the files that were read, the variables that were read, the host's layouts, why those are not known,
//! and the bundle. All but the last are lists, and a zero byte ends each entry and each list.

/// Ruddle's own folder in a build script's `OUT_DIR`.
pub const FOLDER: &str = ".ruddle";
/// The link in that folder to the script, which answers the request.
pub const PROGRAM: &str = "build";
/// Set when the script is run for a request. The name carries the format's version.
pub const REQUEST_VARIABLE: &str = "RUDDLE_REQUEST_V1";
/// Set within a build for the GPU, so that nothing in it makes a request and starts another.
pub const NESTED_VARIABLE: &str = "RUDDLE_DEVICE_BUILD";
