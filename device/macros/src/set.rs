//! `kernel_set!`, which gives several generic kernels one bound and one line of `instance!`.

use std::env;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Generics, Ident, Path, Result, Token, Visibility};

use crate::{configured, generic, gpu, launcher, refuse};

/// `pub Name<parameters> = [kernels];`
pub struct Set {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    generics: Generics,
    kernels: Punctuated<Path, Token![,]>,
}

impl Parse for Set {
    fn parse(input: ParseStream) -> Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let (name, generics): (Ident, _) = (input.parse()?, input.parse()?);
        input.parse::<Token![=]>()?;
        let list;
        syn::bracketed!(list in input);
        let kernels = Punctuated::<Path, _>::parse_terminated(&list)?;
        input.parse::<Token![;]>()?;
        if name.to_string().ends_with(launcher::MARKER) {
            return refuse(name, "`instance!` takes a name that ends in `Kernel` for one kernel's");
        }
        let is_rooted = |it: &&Path| it.leading_colon.is_some() || it.segments[0].ident == "crate";
        if let Some(kernel) = kernels.iter().find(|it| !is_rooted(it)) {
            return refuse(
                kernel,
                "other crates must find this kernel; begin its path with `crate::` or `::`",
            );
        }
        Ok(Self { attributes, visibility, name, generics, kernels })
    }
}

impl Set {
    pub fn expand(&self) -> TokenStream {
        let Self { attributes, visibility, name, generics, kernels } = self;
        let names = Vec::from_iter(generics.params.iter().filter_map(generic::own_name));
        let (parameters, kernels) = (Vec::from_iter(&generics.params), Vec::from_iter(kernels));

        let filled = Vec::from_iter(names.iter().map(|name| format!("{{{name}}}"))).join(", ");
        let krate = env::var("CARGO_CRATE_NAME").unwrap_or_default();
        let message = format!("`{name}<{filled}>` was not compiled");
        let note = format!(
            "add `ruddle_device::instance!({krate}::{name}<{filled}>);` to your kernel crate"
        );
        let launches = quote!(#(::ruddle::Launches<#kernels, Home>)+*);
        let listed = generic::once_inferred(generics, quote!((#(#kernels,)*)));

        let members = kernels.iter().map(|it| for_a_macro(it.to_token_stream(), &names));
        let (hidden, gpu) = (format_ident!("__ruddle_set_{name}"), gpu());
        let items = quote! {
            #[cfg(not(#gpu))]
            #[diagnostic::on_unimplemented(message = #message, note = #note, note = "write each name by its path from there")]
            #(#attributes)*
            #visibility trait #name<#(#parameters,)* Home>: #launches {}

            #[cfg(not(#gpu))]
            #[diagnostic::do_not_recommend]
            impl<#(#parameters,)* Home> #name<#(#names,)* Home> for ::ruddle::Stream
            where
                Self: #launches,
                #listed: ::ruddle_device::generic::Listed<Home>,
            {
            }

            #[doc(hidden)]
            #[macro_export]
            macro_rules! #hidden {
                ($home:ident, $label:tt, #($#names:tt)*) => {
                    ::ruddle_device::__instances!($home, $label, #(#members),*);
                };
            }
            #[doc(hidden)]
            #[allow(unused_imports)]
            #visibility use #hidden as #name;
        };
        configured(attributes, items)
    }
}

/// Puts `$` before `crate` and before each of the `parameters`.
fn for_a_macro(tokens: TokenStream, parameters: &[&Ident]) -> TokenStream {
    let mark = |token| match token {
        TokenTree::Ident(it) if it == "crate" || parameters.contains(&&it) => quote!($#it),
        TokenTree::Group(it) => {
            Group::new(it.delimiter(), for_a_macro(it.stream(), parameters)).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(mark).collect()
}
