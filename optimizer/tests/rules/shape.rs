//! Patterns, with the Rust in them boiled down to its words.

use proc_macro2::{TokenStream, TokenTree};

use crate::parse::{self, Expr, Head};

#[derive(Clone)]
pub enum Shape {
    Free,
    Name(String),
    Number(i64),
    Bind(String, Box<Shape>),
    OneUse(Box<Shape>),
    Apply {
        /// The variable that the operator is bound to.
        name: Option<String>,
        /// The words that say which operator it is: its name, its class, or Rust.
        head: Vec<String>,
        flags: Vec<String>,
        operands: Vec<Shape>,
    },
}

impl Shape {
    pub fn parse(text: &str) -> Self {
        let parsed = parse::construction(format!("c, {text}").parse().unwrap());
        Self::of(&parsed.unwrap_or_else(|error| panic!("{text}: {}", error.message)).1)
    }

    pub fn of(pattern: &Expr) -> Self {
        match pattern {
            Expr::Any => Self::Free,
            Expr::Name(name) => Self::Name(name.to_string()),
            Expr::Literal(literal) => match literal.to_string().replace(' ', "").as_str() {
                "true" => Self::Number(1),
                "false" => Self::Number(0),
                number => Self::Number(number.parse().unwrap()),
            },
            Expr::Rust(rust) => match &words(rust)[..] {
                [name] => Self::Name(name.clone()),
                [.., width, _] if width == "width" => Self::Name(width.clone()),
                _ => Self::Name("C9".to_owned()),
            },
            Expr::Bind(name, inner) => Self::Bind(name.to_string(), Self::of(inner).into()),
            Expr::OneUse(inner) => Self::OneUse(Self::of(inner).into()),
            Expr::Ordered(inner) => Self::of(inner),
            Expr::Apply { head, flags, operands } => {
                let (name, head) = match head {
                    Head::Fixed(rust) => (None, words(rust)),
                    Head::Class(name, class) => (Some(name.to_string()), vec![class.to_string()]),
                };
                let flags = flags.as_ref().map(words).unwrap_or_default();
                Self::Apply { name, head, flags, operands: operands.iter().map(Self::of).collect() }
            }
        }
    }

    /// What stands after `name @` in it.
    pub fn binding(&self, name: &str) -> Option<&Shape> {
        match self {
            Self::Bind(own, inner) if own == name => Some(inner),
            Self::Bind(_, inner) | Self::OneUse(inner) => inner.binding(name),
            Self::Apply { operands, .. } => operands.iter().find_map(|operand| operand.binding(name)),
            _ => None,
        }
    }

    /// Whether it matches any value at all.
    pub fn is_open(&self) -> bool {
        match self {
            Self::Free => true,
            Self::Name(name) => name.starts_with(char::is_lowercase),
            Self::OneUse(inner) => inner.is_open(),
            _ => false,
        }
    }
}

/// The identifiers in some Rust, in order.
pub fn words(rust: &TokenStream) -> Vec<String> {
    let of_tree = |tree| match tree {
        TokenTree::Ident(ident) => vec![ident.to_string()],
        TokenTree::Group(group) => words(&group.stream()),
        _ => Vec::new(),
    };
    rust.clone().into_iter().flat_map(of_tree).collect()
}
