// What every random program uses, natively and on the GPU.

/// A primitive value, as the bits in which it travels.
pub trait Bits: Copy {
    fn of(bits: u128) -> Self;
    fn bits(self) -> u128;
}

macro_rules! integers {
    ($($ty:ty as $unsigned:ty),*) => {$(
        impl Bits for $ty {
            fn of(bits: u128) -> Self { bits as Self }
            fn bits(self) -> u128 { self as $unsigned as u128 }
        }
    )*};
}
integers!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, u128 as u128, usize as usize);
integers!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, i128 as u128, isize as usize);

impl Bits for bool {
    fn of(bits: u128) -> Self { bits & 1 == 1 }
    fn bits(self) -> u128 { self as u128 }
}

impl Bits for char {
    fn of(bits: u128) -> Self { char::from_u32(bits as u32).unwrap_or('?') }
    fn bits(self) -> u128 { self as u128 }
}

/// Removes what Rust leaves open about a float.
pub trait Settled {
    /// Every NaN becomes the same one.
    fn settled(self) -> Self;
    /// Either zero becomes the least number, for a minimum or maximum that may give either.
    fn never_zero(self) -> Self;
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Settled for $ty {
            fn settled(self) -> Self { if self.is_nan() { Self::NAN } else { self } }
            fn never_zero(self) -> Self { if self == 0.0 { Self::from_bits(1) } else { self } }
        }
        impl Bits for $ty {
            fn of(bits: u128) -> Self { Self::from_bits(bits as _) }
            fn bits(self) -> u128 { if self.is_nan() { Self::NAN.to_bits() as u128 } else { self.to_bits() as u128 } }
        }
    )*};
}
floats!(f32, f64);

/// Makes a real call, through which what the closure borrows passes by pointer.
#[inline(never)]
pub fn outlined<T>(closure: impl FnOnce() -> T) -> T {
    closure()
}
