//! What a `#[kernel]` says, checked.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use ruddle_contract::description::MAX_BLOCK;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments as Arguments, Expr, Result, Token, parse_quote};
use syn::{FnArg, GenericParam, Ident, ItemFn, Pat, ReturnType, Safety, Type};

use crate::refuse;
use crate::tuning::Grid;

pub struct Kernel {
    pub function: ItemFn,
    /// An expression for its `Bounds`, which may use its generic parameters.
    pub bounds: TokenStream,
    /// A closure of the target, if its block follows that.
    pub block: Option<syn::ExprClosure>,
    pub no_scratch: bool,
    pub grid: Grid,
    /// Whether the first parameter is a `Grid`, which the launcher supplies.
    pub cooperative: bool,
    pub parameters: Vec<Parameter>,
    pub instances: Vec<Instance>,
}

pub struct Parameter {
    pub name: Ident,
    /// The declared type, with `'static` for the lifetime of a reference or a view.
    pub ty: Type,
}

/// One compiled form of the kernel. A kernel that is not generic has exactly one, and an open one has none.
pub struct Instance {
    pub name: String,
    pub arguments: Option<Arguments>,
}

impl Kernel {
    pub fn parse(options: TokenStream, item: TokenStream) -> Result<Self> {
        let function: ItemFn = syn::parse2(item)?;
        let (mut block, mut min_waves, mut stack, mut cooperative) = (None, None, None, false);
        let mut listed = Punctuated::<Arguments, Token![,]>::new();
        let (mut following, mut no_scratch, mut grid) = (None, false, Grid::default());
        let parser = syn::meta::parser(|option| {
            if option.path.is_ident("max_block") || option.path.is_ident("block") {
                let is_exact = option.path.is_ident("block");
                let bounds = match option.value()?.parse()? {
                    Expr::Closure(closure) if is_exact => {
                        if !(1..=2).contains(&closure.inputs.len()) {
                            return refuse(
                                closure,
                                "expected `|arch| …` or `|arch, capability| …`",
                            );
                        }
                        following = Some(closure);
                        any_block()
                    }
                    size => block_bounds(&size, is_exact)?,
                };
                if block.replace(bounds).is_some() {
                    return Err(option.error("give either `block` or `max_block`, once"));
                }
            } else if option.path.is_ident("min_waves") {
                let waves: Expr = option.value()?.parse()?;
                min_waves = Some(quote_spanned!(waves.span()=> .min_waves((#waves) as u64)));
            } else if option.path.is_ident("stack") {
                let bytes: Expr = option.value()?.parse()?;
                stack = Some(quote_spanned!(bytes.span()=> .stack((#bytes) as u64)));
            } else if option.path.is_ident("cooperative") {
                cooperative = true;
            } else if option.path.is_ident("no_scratch") {
                no_scratch = true;
            } else if option.path.is_ident("tune") {
                let lists;
                syn::parenthesized!(lists in option.input);
                grid = lists.parse()?;
            } else if option.path.is_ident("instances") {
                let list;
                syn::parenthesized!(list in option.input);
                listed = Punctuated::parse_terminated(&list)?;
            } else {
                let known = "expected `max_block`, `block`, `min_waves`, `stack`, `no_scratch`, `cooperative`, `instances` or `tune`";
                return Err(option.error(known));
            }
            Ok(())
        });
        parser.parse2(options)?;

        check_signature(&function)?;
        let inputs = function.sig.inputs.iter().enumerate();
        let parameters: Vec<_> = inputs
            .map(|(index, input)| parameter(&function, index, input))
            .collect::<Result<_>>()?;
        if cooperative && parameters.is_empty() {
            return refuse(&function.sig, "a cooperative kernel's first parameter is a `Grid`");
        }
        grid.check(&function)?;
        let instances = instances(&function, listed, &grid)?;
        let block = block.unwrap_or_else(any_block);
        let bounds = quote!(#block #min_waves #stack);
        Ok(Self {
            function,
            bounds,
            block: following,
            no_scratch,
            grid,
            cooperative,
            parameters,
            instances,
        })
    }

    /// Whether it leaves its instances to `instance!`.
    pub fn is_open(&self) -> bool {
        self.instances.is_empty()
    }

    pub fn is_unsafe(&self) -> bool {
        is_unsafe(&self.function)
    }

    /// A struct of no size, with the kernel's generic parameters.
    pub fn marker(&self, name: &Ident) -> TokenStream {
        let generics = &self.function.sig.generics;
        let parameters = generics.params.iter().map(|parameter| match parameter {
            GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
            other => other.to_token_stream(),
        });
        let types = generics.type_params().map(|parameter| &parameter.ident);
        quote! {
            struct #name<#(#parameters),*> {
                _types: ::core::marker::PhantomData<(#(#types,)*)>,
            }
        }
    }
}

fn any_block() -> TokenStream {
    quote!(::ruddle_device::parameter::description::Bounds::up_to(#MAX_BLOCK as u64))
}

fn block_bounds(size: &Expr, is_exact: bool) -> Result<TokenStream> {
    let span = size.span();
    let bounds = quote_spanned!(span=> ::ruddle_device::parameter::description::Bounds);
    if !is_exact {
        return Ok(quote_spanned!(span=> #bounds::up_to((#size) as u64)));
    }
    let mut axes: Vec<_> = match size {
        Expr::Group(group) => return block_bounds(&group.expr, is_exact),
        Expr::Tuple(axes) if (1..=3).contains(&axes.elems.len()) => {
            axes.elems.iter().cloned().collect()
        }
        Expr::Tuple(_) => return refuse(size, "a block has one, two or three dimensions"),
        _ => vec![size.clone()],
    };
    axes.resize(3, parse_quote!(1));
    Ok(quote_spanned!(span=> #bounds::exactly([#((#axes) as u64),*])))
}

fn is_unsafe(function: &ItemFn) -> bool {
    matches!(function.sig.safety, Safety::Unsafe(_))
}

/// A type that a `macro_rules!` has passed on is wrapped in a group.
fn ungrouped(ty: &Type) -> Type {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => {
            ungrouped(elem)
        }
        Type::Reference(reference) => {
            let mut reference = reference.clone();
            *reference.elem = ungrouped(&reference.elem);
            Type::Reference(reference)
        }
        _ => ty.clone(),
    }
}

fn check_signature(function: &ItemFn) -> Result<()> {
    let signature = &function.sig;
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(ty, "a kernel returns nothing; write results to a `Disjoint<T>`");
    }
    if let Some(keyword) = &signature.asyncness {
        return refuse(keyword, "a kernel cannot be `async`");
    }
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return refuse(lifetime, "a kernel cannot have lifetime parameters");
    }
    if !signature.ident.to_string().is_ascii() {
        return refuse(&signature.ident, "a kernel's name must be ASCII, as PTX requires");
    }
    Ok(())
}

fn parameter(function: &ItemFn, index: usize, input: &FnArg) -> Result<Parameter> {
    let FnArg::Typed(input) = input else {
        return refuse(input, "a kernel cannot take `self`");
    };
    let mut ty = ungrouped(&input.ty);
    match &mut ty {
        Type::Reference(reference) if reference.mutability.is_some() => {
            let message =
                "every thread would hold this `&mut`; take `Disjoint<T>` or `&[Atomic<T>]`";
            return refuse(&input.ty, message);
        }
        Type::Reference(syn::TypeReference { lifetime: Some(lifetime), .. })
            if lifetime.ident != "_" =>
        {
            return refuse(
                lifetime,
                "a buffer is lent only for the launch; leave the lifetime out",
            );
        }
        Type::Reference(reference) => reference.lifetime = Some(parse_quote!('static)),
        Type::Path(path) => name_lifetime(&mut path.path),
        Type::Ptr(_) if !is_unsafe(function) => {
            return refuse(&input.ty, "a kernel that takes a raw pointer must be an `unsafe fn`");
        }
        _ => {}
    }
    let name = match &*input.pat {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument_{index}"),
    };
    Ok(Parameter { name, ty })
}

/// Gives a `View2D` the lifetime that a reference gets.
fn name_lifetime(path: &mut syn::Path) {
    if let Some(last) = path.segments.last_mut().filter(|last| last.ident == "View2D")
        && let syn::PathArguments::AngleBracketed(Arguments { args, .. }) = &mut last.arguments
    {
        let types = args.iter().filter(|it| !matches!(it, syn::GenericArgument::Lifetime(_)));
        *args = parse_quote!('static, #(#types),*);
    }
}

/// Each of those that are `listed`, in each configuration of the grid.
fn instances(
    function: &ItemFn,
    mut listed: Punctuated<Arguments, Token![,]>,
    grid: &Grid,
) -> Result<Vec<Instance>> {
    let generics = &function.sig.generics;
    let (base, others) =
        (function.sig.ident.unraw().to_string(), generics.params.len() - grid.names.len());
    if listed.is_empty() {
        if others > 0 && grid.names.is_empty() {
            return Ok(Vec::new());
        }
        if others > 0 {
            let message =
                "a generic kernel with `tune` lists what to compile: `instances(<i32>, <f32>)`";
            return refuse(generics, message);
        }
        if generics.params.is_empty() {
            return Ok(vec![Instance { name: base, arguments: None }]);
        }
        listed.push(parse_quote!(<>));
    }
    let instance = |(given, configuration): (&Arguments, &Vec<Expr>)| {
        if given.args.len() != others {
            let beside = if grid.names.is_empty() { "" } else { " beside those of `tune`" };
            return refuse(given, &format!("`{base}` has {others} generic parameters{beside}"));
        }
        let given = given.args.iter().map(ToTokens::to_token_stream);
        let arguments = grid.arguments(function, configuration, given);
        let text = arguments.to_string().replace('-', " neg ");
        let words =
            text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.fold(base.clone(), |name, word| name + "_" + word);
        Ok(Instance { name, arguments: Some(syn::parse2(arguments)?) })
    };
    listed
        .iter()
        .flat_map(|it| grid.configurations.iter().map(move |each| (it, each)))
        .map(instance)
        .collect()
}

impl Instance {
    /// Items that give each generic parameter's name its value in this instance.
    pub fn bindings(&self, kernel: &Kernel) -> Vec<TokenStream> {
        let values = self.arguments.iter().flat_map(|arguments| &arguments.args);
        let bind = |(parameter, value): (&GenericParam, _)| match parameter {
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                quote!(type #ident = #value;)
            }
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                quote!(const #ident: #ty = #value;)
            }
            GenericParam::Lifetime(_) => TokenStream::new(),
        };
        kernel.function.sig.generics.params.iter().zip(values).map(bind).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(options: &str, item: &str) -> Result<Kernel> {
        Kernel::parse(options.parse().unwrap(), item.parse().unwrap())
    }

    #[test]
    fn misuse_is_refused_with_its_cause() {
        for (options, item, cause) in [
            ("", "fn k(x: &mut [f32]) {}", "every thread would hold this `&mut`"),
            ("", "fn k(x: *mut f32) {}", "must be an `unsafe fn`"),
            ("", "fn k() -> u32 { 1 }", "returns nothing"),
            ("instances(<u8, u8>)", "fn k<T>(x: &[T]) {}", "has 1 generic parameters"),
            ("block = 8, max_block = 8", "fn k() {}", "either `block` or `max_block`"),
            ("block = (1, 2, 3, 4)", "fn k() {}", "one, two or three dimensions"),
            ("cooperative", "fn k() {}", "first parameter is a `Grid`"),
            ("block = || 1", "fn k() {}", "expected `|arch| …`"),
            ("tune(N = [1])", "fn k<const M: u32>() {}", "names const parameters"),
            (
                "tune((N, M) = [1])",
                "fn k<const N: u32, const M: u32>() {}",
                "a value for each name",
            ),
            ("tune(N = [1])", "fn k<T, const N: u32>() {}", "lists what to compile"),
            ("blocks = 1", "fn k() {}", "expected `max_block`"),
        ] {
            let message = parse(options, item).err().expect(item).to_string();
            assert!(message.contains(cause), "{item}: {message}");
        }
    }

    #[test]
    fn a_grid_has_every_combination_for_each_instance() {
        let options = "instances(<u8>, <i8>), tune((C, A) = [(1, 2), (3, 4)], B = [5, 6])";
        let kernel = parse(options, "fn k<const A: u8, T, const B: u8, const C: u8>() {}").unwrap();
        let names: Vec<_> = kernel.instances.iter().map(|instance| &instance.name).collect();
        assert_eq!(
            names[..5],
            ["k_2_u8_5_1", "k_2_u8_6_1", "k_4_u8_5_3", "k_4_u8_6_3", "k_2_i8_5_1"]
        );
        assert_eq!(names.len(), 8);
    }

    #[test]
    fn instances_are_named_for_their_arguments() {
        let options = "instances(<f32, 4>, <Complex<f64>, -1>)";
        let kernel = parse(options, "fn k<T, const N: i32>() {}").unwrap();
        let names: Vec<_> = kernel.instances.iter().map(|instance| &instance.name).collect();
        assert_eq!(names, ["k_f32_4", "k_Complex_f64_neg_1"]);
    }

    #[test]
    fn a_view_gets_a_lifetime_and_keeps_its_other_arguments() {
        let item =
            "fn k(a: View2D<f32>, b: View2D<f32, RowMajor>, c: View2D<'_, f32, RowMajor>) {}";
        let kernel = parse("", item).unwrap();
        let types = kernel.parameters.iter().map(|it| it.ty.to_token_stream().to_string());
        assert_eq!(
            Vec::from_iter(types.map(|it| it.replace(' ', ""))),
            ["View2D<'static,f32>", "View2D<'static,f32,RowMajor>", "View2D<'static,f32,RowMajor>"]
        );
    }
}
