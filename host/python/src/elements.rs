//! The types of arrays' elements, and which of a kernel's items they can make up.

use std::fmt;

use dlpark::ffi::{DLDataType, DLDataTypeCode as Code};
use ruddle_contract::description::{Access, Kind};
use ruddle_contract::signature::{Item, Parameter};

use crate::errors::{Refusal, refuse};

/// The type of an array's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    /// Rust's name for its number. A complex element has two.
    pub scalar: &'static str,
    /// NumPy's and PyTorch's name for it.
    dtype: &'static str,
    pub bytes: usize,
    code: Code,
}

const fn element(code: Code, bytes: usize, scalar: &'static str, dtype: &'static str) -> Element {
    Element { scalar, dtype, bytes, code }
}

const ELEMENTS: [Element; 19] = [
    element(Code::FLOAT, 4, "f32", "float32"),
    element(Code::FLOAT, 2, "f16", "float16"),
    element(Code::BFLOAT, 2, "bf16", "bfloat16"),
    element(Code::FLOAT, 8, "f64", "float64"),
    element(Code::INT, 1, "i8", "int8"),
    element(Code::INT, 2, "i16", "int16"),
    element(Code::INT, 4, "i32", "int32"),
    element(Code::INT, 8, "i64", "int64"),
    element(Code::UINT, 1, "u8", "uint8"),
    element(Code::UINT, 2, "u16", "uint16"),
    element(Code::UINT, 4, "u32", "uint32"),
    element(Code::UINT, 8, "u64", "uint64"),
    element(Code::BOOL, 1, "bool", "bool"),
    element(Code::COMPLEX, 8, "f32", "complex64"),
    element(Code::COMPLEX, 16, "f64", "complex128"),
    element(Code::FLOAT8_E4M3FN, 1, "E4m3", "float8_e4m3fn"),
    element(Code::FLOAT8_E4M3FNUZ, 1, "E4m3Fnuz", "float8_e4m3fnuz"),
    element(Code::FLOAT8_E5M2, 1, "E5m2", "float8_e5m2"),
    element(Code::FLOAT8_E5M2FNUZ, 1, "E5m2Fnuz", "float8_e5m2fnuz"),
];

impl Element {
    pub fn of(DLDataType { code, bits, lanes }: DLDataType) -> Result<Self, Refusal> {
        let is_it = |it: &Self| (it.code, 8 * it.bytes, 1) == (code, bits.into(), lanes);
        ELEMENTS.into_iter().find(is_it).ok_or_else(|| {
            Refusal::Type(format!(
                "has elements of DLPack's type {} with {bits} bits, which no kernel takes",
                code.0
            ))
        })
    }

    /// Refuses elements that do not make up the parameter's items.
    pub fn check(self, parameter: &Parameter) -> Result<(), Refusal> {
        let item = &parameter.item;
        let wanted = match parameter.kind {
            Kind::Tickets => Some("u64"),
            Kind::Pointer if ["u8", "core::ffi::c_void"].contains(&item.type_name.as_str()) => {
                return Ok(());
            }
            _ => sole_scalar(item),
        };
        let fits = match (wanted, self.scalar) {
            _ if self.code == Code::COMPLEX && !item.size.is_multiple_of(self.bytes as u64) => {
                false
            }
            (Some(wanted), given) if wanted == given => true,
            // NumPy lacks these, so their bits are given.
            (Some("bf16"), "u16")
            | (None | Some("E4m3" | "E4m3Fnuz" | "E5m2" | "E5m2Fnuz"), "u8") => true,
            (Some("u64"), "i64") => parameter.kind == Kind::Tickets,
            // A kernel could write a byte that is no `bool`.
            (Some("u8"), "bool") => parameter.access == Access::Read,
            // A signature does not tell another crate's 16-bit float from an integer.
            (Some("u16"), "f16" | "bf16") | (_, "u8") => item.is_composite(),
            _ => false,
        };
        if !fits {
            let wanted = ELEMENTS.iter().find(|it| Some(it.scalar) == wanted);
            let wanted = wanted.map_or("its items' bytes as uint8", |it| it.dtype);
            refuse!(Type, "takes an array of {wanted}, and was given one of {self}");
        }
        Ok(())
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.dtype)
    }
}

/// The one type of number that an item consists of, if an array can have that type.
fn sole_scalar(item: &Item) -> Option<&'static str> {
    let (first, others) = item.fields.split_first()?;
    // To a signature, the floats of 8 bits are bytes.
    let mut names = item.type_name.split(|c: char| !c.is_alphanumeric());
    let float8 = (first.scalar == "u8" && !item.is_composite())
        .then(|| names.find(|it| it.starts_with('E')));
    let scalar = float8.flatten().unwrap_or(&first.scalar);
    let known = ELEMENTS.iter().map(|it| it.scalar).find(|&it| it == scalar);
    known.filter(|_| others.iter().all(|it| it.scalar == first.scalar))
}
