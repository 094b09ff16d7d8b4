//! The parser of numeric blocks: `[[#%x, NAME: == EXPRESSION]]` and `[[@LINE+1]]`.

use bstr::ByteSlice;
use num_bigint::BigInt;

use super::symbols::{Symbols, is_pseudo, take_name};
use crate::number::{Conversion, Expression, NumberFormat, Operator, Term};
use crate::source::Fault;
use crate::text::{Consume, trim_blanks_end};

const MAX_DEPTH: usize = 200;
const MAX_PRECISION: usize = 1 << 16;

type Parsed<'a, T> = Result<T, Fault<'a>>;

fn fail<'a, T>(at: &'a [u8], message: impl Into<String>) -> Parsed<'a, T> {
    Err(Fault::spaced(at, message))
}

pub struct Block<'a> {
    pub expression: Expression<'a>,
    /// The name and slot of the variable that the block defines.
    pub defines: Option<(&'a [u8], usize)>,
}

/// Parses the inside of a block. `legacy` is for the form without `#`, which allows only `@LINE`
/// and one decimal offset.
pub fn parse<'a>(
    text: &'a [u8],
    legacy: bool,
    line: Option<usize>,
    symbols: &mut Symbols<'a>,
) -> Parsed<'a, Block<'a>> {
    let mut rest = text;
    let (explicit, precision) = match rest.find_byteset(",(") {
        Some(comma) if rest[comma] == b',' => format_specifier(&rest.advance(comma + 1)[..comma])?,
        _ => (None, 0),
    };
    let definition = rest.find_byte(b':').map(|colon| &rest.advance(colon + 1)[..colon]);
    let mut parser = Parser { rest, legacy, line, symbols, terms: Vec::new(), depth: 0, conflict: None };
    let implicit = parser.constraint()?;
    let Parser { terms, conflict, .. } = parser;
    if let (None, Some(conflict)) = (explicit, conflict) {
        return Err(conflict);
    }
    let format = explicit.or(implicit).unwrap_or(NumberFormat { precision, ..NumberFormat::default() });
    let defines = definition.map(|text| define(text, format, line, symbols)).transpose()?;
    Ok(Block { expression: Expression { text, terms, format }, defines })
}

/// The format, if it has a conversion, and the precision in any case.
fn format_specifier(mut rest: &[u8]) -> Parsed<'_, (Option<NumberFormat>, usize)> {
    const INVALID: &str = "invalid matching format specification in expression";
    rest.skip_blanks();
    rest = trim_blanks_end(rest);
    if !rest.eat("%") {
        return fail(rest, INVALID);
    }
    let flags = rest;
    let prefixed = rest.eat("#");
    let digits = rest.get(1..).unwrap_or(rest);
    let precision = match rest.eat(".").then(|| rest.decimal()) {
        None => 0,
        Some(Some(precision @ ..=MAX_PRECISION)) => precision,
        Some(None) => return fail(digits, "invalid precision in format specifier"),
        Some(_) => {
            return fail(digits, format!("invalid precision in format specifier: the limit is {MAX_PRECISION}"))
                .map_err(Fault::past_limit);
        }
    };
    let letter = rest;
    let conversion = match rest.next_byte() {
        None => None,
        Some(b'u') => Some(Conversion::Unsigned),
        Some(b'd') => Some(Conversion::Signed),
        Some(b'x') => Some(Conversion::LowerHex),
        Some(b'X') => Some(Conversion::UpperHex),
        Some(_) => return fail(letter, "invalid format specifier in expression"),
    };
    let format = conversion.map(|conversion| NumberFormat { conversion, precision, prefixed });
    if prefixed && !format.is_some_and(NumberFormat::is_hex) {
        return fail(flags, "alternate form only supported for hex values");
    }
    rest.skip_blanks();
    if rest.is_empty() { Ok((format, precision)) } else { fail(rest, INVALID) }
}

fn define<'a>(
    mut rest: &'a [u8],
    format: NumberFormat,
    line: Option<usize>,
    symbols: &mut Symbols<'a>,
) -> Parsed<'a, (&'a [u8], usize)> {
    rest.skip_blanks();
    let name = take_name(&mut rest)?;
    if is_pseudo(name) {
        return fail(name, "definition of pseudo numeric variable unsupported");
    }
    if symbols.is_defined_string(name) {
        return fail(name, format!("string variable with name '{}' already exists", name.as_bstr()));
    }
    rest.skip_blanks();
    if !rest.is_empty() {
        return fail(rest, "unexpected characters after numeric variable name");
    }
    let symbol = symbols.number(name, format, line);
    if symbol.format != format {
        return fail(rest, "format different from previous variable definition");
    }
    Ok((name, symbol.slot))
}

/// A subexpression whose terms have been emitted.
#[derive(Clone, Copy)]
struct Operand<'a> {
    text: &'a [u8],
    /// The format of its variables, if it has any.
    format: Option<NumberFormat>,
}

struct Parser<'a, 's> {
    rest: &'a [u8],
    legacy: bool,
    line: Option<usize>,
    symbols: &'s mut Symbols<'a>,
    terms: Vec<Term<'a>>,
    depth: usize,
    /// The first clash of formats, which is an error only if the block names none.
    conflict: Option<Fault<'a>>,
}

impl<'a> Parser<'a, '_> {
    /// Parses the optional `== EXPRESSION` and gives its implicit format.
    fn constraint(&mut self) -> Parsed<'a, Option<NumberFormat>> {
        self.rest.skip_blanks();
        let has_relation = self.rest.eat("==");
        self.rest.skip_blanks();
        self.rest = trim_blanks_end(self.rest);
        match (self.rest.is_empty(), has_relation) {
            (true, true) => return fail(self.rest, "empty numeric expression should not have a constraint"),
            (true, false) => return Ok(None),
            (false, _) => {}
        }
        let start = self.rest;
        let expected = if has_relation { "operand" } else { "matching constraint or operand" };
        let mut value = self.operand(expected)?;
        while !self.rest.is_empty() {
            value = self.infix(start, value)?;
            if self.legacy && !self.rest.is_empty() {
                let message = format!("unexpected characters at end of expression '{}'", self.rest.as_bstr());
                return fail(self.rest, message);
            }
        }
        Ok(value.format)
    }

    /// Operands joined by `+` and `-`, up to one of `closers`.
    fn sum(&mut self, closers: &[u8]) -> Parsed<'a, Operand<'a>> {
        if self.depth == MAX_DEPTH {
            return fail(self.rest, format!("expression nested more than {MAX_DEPTH} deep")).map_err(Fault::past_limit);
        }
        self.depth += 1;
        let start = self.rest;
        let mut value = self.operand("operand")?;
        self.rest.skip_blanks();
        while self.rest.first().is_some_and(|next| !closers.contains(next)) {
            // In parentheses, LLVM places a clash of formats at the operator.
            value = self.infix(if closers == b")" { self.rest } else { start }, value)?;
            self.rest.skip_blanks();
        }
        self.depth -= 1;
        Ok(value)
    }

    /// An operator and its right operand. The left one began at `start`.
    fn infix(&mut self, start: &'a [u8], left: Operand<'a>) -> Parsed<'a, Operand<'a>> {
        self.rest.skip_blanks();
        let sign = self.rest;
        let operator = match self.rest.next_byte() {
            None => return Ok(left),
            Some(b'+') => Operator::Add,
            Some(b'-') => Operator::Sub,
            Some(_) => return fail(sign, format!("unsupported operation '{}'", sign[..1].as_bstr())),
        };
        self.expect_operand()?;
        let right = if self.legacy { self.constant("operand")? } else { self.operand("operand")? };
        Ok(self.combine(operator, left, right, self.since(start)))
    }

    fn since(&self, start: &'a [u8]) -> &'a [u8] {
        &start[..start.len() - self.rest.len()]
    }

    fn expect_operand(&mut self) -> Parsed<'a, ()> {
        self.rest.skip_blanks();
        if self.rest.is_empty() { fail(self.rest, "missing operand in expression") } else { Ok(()) }
    }

    fn combine(&mut self, operator: Operator, left: Operand<'a>, right: Operand<'a>, text: &'a [u8]) -> Operand<'a> {
        self.terms.push(Term::Apply(operator));
        if let (Some(one), Some(other), None) = (left.format, right.format, &self.conflict)
            && one != other
        {
            let message = format!(
                "implicit format conflict between '{}' ({}) and '{}' ({}), need an explicit format specifier",
                left.text.as_bstr(),
                one.conversion,
                right.text.as_bstr(),
                other.conversion
            );
            self.conflict = Some(Fault::spaced(text, message));
        }
        Operand { text, format: left.format.or(right.format) }
    }

    fn operand(&mut self, expected: &str) -> Parsed<'a, Operand<'a>> {
        if self.rest.eat("(") {
            self.expect_operand()?;
            let value = self.sum(b")")?;
            return if self.rest.eat(")") {
                Ok(value)
            } else {
                fail(self.rest, "missing ')' at end of nested expression")
            };
        }
        let Ok(name) = take_name(&mut self.rest) else { return self.constant(expected) };
        let mut after = self.rest;
        after.skip_blanks();
        match after.eat("(") {
            false => self.variable(name),
            true if self.legacy => fail(name, "unexpected function call"),
            true => {
                self.rest = after;
                self.call(name)
            }
        }
    }

    fn variable(&mut self, name: &'a [u8]) -> Parsed<'a, Operand<'a>> {
        if is_pseudo(name) && name != b"@LINE" {
            return fail(name, format!("invalid pseudo numeric variable '{}'", name.as_bstr()));
        }
        let symbol = self.symbols.number(name, NumberFormat::default(), None);
        if self.line.is_some() && symbol.line == self.line {
            let message = format!("numeric variable '{}' defined earlier in the same CHECK directive", name.as_bstr());
            return fail(name, message);
        }
        self.terms.push(Term::Variable { slot: symbol.slot, name });
        Ok(Operand { text: name, format: Some(symbol.format) })
    }

    fn constant(&mut self, expected: &str) -> Parsed<'a, Operand<'a>> {
        let start = self.rest;
        if self.rest.starts_with(b"(") {
            return fail(start, "parenthesized expression not permitted here");
        }
        let negative = self.rest.eat("-");
        let (radix, prefix_length) = match self.rest {
            _ if self.legacy => (10, 0),
            [b'0', b'x' | b'X', ..] => (16, 2),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (8, 2),
            [b'0', b'0'..=b'9', ..] => (8, 0),
            _ => (10, 0),
        };
        self.rest.advance(prefix_length);
        let digits = self.rest.take_while(|byte| char::from(byte).is_digit(radix));
        let Some(value) = BigInt::parse_bytes(digits, radix) else {
            return fail(start, format!("invalid {expected} format"));
        };
        self.terms.push(Term::Constant(if negative { -value } else { value }));
        Ok(Operand { text: self.since(start), format: None })
    }

    /// The arguments of a call, from just after its opening parenthesis.
    fn call(&mut self, name: &'a [u8]) -> Parsed<'a, Operand<'a>> {
        let operator = match name {
            b"add" => Operator::Add,
            b"sub" => Operator::Sub,
            b"mul" => Operator::Mul,
            b"div" => Operator::Div,
            b"min" => Operator::Min,
            b"max" => Operator::Max,
            _ => return fail(name, format!("call to undefined function '{}'", name.as_bstr())),
        };
        let mut arguments = Vec::new();
        loop {
            self.rest.skip_blanks();
            match self.rest.first() {
                None => break,
                Some(b')') if arguments.is_empty() => break,
                Some(b')' | b',') => return fail(self.rest, "missing argument"),
                Some(_) => arguments.push(self.sum(b",)")?),
            }
            if !self.rest.eat(",") {
                break;
            }
        }
        if !self.rest.eat(")") {
            return fail(self.rest, "missing ')' at end of call expression");
        }
        match arguments[..] {
            // LLVM places a clash of formats in a call just after it.
            [left, right] => Ok(self.combine(operator, left, right, self.rest)),
            _ => fail(name, format!("function '{}' takes 2 arguments but {} given", name.as_bstr(), arguments.len())),
        }
    }
}
