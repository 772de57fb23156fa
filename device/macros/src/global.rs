//! What a `#[global]` becomes: an exported variable on the GPU, and its description on the host.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use ruddle_contract::description::GLOBAL;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ItemStatic, Result, StaticMutability};

use crate::{description, gpu, refuse};

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !options.is_empty() {
        return refuse(options, "`#[global]` has no options");
    }
    let ItemStatic { attrs, vis, mutability, ident, ty, expr, .. } = syn::parse2(item)?;
    if let StaticMutability::Mut(keyword) = mutability {
        return refuse(keyword, "a global that kernels write is an `Atomic`, and needs no `mut`");
    }
    let name = ident.unraw().to_string();
    if !name.is_ascii() {
        return refuse(ident, "a global's name must be ASCII, as PTX requires");
    }
    let (id, bundle, gpu) = (description::id(&ident, &name), description::bundle(&ident)?, gpu());
    let (export, signature) = (description::export(GLOBAL, &id), description::signature(&id));
    let probe = description::probe(&id, &quote!((::core::ptr::null::<#ty>(),)));
    let host_probe = description::is_probed().then_some(&probe);
    let value = quote_spanned!(ty.span()=> ::ruddle_device::global::Global::<#ty>::new(#expr));
    let module = quote!(::ruddle_device::parameter::description);
    let described = quote! {
        const __RUDDLE_DESCRIPTION: #module::Global =
            #module::Global { id: #id, item: #module::Item::of::<#ty>() };
    };
    Ok(quote! {
        #[cfg(#gpu)]
        #(#attrs)*
        #export
        #vis static #ident: ::ruddle_device::global::Global<#ty> = {
            #described
            #signature
            #probe
            #value
        };

        #[cfg(not(#gpu))]
        #(#attrs)*
        #vis static #ident: ::ruddle::Global<#ty> = {
            #described
            #host_probe
            // So that a wrong type or value is an error on the host too.
            const _: ::ruddle_device::global::Global<#ty> = #value;
            // SAFETY: the description is of this type.
            unsafe { ::ruddle::Global::new(&__RUDDLE_DESCRIPTION, #bundle) }
        };
    })
}
