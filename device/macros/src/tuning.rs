//! A kernel's grid of configurations: `tune(TILE = [64, 128], (ROWS, DEPTH) = [(1, 2), (4, 8)])`.

use heck::ToSnakeCase;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, GenericParam, Ident, ItemFn, Result, Token};

use crate::kernel::Kernel;
use crate::{generic, launcher, refuse};

/// The build takes time for each, on every target.
const MOST: usize = 256;

/// Every combination of the lists' entries.
pub struct Grid {
    /// The const parameters that it gives values.
    pub names: Vec<Ident>,
    /// Each has a value for each name.
    pub configurations: Vec<Vec<Expr>>,
}

impl Default for Grid {
    fn default() -> Self {
        Self { names: Vec::new(), configurations: vec![Vec::new()] }
    }
}

fn parts(expression: &Expr) -> Vec<Expr> {
    match expression {
        Expr::Tuple(tuple) => tuple.elems.iter().flat_map(parts).collect(),
        Expr::Group(group) => parts(&group.expr),
        other => vec![other.clone()],
    }
}

impl Parse for Grid {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut grid = Self::default();
        for list in Punctuated::<Expr, Token![,]>::parse_terminated(input)? {
            let form = "expected a list such as `TILE = [64, 128]` or `(A, B) = [(1, 2), (4, 8)]`";
            let Expr::Assign(syn::ExprAssign { left, right, .. }) = &list else {
                return refuse(list, form);
            };
            let Expr::Array(entries) = &**right else { return refuse(right, form) };
            let (names, entries) = (parts(left), Vec::from_iter(entries.elems.iter().map(parts)));
            if entries.is_empty() || entries.iter().any(|entry| entry.len() != names.len()) {
                return refuse(
                    right,
                    "the list needs an entry, and each needs a value for each name",
                );
            }
            for name in names {
                grid.names.push(syn::parse2(quote!(#name))?);
            }
            let extend = |old: &Vec<Expr>| {
                Vec::from_iter(entries.iter().map(|new| [&old[..], new].concat()))
            };
            grid.configurations = grid.configurations.iter().flat_map(extend).collect();
            if grid.configurations.len() > MOST {
                return refuse(list, &format!("a kernel has at most {MOST} configurations"));
            }
        }
        Ok(grid)
    }
}

impl Grid {
    /// Fails unless each name is a const parameter of `function`, once.
    pub fn check(&self, function: &ItemFn) -> Result<()> {
        for (index, name) in self.names.iter().enumerate() {
            let is_known = function.sig.generics.const_params().any(|it| it.ident == *name);
            if !is_known || self.names[..index].contains(name) {
                return refuse(name, "`tune` names const parameters of the kernel, each once");
            }
        }
        Ok(())
    }

    /// Where a configuration has the value of a parameter, if it has one.
    pub fn place(&self, parameter: &GenericParam) -> Option<usize> {
        let GenericParam::Const(parameter) = parameter else { return None };
        self.names.iter().position(|name| *name == parameter.ident)
    }

    /// The generic arguments of a configuration, with the `others` in their order.
    pub fn arguments(
        &self,
        function: &ItemFn,
        configuration: &[Expr],
        mut others: impl Iterator<Item = TokenStream>,
    ) -> TokenStream {
        let argument = |parameter| match self.place(parameter).map(|at| &configuration[at]) {
            Some(value @ Expr::Lit(_)) => Some(quote!(#value)),
            Some(value) => Some(quote!({ #value })),
            None => others.next(),
        };
        let arguments = function.sig.generics.params.iter().filter_map(argument);
        quote!(<#(#arguments),*>)
    }
}

/// On the host, the type that names a configuration and launches it.
pub fn expand(kernel: &Kernel) -> Vec<TokenStream> {
    let Kernel { function: function @ ItemFn { vis, sig, .. }, grid, .. } = kernel;
    if grid.names.is_empty() {
        return Vec::new();
    }
    let (launcher, marker) = (&sig.ident, launcher::marker_name(kernel));
    let name = launcher::type_name(kernel, "Configuration");
    let fields = Vec::from_iter(
        grid.names.iter().map(|it| format_ident!("r#{}", it.unraw().to_string().to_snake_case())),
    );
    let types = grid
        .names
        .iter()
        .flat_map(|name| sig.generics.const_params().find(|it| it.ident == *name))
        .map(|it| &it.ty);
    let docs = grid.names.iter().map(|name| format!("The kernel's `{name}`."));
    let others = Vec::from_iter(sig.generics.params.iter().filter(|it| grid.place(it).is_none()));
    let own_names = Vec::from_iter(others.iter().map(|it| generic::own_name(it).to_token_stream()));
    let arguments = Vec::from_iter(
        grid.configurations
            .iter()
            .map(|it| grid.arguments(function, it, own_names.iter().cloned())),
    );
    let values = grid.configurations.iter().map(|it| quote!(Self { #(#fields: #it),* }));
    let places = Vec::from_iter(0..arguments.len());
    let bounds = generic::bounds(&sig.generics);
    let bounds = quote!(where #(#marker #arguments: ::ruddle::Entry,)* #bounds);

    let [stream, launch] = ["stream", "launch"].map(|name| Ident::new(name, Span::mixed_site()));
    let (names, traits) = launcher::parameters(kernel);
    let (unsafety, passed) =
        (kernel.is_unsafe().then(|| quote!(unsafe)), quote!(#stream, #launch, #(#names),*));
    let doc =
        format!("One of the configurations that the kernel [`{}()`] lists.", launcher.unraw());
    let unlisted = quote!(::core::result::Result::Err(::ruddle::Error::new(
        ::ruddle::Code::InvalidValue,
        ::core::concat!("`", ::core::stringify!(#launcher), "` lists no such configuration"),
    )));
    vec![
        quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            #vis struct #name { #(#[doc = #docs] pub #fields: #types,)* }
        },
        quote! {
            #[allow(dead_code, clippy::too_many_arguments, clippy::multiple_bound_locations)]
            impl #name {
                /// All of them, in the order of the lists.
                pub const ALL: &'static [Self] = &[#(#values),*];

                /// The kernel in this configuration. It is `NotSupported` if that has no block for the device.
                pub fn kernel<#(#others),*>(self, device: ::ruddle::Device) -> ::ruddle::Result<&'static ::ruddle::Kernel> #bounds {
                    match Self::ALL.iter().position(|it| *it == self) {
                        #(::core::option::Option::Some(#places) => device.kernel::<#marker #arguments>(),)*
                        _ => #unlisted,
                    }
                }

                /// Launches the kernel in this configuration.
                ///
                /// # Safety
                ///
                /// That of the kernel, if it is an `unsafe fn`.
                #[allow(unsafe_op_in_unsafe_fn, clippy::unnecessary_safety_doc)]
                pub #unsafety fn launch<#(#others),*>(
                    self,
                    #stream: &::ruddle::Stream,
                    #launch: ::ruddle::Launch,
                    #(#names: impl #traits),*
                ) -> ::ruddle::Result<()> #bounds {
                    match Self::ALL.iter().position(|it| *it == self) {
                        #(::core::option::Option::Some(#places) => #launcher::#arguments(#passed),)*
                        _ => #unlisted,
                    }
                }
            }
        },
    ]
}
