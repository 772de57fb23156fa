//! Python's objects as the bytes of a value that a kernel takes.

use half::{bf16, f16};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyList, PyTuple};
use ruddle_contract::signature::{Field, Item};
use ruddle_contract::validity;

use crate::arrays::type_name;
use crate::errors::{Refusal, refuse};

/// `object` is a number, the item's numbers in tuples or lists, or its bytes.
pub fn encode(item: &Item, object: &Bound<PyAny>) -> Result<Vec<u8>, Refusal> {
    let bytes = match object.cast::<PyBytes>() {
        Ok(bytes) => bytes.as_bytes().to_vec(),
        Err(_) => from_numbers(item, object)?,
    };
    if bytes.len() as u64 != item.size {
        refuse!(Value, "has {} bytes, and was given {}", item.size, bytes.len());
    }
    match validity::breach(&item.rules, &bytes) {
        Some((rule, offset, number)) => {
            Err(Refusal::Value(format!("cannot have {number} at byte {offset}")).within(&rule.path))
        }
        None => Ok(bytes),
    }
}

fn from_numbers(item: &Item, object: &Bound<PyAny>) -> Result<Vec<u8>, Refusal> {
    // A signature gives no stride for the fields of an array's structs.
    let is_flat = |it: &Field| it.count == 1 || !it.path.trim_end_matches("[]").contains("[]");
    if !item.fields.iter().all(is_flat) {
        refuse!(Type, "holds an array of structs, and so takes its {} bytes", item.size);
    }
    let (wanted, mut numbers) = (item.fields.iter().map(|it| it.count).sum::<u64>(), Vec::new());
    flatten(object, 0, wanted as usize, &mut numbers);
    if numbers.len() as u64 != wanted {
        let given =
            if numbers.len() as u64 > wanted { "more".into() } else { numbers.len().to_string() };
        refuse!(
            Type,
            "holds {wanted} numbers, and was given {given}; only tuples and lists can group them"
        );
    }
    check_names(item, object)?;
    let (mut bytes, mut numbers) = (vec![0; item.size as usize], numbers.into_iter());
    for field in &item.fields {
        let mut at = field.offset as usize;
        for number in numbers.by_ref().take(field.count as usize) {
            let (bits, size) =
                bits_of(item, field, &number).map_err(|it| it.within(&field.path))?;
            let Some(place) = bytes.get_mut(at..).and_then(|rest| rest.get_mut(..size)) else {
                refuse!(Value, "has a damaged signature");
            };
            place.copy_from_slice(&bits.to_le_bytes()[..size]);
            at += size;
        }
    }
    Ok(bytes)
}

/// A named tuple is taken in order as any other, so its names must not be the fields' in another.
fn check_names(item: &Item, object: &Bound<PyAny>) -> Result<(), Refusal> {
    let names =
        (item.fields.len() > 1).then(|| object.getattr("_fields")?.extract::<Vec<String>>());
    let Some(Ok(names)) = names else { return Ok(()) };
    let mut fields =
        Vec::from_iter(item.fields.iter().filter_map(|it| it.path.split(['.', '[']).next()));
    fields.dedup();
    if names
        .iter()
        .zip(&fields)
        .any(|(name, field)| name != field && fields.contains(&name.as_str()))
    {
        refuse!(Type, "has the fields {fields:?}, and was given {names:?}");
    }
    Ok(())
}

/// It stops once there are more than `most`, and takes a list that holds itself for a number.
fn flatten<'py>(
    object: &Bound<'py, PyAny>,
    depth: u32,
    most: usize,
    numbers: &mut Vec<Bound<'py, PyAny>>,
) {
    const DEEPEST: u32 = 32;
    let is_nested = object.is_instance_of::<PyTuple>() || object.is_instance_of::<PyList>();
    match (is_nested && depth < DEEPEST).then(|| object.try_iter()) {
        Some(Ok(parts)) => {
            for part in parts.map_while(Result::ok) {
                if numbers.len() > most {
                    break;
                }
                flatten(&part, depth + 1, most, numbers);
            }
        }
        _ => numbers.push(object.clone()),
    }
}

/// A number's bits, and how many bytes of them count.
fn bits_of(item: &Item, field: &Field, object: &Bound<PyAny>) -> Result<(u128, usize), Refusal> {
    let scalar = field.scalar.as_str();
    let kind = scalar.split(' ').next().unwrap_or_default();
    let wrong = || Refusal::Type(format!("takes {kind}, and was given a {}", type_name(object)));
    let out_of_range = || Refusal::Value(format!("takes {kind}, which cannot be {object}"));
    if let "f16" | "bf16" | "f32" | "f64" = kind {
        // NumPy would drop an imaginary part.
        if !object.is_instance_of::<PyFloat>()
            && object.getattr("imag").and_then(|it| it.is_truthy()).unwrap_or(false)
        {
            return Err(wrong());
        }
        let number = object.extract::<f64>().map_err(|_| wrong())?;
        let (bits, size, is_finite) =
            match (kind, f16::from_f64(number), bf16::from_f64(number), number as f32) {
                ("f16", it, ..) => (it.to_bits().into(), 2, it.is_finite()),
                ("bf16", _, it, _) => (it.to_bits().into(), 2, it.is_finite()),
                ("f32", .., it) => (it.to_bits().into(), 4, it.is_finite()),
                _ => (number.to_bits().into(), 8, number.is_finite()),
            };
        return (is_finite == number.is_finite()).then_some((bits, size)).ok_or_else(out_of_range);
    }
    let integer = || {
        let index = object.call_method0("__index__").map_err(|_| wrong())?;
        index.extract::<i128>().map_err(|_| out_of_range())
    };
    match kind {
        "bool" => Ok((object.extract::<bool>().map_err(|_| wrong())?.into(), 1)),
        "char" => Ok((object.extract::<char>().map_err(|_| wrong())?.into(), 4)),
        "enum" if object.is_instance_of::<PyBool>() => Err(wrong()),
        "enum" => {
            // A member of one of Python's enums has a name.
            let name = || object.extract::<String>().or_else(|_| object.getattr("name")?.extract());
            let (name, number) = match integer() {
                Ok(number) => (None, Some(number)),
                Err(refusal) => (Some(name().map_err(|_| refusal)?), None),
            };
            let variants = scalar.split(' ').filter_map(|it| it.split_once('='));
            let mut variants =
                variants.filter_map(|(it, value)| Some((it, value.parse::<i128>().ok()?)));
            let found =
                variants.find(|&(it, value)| name.as_deref() == Some(it) || number == Some(value));
            let Some((_, value)) = found else {
                refuse!(Value, "takes {scalar}, and was given {object:?}")
            };
            let rule = item.rules.iter().find(|it| {
                it.path == field.path
                    && it.offset == field.offset
                    && !matches!(it.test, validity::Test::Each(_))
            });
            let size = rule
                .map(|it| it.size)
                .or((item.fields.len() == 1).then(|| item.size / field.count));
            Ok((value as u128, size.filter(|&size| size <= 16).ok_or_else(wrong)? as usize))
        }
        _ => {
            let bits = kind.strip_prefix(['i', 'u']).and_then(|it| it.parse::<u32>().ok());
            let Some(bits @ 8..=128) = bits else {
                refuse!(Type, "holds what is no number, and so takes its {} bytes", item.size);
            };
            let bits_and_size = |number| (number, bits as usize / 8);
            if kind == "u128"
                && let Ok(number) = object.extract()
            {
                return Ok(bits_and_size(number));
            }
            let number = integer()?;
            let fits = match kind.starts_with('i') {
                true => matches!(number >> (bits - 1), -1 | 0),
                false => number >= 0 && number.unbounded_shr(bits) == 0,
            };
            fits.then(|| bits_and_size(number as u128)).ok_or_else(out_of_range)
        }
    }
}
