//! What `println!` becomes: a line of items on the GPU, and `std`'s macro on the host.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Result, Token};

use crate::format::{self, Count, Name, Piece, Spec};
use crate::{gpu, refuse};

struct Argument {
    name: Option<Ident>,
    value: Expr,
    /// A reference to the value, which is evaluated once.
    binding: Ident,
}

struct Call {
    format: LitStr,
    /// Those that were written, and then those that the format string captures.
    arguments: Vec<Argument>,
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let mut call = Call::parse.parse2(input)?;
    let written = call.arguments.iter().map(|Argument { name, value, binding }| {
        let name = name.iter();
        quote_spanned!(value.span()=> #(#name =)* *#binding)
    });
    let format = &call.format;
    let checked = quote!(#format #(, #written)*);
    // Where this finds a fault, `format_args!` has the better message.
    let items = format::parse(&format.value()).and_then(|pieces| call.items(pieces));
    let (formats, values): (Vec<_>, Vec<_>) = match items {
        Some(items) => items?.into_iter().unzip(),
        None => return call.malformed(),
    };
    let words = values.iter().map(|value: &TokenStream| {
        quote_spanned!(value.span()=> ::ruddle_device::print::Print::words(#value))
    });
    let expressions = call.arguments.iter().map(|argument| &argument.value);
    let bindings = call.arguments.iter().map(|argument| &argument.binding);
    let [line, size] = ["line", "size"].map(|name| Ident::new(name, Span::mixed_site()));
    let gpu = gpu();
    Ok(quote! {
        match (#(&(#expressions),)*) {
            (#(#bindings,)*) => {
                let #size = 0 #(+ #words)*;
                #[cfg(#gpu)]
                if false {
                    let _ = ::core::format_args!(#checked);
                } else if let Some(mut #line) =
                    // SAFETY: these are the words of the values that follow.
                    unsafe { ::ruddle_device::print::Line::begin(#size) }
                {
                    #(#line.put(#formats, #values);)*
                    #line.end();
                }
                #[cfg(not(#gpu))]
                {
                    extern crate std;
                    let _ = #size;
                    std::println!(#checked);
                }
            }
        }
    })
}

impl Call {
    fn parse(input: ParseStream) -> Result<Self> {
        let format = if input.is_empty() { syn::parse_quote!("") } else { input.parse()? };
        let mut call = Self { format, arguments: Vec::new() };
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                let (name, _) = (Ident::parse_any(input)?, input.parse::<Token![=]>()?);
                call.add(Some(name), input.parse()?);
            } else if !input.is_empty() {
                call.add(None, input.parse()?);
            }
        }
        Ok(call)
    }

    fn add(&mut self, name: Option<Ident>, value: Expr) {
        let span = Span::mixed_site().located_at(value.span());
        let binding = format_ident!("argument_{}", self.arguments.len(), span = span);
        self.arguments.push(Argument { name, value, binding });
    }

    fn malformed(&self) -> Result<TokenStream> {
        let (format, values) = (&self.format, self.arguments.iter().map(|it| &it.value));
        Ok(quote!({
            let _ = ::core::format_args!(#format #(, #values)*);
            ::core::compile_error!("a kernel cannot print with this format string")
        }))
    }

    fn binding(&mut self, name: &Name) -> Option<Ident> {
        let index = match name {
            Name::Position(index) => *index,
            Name::Word(word) => {
                let is_it = |it: &Argument| it.name.as_ref().is_some_and(|it| it.unraw() == word);
                self.arguments.iter().position(is_it).or_else(|| {
                    let mut name = Ident::parse_any.parse_str(word).ok()?;
                    name.set_span(self.format.span());
                    self.add(Some(name.clone()), syn::parse_quote!(#name));
                    Some(self.arguments.len() - 1)
                })?
            }
        };
        Some(self.arguments.get(index)?.binding.clone())
    }

    /// Each piece's format and a reference to its value.
    fn items(&mut self, pieces: Vec<Piece>) -> Option<Result<Vec<(TokenStream, TokenStream)>>> {
        let mut items = Vec::new();
        for piece in pieces {
            items.push(match piece {
                Piece::Text(text) => (self.item(&Spec::default())?, quote!(#text)),
                Piece::Value(_, Spec { style: b'p', .. }) => {
                    let message =
                        "a kernel cannot print `{:p}`; print `pointer.addr()` with `{:#x}`";
                    return Some(refuse(&self.format, message));
                }
                Piece::Value(name, spec) => {
                    let binding = self.binding(&name)?;
                    (self.item(&spec)?, quote!(#binding))
                }
            });
        }
        Some(Ok(items))
    }

    fn item(&mut self, spec: &Spec) -> Option<TokenStream> {
        let mut count = |count: &Option<Count>| match count {
            None => Some(quote!(0)),
            Some(Count::Fixed(count)) => Some(quote!(#count)),
            Some(Count::Argument(name)) => {
                self.binding(name).map(|count| quote!(::core::cmp::min(*#count, 0xffff) as u16))
            }
        };
        let (width, precision) = (count(&spec.width)?, count(&spec.precision)?);
        let Spec { plus, alternate, zero, align, style, .. } = *spec;
        let (fill, precise) = (u32::from(spec.fill.unwrap_or(' ')), spec.precision.is_some());
        let item = quote!(::ruddle_device::print::Item);
        let flags =
            [(plus, "PLUS"), (alternate, "ALTERNATE"), (zero, "ZERO"), (precise, "PRECISE")];
        let flags = flags.iter().filter(|flag| flag.0).map(|flag| format_ident!("{}", flag.1));
        Some(quote! {
            #item {
                fill: #fill, width: #width, precision: #precision, style: #style, align: #align,
                flags: 0 #(| #item::#flags)*, len: 0, kind: 0,
            }
        })
    }
}
