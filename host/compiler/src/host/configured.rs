//! A crate's source as it is under some features.

use std::collections::BTreeSet;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};

use super::tokens::{is, is_block, trees};

/// Drops what `cfg`, `cfg_if!` and `cfg_select!` leave out under `features`, and all attributes but `path`.
/// `cfg!` becomes its value. What depends on more than features stays.
pub fn configure(tokens: TokenStream, features: &BTreeSet<String>) -> Vec<TokenTree> {
    let (tokens, mut kept) = (Vec::from_iter(tokens), Vec::new());
    // Whether an earlier branch of this `cfg_if!` was taken.
    let (mut rest, mut is_settled) = (&tokens[..], false);
    let test = |it: &Group| holds(&trees(it), features);
    while let [first, after @ ..] = rest {
        rest = match rest {
            [word, hash, TokenTree::Group(cfg), TokenTree::Group(body), after @ ..]
                if is(word, "if") && is(hash, "#") =>
            {
                let holds = called(&trees(cfg), "cfg").and_then(test);
                if !is_settled && holds != Some(false) {
                    kept.extend(configure(body.stream(), features));
                }
                is_settled |= holds == Some(true);
                match after {
                    [or, TokenTree::Group(body), after @ ..] if is(or, "else") => {
                        if !std::mem::take(&mut is_settled) {
                            kept.extend(configure(body.stream(), features));
                        }
                        after
                    }
                    [or, after @ ..] if is(or, "else") => after,
                    _ => {
                        is_settled = false;
                        after
                    }
                }
            }
            [_, bang, TokenTree::Group(arms), after @ ..]
                if is(first, "cfg_select") && is(bang, "!") =>
            {
                let arms = trees(arms);
                for arm in arms.split_inclusive(is_block) {
                    let [condition @ .., _, _, TokenTree::Group(body)] = arm else { continue };
                    let holds = holds(condition, features);
                    if holds != Some(false) {
                        kept.extend(configure(body.stream(), features));
                    }
                    if holds == Some(true) {
                        break;
                    }
                }
                after
            }
            [_, bang, TokenTree::Group(condition), after @ ..]
                if is(first, "cfg") && is(bang, "!") =>
            {
                let word = test(condition).map_or("cfg".into(), |it| it.to_string());
                kept.push(Ident::new(&word, Span::call_site()).into());
                after
            }
            [_, bang, TokenTree::Group(inner), after @ ..] if is(first, "#") && is(bang, "!") => {
                if called(&trees(inner), "cfg").and_then(test) == Some(false) {
                    &[]
                } else {
                    after
                }
            }
            [_, TokenTree::Group(attribute), after @ ..] if is(first, "#") => {
                let mut attribute = trees(attribute);
                if let Some(arguments) = called(&attribute, "cfg_attr").map(trees) {
                    let mut parts = arguments.splitn(2, |it| is(it, ","));
                    let applies = parts.next().and_then(|it| holds(it, features)) != Some(false);
                    attribute = parts.next().filter(|_| applies).unwrap_or_default().into();
                }
                if attribute.first().is_some_and(|it| is(it, "path")) {
                    kept.extend(attribute.iter().cloned());
                }
                let is_absent = called(&attribute, "cfg").and_then(test) == Some(false);
                &after[if is_absent { extent(after) } else { 0 }..]
            }
            [TokenTree::Group(group), ..] => {
                let inner = TokenStream::from_iter(configure(group.stream(), features));
                kept.push(Group::new(group.delimiter(), inner).into());
                after
            }
            _ => {
                kept.push(first.clone());
                after
            }
        };
    }
    kept
}

/// How many tokens the item, statement, field or arm has that these begin with.
pub fn extent(tokens: &[TokenTree]) -> usize {
    let (mut is_item, mut has_value) = (false, false);
    let is_last = |(at, it): (usize, &TokenTree)| {
        let is_one_of = |words: &[&str]| words.iter().any(|word| is(it, word));
        let precedes = |word| tokens.get(at + 1).is_some_and(|it| is(it, word));
        let is_in_type = at > 0 && (is(&tokens[at - 1], "'") || is(&tokens[at - 1], "*"));
        has_value |= !is_item
            && !is_in_type
            && is_one_of(&["const", "let", "static", "type", "use"])
            && !precedes("fn")
            && !precedes("unsafe");
        is_item |= !has_value && is_one_of(&["enum", "fn", "impl", "struct", "trait", "union"]);
        is(it, ";") || !has_value && (is_block(it) && !precedes("else") || !is_item && is(it, ","))
    };
    tokens.iter().enumerate().position(is_last).map_or(tokens.len(), |at| at + 1)
}

/// It is unknown if the features do not settle it.
fn holds(condition: &[TokenTree], features: &BTreeSet<String>) -> Option<bool> {
    match condition {
        [name] if is(name, "test") || is(name, "doc") || is(name, "doctest") => Some(false),
        [name, _, value] if is(name, "feature") => {
            Some(features.contains(value.to_string().trim_matches('"')))
        }
        [name, TokenTree::Group(group)] => {
            let inner = trees(group);
            let parts = inner.split(|it| is(it, ",")).filter(|it| !it.is_empty());
            let parts = Vec::from_iter(parts.map(|it| holds(it, features)));
            // One such part settles `any`, and one of the opposite settles `all` and `not`.
            let deciding = is(name, "any");
            let value = match parts.contains(&Some(deciding)) {
                true => deciding,
                false if parts.contains(&None) => return None,
                false => !deciding,
            };
            Some(value != is(name, "not"))
        }
        _ => None,
    }
}

fn called<'t>(tokens: &'t [TokenTree], name: &str) -> Option<&'t Group> {
    match tokens {
        [callee, TokenTree::Group(arguments)] if is(callee, name) => Some(arguments),
        _ => None,
    }
}
