//! Each misuse fails to compile, with its message at the place that is wrong.
//!
//! After changing a message, run this with `TRYBUILD=overwrite` and read the difference.

#[test]
fn misuse_is_refused_where_it_stands() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
