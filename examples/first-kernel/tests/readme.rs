//! The README shows this example, which must not drift from it.

#[test]
fn the_readme_quotes_the_example() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let blocks = include_str!("../../../README.md").split("```rust").skip(1);
    let quoted: Vec<_> = blocks.map(|rest| words(rest.split_once("```").unwrap().0)).collect();
    let sources = [include_str!("../src/lib.rs"), include_str!("../src/main.rs")];
    assert_eq!(quoted.len(), sources.len());
    for (quote, source) in quoted.iter().zip(sources) {
        assert!(words(source).contains(quote), "{quote}");
    }
}
