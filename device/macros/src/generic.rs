//! What a generic kernel that lists no instances becomes on both sides: all that `instance!` needs, behind its type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{GenericParam, Generics, Ident};

use crate::kernel::Kernel;
use crate::{description, entry, gpu, launcher};

pub fn expand(kernel: &Kernel) -> TokenStream {
    let (name, signature) = (launcher::marker_name(kernel), &kernel.function.sig);
    let (marker, gpu) = (launcher::marker(kernel), gpu());
    let (generics, arguments, _) = signature.generics.split_for_impl();
    let (bounds, parameters) = (bounds(&signature.generics), &signature.generics.params);
    let parameters = parameters.iter();
    let (module, generic) =
        (quote!(::ruddle_device::parameter::description), quote!(::ruddle_device::generic));

    let (described, items) = (description::parameters(kernel), description::items(kernel));
    let block = description::block(kernel);
    let value = description::value(kernel, &quote!(""), &quote!(Self), &quote!(Self::));
    let known = once_inferred(&signature.generics, quote!(Self));

    let turbofish = arguments.as_turbofish();
    let launch_bounds = quote!(<Self as #generic::Generic>::DESCRIPTION.bounds);
    let function = entry::function(kernel, &quote!(#turbofish), &launch_bounds, &quote!(Self::));
    let words = kernel.parameters.iter().map(|_| quote!(*mut u8, usize, usize));
    let ty = quote!(unsafe extern "C" fn(#(#words),*));
    quote! {
        #marker
        #[allow(dead_code, unused_parens, unused_variables)]
        #[allow(clippy::too_many_arguments, clippy::let_unit_value, clippy::unused_unit, clippy::unnecessary_cast)]
        #[allow(clippy::multiple_bound_locations, clippy::type_complexity, clippy::extra_unused_type_parameters)]
        const _: () = {
            impl #generics #name #arguments where #bounds {
                const __RUDDLE_PARAMETERS: &'static [#module::Parameter] = #described;
                #block
                #[cfg(#gpu)]
                unsafe extern "C" fn __ruddle_entry<__Home> #function
            }
            // SAFETY: the description is of the kernel whose launcher names this type.
            unsafe impl #generics #generic::Generic for #name #arguments where #bounds {
                const DESCRIPTION: #module::Kernel = #value;
                type Known = #known;
                #[inline(always)]
                fn items() -> impl ::core::marker::Sized {
                    #items
                }
            }
            #[cfg(#gpu)]
            impl<#(#parameters,)* __Home> #generic::Compile<__Home> for #name #arguments where #bounds {
                // SAFETY: only the link step calls it, and by its real type.
                const ENTRY: #generic::Function = unsafe {
                    ::core::mem::transmute::<#ty, #generic::Function>(Self::__ruddle_entry::<__Home>)
                };
            }
        };
    }
}

/// The predicates of a `where` clause, with `'static` for each type.
pub fn bounds(generics: &Generics) -> TokenStream {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    quote!(#(#types: 'static,)* #(#predicates,)*)
}

/// `ty`, in a form that rustc cannot resolve before it has inferred each of the types.
pub fn once_inferred(generics: &Generics, ty: TokenStream) -> TokenStream {
    generics.type_params().fold(ty, |next, syn::TypeParam { ident, .. }| {
        quote!(<#ident as ::ruddle_device::generic::Then<#next>>::Next)
    })
}

/// The name of a type or const parameter.
pub fn own_name(parameter: &GenericParam) -> Option<&Ident> {
    match parameter {
        GenericParam::Type(it) => Some(&it.ident),
        GenericParam::Const(it) => Some(&it.ident),
        GenericParam::Lifetime(_) => None,
    }
}
