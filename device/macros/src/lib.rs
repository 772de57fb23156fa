//! `#[kernel]`, `#[global]`, `instance!`, `println!` and their kin. Use them through `ruddle-device`, which documents them.

mod bundle;
mod description;
mod entry;
mod format;
mod generic;
mod global;
mod instance;
mod kernel;
mod launcher;
mod operation;
mod print;
mod rustc;
mod set;
mod tuning;

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Token};

/// Marks a function as a GPU kernel.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(kernel::Kernel::parse(options.into(), item.into()).and_then(|kernel| {
        let (gpu, entries, launcher) = (gpu(), entry::expand(&kernel), launcher::expand(&kernel)?);
        let launcher = launcher.into_iter().chain(tuning::expand(&kernel));
        let generic = kernel.is_open().then(|| generic::expand(&kernel));
        Ok(quote!(#(#[cfg(#gpu)] #entries)* #(#[cfg(not(#gpu))] #launcher)* #generic))
    }))
}

/// Compiles a generic kernel into this crate's bundle.
#[proc_macro]
pub fn instance(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(instance::Line::expand))
}

/// Does that for each kernel of a line.
#[doc(hidden)]
#[proc_macro]
pub fn instances(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(instance::Instances::expand))
}

/// Names several generic kernels together.
#[proc_macro]
pub fn kernel_set(input: TokenStream) -> TokenStream {
    let each = |input: ParseStream| {
        let sets = std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse::<set::Set>()));
        sets.map(|set| Ok(set?.expand())).collect()
    };
    finish(each.parse(input))
}

/// Defines operations from closures.
#[proc_macro]
pub fn operation(input: TokenStream) -> TokenStream {
    let all = Punctuated::<operation::Operation, Token![;]>::parse_terminated.parse(input);
    finish(all.map(|all| all.iter().map(operation::Operation::expand).collect()))
}

/// Puts a `static` in device memory.
#[proc_macro_attribute]
pub fn global(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(global::expand(options.into(), item.into()))
}

/// Prints a line from a kernel.
#[proc_macro]
pub fn println(input: TokenStream) -> TokenStream {
    finish(print::expand(input.into()))
}

/// Builds the crate's kernels, for `embed_kernels!`.
#[doc(hidden)]
#[proc_macro]
pub fn bundle(_: TokenStream) -> TokenStream {
    finish(bundle::expand())
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

/// The `cfg` of a build for the GPU.
fn gpu() -> proc_macro2::TokenStream {
    quote!(any(target_arch = "amdgpu", target_arch = "nvptx64"))
}

fn refuse<T>(place: impl ToTokens, message: &str) -> syn::Result<T> {
    Err(Error::new_spanned(place, message))
}

/// Puts each of `items` under every `#[cfg]` among `attributes`.
fn configured(
    attributes: &[syn::Attribute],
    items: proc_macro2::TokenStream,
) -> proc_macro2::TokenStream {
    let conditions = Vec::from_iter(attributes.iter().filter(|it| it.path().is_ident("cfg")));
    if conditions.is_empty() {
        return items;
    }
    match syn::parse2::<syn::File>(items) {
        Ok(file) => file.items.iter().map(|item| quote!(#(#conditions)* #item)).collect(),
        Err(error) => error.into_compile_error(),
    }
}
