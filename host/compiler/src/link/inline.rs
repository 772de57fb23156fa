//! Defining the functions whose names carry their bodies. `ruddle-device`'s `ir!` and `llvm!` declare
//! them, and the second documents what a body may hold.

use std::collections::BTreeMap;

use crate::llvm::{Module, Value};

/// Followed by `<Rust signature>|<body>`.
const PREFIX: &str = "__ruddle.ir.";

pub fn define(module: &Module) -> Result<(), String> {
    // Calls that pass different constants get different definitions.
    let (mut numbers, mut sites) = (BTreeMap::new(), Vec::new());
    let mut text = String::new();
    for function in module.functions() {
        let symbol = function.name();
        let parts = symbol.strip_prefix(PREFIX).and_then(|rest| rest.split_once('|'));
        let Some((name, body)) = parts.filter(|(_, body)| !body.is_empty()) else { continue };
        let signature = function.signature();
        for site in function.calls() {
            let body = with_constants(body, site)
                .ok_or_else(|| format!("`{name}` is not given the constants that it needs"))?;
            let next = numbers.len();
            let number = numbers.entry((signature.clone(), body)).or_insert_with_key(|key| {
                text += &definition(next, &key.0, &key.1);
                next
            });
            sites.push((site, *number));
        }
    }
    module.link(&text)?;
    for (site, number) in sites {
        site.redirect(module.linked(&format!("{PREFIX}{number}")));
    }
    Ok(())
}

/// Replaces each `#<digit>` by that argument of the call.
fn with_constants(body: &str, site: Value) -> Option<String> {
    let mut pieces = body.split('#');
    let start = pieces.next()?.to_owned();
    pieces.try_fold(start, |text, piece| {
        let (index, rest) = piece.split_at_checked(1)?;
        Some(format!("{text}{}{rest}", site.argument(index.parse().ok()?).as_integer()?))
    })
}

fn definition(number: usize, signature: &str, body: &str) -> String {
    let (output, types) = signature.split_once(" (").expect("a function's type has parentheses");
    let types = types.trim_end_matches(')').split_terminator(", ");
    let parameters: Vec<_> = types.enumerate().map(|(at, ty)| format!("{ty} %{at}")).collect();
    let parameters = parameters.join(", ");
    let (assign, result) = if output == "void" { ("", "") } else { ("%r = ", "%r") };
    let call = format!("{assign}call {output} @{body}({parameters})");
    let body = if body.starts_with("llvm.") { &call } else { body };
    format!(
        "define {output} @{PREFIX}{number}({parameters}) {{\nentry:\n{body}\nret {output} {result}\n}}\n"
    )
}
