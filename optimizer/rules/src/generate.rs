//! From rules to Rust: a nest of tests for each pattern, then the steps that build the result.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use crate::parse::{Expr, Head, RuleSet, Step};

pub fn rule_set(set: &RuleSet) -> TokenStream {
    let names: Vec<Ident> = (0..set.subjects.len()).map(|index| hidden("subject", index)).collect();
    let subjects = &set.subjects;
    let (c, mark, result) = (&set.combiner, hidden("mark", 0), hidden("result", 0));
    // A guard or a `try` may run other rules and then give up.
    let rewind = quote!(#mark.rewind(#c.rule_log()););
    let steps = set.steps.iter().map(|(start, step)| {
        let line = start.unwrap().line() as u32;
        let deliver = |value| {
            quote! {
                let #result = #value;
                ::rir_analysis::rule_log::record(#c.rule_log(), file!(), #line);
                return Some(#result);
            }
        };
        match step {
            Step::Try(fold) => {
                let found = deliver(quote!(#result));
                quote!(if let Some(#result) = #fold { #found } #rewind)
            }
            Step::Rule { patterns, guard, result } => {
                let mut rule = Rule::new(c);
                patterns.iter().zip(&names).for_each(|(pattern, name)| rule.pattern(pattern, name, true));
                rule.nest.extend(guard.iter().map(|guard| Level::Guard(guard.clone(), rewind.clone())));
                rule.finish(result, deliver)
            }
        }
    });
    // Constants are named in capitals, a name that occurs once documents an operand, and a guard may only bind.
    quote! {
        #[allow(non_snake_case, unused_variables, irrefutable_let_patterns)]
        {
            #(let #names = ::rir_ir::Value::from(#subjects);)*
            let #mark = ::rir_analysis::rule_log::Mark::new(#c.rule_log());
            #(#steps)*
        }
    }
}

pub fn construction(combiner: &Ident, result: &Expr) -> TokenStream {
    Rule::new(combiner).finish(result, |value| value)
}

/// A name that the rule's own Rust cannot see.
fn hidden(stem: &str, number: usize) -> Ident {
    format_ident!("{stem}{number}", span = Span::mixed_site())
}

/// What the spelling of a name in a pattern says that it matches.
#[derive(PartialEq)]
enum Kind {
    /// `x`
    Value,
    /// `C`, `C1`: an integer, or a splat of one.
    Int,
    /// `D`, `D1`: the same, but lanes may be poison.
    LooseInt,
    /// `K`, `K1`: any constant without an expression in it.
    Immediate,
    /// `SMIN`: a Rust constant.
    Fixed,
}

fn kind(name: &Ident) -> Kind {
    match name.to_string().trim_end_matches(|letter: char| letter.is_ascii_digit()) {
        "C" => Kind::Int,
        "D" => Kind::LooseInt,
        "K" => Kind::Immediate,
        other if other.starts_with(char::is_uppercase) => Kind::Fixed,
        _ => Kind::Value,
    }
}

/// Constants stand on the right of commutative operators, so such a pattern needs only one order.
fn is_constant(pattern: &Expr) -> bool {
    match pattern {
        Expr::Name(name) => kind(name) != Kind::Value,
        Expr::Literal(_) => true,
        _ => false,
    }
}

enum Level {
    /// The rest goes in braces after this.
    Block(TokenStream),
    /// The rest runs if this condition holds, and else this statement.
    Guard(TokenStream, TokenStream),
    /// The rest follows this.
    Statement(TokenStream),
}

struct Rule<'a> {
    c: &'a Ident,
    bound: Vec<&'a Ident>,
    temporaries: usize,
    nest: Vec<Level>,
}

impl<'a> Rule<'a> {
    fn new(c: &'a Ident) -> Self {
        Self { c, bound: Vec::new(), temporaries: 0, nest: Vec::new() }
    }

    fn temporary(&mut self) -> Ident {
        self.temporaries += 1;
        hidden("value", self.temporaries)
    }

    fn open(&mut self, header: TokenStream) {
        self.nest.push(Level::Block(header));
    }

    fn pattern(&mut self, pattern: &'a Expr, value: &Ident, may_commute: bool) {
        let c = self.c;
        match pattern {
            Expr::Any => {}
            Expr::Name(name) => self.name(name, value),
            Expr::Literal(rust) | Expr::Rust(rust) => self.open(quote!(if #c.is(#value, #rust))),
            Expr::Bind(name, inner) => {
                self.name(name, value);
                self.pattern(inner, value, may_commute);
            }
            Expr::OneUse(inner) => {
                self.open(quote!(if #c.one_use(#value)));
                self.pattern(inner, value, may_commute);
            }
            Expr::Ordered(inner) => self.pattern(inner, value, false),
            Expr::Apply { head, flags, operands } => {
                let names: Vec<Ident> = operands.iter().map(|_| self.temporary()).collect();
                let commutes = may_commute && operands.len() == 2 && !operands.iter().any(is_constant);
                self.head(head, value, &names, commutes);
                self.nest.extend(flags.iter().map(|flags| Level::Block(quote!(if #c.has(#value, #flags)))));
                operands.iter().zip(&names).for_each(|(operand, name)| self.pattern(operand, name, true));
            }
        }
    }

    fn head(&mut self, head: &Head, value: &Ident, operands: &[Ident], commutes: bool) {
        let (c, operands) = (self.c, quote!([#(#operands),*]));
        self.open(match (head, commutes) {
            (Head::Fixed(op), false) => quote!(if let Some(#operands) = #c.operands_as(#value, #op)),
            (Head::Fixed(op), true) => quote!(for #operands in #c.orders_as(#value, #op)),
            (Head::Class(op, class), false) => {
                quote!(if let Some((#op, #operands)) = #c.operands_in(#value, class::#class))
            }
            (Head::Class(op, class), true) => quote!(for (#op, #operands) in #c.orders_in(#value, class::#class)),
        });
    }

    fn name(&mut self, name: &'a Ident, value: &Ident) {
        let (c, kind) = (self.c, kind(name));
        if kind == Kind::Fixed || self.bound.contains(&name) {
            return self.open(quote!(if #c.is(#value, #name)));
        }
        self.bound.push(name);
        match kind {
            Kind::Int => self.open(quote!(if let Some(#name) = #c.int_of(#value))),
            Kind::LooseInt => self.open(quote!(if let Some(#name) = #c.loose_int_of(#value))),
            Kind::Immediate => self.open(quote!(if let Some(#name) = #c.immediate(#value))),
            Kind::Value | Kind::Fixed => self.nest.push(Level::Statement(quote!(let #name = #value;))),
        }
    }

    /// Builds operands from left to right, which fixes the order of the new instructions.
    fn result(&mut self, result: &Expr) -> Ident {
        let c = self.c;
        let term = match result {
            Expr::Name(name) => quote!(Term::from(#name)),
            Expr::Rust(rust) if rust.to_string().starts_with("let ") => quote!(Term::from({ #rust })),
            Expr::Literal(rust) | Expr::Rust(rust) => quote!(Term::from(#rust)),
            Expr::Apply { head: Head::Fixed(op), flags, operands } => {
                let operands: Vec<Ident> = operands.iter().map(|operand| self.result(operand)).collect();
                let flags = flags.clone().unwrap_or_else(|| quote!(::rir_ir::Flags::empty()));
                quote!({ let (op, flags) = (#op.into(), #flags); #c.apply(op, flags, &[#(#operands),*]) })
            }
            _ => quote!(compile_error!("this belongs in a pattern, not in a result")),
        };
        let name = self.temporary();
        self.nest.push(Level::Statement(quote!(let #name = #term;)));
        name
    }

    fn finish(mut self, result: &Expr, deliver: impl Fn(TokenStream) -> TokenStream) -> TokenStream {
        let (c, result) = (self.c, self.result(result));
        let innermost = deliver(quote!(#c.value(#result)));
        let code = self.nest.into_iter().rev().fold(innermost, |rest, level| match level {
            Level::Block(header) => quote!(#header { #rest }),
            Level::Guard(condition, otherwise) => quote!(if #condition { #rest } else { #otherwise }),
            Level::Statement(statement) => quote!(#statement #rest),
        });
        quote!({ #code })
    }
}
