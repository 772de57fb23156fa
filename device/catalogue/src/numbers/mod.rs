//! The entries of the intrinsics that compute.

on_host! {
    pub const PAGES: &[crate::Page] = &[];
}
