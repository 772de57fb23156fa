//! Functions whose bodies are LLVM IR, for what rustc cannot say.
//!
//! rustc sees only a declaration. The body travels in the symbol's name, and the link step defines
//! the function from it and inlines every call.

/// Declares functions, each with `amd:` and `ptx:` bodies or one `gpu:` body for both, and
/// optionally a `host:` expression. Without that, a call on the host panics.
///
/// - The parameters are `%0`, `%1`, …, and the result is `%r`. They are scalars and pointers, so
///   vectors pass through memory, which the optimiser removes. The first block is `%entry`.
/// - `#1` stands for the value of argument 1, which must be a constant as rustc emits the call.
/// - A body that is only the name of an LLVM intrinsic calls it with the arguments.
/// - An empty body means that the vendor has none. Guard the call with [`require!`].
macro_rules! ir {
    ($($(#[$meta:meta])* $safety:ident fn $name:ident $parameters:tt $(-> $output:ty)? { $($bodies:tt)* })*) => {$(
        $crate::ir::ir!(@bodies [[$(#[$meta])*] $safety $name $parameters [$(-> $output)?]] $($bodies)*);
    )*};
    (@bodies $signature:tt gpu: $gpu:expr $(, host: $host:expr)? $(,)?) => {
        $crate::ir::ir!(@bodies $signature amd: $gpu, ptx: $gpu $(, host: $host)?);
    };
    (@bodies $signature:tt amd: $amd:expr, ptx: $ptx:expr $(, host: $host:expr)? $(,)?) => {
        #[cfg(target_arch = "amdgpu")]
        $crate::ir::ir!(@declare $signature $amd);
        #[cfg(target_arch = "nvptx64")]
        $crate::ir::ir!(@declare $signature $ptx);
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        $crate::ir::ir!(@host $signature $($host)?);
    };
    (@declare [[$($meta:tt)*] $safety:ident $name:ident $parameters:tt [$($output:tt)*]] $body:expr) => {
        #[allow(clashing_extern_declarations)]
        unsafe extern "C" {
            $($meta)*
            #[link_name = concat!(
                "__ruddle.ir.", module_path!(), "::", stringify!($name $parameters $($output)*), "|", $body
            )]
            pub(crate) $safety fn $name $parameters $($output)*;
        }
    };
    (@host [$meta:tt $safety:ident $name:ident $($rest:tt)*]) => {
        $crate::ir::ir!(@host [$meta $safety $name $($rest)*]
            panic!(concat!("`", stringify!($name), "` can be called only inside a kernel")));
    };
    (@host [$meta:tt safe $($rest:tt)*] $body:expr) => { $crate::ir::ir!(@define $meta [] $($rest)* $body); };
    (@host [$meta:tt unsafe $($rest:tt)*] $body:expr) => { $crate::ir::ir!(@define $meta [unsafe] $($rest)* $body); };
    (@define [$($meta:tt)*] [$($safety:tt)?] $name:ident $parameters:tt [$($output:tt)*] $body:expr) => {
        $($meta)*
        #[inline]
        #[allow(unused_variables, clippy::too_many_arguments)]
        pub(crate) $($safety)? fn $name $parameters $($output)* {
            $body
        }
    };
}
pub(crate) use ir;

/// Fails the build of each kernel that can reach this where `$condition`, a question to
/// [`arch`](crate::arch), is false. The error names the kernel, `$intrinsic` and the target.
macro_rules! require {
    ($condition:expr, $intrinsic:expr) => {
        if !$condition {
            #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
            unsafe extern "C" {
                #[link_name = concat!("__ruddle.lacks.", $intrinsic)]
                safe fn lacks() -> !;
            }
            #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
            fn lacks() -> ! {
                panic!(concat!("`", $intrinsic, "` can be called only inside a kernel"))
            }
            lacks()
        }
    };
}
pub(crate) use require;
