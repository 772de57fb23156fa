//! `operation!`, which turns a closure into a type whose captures have one layout on both sides.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Attribute, ExprClosure, FieldsNamed, Ident, Pat, Result, ReturnType, Token, Visibility};

use crate::{configured, refuse};

/// `pub Name { captures } = |arguments| -> Output { … }`.
pub struct Operation {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    captures: Option<FieldsNamed>,
    closure: ExprClosure,
}

impl Parse for Operation {
    fn parse(input: ParseStream) -> Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let name = input.parse()?;
        let captures = input.peek(syn::token::Brace).then(|| input.parse()).transpose()?;
        input.parse::<Token![=]>()?;
        let closure: ExprClosure = input.parse()?;
        if let Some(untyped) = closure.inputs.iter().find(|it| !matches!(it, Pat::Type(_))) {
            return refuse(untyped, "an operation's parameter needs its type, as in `|x: f32|`");
        }
        if matches!(closure.output, ReturnType::Default) {
            return refuse(
                closure,
                "an operation needs its result's type, as in `|x: f32| -> f32 { x }`",
            );
        }
        Ok(Self { attributes, visibility, name, captures, closure })
    }
}

impl Operation {
    pub fn expand(&self) -> TokenStream {
        let Self { attributes, visibility, name, captures, closure } = self;
        let ExprClosure { inputs, output, body, .. } = closure;
        let ReturnType::Type(_, output) = output else { unreachable!("parsing refuses that") };
        let typed =
            inputs.iter().filter_map(|it| if let Pat::Type(it) = it { Some(it) } else { None });
        let (patterns, types): (Vec<_>, Vec<_>) = typed.map(|it| (&it.pat, &it.ty)).unzip();

        let captures = Vec::from_iter(captures.iter().flat_map(|it| &it.named));
        let fields = captures
            .iter()
            .map(|syn::Field { attrs, ident, ty, .. }| quote!(#(#attrs)* pub #ident: #ty));
        let fields = if captures.is_empty() { quote!(;) } else { quote!({ #(#fields),* }) };
        let plain = Vec::from_iter(
            captures
                .iter()
                .map(|it| &it.ty)
                .map(|ty| quote_spanned!(ty.span()=> #ty: ::ruddle_device::Pod)),
        );
        let names = captures.iter().map(|it| &it.ident);
        let items = quote! {
            #(#attributes)*
            #[derive(Clone, Copy)]
            #[repr(C, packed)]
            #[allow(missing_docs)]
            #visibility struct #name #fields

            // SAFETY: zero is a value of each field.
            unsafe impl ::ruddle_device::Zeroable for #name where #(#plain),* {}
            // SAFETY: any bits are a value of each field, and there is no padding.
            unsafe impl ::ruddle_device::Pod for #name where #(#plain),* {}

            impl ::ruddle_device::Operation<(#(#types,)*)> for #name {
                type Output = #output;

                #[inline(always)]
                fn call(self, (#(#patterns,)*): (#(#types,)*)) -> #output {
                    let Self { #(#names),* } = self;
                    #[allow(unused_braces)]
                    #body
                }
            }
        };
        configured(attributes, items)
    }
}
