//! From tokens to rules. Patterns and results share one grammar.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

pub struct RuleSet {
    pub combiner: Ident,
    /// The values that the patterns of each rule are matched against.
    pub subjects: Vec<TokenStream>,
    /// Each with the span of its first token.
    pub steps: Vec<(Span, Step)>,
}

pub enum Step {
    Rule {
        patterns: Vec<Expr>,
        guard: Option<TokenStream>,
        result: Expr,
    },
    /// `try expression;`: a fold written in Rust, at its place in the order.
    Try(TokenStream),
}

pub enum Expr {
    /// `_`
    Any,
    Name(Ident),
    /// A number, `true` or `false`.
    Literal(TokenStream),
    /// `{ Rust }`
    Rust(TokenStream),
    /// `name @ pattern`
    Bind(Ident, Box<Expr>),
    /// `one(pattern)`
    OneUse(Box<Expr>),
    /// `ordered(pattern)`
    Ordered(Box<Expr>),
    Apply {
        head: Head,
        flags: Option<TokenStream>,
        operands: Vec<Expr>,
    },
}

pub enum Head {
    /// An operator, or Rust that gives one.
    Fixed(TokenStream),
    /// `name:class`
    Class(Ident, Ident),
}

pub struct Error {
    pub span: Span,
    pub message: &'static str,
}

type Parsed<T> = Result<T, Error>;

/// The infix operators with their precedence, which is Rust's.
const INFIX: [(&str, &str, u8); 7] = [
    ("|", "Or", 1),
    ("^", "Xor", 2),
    ("&", "And", 3),
    ("<<", "Shl", 4),
    ("+", "Add", 5),
    ("-", "Sub", 5),
    ("*", "Mul", 6),
];

pub fn rule_set(input: TokenStream) -> Parsed<RuleSet> {
    let mut tokens = Tokens::new(input, Span::call_site());
    let combiner = tokens.ident()?;
    tokens.expect(",")?;
    let mut subjects = vec![tokens.ident()?.into_token_stream()];
    while tokens.eat(",") {
        subjects.push(tokens.ident()?.into_token_stream());
    }
    tokens.expect(":")?;
    let mut steps = Vec::new();
    while tokens.peek().is_some() {
        steps.push((tokens.span(), tokens.step(subjects.len())?));
    }
    Ok(RuleSet { combiner, subjects, steps })
}

/// `combiner, result`
pub fn construction(input: TokenStream) -> Parsed<(Ident, Expr)> {
    let mut tokens = Tokens::new(input, Span::call_site());
    let combiner = tokens.ident()?;
    tokens.expect(",")?;
    let result = tokens.expr(0)?;
    if tokens.peek().is_some() { tokens.error("expected an operator") } else { Ok((combiner, result)) }
}

struct Tokens {
    trees: Vec<TokenTree>,
    at: usize,
    /// Where to report that the tokens ran out.
    end: Span,
}

impl Tokens {
    fn new(stream: TokenStream, end: Span) -> Self {
        Self { trees: stream.into_iter().collect(), at: 0, end }
    }

    fn peek(&self) -> Option<&TokenTree> {
        self.trees.get(self.at)
    }

    fn span(&self) -> Span {
        self.peek().map_or(self.end, TokenTree::span)
    }

    fn error<T>(&self, message: &'static str) -> Parsed<T> {
        Err(Error { span: self.span(), message })
    }

    fn sees(&self, marks: &str) -> bool {
        let is = |(offset, mark)| matches!(self.trees.get(self.at + offset), Some(TokenTree::Punct(p)) if p.as_char() == mark);
        marks.chars().enumerate().all(is)
    }

    fn eat(&mut self, marks: &str) -> bool {
        let seen = self.sees(marks);
        self.at += if seen { marks.len() } else { 0 };
        seen
    }

    fn expect(&mut self, marks: &str) -> Parsed<()> {
        if self.eat(marks) {
            Ok(())
        } else {
            self.error("a rule is `pattern => result;` or `pattern if guard => result;`")
        }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let seen = matches!(self.peek(), Some(TokenTree::Ident(ident)) if ident == word);
        self.at += usize::from(seen);
        seen
    }

    fn ident(&mut self) -> Parsed<Ident> {
        let Some(TokenTree::Ident(ident)) = self.peek().cloned() else { return self.error("expected a name") };
        self.at += 1;
        Ok(ident)
    }

    fn group(&mut self, delimiter: Delimiter) -> Option<TokenStream> {
        let Some(TokenTree::Group(group)) = self.peek() else { return None };
        let stream = (group.delimiter() == delimiter).then(|| group.stream())?;
        self.at += 1;
        Some(stream)
    }

    fn rust_until(&mut self, marks: &str) -> TokenStream {
        let start = self.at;
        while self.peek().is_some() && !self.sees(marks) {
            self.at += 1;
        }
        self.trees[start..self.at].iter().cloned().collect()
    }

    fn step(&mut self, subjects: usize) -> Parsed<Step> {
        let step = if self.eat_word("try") {
            Step::Try(self.rust_until(";"))
        } else {
            let patterns = self.list()?;
            if patterns.len() != subjects {
                return self.error("a rule has one pattern for each subject");
            }
            let guard = self.eat_word("if").then(|| self.rust_until("=>"));
            self.expect("=>")?;
            Step::Rule { patterns, guard, result: self.expr(0)? }
        };
        self.expect(";")?;
        Ok(step)
    }

    fn list(&mut self) -> Parsed<Vec<Expr>> {
        let mut list = vec![self.expr(0)?];
        while self.eat(",") {
            list.push(self.expr(0)?);
        }
        Ok(list)
    }

    /// `(expression, ...)`
    fn operands(&mut self) -> Parsed<Vec<Expr>> {
        let span = self.span();
        let Some(stream) = self.group(Delimiter::Parenthesis) else { return self.error("expected operands") };
        let mut inner = Tokens::new(stream, span);
        let list = inner.list()?;
        if inner.peek().is_some() { inner.error("expected an operator or a comma") } else { Ok(list) }
    }

    fn parenthesized(&mut self) -> Parsed<Expr> {
        let mut list = self.operands()?;
        if list.len() == 1 { Ok(list.remove(0)) } else { self.error("expected one expression before this") }
    }

    fn expr(&mut self, above: u8) -> Parsed<Expr> {
        let mut left = self.unary()?;
        while let Some(&(marks, name, level)) = INFIX.iter().find(|row| row.2 > above && self.sees(row.0)) {
            let head = binary(name, self.span());
            self.eat(marks);
            let flags = self.group(Delimiter::Bracket);
            left = Expr::Apply { head, flags, operands: vec![left, self.expr(level)?] };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let span = self.span();
        if self.eat("!") {
            let operands = vec![self.unary()?, Expr::Literal(quote!(-1))];
            return Ok(Expr::Apply { head: binary("Xor", span), flags: None, operands });
        }
        let minus = self.eat("-").then(|| quote!(-));
        if let Some(TokenTree::Literal(number)) = self.peek().cloned() {
            self.at += 1;
            return Ok(Expr::Literal(quote!(#minus #number)));
        }
        if minus.is_some() {
            let flags = self.group(Delimiter::Bracket);
            let operands = vec![Expr::Literal(quote!(0)), self.unary()?];
            return Ok(Expr::Apply { head: binary("Sub", span), flags, operands });
        }
        self.primary()
    }

    fn primary(&mut self) -> Parsed<Expr> {
        if let Some(rust) = self.group(Delimiter::Brace) {
            return if self.sees_operands() { self.apply(Head::Fixed(rust)) } else { Ok(Expr::Rust(rust)) };
        }
        if self.sees_operands() {
            return self.parenthesized();
        }
        if self.eat_word("_") {
            return Ok(Expr::Any);
        }
        if self.eat_word("one") {
            return Ok(Expr::OneUse(self.parenthesized()?.into()));
        }
        if self.eat_word("ordered") {
            return Ok(Expr::Ordered(self.parenthesized()?.into()));
        }
        let name = self.ident()?;
        if name == "true" || name == "false" {
            Ok(Expr::Literal(name.into_token_stream()))
        } else if self.eat("@") {
            Ok(Expr::Bind(name, self.unary()?.into()))
        } else if self.eat(":") {
            let class = self.ident()?;
            self.apply(Head::Class(name, class))
        } else if self.sees_operands() {
            self.apply(Head::Fixed(name.into_token_stream()))
        } else {
            Ok(Expr::Name(name))
        }
    }

    fn sees_operands(&self) -> bool {
        matches!(self.peek(), Some(TokenTree::Group(group)) if group.delimiter() != Delimiter::Brace)
    }

    fn apply(&mut self, head: Head) -> Parsed<Expr> {
        Ok(Expr::Apply { head, flags: self.group(Delimiter::Bracket), operands: self.operands()? })
    }
}

fn binary(name: &str, span: Span) -> Head {
    let name = Ident::new(name, span);
    Head::Fixed(quote_spanned!(span => ::rir_ir::BinOp::#name))
}
