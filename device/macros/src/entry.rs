//! What a kernel becomes on the GPU: its body, and an exported function for each instance.
//!
//! rustc passes aggregates to GPU kernels in ways that no host can predict, so an entry takes only
//! scalars and pointers: the two halves of each `Parameter`. The link step finds an entry by its
//! exported name, `__ruddle_kernel.<max block>.<plain | cooperative>.<name>`, and makes it a kernel.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::kernel::{Instance, Kernel};

pub fn expand(kernel: &Kernel) -> Vec<TokenStream> {
    let function = &kernel.function;
    let mut items = vec![quote!(#[inline(always)] #[allow(clippy::too_many_arguments)] #function)];
    items.extend(kernel.instances.iter().map(|instance| entry(kernel, instance)));
    items
}

fn entry(kernel: &Kernel, instance: &Instance) -> TokenStream {
    let style = if kernel.cooperative { "cooperative" } else { "plain" };
    let export = format!("__ruddle_kernel.{}.{style}.{}", kernel.max_block, instance.name);
    let bindings = instance.bindings(kernel);
    let (mut halves, mut values) = (Vec::new(), Vec::new());
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        let ty = &parameter.ty;
        let [head, tail] =
            ["head", "tail"].map(|half| format_ident!("{half}_{index}", span = Span::mixed_site()));
        let parameter = quote_spanned!(ty.span()=> <#ty as ::ruddle_device::Parameter>);
        halves.push(quote!(#head: #parameter::Head, #tail: #parameter::Tail));
        values.push(quote!(#parameter::assemble(#head, #tail)));
    }
    let body = &kernel.function.sig.ident;
    let turbofish = instance.arguments.as_ref().map(|arguments| quote!(::#arguments));
    quote! {
        #[allow(dead_code, improper_ctypes_definitions, clippy::too_many_arguments)]
        const _: () = {
            #(#bindings)*
            #[unsafe(export_name = #export)]
            unsafe extern "C" fn __ruddle_entry(#(#halves),*) {
                // SAFETY: the launcher made these halves from arguments of the same types.
                unsafe { #body #turbofish(#(#values),*) }
            }
        };
    }
}
