//! The values of variables.

use bstr::ByteSlice;
use num_bigint::BigInt;

use crate::number::{Expression, Term};
use crate::parse::{Capture, Define, LINE_SLOT, Script};
use crate::source::Fault;

/// What a variable or an expression stood for in a pattern.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// A slice of the input, or of the command line.
    String(&'a [u8]),
    Number(String),
}

impl Value<'_> {
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::String(text) => text,
            Self::Number(text) => text.as_bytes(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variables<'a> {
    strings: Vec<Option<&'a [u8]>>,
    numbers: Vec<Option<BigInt>>,
    /// The variables without `$` that have a value, so that a label need not visit every slot.
    local_strings: Vec<usize>,
    local_numbers: Vec<usize>,
}

impl<'a> Variables<'a> {
    /// The variables that the command line defines.
    pub fn new(script: &Script<'a>) -> Result<Self, Vec<Fault<'a>>> {
        let (strings, numbers) = script.patterns.symbols.counts();
        let mut variables = Self {
            strings: vec![None; strings],
            numbers: vec![None; numbers],
            local_strings: Vec::new(),
            local_numbers: Vec::new(),
        };
        let mut faults = Vec::new();
        for define in &script.defines {
            match define {
                Define::String { name, slot, value } => variables.set_string(name, *slot, Some(value)),
                Define::Number { name, slot, value } => {
                    let value = variables.evaluate(value, &mut faults);
                    variables.set_number(name, *slot, value);
                }
            }
        }
        if faults.is_empty() { Ok(variables) } else { Err(faults) }
    }

    fn set_string(&mut self, name: &[u8], slot: usize, value: Option<&'a [u8]>) {
        if std::mem::replace(&mut self.strings[slot], value).is_none() && !name.starts_with(b"$") {
            self.local_strings.push(slot);
        }
    }

    fn set_number(&mut self, name: &[u8], slot: usize, value: Option<BigInt>) {
        if std::mem::replace(&mut self.numbers[slot], value).is_none() && !name.starts_with(b"$") {
            self.local_numbers.push(slot);
        }
    }

    /// Gives a variable the text that its definition matched, or takes its value away.
    pub fn assign(&mut self, name: &[u8], capture: Capture, text: Option<&'a [u8]>) {
        match capture {
            Capture::String(slot) => self.set_string(name, slot, text),
            Capture::Number(slot, format) => self.set_number(name, slot, text.and_then(|text| format.read(text))),
        }
    }

    pub fn set_line(&mut self, line: usize) {
        self.set_number(b"@LINE", LINE_SLOT, Some(line.into()));
    }

    pub fn forget_locals(&mut self) {
        self.local_strings.drain(..).for_each(|slot| self.strings[slot] = None);
        self.local_numbers.drain(..).for_each(|slot| self.numbers[slot] = None);
    }

    /// A string variable's value. If there is none, `faults` is told why.
    pub fn string(&self, name: &'a [u8], slot: usize, faults: &mut Vec<Fault<'a>>) -> Option<&'a [u8]> {
        if self.strings[slot].is_none() {
            faults.push(undefined(name));
        }
        self.strings[slot]
    }

    /// The text that an expression matches. If there is none, `faults` is told why.
    pub fn number(&self, expression: &Expression<'a>, faults: &mut Vec<Fault<'a>>) -> Option<String> {
        let text = expression.format.print(&self.evaluate(expression, faults)?);
        if text.is_none() {
            faults.push(overflow(expression));
        }
        text
    }

    fn evaluate(&self, expression: &Expression<'a>, faults: &mut Vec<Fault<'a>>) -> Option<BigInt> {
        // Evaluation goes on past an error, so that every undefined variable is named.
        let mut stack: Vec<Option<BigInt>> = Vec::new();
        for term in &expression.terms {
            let value = match term {
                Term::Constant(value) => Some(value.clone()),
                Term::Variable { slot, name } => self.numbers[*slot].clone().or_else(|| {
                    faults.push(undefined(name));
                    None
                }),
                Term::Apply(operator) => stack.pop()?.zip(stack.pop()?).and_then(|(right, left)| {
                    operator.apply(left, right).or_else(|| {
                        faults.push(overflow(expression));
                        None
                    })
                }),
            };
            stack.push(value);
        }
        stack.pop()?
    }
}

fn undefined(name: &[u8]) -> Fault<'_> {
    Fault::new(name, format!("undefined variable: {}", name.as_bstr()))
}

fn overflow<'a>(expression: &Expression<'a>) -> Fault<'a> {
    Fault::new(expression.text, "unable to substitute variable or numeric expression: overflow error")
}
