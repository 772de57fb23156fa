//! What a kernel becomes on the GPU: its body, and for each instance a function and a description.
//!
//! The link step finds the two by their exported names, `__ruddle_kernel.<name>` and
//! `__ruddle_description.<name>`, and writes the kernel that calls the function.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::spanned::Spanned;

use crate::kernel::{Instance, Kernel};

pub fn expand(kernel: &Kernel) -> Vec<TokenStream> {
    let function = &kernel.function;
    let mut items = vec![quote!(#[inline(always)] #[allow(clippy::too_many_arguments)] #function)];
    items.extend(kernel.instances.iter().map(|instance| entry(kernel, instance)));
    items
}

/// The type and the value of a description. It needs the instance's bindings in scope.
pub fn description(kernel: &Kernel) -> (TokenStream, TokenStream) {
    let (bounds, cooperative) = (&kernel.bounds, u32::from(kernel.cooperative));
    let layouts = kernel.parameters.iter().map(|parameter| {
        let ty = &parameter.ty;
        quote_spanned!(ty.span()=> ::ruddle_device::parameter::layout::<#ty, _>())
    });
    let (name, count) = (quote!(::ruddle_device::parameter::Description), kernel.parameters.len());
    let fields = quote!(bounds: #bounds, cooperative: #cooperative, parameters: [#(#layouts),*]);
    let span = kernel.function.sig.ident.span();
    (quote!(#name<#count>), quote_spanned!(span=> #name { #fields }.checked()))
}

fn entry(kernel: &Kernel, instance: &Instance) -> TokenStream {
    let [export, describe] =
        ["kernel", "description"].map(|kind| format!("__ruddle_{kind}.{}", instance.name));
    let (bindings, (ty, description)) = (instance.bindings(kernel), description(kernel));
    let (launch, bounds) = (Ident::new("launch", Span::mixed_site()), &kernel.bounds);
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
    let turbofish = instance.arguments.as_ref().map(|arguments| quote!(::#arguments));
    quote! {
        #[allow(dead_code, unused_parens, unused_variables)]
        #[allow(clippy::too_many_arguments, clippy::let_unit_value, clippy::unnecessary_cast)]
        const _: () = {
            #(#bindings)*
            #[unsafe(export_name = #describe)]
            static __RUDDLE_DESCRIPTION: #ty = #description;
            #[unsafe(export_name = #export)]
            unsafe extern "C" fn __ruddle_entry(#(#words),*) {
                let #launch = ();
                // SAFETY: the launcher checked the bounds, and made these words from arguments of
                // the same types.
                unsafe {
                    const { #bounds }.assume();
                    #body #turbofish(#(#values),*)
                }
            }
        };
    }
}
