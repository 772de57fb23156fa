//! The `#[kernel]` attribute. Use it through `ruddle-device`, which documents it.

mod entry;
mod kernel;
mod launcher;

use proc_macro::TokenStream;
use quote::quote;

/// Marks a function as a GPU kernel.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let kernel = match kernel::Kernel::parse(options.into(), item.into()) {
        Ok(kernel) => kernel,
        Err(error) => return error.into_compile_error().into(),
    };
    let gpu = quote!(any(target_arch = "amdgpu", target_arch = "nvptx64"));
    let entries = entry::expand(&kernel);
    let launcher = launcher::expand(&kernel);
    quote!(#(#[cfg(#gpu)] #entries)* #(#[cfg(not(#gpu))] #launcher)*).into()
}
