//! `instance!`, which compiles another crate's generic kernels into this one's bundle.

use heck::ToSnakeCase;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use ruddle_contract::description::INSTANCE;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, GenericArgument, Ident, LitStr, Path, PathArguments, Result, Token, Visibility,
};

use crate::operation::Operation;
use crate::{bundle, configured, description, gpu, launcher, refuse};

/// `[attributes] [pub Home =] path::Name<arguments> [where operations]`.
pub struct Line {
    attributes: Vec<Attribute>,
    home: Option<(Visibility, Ident)>,
    path: Path,
    operations: Punctuated<Operation, Token![,]>,
}

impl Parse for Line {
    fn parse(input: ParseStream) -> Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let mut home = None;
        if input.peek(Ident) && input.peek2(Token![=]) {
            home = Some((visibility, input.parse()?));
            input.parse::<Token![=]>()?;
        } else if !matches!(visibility, Visibility::Inherited) {
            return refuse(visibility, "only a home has a visibility, as in `pub Mine = Sort<u8>`");
        }
        let path = input.parse()?;
        let operations = match input.parse::<Option<Token![where]>>()? {
            Some(_) => Punctuated::parse_terminated(input)?,
            None => Punctuated::new(),
        };
        Ok(Self { attributes, home, path, operations })
    }
}

impl Line {
    pub fn expand(self) -> Result<TokenStream> {
        let Self { attributes, home, path, operations } = self;
        let last = path.segments.last().expect("a path has a segment");
        let PathArguments::AngleBracketed(arguments) = &last.arguments else {
            return refuse(
                &path,
                "expected a generic kernel's type, such as `MapKernel<f32, Relu>`",
            );
        };
        let (named, unnamed, home) = match home {
            Some((visibility, name)) => {
                (quote!(#(#attributes)* #visibility enum #name {}), quote!(), quote!(#name))
            }
            // With no home to describe, the attributes fall to the constant that follows.
            None => (
                quote!(#(#attributes)*),
                quote!(
                    pub enum __RuddleHome {}
                ),
                quote!(__RuddleHome),
            ),
        };
        let instances = if last.ident.to_string().ends_with(launcher::MARKER) {
            quote!(::ruddle_device::__instances!(#home, "", #path);)
        } else {
            // A set is also a macro, which takes each argument as one tree of tokens.
            let one_tree = |argument: &GenericArgument| {
                let tokens = argument.to_token_stream();
                if tokens.clone().into_iter().count() == 1 { tokens } else { quote!((#tokens)) }
            };
            let (arguments, mut set) = (arguments.args.iter().map(one_tree), path.clone());
            let label = format!("{}::", name(last.ident.to_string(), &path));
            set.segments.last_mut().expect("it has one").arguments = PathArguments::None;
            quote!(#set!(#home, #label, #(#arguments)*);)
        };
        let operations = operations.iter().map(Operation::expand);
        let items = quote! {
            #(#operations)*
            #named
            #[allow(unused_parens)]
            const _: () = {
                #unnamed
                #instances
            };
        };
        Ok(configured(&attributes, items))
    }
}

/// The home, what each id has before its name, and the kernels' types.
pub struct Instances(Ident, LitStr, Punctuated<Path, Token![,]>);

impl Parse for Instances {
    fn parse(input: ParseStream) -> Result<Self> {
        let (home, _): (_, Token![,]) = (input.parse()?, input.parse()?);
        let (label, _): (_, Token![,]) = (input.parse()?, input.parse()?);
        Ok(Self(home, label, Punctuated::parse_terminated(input)?))
    }
}

impl Instances {
    pub fn expand(self) -> Result<TokenStream> {
        let (Self(home, label, kernels), gpu) = (self, gpu());
        // Its own bundle has them, and a library may have hundreds.
        let is_wanted = !bundle::is_for_a_dependent()?;
        let (module, generic) =
            (quote!(::ruddle_device::parameter::description), quote!(::ruddle_device::generic));
        let instance = |kernel: &Path| {
            let ident = &kernel.segments.last().expect("a path has a segment").ident;
            let base = ident.to_string().trim_end_matches(launcher::MARKER).to_snake_case();
            let name = name(base, kernel);
            let id = description::id(ident, &(label.value() + &name));
            let (export, signature) =
                (description::export(INSTANCE, &id), description::signature(&id));
            let probe = description::probe(&id, &quote!(<#kernel as #generic::Generic>::items()));
            let hosts_probe = description::is_probed().then_some(&probe);
            let entry = launcher::entry(ident, &name, &quote!(Entry<#home> for #kernel))?;
            Ok(quote! {
                #[allow(dead_code)]
                const _: () = {
                    const __RUDDLE_DESCRIPTION: #module::Kernel =
                        #module::Kernel { id: #id, ..<#kernel as #generic::Generic>::DESCRIPTION };
                    #[cfg(all(#gpu, #is_wanted))]
                    const _: () = {
                        #signature
                        #probe
                        #export
                        static __RUDDLE_ENTRY: #generic::Function = <#kernel as #generic::Compile<#home>>::ENTRY;
                    };
                    #[cfg(not(#gpu))]
                    const _: () = {
                        #hosts_probe
                        #entry
                    };
                };
            })
        };
        let instances = kernels.iter().map(instance).collect::<Result<TokenStream>>()?;
        let kernels = kernels.iter();
        Ok(quote!(#instances impl #generic::Listed<#home> for (#(#kernels,)*) {}))
    }
}

/// `base`, and the words of the path's generic arguments without their own paths.
fn name(base: String, path: &Path) -> String {
    fn add_words(name: &mut String, tokens: TokenStream) {
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            let leads_on =
                matches!(tokens.peek(), Some(TokenTree::Punct(it)) if it.as_char() == ':');
            match token {
                TokenTree::Group(group) => add_words(name, group.stream()),
                TokenTree::Punct(it) if it.as_char() == '-' => *name += "_neg",
                TokenTree::Ident(_) | TokenTree::Literal(_) if !leads_on => {
                    name.push('_');
                    name.extend(token.to_string().chars().filter(char::is_ascii_alphanumeric));
                }
                _ => {}
            }
        }
    }
    let mut name = base;
    add_words(&mut name, path.segments.last().map(|it| &it.arguments).to_token_stream());
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_is_named_for_its_arguments_without_their_paths() {
        let path = syn::parse_str("a::MapKernel<b::c::Pair<f32, [u8; 3]>, -1>").unwrap();
        assert_eq!(name("map".into(), &path), "map_Pair_f32_u8_3_neg_1");
    }

    #[test]
    fn a_cfg_governs_every_item_of_its_line() {
        for (line, count) in [
            ("#[cfg(off)] Sort<u8>", 1),
            ("#[cfg(off)] pub Mine = Sort<u8>", 2),
            ("#[cfg(off)] Map<u8, Same> where Same = |x: u8| -> u8 { x }", 5),
        ] {
            let items = syn::parse_str::<Line>(line).unwrap().expand().unwrap();
            let items = syn::parse2::<syn::File>(items).unwrap().items;
            assert_eq!(items.len(), count, "{line}");
            for item in items {
                let text = item.to_token_stream().to_string().replace(' ', "");
                assert!(text.starts_with("#[cfg(off)]"), "{line}: {text}");
            }
        }
    }

    #[test]
    fn a_visibility_without_a_home_is_refused() {
        let refusal = syn::parse_str::<Line>("pub Sort<u8>").err().unwrap();
        assert!(refusal.to_string().contains("only a home has a visibility"));
    }
}
