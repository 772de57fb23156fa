//! Loads and stores of data that will not be used again soon, so that it does not displace the rest
//! from the caches.
//!
//! They are ordinary accesses with a hint, which only global memory heeds. A value moves in pieces
//! as large as its alignment, so a [`Wide`](crate::Wide) takes one instruction.

use crate::Pod;
use crate::ir::ir;

/// Reads `place`.
#[inline(always)]
pub fn load<T: Pod>(place: &T) -> T {
    if !heeds((&raw const *place).cast()) {
        return *place;
    }
    let mut value = T::zeroed();
    for_each_piece(&mut value, place, |to, from| {
        // SAFETY: each pointer is to a piece of this size and alignment, and `from` heeds the hint.
        unsafe {
            match align_of::<T>() {
                1 => load_1(to, from),
                2 => load_2(to, from),
                4 => load_4(to, from),
                8 => load_8(to, from),
                _ => load_16(to, from),
            }
        }
    });
    value
}

/// Writes `value` to `place`.
#[inline(always)]
pub fn store<T: Pod>(place: &mut T, value: T) {
    if !heeds((&raw const *place).cast()) {
        *place = value;
        return;
    }
    for_each_piece(place, &value, |to, from| {
        // SAFETY: each pointer is to a piece of this size and alignment, and `to` heeds the hint.
        unsafe {
            match align_of::<T>() {
                1 => store_1(to, from),
                2 => store_2(to, from),
                4 => store_4(to, from),
                8 => store_8(to, from),
                _ => store_16(to, from),
            }
        }
    });
}

#[inline(always)]
fn for_each_piece<T: Pod>(to: &mut T, from: &T, copy: impl Fn(*mut u8, *const u8)) {
    let (to, from) = ((&raw mut *to).cast::<u8>(), (&raw const *from).cast::<u8>());
    let piece = align_of::<T>().min(16);
    for offset in (0..size_of::<T>() / piece).map(|at| at * piece) {
        copy(to.wrapping_add(offset), from.wrapping_add(offset));
    }
}

ir! {
    /// On NVIDIA's local memory the same hint would discard the cache line.
    safe fn heeds(place: *const u8) -> bool {
        amd: "%r = or i1 true, true", ptx: "llvm.nvvm.isspacep.global", host: false
    }
}

/// Defines the copies of a piece of the type `$ty`. LLVM drops the hint from PTX, so there the access
/// to `%p` is written out.
macro_rules! pieces {
    ($($load:ident, $store:ident: $ty:literal, $load_ptx:expr, $store_ptx:expr;)*) => {$(
        ir! {
            unsafe fn $load(to: *mut u8, from: *const u8) {
                amd: concat!(
                    "%v = load ", $ty, ", ptr %1, !nontemporal !{i32 1}\nstore ", $ty, " %v, ptr %0"
                ),
                ptx: concat!("%p = addrspacecast ptr %1 to ptr addrspace(1)\n", $load_ptx)
            }
            unsafe fn $store(to: *mut u8, from: *const u8) {
                amd: concat!(
                    "%v = load ", $ty, ", ptr %1\nstore ", $ty, " %v, ptr %0, !nontemporal !{i32 1}"
                ),
                ptx: concat!("%p = addrspacecast ptr %0 to ptr addrspace(1)\n", $store_ptx)
            }
        }
    )*};
}

pieces! {
    load_1, store_1: "i8",
        r#"%w = call i16 asm sideeffect "ld.global.cs.u8 $0, [$1];", "=h,l,~{memory}"(ptr addrspace(1) %p)
        %v = trunc i16 %w to i8
        store i8 %v, ptr %0"#,
        r#"%v = load i8, ptr %1
        %w = zext i8 %v to i16
        call void asm sideeffect "st.global.cs.u8 [$0], $1;", "l,h,~{memory}"(ptr addrspace(1) %p, i16 %w)"#;
    load_2, store_2: "i16",
        r#"%v = call i16 asm sideeffect "ld.global.cs.b16 $0, [$1];", "=h,l,~{memory}"(ptr addrspace(1) %p)
        store i16 %v, ptr %0"#,
        r#"%v = load i16, ptr %1
        call void asm sideeffect "st.global.cs.b16 [$0], $1;", "l,h,~{memory}"(ptr addrspace(1) %p, i16 %v)"#;
    load_4, store_4: "i32",
        r#"%v = call i32 asm sideeffect "ld.global.cs.b32 $0, [$1];", "=r,l,~{memory}"(ptr addrspace(1) %p)
        store i32 %v, ptr %0"#,
        r#"%v = load i32, ptr %1
        call void asm sideeffect "st.global.cs.b32 [$0], $1;", "l,r,~{memory}"(ptr addrspace(1) %p, i32 %v)"#;
    load_8, store_8: "i64",
        r#"%v = call i64 asm sideeffect "ld.global.cs.b64 $0, [$1];", "=l,l,~{memory}"(ptr addrspace(1) %p)
        store i64 %v, ptr %0"#,
        r#"%v = load i64, ptr %1
        call void asm sideeffect "st.global.cs.b64 [$0], $1;", "l,l,~{memory}"(ptr addrspace(1) %p, i64 %v)"#;
    load_16, store_16: "<4 x i32>",
        r#"%v = call {i64, i64} asm sideeffect "ld.global.cs.v2.b64 {$0, $1}, [$2];",
            "=l,=l,l,~{memory}"(ptr addrspace(1) %p)
        store {i64, i64} %v, ptr %0"#,
        r#"%v = load {i64, i64}, ptr %1
        %low = extractvalue {i64, i64} %v, 0
        %high = extractvalue {i64, i64} %v, 1
        call void asm sideeffect "st.global.cs.v2.b64 [$0], {$1, $2};",
            "l,l,l,~{memory}"(ptr addrspace(1) %p, i64 %low, i64 %high)"#;
}
