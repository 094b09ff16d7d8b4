//! The `rules!` macro: peephole rules written as algebra, compiled to plain nested `if`s.
//!
//! docs/instcombine.md describes the notation. The generated code calls the methods of
//! `pattern::Matcher` in `rir_analysis`, and reports to its `rule_log`.

#![forbid(unsafe_code)]

mod generate;
mod parse;

use proc_macro::TokenStream;
use quote::quote_spanned;

/// `rules! { combiner, subject: pattern if guard => result; ... }` tries each rule in turn, and
/// returns `Some(result)` from the enclosing function for the first that applies.
#[proc_macro]
pub fn rules(input: TokenStream) -> TokenStream {
    expansion(parse::rule_set(input.into()).map(|set| generate::rule_set(&set)))
}

/// `build!(combiner, result)` creates what the right side of a rule would, and gives its value.
#[proc_macro]
pub fn build(input: TokenStream) -> TokenStream {
    expansion(parse::construction(input.into()).map(|(combiner, result)| generate::construction(&combiner, &result)))
}

fn expansion(code: Result<proc_macro2::TokenStream, parse::Error>) -> TokenStream {
    code.unwrap_or_else(|parse::Error { span, message }| quote_spanned!(span => compile_error! { #message })).into()
}
