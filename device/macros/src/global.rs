//! What a `#[global]` becomes: an exported variable on the GPU, and its name on the host.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ItemStatic, Result, StaticMutability};

use crate::{gpu, refuse};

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
    let (export, gpu) = (format!("__ruddle_global.{name}"), gpu());
    let value = quote_spanned!(ty.span()=> ::ruddle_device::global::Global::<#ty>::new(#expr));
    Ok(quote! {
        #[cfg(#gpu)]
        #(#attrs)*
        #[unsafe(export_name = #export)]
        #vis static #ident: ::ruddle_device::global::Global<#ty> = #value;

        #[cfg(not(#gpu))]
        #(#attrs)*
        #vis static #ident: ::ruddle::Global<#ty> =
            // SAFETY: the crate's bundle has a variable of this name and type.
            unsafe { ::ruddle::Global::new(#name, &crate::KERNELS) };

        // So that a wrong type or value is an error on the host too.
        #[cfg(not(#gpu))]
        const _: ::ruddle_device::global::Global<#ty> = #value;
    })
}
