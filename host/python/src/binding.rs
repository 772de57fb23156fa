//! Checking a call against a kernel's signature.

use std::fmt;

use pyo3::prelude::*;
use ruddle::{Stream, Value};
use ruddle_contract::description::{Access, Kind, Passing};
use ruddle_contract::signature::{Kernel, Parameter, short};

use crate::arrays::Array;
use crate::errors::{Refusal, refuse};
use crate::numbers;

/// A parameter, as an error names it.
#[derive(Clone, Copy)]
pub struct Named<'a>(pub &'a Kernel, pub &'a Parameter);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` of kernel `{}`", self.1, self.0.symbol)
    }
}

/// The parameters that a call gives. The launch supplies a `Grid`.
pub fn given(kernel: &Kernel) -> impl Iterator<Item = Named<'_>> {
    kernel.parameters.iter().filter(|it| it.kind != Kind::Grid).map(move |it| Named(kernel, it))
}

pub fn is_array(parameter: &Parameter) -> bool {
    matches!(parameter.passing(), Passing::Pointer(_))
}

/// An argument that has been checked.
pub enum Argument {
    Bytes(Vec<u8>),
    /// The address of the counter.
    Tickets(usize),
    Array {
        address: usize,
        bytes: usize,
        lengths: [usize; 2],
        count: usize,
    },
}

/// `arrays` has those of `objects` that are arrays.
pub fn bind(
    kernel: &Kernel,
    objects: &[Bound<PyAny>],
    arrays: &[Array],
) -> PyResult<Vec<Argument>> {
    let (mut arguments, mut earlier) = (Vec::new(), Vec::<Named>::new());
    for (named @ Named(_, parameter), object) in given(kernel).zip(objects) {
        if !is_array(parameter) {
            let bytes = numbers::encode(&parameter.item, object).map_err(|it| it.of(named))?;
            arguments.push(Argument::Bytes(bytes));
            continue;
        }
        let array = &arrays[earlier.len()];
        arguments.push(bind_array(parameter, array).map_err(|it| it.of(named))?);
        for (&Named(_, other), its_array) in earlier.iter().zip(arrays) {
            if !may_share(parameter, other) && array.overlaps(its_array) {
                let why = format!("overlaps `{}`, and the kernel writes one of them", other.name);
                return Err(Refusal::Value(why).of(named));
            }
        }
        earlier.push(named);
    }
    Ok(arguments)
}

fn may_share(first: &Parameter, second: &Parameter) -> bool {
    let is_atomic = |it: &Parameter| {
        matches!(it.access, Access::Atomic | Access::Coarse) && it.kind != Kind::Tickets
    };
    let is_read = |it: &Parameter| !is_written(it);
    [is_atomic, is_read].iter().any(|holds| holds(first) && holds(second))
}

fn is_written(parameter: &Parameter) -> bool {
    parameter.access != Access::Read || parameter.kind == Kind::Tickets
}

fn bind_array(parameter: &Parameter, array: &Array) -> Result<Argument, Refusal> {
    let (size, align) = (parameter.item.size as usize, parameter.item.align as usize);
    array.element.check(parameter)?;
    array.check_contiguous()?;
    array.check_aligned(if parameter.kind == Kind::Tickets { align_of::<u64>() } else { align })?;
    if is_written(parameter) {
        array.check_writable()?;
    }
    let (shape, bytes) = (&array.shape, array.bytes_from(0));
    let items = |bytes: usize, of: &str| match bytes.checked_rem(size) {
        Some(0) => Ok(bytes / size),
        _ => {
            let item = short(&parameter.item.type_name);
            refuse!(
                Value,
                "has items of {size} bytes, `{item}`, which do not divide {of} the shape {shape:?}"
            )
        }
    };
    let (lengths, count) = match parameter.kind {
        Kind::Slice => ([items(bytes, "an array of")?, 0], 1),
        Kind::Matrix if shape.len() == 2 || shape.len() > 2 && array.bytes_from(2) == size => {
            ([shape[0], items(array.bytes_from(1), "a row of")?], 2)
        }
        Kind::Matrix => refuse!(
            Value,
            "takes two axes, and after them at most those of one item of {size} bytes, but was given the shape {shape:?}"
        ),
        Kind::Tickets if bytes == 0 => {
            refuse!(Value, "takes an array of at least one item, and was given an empty one")
        }
        _ => ([0; 2], 0),
    };
    let is_view = count == 2 && parameter.access != Access::Write;
    if is_view && lengths.iter().any(|&side| side > u32::MAX as usize) {
        refuse!(
            Value,
            "has at most {} rows and columns, and was given the shape {shape:?}",
            u32::MAX
        );
    }
    // A framework may give any address for an empty array, and a kernel's slice is always aligned.
    let address = if bytes == 0 { align } else { array.address };
    if parameter.kind == Kind::Tickets {
        return Ok(Argument::Tickets(address));
    }
    Ok(Argument::Array { address, bytes, lengths, count })
}

/// The values of a launch. It queues the clearing of any `Tickets`.
///
/// # Safety
///
/// The arguments' arrays are on the stream's device, and stay valid and ordered until the launch has run.
pub unsafe fn values<'a>(
    stream: &'a Stream,
    arguments: &'a [Argument],
) -> ruddle::Result<Vec<Value<'a>>> {
    let mut values = Vec::with_capacity(3 * arguments.len());
    for argument in arguments {
        match *argument {
            Argument::Bytes(ref bytes) => values.push(Value::bytes(bytes)),
            Argument::Tickets(address) => {
                // SAFETY: the caller vouches for it, and it overlaps no other argument.
                let mut counter = unsafe {
                    stream
                        .borrow_slice_mut(std::ptr::with_exposed_provenance_mut::<u64>(address), 1)
                }?;
                stream.fill_bytes(&mut counter, 0)?;
                values.push(Value::output(counter));
            }
            Argument::Array { address, bytes, ref lengths, count } => {
                let start = std::ptr::with_exposed_provenance::<u8>(address);
                // SAFETY: the caller vouches for it. The stream orders no borrowed slice, so all count as inputs.
                values.push(Value::input(unsafe { stream.borrow_slice(start, bytes) }?));
                values.extend(lengths[..count].iter().map(Value::of));
            }
        }
    }
    Ok(values)
}
