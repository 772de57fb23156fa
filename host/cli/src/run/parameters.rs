//! Matching the arguments to the parameters in a Rust kernel's signature.

use anyhow::{Context, Result, bail, ensure};
use ruddle::Stream;
use ruddle_contract::description::{Access, Kind, Passing};
use ruddle_contract::signature::{Kernel, Parameter, short};

use super::argument::Argument;
use super::array::Layout;
use super::binding::Bound;
use super::items;
use crate::inspect::parameters;

fn lengths_of(parameter: &Parameter) -> usize {
    if let Passing::Pointer(lengths) = parameter.passing() { lengths as usize } else { 0 }
}

/// If every length is left out, each is taken from its array.
pub fn bind<'a>(all: &'a [Argument], kernel: &Kernel, stream: &Stream) -> Result<Vec<Bound<'a>>> {
    let passed: Vec<_> =
        kernel.parameters.iter().filter(|it| it.passing() != Passing::Nothing).collect();
    let (name, least) = (&kernel.symbol, passed.len());
    let most = least + passed.iter().map(|it| lengths_of(it)).sum::<usize>();
    let or = if most > least { format!(", or {most} with their lengths") } else { String::new() };
    ensure!(
        [least, most].contains(&all.len()),
        "kernel `{name}` takes {least} arguments, {}{or}, and was given {}",
        parameters(kernel),
        all.len()
    );

    let (mut bound, mut rest) = (Vec::new(), all);
    for parameter in passed {
        let (number, given) = (all.len() - rest.len() + 1, &rest[0]);
        let lengths = &rest[1..][..if all.len() == least { 0 } else { lengths_of(parameter) }];
        rest = &rest[1 + lengths.len()..];
        let first = Bound::new(given, stream)?;
        let lengths = check(parameter, &first, lengths).with_context(|| {
            let text = &given.text;
            format!("argument {number}, `{text}`, stands where kernel `{name}` takes `{parameter}`")
        })?;
        bound.push(first);
        bound.extend(lengths.into_iter().map(Bound::length));
    }
    Ok(bound)
}

/// Returns the lengths that follow `first`.
fn check(parameter: &Parameter, first: &Bound, lengths: &[Argument]) -> Result<Vec<u64>> {
    let (is_buffer, layout) = match first {
        Bound::Bytes { layout, .. } => (false, layout),
        Bound::Array { layout, .. } => (true, layout),
    };
    match (parameter.passing(), is_buffer) {
        (Passing::Pointer(_), false) => bail!("that is a buffer: in:, out: or inout:"),
        (Passing::Integer | Passing::Bytes, true) => bail!("that is a number, or value:"),
        _ => {}
    }
    let given = items::scalar(&layout.item);
    if !items::fits(parameter, &given) {
        let (wanted, dtype) = (items::wanted(parameter), items::dtype(&layout.item));
        bail!("that holds {wanted}, and not {given}, which is NumPy's {dtype}");
    }

    let (bytes, size, item) =
        (layout.bytes(), parameter.item.size, short(&parameter.item.type_name));
    if let Bound::Bytes { bytes: value, .. } = first {
        ensure!(bytes == size, "that has {size} bytes, and not {bytes}");
        items::check_value(parameter, value)?;
        return Ok(Vec::new());
    }
    if let Bound::Array { given, .. } = first {
        let is_output = parameter.access == Access::Write && parameter.kind != Kind::Pointer;
        ensure!(
            !is_output || given.destination().is_some(),
            "that is an output, and in: saves nothing; give out: or inout:"
        );
    }
    if parameter.kind.is_rendezvous() {
        ensure!(bytes >= size, "that needs {size} zero bytes, and not {bytes}");
    }
    if lengths.is_empty() {
        return measure(parameter, layout);
    }
    let length =
        |it: &Argument| it.length().with_context(|| format!("its length `{}` is no u64", it.text));
    let lengths: Vec<_> = lengths.iter().map(length).collect::<Result<_>>()?;
    let count = lengths.iter().fold(1u64, |all, &length| all.saturating_mul(length));
    ensure!(
        count.saturating_mul(size) <= bytes,
        "the array's {bytes} bytes do not hold {count} items of `{item}`, which has {size}"
    );
    Ok(lengths)
}

/// The lengths of a whole array, in the parameter's items.
fn measure(parameter: &Parameter, layout: &Layout) -> Result<Vec<u64>> {
    let (size, item) = (parameter.item.size, short(&parameter.item.type_name));
    let count = |bytes: u64, of: &str| {
        let count = bytes.checked_div(size).filter(|count| count * size == bytes);
        count.with_context(|| {
            format!("the {bytes} bytes of {of} are no whole number of `{item}`, which has {size}")
        })
    };
    let bytes_of = |shape: &[u64]| Layout { shape: shape.into(), ..layout.clone() }.bytes();
    Ok(match (parameter.kind, &layout.shape[..]) {
        (Kind::Slice, _) => vec![count(layout.bytes(), "the array")?],
        (Kind::Matrix, &[rows, columns]) => vec![rows, count(bytes_of(&[columns]), "a row")?],
        (Kind::Matrix, &[rows, columns, ref inner @ ..]) if bytes_of(inner) == size => {
            vec![rows, columns]
        }
        (Kind::Matrix, _) => bail!("the array must have two dimensions, besides those of an item"),
        _ => Vec::new(),
    })
}
