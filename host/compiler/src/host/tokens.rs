//! Looking at the tokens of a crate's source.

use proc_macro2::{Delimiter, Group, TokenTree};

pub fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(ident) => ident == text,
        TokenTree::Punct(punct) => text.chars().eq([punct.as_char()]),
        TokenTree::Literal(literal) => text.starts_with('"') && literal.to_string() == text,
        TokenTree::Group(_) => false,
    }
}

pub fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace)
}

pub fn trees(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}
