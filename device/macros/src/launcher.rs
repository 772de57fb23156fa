//! What a kernel becomes on the host: a typed launcher, and a type that names the kernel.

use heck::ToUpperCamelCase;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, ItemFn, Result, Type, Visibility};

use crate::kernel::Kernel;
use crate::{description, generic};

/// Ends the name of a kernel's type.
pub const MARKER: &str = "Kernel";

pub fn expand(kernel: &Kernel) -> Result<Vec<TokenStream>> {
    let (ident, name) = (&kernel.function.sig.ident, marker_name(kernel));
    let mut items = vec![launcher(kernel)];
    // An open kernel has its type on both sides.
    items.extend((!kernel.is_open()).then(|| marker(kernel)));
    for instance in &kernel.instances {
        let (id, arguments) = (description::id(ident, &instance.name), &instance.arguments);
        let description = description::of_kernel(kernel, instance, &id);
        let probe =
            description::is_probed().then(|| description::probe(&id, &description::items(kernel)));
        let entry = entry(ident, &instance.name, &quote!(Entry for #name #arguments))?;
        items.push(quote! {
            #[allow(dead_code, unused_parens, clippy::unnecessary_cast)]
            const _: () = {
                #description
                #probe
                #entry
            };
        });
    }
    Ok(items)
}

/// The implementation that `header` begins, for the kernel of `__RUDDLE_DESCRIPTION`.
pub fn entry(ident: &Ident, name: &str, header: &TokenStream) -> Result<TokenStream> {
    let bundle = description::bundle(ident)?;
    Ok(quote! {
        // SAFETY: the description is of the kernel whose launcher names this type.
        unsafe impl ::ruddle::#header {
            const NAME: &'static str = #name;
            const DESCRIPTION: &'static ::ruddle_device::parameter::description::Kernel =
                &__RUDDLE_DESCRIPTION;
            const BUNDLE: &'static ::ruddle::Embedded = #bundle;
            fn latest() -> &'static ::ruddle::Latest {
                static LATEST: ::ruddle::Latest = ::ruddle::Latest::none();
                &LATEST
            }
        }
    })
}

/// Not the launcher's own name, which would collide with a module that is named for the kernel.
pub fn marker_name(kernel: &Kernel) -> Ident {
    type_name(kernel, MARKER)
}

/// The kernel's name as a type's, with `suffix`.
pub fn type_name(kernel: &Kernel, suffix: &str) -> Ident {
    let name = &kernel.function.sig.ident;
    format_ident!("{}{suffix}", name.unraw().to_string().to_upper_camel_case(), span = name.span())
}

/// The name of each parameter that the host supplies, and the trait of what it takes.
pub fn parameters(kernel: &Kernel) -> (Vec<&Ident>, Vec<TokenStream>) {
    let supplied = &kernel.parameters[usize::from(kernel.cooperative)..];
    let traits = supplied.iter().map(|parameter| match &parameter.ty {
        ty @ Type::Ptr(_) => quote!(::ruddle::Argument<#ty, ::ruddle::RawPointer>),
        ty @ Type::Reference(to) if !matches!(*to.elem, Type::Slice(_)) => {
            quote!(::ruddle::Argument<#ty, ::ruddle::Reference>)
        }
        ty => quote!(::ruddle::Argument<#ty>),
    });
    (supplied.iter().map(|parameter| &parameter.name).collect(), traits.collect())
}

pub fn marker(kernel: &Kernel) -> TokenStream {
    let ItemFn { vis, sig, .. } = &kernel.function;
    let marker = kernel.marker(&marker_name(kernel));
    let user = if kernel.is_open() { "instance!" } else { "Device::kernel" };
    let doc = format!("Names the kernel [`{}()`], for `{user}`.", sig.ident.unraw());
    quote!(#[doc = #doc] #[allow(dead_code)] #vis #marker)
}

fn launcher(kernel: &Kernel) -> TokenStream {
    let ItemFn { attrs, vis, sig, .. } = &kernel.function;
    let (name, marker) = (&sig.ident, marker_name(kernel));
    let (bounds, (_, arguments, _)) =
        (generic::bounds(&sig.generics), sig.generics.split_for_impl());
    let (generics, marker) = (sig.generics.params.iter(), quote!(#marker #arguments));
    let (home, is_compiled, entry) = match kernel.is_open() {
        true => (
            quote!(Home),
            quote!(::ruddle::Stream: ::ruddle::Launches<#marker, Home>),
            quote!(<::ruddle::Stream as ::ruddle::Launches<#marker, Home>>::Entry, Home),
        ),
        false => (quote!(), quote!(#marker: ::ruddle::Entry), quote!(#marker, ())),
    };
    let unsafety = kernel.is_unsafe().then(|| quote!(unsafe));
    let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));

    // Hygiene keeps these apart from a kernel's own parameter called `stream`.
    let [stream, launch] = ["stream", "launch"].map(|name| Ident::new(name, Span::mixed_site()));
    let (names, traits) = parameters(kernel);

    // The body never runs here. It stays so that editors, clippy and unused-import checks see it.
    let mut body = kernel.function.clone();
    body.vis = Visibility::Inherited;
    body.attrs.retain(|attribute| !attribute.path().is_ident("doc"));

    quote! {
        #(#docs)*
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis #unsafety fn #name<#(#generics,)* #home>(
            #stream: &::ruddle::Stream,
            #launch: ::ruddle::Launch,
            #(#names: impl #traits),*
        ) -> ::ruddle::Result<()>
        where
            #is_compiled,
            #bounds
        {
            // In a block of its own, it hides no parameter that has its name.
            {
                #[allow(dead_code)]
                #body
            }
            // SAFETY: the arguments have the kernel's own types, and an unsafe kernel has an
            // unsafe launcher.
            unsafe {
                #stream.launch_entry::<#entry>(
                    #launch,
                    &[#(<_ as #traits>::value(&#names)),*],
                )
            }
        }
    }
}
