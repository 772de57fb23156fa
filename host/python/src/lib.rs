//! The module `ruddle._native`, which the Python package wraps.
//!
//! A call imports its `arrays`, finds the `site` where they are, checks them in `binding`, and launches.

mod arrays;
mod binding;
mod building;
mod elements;
mod errors;
mod frameworks;
mod kernel;
mod matrix;
mod numbers;
mod site;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::building::build;
    #[pymodule_export]
    use crate::kernel::{Bundle, Kernel};
    #[pymodule_export]
    use crate::matrix::{attention, matmul};
    #[pymodule_export]
    use crate::site::synchronize;
}
