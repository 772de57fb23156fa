//! The entries of the intrinsics with which threads find their place, wait, and exchange values.

mod index;

on_host! {
    pub const PAGES: &[crate::Page] = &[index::PAGE];
}
