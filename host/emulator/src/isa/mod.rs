//! What each mnemonic means, whatever its encoding. Where the families name an instruction
//! differently, gfx9's name comes first.

mod compare;
mod division;
mod float;
mod integer;
pub mod memory;
pub mod scalar;

use crate::lanes::Meaning;

/// The meaning of a vector instruction that works within each lane. `clamp` makes an integer
/// instruction saturate; on a floating-point result it is a modifier, and is ignored here.
pub fn vector(name: &str, clamp: bool) -> Option<Meaning> {
    let integer = if clamp { integer::saturating(name) } else { integer::meaning(name) };
    integer.or_else(|| float::meaning(name)).or_else(|| compare::meaning(name))
}
