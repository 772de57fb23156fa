//! Whether a number or an array is of the type that a Rust kernel takes.

use anyhow::{Result, bail};
use npyz::{TypeChar, TypeStr};
use ruddle_contract::description::{Access, Kind};
use ruddle_contract::signature::{OPAQUE, Parameter};
use ruddle_contract::validity::{self, Test};

/// Rust's name for the numbers in an array. A complex one is two floats.
pub fn scalar(item: &TypeStr) -> String {
    let bits = 8 * item.size_field();
    match item.type_char() {
        TypeChar::Bool => "bool".into(),
        TypeChar::Complex => format!("f{}", bits / 2),
        letter => format!("{letter}{bits}"),
    }
}

/// NumPy's name for an array's items.
pub fn dtype(item: &TypeStr) -> String {
    let kind = match item.type_char() {
        TypeChar::Bool => return "bool".into(),
        TypeChar::Complex => "complex",
        TypeChar::Float => "float",
        TypeChar::Int => "int",
        _ => "uint",
    };
    format!("{kind}{}", 8 * item.size_field())
}

/// Whether numbers of the type `given` can make up the parameter's items. They must be of a type that is
/// in those, or be the bytes of a struct.
pub fn fits(parameter: &Parameter, given: &str) -> bool {
    let item = &parameter.item;
    let is_untyped = match parameter.kind {
        Kind::Grid | Kind::Tickets => true,
        Kind::Pointer => ["u8", "core::ffi::c_void"].contains(&item.type_name.as_str()),
        _ => item.fields.is_empty(),
    };
    let is_integer = given.starts_with(['i', 'u']);
    let stands_for = |scalar: &str| match (scalar, given) {
        (OPAQUE, _) | ("bool", "u8") => true,
        // A kernel could write a byte that is no `bool`.
        ("u8", "bool") => parameter.kind == Kind::Value || parameter.access == Access::Read,
        // NumPy lacks these, so their bits are given.
        ("bf16", "u16") | ("char", "u32") => true,
        ("u128" | "i128", _) => is_integer,
        // The command line has no such number.
        ("f16", "u16") => parameter.kind == Kind::Value,
        // A signature does not tell another crate's 16-bit float from an integer.
        ("u16", "f16") => item.is_composite(),
        _ => scalar == given || (scalar.starts_with("enum ") && is_integer),
    };
    is_untyped
        || (given == "u8" && item.is_composite())
        || item.fields.iter().any(|field| stands_for(&field.scalar))
}

/// The types of number in the parameter's items, such as `f32 and u32`.
pub fn wanted(parameter: &Parameter) -> String {
    let scalars = parameter.item.fields.iter().filter_map(|field| field.scalar.split(' ').next());
    Vec::from_iter(std::collections::BTreeSet::from_iter(scalars)).join(" and ")
}

/// Fails if `bytes` are no value of the parameter's type, as a `bool` of 2 is not.
pub fn check_value(parameter: &Parameter, bytes: &[u8]) -> Result<()> {
    let Some((rule, offset, number)) = validity::breach(&parameter.item.rules, bytes) else {
        return Ok(());
    };
    let Test::Is(ranges) = &rule.test else { unreachable!("no other rule can be broken") };
    let ranges = ranges.iter().map(|it| match it.end() - it.start() {
        0 => it.start().to_string(),
        1 => format!("{} or {}", it.start(), it.end()),
        _ => format!("{} to {}", it.start(), it.end()),
    });
    let place = match rule.path.as_str() {
        "" => "it".into(),
        path => format!("`{path}`, at byte {offset},"),
    };
    bail!("{place} is {number}, and its type allows only {}", Vec::from_iter(ranges).join(" or "))
}
