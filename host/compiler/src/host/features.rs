//! What a feature does to a crate, as far as its source shows.
//!
//! A feature that compiles for the GPU is simply turned on there. This decides about one that does not.
//! If it only adds items, code that compiles without them means the same, and kernels go without it.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::tokens::{is, is_block, trees};

/// What an item begins with, if adding one changes no other.
const ITEMS: [&str; 10] =
    ["enum", "extern", "impl", "macro_rules", "mod", "static", "struct", "trait", "union", "use"];
/// In an implementation of a trait, these could replace the trait's own.
const MEMBERS: [&str; 3] = ["const", "fn", "type"];
/// Attributes that change neither a layout nor a result.
const HARMLESS: [&str; 14] = [
    "allow",
    "deny",
    "deprecated",
    "derive",
    "doc",
    "expect",
    "feature",
    "forbid",
    "inline",
    "macro_use",
    "must_use",
    "no_std",
    "serde",
    "warn",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The source never names it. What it implies is judged by itself.
    None,
    /// It only adds items.
    Adds,
    /// It may change what is there without it.
    Changes,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Items,
    TraitImplementation,
    /// A function's body, or a type's fields.
    Other,
}

/// Whether a feature has one of the usual names for using `std` or `alloc`, which a GPU lacks.
pub fn is_std(feature: &str) -> bool {
    let name = feature.replace('-', "_");
    let name =
        ["use_", "extern_crate_"].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(&name);
    matches!(name, "std" | "alloc")
}

pub fn in_script(feature: &str, source: &str) -> Effect {
    let variable = format!("CARGO_FEATURE_{}", feature.to_uppercase().replace('-', "_"));
    let words = [
        &format!("\"{feature}\""),
        &variable,
        "CARGO_FEATURE_\"",
        "CARGO_FEATURE_{",
        "CARGO_CFG_FEATURE",
    ];
    if words.iter().any(|word| source.contains(word)) { Effect::Changes } else { Effect::None }
}

pub fn in_source(feature: &str, source: &str) -> Effect {
    let literal = format!("\"{feature}\"");
    if !source.contains(&literal) {
        return Effect::None;
    }
    source.parse().map_or(Effect::Changes, |tokens| scan(&literal, tokens, Place::Items))
}

fn scan(literal: &str, tokens: TokenStream, place: Place) -> Effect {
    let tokens = Vec::from_iter(tokens);
    // `start` is where the present item or statement began.
    let (mut effect, mut start, mut is_skipped) = (Effect::None, 0, false);
    for (at, token) in tokens.iter().enumerate() {
        let before = |text| at > 0 && is(&tokens[at - 1], text);
        let found = match token {
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::Bracket
                    && (before("#") || before("!") && at > 1 && is(&tokens[at - 2], "#")) =>
            {
                let is_branch = at > 1 && is(&tokens[at - 2], "if");
                let adds = before("!") || !is_branch && begins_item(&tokens[at + 1..], place);
                let (found, is_gate) = attribute(literal, group.stream(), adds);
                // Whatever is within an item that the feature adds is added too.
                is_skipped |= is_gate && !is_branch;
                found
            }
            _ if is_skipped => Effect::None,
            TokenTree::Group(group) => {
                let inner = match group.delimiter() {
                    Delimiter::Brace => place_after(&tokens[start..at], place),
                    _ if before("!") || before("$") => place,
                    _ => Place::Other,
                };
                scan(literal, group.stream(), inner)
            }
            TokenTree::Literal(_)
                if is(token, literal)
                    && before("=")
                    && at > 1
                    && is(&tokens[at - 2], "feature") =>
            {
                Effect::Changes
            }
            _ => Effect::None,
        };
        effect = effect.max(found);
        if is_block(token) || is(token, ";") {
            (start, is_skipped) = (at + 1, false);
        }
    }
    effect
}

/// The effect of an attribute, and whether its item is absent from a library without the feature. `adds`
/// says whether that item is one that changes no other.
fn attribute(literal: &str, tokens: TokenStream, adds: bool) -> (Effect, bool) {
    let tokens = Vec::from_iter(tokens);
    let [name, TokenTree::Group(group)] = &tokens[..] else { return (Effect::None, false) };
    let arguments = trees(group);
    let mut parts = arguments.split(|it| is(it, ",")).filter(|it| !it.is_empty());
    let condition = parts.next().unwrap_or_default();
    let (is_tested, is_negated) = tests(literal, condition, false);
    if is(name, "cfg") {
        let is_plain =
            matches!(condition, [it] if is(it, "test")) || is_tested && condition.len() == 3;
        let effect = if is_negated || !adds { Effect::Changes } else { Effect::Adds };
        (if is_tested { effect } else { Effect::None }, is_plain && adds)
    } else if is(name, "cfg_attr") && is_tested {
        let is_harmless = parts.all(|part| HARMLESS.iter().any(|it| is(&part[0], it)));
        (if is_harmless { Effect::Adds } else { Effect::Changes }, false)
    } else {
        (Effect::None, false)
    }
}

/// Whether a condition names the feature, and whether it does so within a `not`.
fn tests(literal: &str, condition: &[TokenTree], is_negated: bool) -> (bool, bool) {
    let each = condition.iter().enumerate().map(|(at, token)| match token {
        TokenTree::Group(group) => {
            let is_negated = is_negated || at > 0 && is(&condition[at - 1], "not");
            tests(literal, &trees(group), is_negated)
        }
        _ => (is(token, literal), is(token, literal) && is_negated),
    });
    each.fold((false, false), |all, one| (all.0 || one.0, all.1 || one.1))
}

fn begins_item(tokens: &[TokenTree], place: Place) -> bool {
    let is_prefix = |it: &&TokenTree| {
        matches!(it, TokenTree::Group(it) if it.delimiter() != Delimiter::Brace)
            || ["#", "pub", "unsafe", "async"].iter().any(|word| is(it, word))
    };
    let mut rest = tokens.iter().skip_while(is_prefix);
    let (Some(first), second) = (rest.next(), rest.next()) else { return false };
    let is_one_of = |words: &[&str]| words.iter().any(|word| is(first, word));
    let is_macro = second.is_some_and(|it| is(it, "!"));
    place == Place::Items && (is_one_of(&ITEMS) || is_one_of(&MEMBERS) || is_macro)
}

/// What the braces hold that follow `header`.
fn place_after(header: &[TokenTree], outer: Place) -> Place {
    let has = |word| header.iter().any(|it| is(it, word));
    if ["fn", "struct", "enum", "union"].into_iter().any(has) {
        Place::Other
    } else if has("impl") && has("for") {
        Place::TraitImplementation
    } else if ["impl", "mod", "trait"].into_iter().any(has) {
        Place::Items
    } else if ["const", "static"].into_iter().any(has) {
        Place::Other
    } else {
        // The body or the arguments of a macro.
        outer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn all(effect: Effect, sources: &[&str]) {
        for source in sources {
            assert_eq!(in_source("f", &source.replace('F', "feature = \"f\"")), effect, "{source}");
        }
    }

    #[test]
    fn a_mere_mention_does_nothing() {
        all(
            Effect::None,
            &["// F", "/// F\nfn a() {}", "#[cfg(test)] mod t { #[cfg(not(F))] fn a() {} }"],
        );
    }

    #[test]
    fn further_items_only_add() {
        all(
            Effect::Adds,
            &[
                "#[cfg(F)] pub mod io;",
                "#![cfg(F)] fn a() {}",
                "#![cfg_attr(not(F), no_std)]",
                "#[cfg(all(F, not(windows)))] #[inline] pub(crate) unsafe fn a() {}",
                "impl A { #[cfg(F)] pub fn a() {} }",
                "#[cfg(F)] impl B for A { fn a() { cfg!(F); } }",
                "#[cfg_attr(F, derive(B))] struct A(#[cfg_attr(F, serde(skip))] u8);",
                "macro_rules! m { ($($t:ty),*) => { $(#[cfg(F)] impl B for $t {})* } }",
            ],
        );
    }

    #[test]
    fn anything_else_may_change_a_result() {
        all(
            Effect::Changes,
            &[
                "#[cfg(F)] type R = f32; #[cfg(not(F))] type R = f64;",
                "const N: u32 = if cfg!(F) { 64 } else { 8 };",
                "struct A { #[cfg(F)] pub a: u8 }",
                "enum A { #[cfg(F)] B, C }",
                "fn a() -> u8 { #[cfg(F)] return 1; 2 }",
                "fn a() { #[cfg(F)] const N: u8 = 1; }",
                "impl B for A { #[cfg(F)] const N: u8 = 1; }",
                "cfg_if! { if #[cfg(F)] { mod a; } else { mod b; } }",
                "cfg_select! { F => { mod a; } _ => { mod b; } }",
                "#[cfg_attr(F, repr(align(16)))] struct A;",
                "#[cfg_attr(F, path = \"b.rs\")] mod a;",
                "#[cfg(test)] mod t; const N: bool = cfg!(F);",
            ],
        );
    }
}
