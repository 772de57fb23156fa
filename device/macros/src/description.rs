//! Describing a kernel or a global, in the same words for the host and for the GPU.

use std::env;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use ruddle_contract::description::{PROBE, PROBE_VARIABLE, SIGNATURE};
use syn::Ident;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::kernel::{Instance, Kernel};

/// An expression for the id of what is written as `ident` and compiled as `name`.
pub fn id(ident: &Ident, name: &str) -> TokenStream {
    // The folders above the file differ between the two builds.
    let file = proc_macro::Span::call_site().file();
    let file = file.rsplit('/').next().unwrap_or_default();
    let file = file.replace(|c: char| !c.is_alphanumeric() && c != '.', "_");
    let place = quote_spanned!(ident.span()=> ::core::line!(), ":", ::core::column!());
    let version = quote!(::core::env!("CARGO_PKG_VERSION"));
    quote!(
        ::core::concat!(::core::module_path!(), "::", #name, " ", #version, " ", #file, ":", #place)
    )
}

/// Gives an item the symbol of `prefix` and an id.
pub fn export(prefix: &str, id: &TokenStream) -> TokenStream {
    quote!(#[unsafe(export_name = ::core::concat!(#prefix, #id))])
}

/// Items that define `__RUDDLE_DESCRIPTION`, and give each generic parameter's name its value.
pub fn of_kernel(kernel: &Kernel, instance: &Instance, id: &TokenStream) -> TokenStream {
    let (bindings, arguments) = (instance.bindings(kernel), &instance.arguments);
    let marker = kernel.marker(&Ident::new("__RuddleInstance", Span::call_site()));
    let module = quote!(::ruddle_device::parameter::description);
    let (block, parameters) = (block(kernel), parameters(kernel));
    let value = value(kernel, id, &quote!(__RuddleInstance #arguments), &quote!());
    quote! {
        #(#bindings)*
        #marker
        #block
        const __RUDDLE_PARAMETERS: &[#module::Parameter] = #parameters;
        const __RUDDLE_DESCRIPTION: #module::Kernel = #value;
    }
}

/// The value of `__RUDDLE_PARAMETERS`.
pub fn parameters(kernel: &Kernel) -> TokenStream {
    let parameters = kernel.parameters.iter().map(|parameter| {
        let (name, ty) = (parameter.name.unraw().to_string(), &parameter.ty);
        quote_spanned!(ty.span()=> ::ruddle_device::parameter::describe::<#ty, _>(#name))
    });
    quote!(&[#(#parameters),*])
}

/// A kernel's description. `scope` is the path to `__RUDDLE_PARAMETERS` and `__ruddle_block`.
pub fn value(
    kernel: &Kernel,
    id: &TokenStream,
    instance: &TokenStream,
    scope: &TokenStream,
) -> TokenStream {
    let Kernel { bounds, cooperative, no_scratch, .. } = kernel;
    let module = quote!(::ruddle_device::parameter::description);
    let blocks = match kernel.block {
        None => quote!(&[]),
        Some(_) => quote!(&const {
            let (mut all, mut at) = ([0; #module::TARGETS], 0);
            while at < all.len() {
                all[at] = #scope __ruddle_block(::ruddle_device::parameter::target(at));
                at += 1;
            }
            all
        }),
    };
    let docs = kernel.function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let docs = docs.filter_map(|it| it.meta.require_name_value().ok()).map(|it| &it.value);
    let fields = quote! {
        id: #id, docs: &[#(#docs),*], instance: #module::TypeName::of::<#instance>(), bounds: #bounds,
        parameters: #scope __RUDDLE_PARAMETERS, blocks: #blocks, no_scratch: #no_scratch
    };
    let span = kernel.function.sig.ident.span();
    quote_spanned!(span=> #module::Kernel { #fields }.checked(#cooperative))
}

/// The function `__ruddle_block`, if the kernel's block is a closure.
pub fn block(kernel: &Kernel) -> Option<TokenStream> {
    let closure = kernel.block.as_ref()?;
    let (arch, body) = (&closure.inputs[0], &closure.body);
    let capability = closure.inputs.get(1).map_or(quote!(_), |it| quote!(#it));
    Some(quote_spanned! {body.span()=>
        #[inline(always)]
        #[allow(unused_braces)]
        const fn __ruddle_block(target: (::ruddle_device::Arch, u32)) -> u32 {
            let (#arch, #capability): (::ruddle_device::Arch, u32) = target;
            (#body) as u32
        }
    })
}

/// On the GPU, exports `__RUDDLE_DESCRIPTION` as a signature. The text is written twice, first for its length.
pub fn signature(id: &TokenStream) -> TokenStream {
    let export = export(SIGNATURE, id);
    quote! {
        #export
        static __RUDDLE_SIGNATURE: [u8; __RUDDLE_DESCRIPTION.text::<0>().len] =
            __RUDDLE_DESCRIPTION.text().bytes;
    }
}

/// Shows the types that a tuple of `pointers` leads to, in the debug information.
pub fn probe(id: &TokenStream, pointers: &TokenStream) -> TokenStream {
    let export = export(PROBE, id);
    quote! {
        #export
        fn __ruddle_probe() -> impl ::core::marker::Sized {
            #pointers
        }
    }
}

/// That tuple, for a kernel's items.
pub fn items(kernel: &Kernel) -> TokenStream {
    let types = kernel.parameters.iter().map(|parameter| &parameter.ty);
    quote!((#(::ruddle_device::parameter::item::<#types, _>(),)*))
}

/// Whether the host's compiler is being run for its probes.
pub fn is_probed() -> bool {
    env::var_os(PROBE_VARIABLE).is_some()
}

/// An expression for the bundle of the crate in hand. Its name is private, so no glob import brings another's.
pub fn bundle(ident: &Ident) -> syn::Result<TokenStream> {
    let is_set = |name| env::var_os(name).is_some();
    let is_program = is_set("CARGO_BIN_NAME") || is_set("CARGO_TARGET_TMPDIR");
    if is_program && crate::bundle::program().is_some() {
        let message = "only the package's library is compiled for the GPU; move this into it";
        return crate::refuse(ident, message);
    }
    Ok(quote!(&crate::__DEFINED_BY_EMBED_KERNELS))
}
