//! Vector instructions on `f32` and `f64`, with denormals kept and rounding to nearest.
//!
//! Where the hardware approximates (`rcp`, `rsq`, `sqrt`, `exp`, `log`, `sin`, `cos`), these are at
//! least as accurate, so their last bits may differ from AMD's.

use std::f64::consts::TAU;

use super::division;
use crate::lanes::{Meaning, lanes};

/// The instructions that both precisions have.
macro_rules! precision {
    ($module:ident: $ty:ident, $ldexp:path, $frexp:path) => {
        mod $module {
            use super::*;

            /// The hardware takes −0 as less than +0, and a NaN as missing.
            fn min(a: $ty, b: $ty) -> $ty {
                if b.is_nan() | (a < b) | ((a == b) & a.is_sign_negative()) { a } else { b }
            }

            fn max(a: $ty, b: $ty) -> $ty {
                -min(-a, -b)
            }

            pub fn meaning(operation: &str) -> Option<Meaning> {
                Some(match operation {
                    "v_add" => lanes(|a: $ty, b: $ty| a + b),
                    "v_sub" => lanes(|a: $ty, b: $ty| a - b),
                    "v_subrev" => lanes(|a: $ty, b: $ty| b - a),
                    "v_mul" => lanes(|a: $ty, b: $ty| a * b),
                    "v_fma" | "v_fmac" | "v_fmaak" | "v_fmamk" => lanes(<$ty>::mul_add),

                    "v_min" => lanes(min),
                    "v_max" => lanes(max),
                    "v_min3" => lanes(|a, b, c| min(min(a, b), c)),
                    "v_max3" => lanes(|a, b, c| max(max(a, b), c)),
                    "v_minmax" => lanes(|a, b, c| max(min(a, b), c)),
                    "v_maxmin" => lanes(|a, b, c| min(max(a, b), c)),
                    "v_med3" => {
                        lanes(|a: $ty, b: $ty, c: $ty| match a.is_nan() | b.is_nan() | c.is_nan() {
                            true => min(min(a, b), c),
                            false => max(min(a, b), min(max(a, b), c)),
                        })
                    }

                    "v_trunc" => lanes(<$ty>::trunc),
                    "v_floor" => lanes(<$ty>::floor),
                    "v_ceil" => lanes(<$ty>::ceil),
                    "v_rndne" => lanes(<$ty>::round_ties_even),
                    "v_fract" => lanes(|a: $ty| (a - a.floor()).clamp(0.0, <$ty>::next_down(1.0))),
                    "v_ldexp" => lanes(|a: $ty, exponent: i32| $ldexp(a, exponent)),
                    "v_frexp_mant" => lanes(|a: $ty| $frexp(a).0),
                    "v_frexp_exp_i32" => {
                        lanes(|a: $ty| if a.is_finite() { $frexp(a).1 } else { 0 })
                    }
                    "v_cvt_i32" => lanes(|a: $ty| a as i32),
                    "v_cvt_u32" => lanes(|a: $ty| a as u32),

                    "v_rcp" | "v_rcp_iflag" => lanes(<$ty>::recip),
                    "v_sqrt" => lanes(<$ty>::sqrt),
                    "v_rsq" => lanes(|a: $ty| f64::from(a).sqrt().recip() as $ty),

                    "v_div_scale" => lanes(division::$module::scale),
                    "v_div_fmas" => lanes(division::$module::fused),
                    "v_div_fixup" => lanes(division::$module::fix),
                    _ => return None,
                })
            }
        }
    };
}

precision!(single: f32, libm::ldexpf, libm::frexpf);
precision!(double: f64, libm::ldexp, libm::frexp);

pub fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "v_cvt_f32_i32" => lanes(|a: i32| a as f32),
        "v_cvt_f32_u32" => lanes(|a: u32| a as f32),
        "v_cvt_f64_i32" => lanes(|a: i32| f64::from(a)),
        "v_cvt_f64_u32" => lanes(|a: u32| f64::from(a)),
        "v_cvt_f32_f64" => lanes(|a: f64| a as f32),
        "v_cvt_f64_f32" => lanes(|a: f32| f64::from(a)),
        "v_cvt_f32_ubyte0" | "v_cvt_f32_ubyte1" | "v_cvt_f32_ubyte2" | "v_cvt_f32_ubyte3" => {
            let shift = 8 * name.chars().next_back()?.to_digit(4)?;
            lanes(move |a: u32| (a >> shift & 0xff) as f32)
        }
        "v_exp_f32" => lanes(f32::exp2),
        "v_log_f32" => lanes(f32::log2),
        // The angle is in turns.
        "v_sin_f32" => lanes(|a: f32| (f64::from(a.fract()) * TAU).sin() as f32),
        "v_cos_f32" => lanes(|a: f32| (f64::from(a.fract()) * TAU).cos() as f32),
        _ => match name.rsplit_once('_')? {
            (operation, "f32") => single::meaning(operation)?,
            (operation, "f64") => double::meaning(operation)?,
            _ => return None,
        },
    })
}
