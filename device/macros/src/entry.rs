//! What a kernel becomes on the GPU: its body, and for each instance a function and a signature. The link
//! step finds the two by their symbols, and writes the kernel that calls the function.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use ruddle_contract::description::ENTRY;
use syn::Ident;
use syn::spanned::Spanned;

use crate::description;
use crate::kernel::{Instance, Kernel};

pub fn expand(kernel: &Kernel) -> Vec<TokenStream> {
    let function = &kernel.function;
    let mut items = vec![quote!(#[inline(always)] #[allow(clippy::too_many_arguments)] #function)];
    items.extend(kernel.instances.iter().map(|instance| entry(kernel, instance)));
    items
}

fn entry(kernel: &Kernel, instance: &Instance) -> TokenStream {
    let id = description::id(&kernel.function.sig.ident, &instance.name);
    let (export, signature) = (description::export(ENTRY, &id), description::signature(&id));
    let description = description::of_kernel(kernel, instance, &id);
    let probe = description::probe(&id, &description::items(kernel));
    let turbofish = instance.arguments.as_ref().map(|arguments| quote!(::#arguments));
    let function =
        function(kernel, &quote!(#turbofish), &quote!(__RUDDLE_DESCRIPTION.bounds), &quote!());
    quote! {
        #[allow(dead_code, unused_parens, unused_variables)]
        #[allow(clippy::too_many_arguments, clippy::let_unit_value, clippy::unused_unit, clippy::unnecessary_cast)]
        const _: () = {
            #description
            #signature
            #probe
            #export
            unsafe extern "C" fn __ruddle_entry #function
        };
    }
}

/// An entry's parameters and body. `scope` is the path to `__ruddle_block`.
pub fn function(
    kernel: &Kernel,
    turbofish: &TokenStream,
    bounds: &TokenStream,
    scope: &TokenStream,
) -> TokenStream {
    let launch = Ident::new("launch", Span::mixed_site());
    let (mut words, mut values) = (Vec::new(), Vec::new());
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        let [pointer, first, second] = ["pointer", "first", "second"]
            .map(|word| format_ident!("{word}_{index}", span = Span::mixed_site()));
        words.push(quote!(#pointer: *mut u8, #first: usize, #second: usize));
        values.push(quote_spanned! {parameter.ty.span()=>
            ::ruddle_device::parameter::Parameter::assemble(
                ::ruddle_device::parameter::Words::new(&#launch, #pointer, #first, #second)
            )
        });
    }
    let body = &kernel.function.sig.ident;
    let bounds = match kernel.block {
        None => quote!(const { #bounds }),
        Some(_) => quote!(::ruddle_device::parameter::following(#scope __ruddle_block)),
    };
    quote! {
        (#(#words),*) {
            let #launch = ();
            // SAFETY: the launcher checked the bounds, and made these words from arguments of
            // the same types.
            unsafe {
                ::ruddle_device::parameter::assume(#bounds);
                #body #turbofish(#(#values),*)
            }
        }
    }
}
