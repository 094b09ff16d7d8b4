//! Makes a random function that a rule's patterns match.
//!
//! The shape of the whole function is built from the root down, with the rule's patterns in the places of its subjects.
//! Guards are not solved. Their words only make some choices likelier, and the caller tries again until the rule fires.

use std::collections::HashMap;
use std::fmt;

use fastrand::Rng;

use crate::operators::{Operator, Syntax};
use crate::shape::Shape;
use crate::source::Rule;

#[derive(Clone, Copy, PartialEq)]
enum Ty {
    Int(u32),
    Float(u32),
    Ptr,
}

const BOOL: Ty = Ty::Int(1);

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Int(width) => write!(f, "i{width}"),
            Ty::Float(16) => f.write_str("half"),
            Ty::Float(32) => f.write_str("float"),
            Ty::Float(_) => f.write_str("double"),
            Ty::Ptr => f.write_str("ptr"),
        }
    }
}

const FLOATS: [&str; 14] = [
    "0.0",
    "0.0",
    "0.0",
    "-0.0",
    "1.0",
    "1.0",
    "-1.0",
    "2.0",
    "0.5",
    "3.0",
    "-2.0",
    "0x7FF0000000000000",
    "0xFFF0000000000000",
    "0x7FF8000000000000",
];

/// What all instances are made of.
pub struct Parts {
    operators: Vec<Operator>,
    /// What a free integer may turn out to be.
    fillers: Vec<Shape>,
    power_of_two: Shape,
}

impl Parts {
    pub fn new() -> Self {
        let fillers =
            ["!_", "-_", "_ & C7", "_ | C7", "_ << C7", "LShr(_, C7)", "ZExt(_)", "_ + C7", "Select(_, C7, C8)"];
        let fillers = fillers.into_iter().map(Shape::parse).collect();
        Self { operators: crate::operators::all(), fillers, power_of_two: Shape::parse("1 << _") }
    }
}

pub struct Instance<'a> {
    parts: &'a Parts,
    rule: &'a Rule,
    shape: &'a Shape,
    random: &'a mut Rng,
    /// How likely it is that something is added which the pattern does not ask for: a flag, a use, an operation.
    whim: f32,
    /// The usual width of an integer. Casts halve and double it.
    width: u32,
    fast_math: String,
    /// The subjects whose patterns are being built, where the same name means something else.
    expanded: Vec<&'a str>,
    values: HashMap<&'a str, (Ty, String)>,
    operators: HashMap<String, Operator>,
    numbers: Vec<i64>,
    parameters: Vec<String>,
    body: Vec<String>,
    count: usize,
}

impl<'a> Instance<'a> {
    /// The text of a function `@f`; `None` if the choices made do not fit together.
    pub fn of(parts: &'a Parts, rule: &'a Rule, shape: &'a Shape, whim: f32, random: &'a mut Rng) -> Option<String> {
        let width = random.choice(if whim == 0.0 { &[4][..] } else { &[4, 4, 4, 4, 8, 8, 8, 16, 32] }).copied()?;
        let lenience = random.f32();
        let fast_math = ["reassoc ", "nnan ", "ninf ", "nsz ", "arcp ", "afn "];
        let fast_math = fast_math.into_iter().filter(|_| whim > 0.0 && random.f32() < lenience).collect();
        let (expanded, values, operators, numbers, parameters, body) = Default::default();
        let mut it = Self {
            parts,
            rule,
            shape,
            random,
            whim,
            width,
            fast_math,
            expanded,
            values,
            operators,
            numbers,
            parameters,
            body,
            count: 0,
        };
        let ty = it.type_of(shape).unwrap_or_else(|| it.any_type());
        let result = it.value(shape, ty, true)?;
        let (parameters, body) = (it.parameters.join(", "), it.body.concat());
        Some(format!("define {ty} @f({parameters}) {{\n{body}  ret {ty} {result}\n}}\n"))
    }

    fn chance(&mut self, likelihood: f32) -> bool {
        self.random.f32() < likelihood
    }

    /// Whether the guard calls one of these functions on a name. The guard may want the opposite, so not always.
    fn hints(&mut self, functions: &[&str], name: &str) -> bool {
        let asks = |pair: &[String]| functions.contains(&pair[0].as_str()) && pair[1] == name;
        self.rule.guard.windows(2).any(asks) && self.chance(0.85)
    }

    fn any_type(&mut self) -> Ty {
        match () {
            _ if self.rule.place.file.contains("float") && self.chance(0.8) => Ty::Float(16),
            _ if self.chance(self.whim / 3.0) => BOOL,
            _ => Ty::Int(self.width),
        }
    }

    /// The pattern for a subject that has not been built yet.
    fn pattern(&self, name: &str) -> Option<&'a Shape> {
        let is_new = !self.values.contains_key(name) && !self.expanded.contains(&name);
        self.rule.patterns.iter().find(|(subject, _)| is_new && subject == name).map(|(_, pattern)| pattern)
    }

    /// The type of a shape, if something settles it.
    fn type_of(&mut self, shape: &'a Shape) -> Option<Ty> {
        match shape {
            Shape::Name(name) | Shape::Bind(name, _) if self.values.contains_key(name.as_str()) => {
                Some(self.values[name.as_str()].0)
            }
            Shape::Name(name) | Shape::Bind(name, _) if let Some(pattern) = self.pattern(name) => {
                self.expanded.push(name);
                let ty = self.type_of(pattern).or_else(|| self.type_of(shape));
                self.expanded.pop();
                ty
            }
            Shape::Name(name) => self.hints(&["is_bool"], name).then_some(BOOL),
            Shape::Bind(_, inner) | Shape::OneUse(inner) => self.type_of(inner),
            Shape::Apply { head, operands, .. } => {
                let operator = self.operator(shape)?;
                let alike = operands.iter().zip(operator.operands).filter(|(_, code)| **code == b'=');
                let settled = alike.filter_map(|(operand, _)| self.type_of(operand)).next();
                match operator.result {
                    b'b' => Some(BOOL),
                    b'p' => Some(Ty::Ptr),
                    b'f' if operator.name == "FPExt" => Some(Ty::Float(32)),
                    b'f' => settled.or(Some(Ty::Float(16))),
                    _ if is_logical(head) => Some(BOOL),
                    _ => settled,
                }
            }
            Shape::Free | Shape::Number(_) => None,
        }
    }

    /// Picks the operator of an application, the same one each time.
    fn operator(&mut self, shape: &Shape) -> Option<Operator> {
        let Shape::Apply { name, head, operands, .. } = shape else { return None };
        let word = if head[0] == "opposite" { &head[0] } else { head.last()? };
        let key = name.as_ref().unwrap_or(word);
        if let Some(&chosen) = self.operators.get(key) {
            return Some(chosen);
        }
        let narrowed = |all: Vec<Operator>, words: &[String]| {
            let named = |it: &Operator| words.iter().any(|word| word == it.name);
            if all.iter().any(named) { all.into_iter().filter(named).collect() } else { all }
        };
        // A pattern may leave out the last operands of an intrinsic.
        let takes = |it: &&Operator| {
            it.operands.len() == operands.len() || it.syntax == Syntax::Call && it.operands.len() > operands.len()
        };
        let fitting: Vec<Operator> = self.parts.operators.iter().filter(takes).copied().collect();
        let mut meant: Vec<Operator> = fitting.iter().copied().filter(|it| it.is_meant_by(word)).collect();
        if meant.is_empty() {
            meant = narrowed(fitting, &self.rule.vocabulary);
        }
        if self.chance(0.7) {
            meant = narrowed(meant, &self.rule.guard);
        }
        let chosen = self.random.choice(meant)?;
        self.operators.insert(key.clone(), chosen);
        Some(chosen)
    }

    fn value(&mut self, shape: &'a Shape, ty: Ty, one_use: bool) -> Option<String> {
        match shape {
            Shape::Free => self.free("", ty),
            Shape::Number(number) => Some(self.number(*number, ty)),
            Shape::OneUse(inner) => self.value(inner, ty, true),
            Shape::Name(name) => self.named(name, None, ty, one_use),
            Shape::Bind(name, inner) => self.named(name, Some(inner), ty, one_use),
            Shape::Apply { .. } => self.application(shape, ty, one_use),
        }
    }

    fn named(&mut self, name: &'a str, inner: Option<&'a Shape>, ty: Ty, one_use: bool) -> Option<String> {
        if let Some((own, value)) = self.values.get(name) {
            return (*own == ty).then(|| value.clone());
        }
        let width = if let Ty::Int(width) = ty { i64::from(width) } else { 1 };
        let value = match (self.pattern(name), inner.or_else(|| self.shape.binding(name))) {
            (Some(pattern), Some(inner)) if pattern.is_open() => {
                let value = self.value(inner, ty, one_use || matches!(pattern, Shape::OneUse(_)))?;
                if let Shape::Name(alias) = pattern {
                    self.values.entry(alias).or_insert((ty, value.clone()));
                }
                value
            }
            (Some(pattern), _) if !matches!(pattern, Shape::Free) => {
                self.expanded.push(name);
                self.value(pattern, ty, one_use)?
            }
            (_, Some(inner)) => self.value(inner, ty, one_use)?,
            _ => match name {
                "SMIN" => return Some(self.number(-1 << (width - 1), ty)),
                "SMAX" => return Some(self.number(!(-1 << (width - 1)), ty)),
                "TOP" | "mask" => return Some(self.number(width - 1, ty)),
                "width" => return Some(self.number(width, ty)),
                "half" => return Some(self.number(width / 2, ty)),
                _ if name.starts_with(char::is_uppercase) => self.constant(ty),
                _ => self.free(name, ty)?,
            },
        };
        self.values.insert(name, (ty, value.clone()));
        Some(value)
    }

    fn number(&mut self, number: i64, ty: Ty) -> String {
        match ty {
            BOOL => (number & 1 == 1).to_string(),
            Ty::Int(width) => {
                let number = number << (64 - width) >> (64 - width);
                self.numbers.push(number);
                number.to_string()
            }
            Ty::Float(_) => format!("{number}.0"),
            Ty::Ptr => "null".to_owned(),
        }
    }

    fn constant(&mut self, ty: Ty) -> String {
        match ty {
            Ty::Int(width) => {
                let number = crate::mutate::number(width, &self.numbers, self.random);
                self.number(number, ty)
            }
            Ty::Float(_) => FLOATS[self.random.usize(..FLOATS.len())].to_owned(),
            Ty::Ptr => "null".to_owned(),
        }
    }

    /// A value that the pattern leaves open.
    fn free(&mut self, name: &str, ty: Ty) -> Option<String> {
        let is_int = matches!(ty, Ty::Int(2..));
        let constant_tests = ["is", "is_zero", "is_float", "is_float_zero", "all_floats", "all_ints", "int_of"];
        Some(match () {
            _ if self.hints(&["is_free", "is_undef"], name) && self.chance(0.6) => "undef".to_owned(),
            _ if self.hints(&["is_poison"], name) && self.chance(0.6) => "poison".to_owned(),
            _ if self.hints(&constant_tests, name) || self.chance(self.whim / 4.0) => self.constant(ty),
            _ if is_int && self.hints(&["power_of_two", "is_power_of_two", "is_power"], name) => {
                self.value(&self.parts.power_of_two, ty, false)?
            }
            _ if is_int && self.chance(self.whim / 2.0) => {
                let filler = self.random.choice(&self.parts.fillers)?;
                self.value(filler, ty, false)?
            }
            _ => self.parameter(name, ty),
        })
    }

    fn parameter(&mut self, name: &str, ty: Ty) -> String {
        let mut words = vec![ty.to_string()];
        if self.hints(&["not_undef", "not_poison", "well_defined"], name) || self.chance(self.whim) {
            words.push("noundef".to_owned());
        }
        if let Ty::Int(width @ 2..) = ty {
            let (min, power) = (-1_i64 << (width - 1), 1_i64 << self.random.u32(..width - 1));
            let range = match () {
                _ if self.hints(&["non_zero", "is_non_zero"], name) => Some((1, 0)),
                _ if self.hints(&["non_negative", "is_non_negative"], name) => Some((0, min)),
                _ if self.hints(&["negative", "is_negative"], name) => Some((min, 0)),
                _ if self.hints(&["masked_zero", "known"], name) || self.chance(self.whim / 2.0) => {
                    self.random.choice([(0, power), (0, power), (0, min), (min, 0), (1, 0), (-power, power)])
                }
                _ => None,
            };
            words.extend(range.map(|(low, high)| format!("range({ty} {low}, {high})")));
        }
        let local = format!("%{}", ["x", "y", "z", "w", "u", "v"].get(self.parameters.len()).unwrap_or(&"too.many"));
        self.parameters.push(format!("{} {local}", words.join(" ")));
        local
    }

    fn operand_type(&mut self, code: u8, result: Ty, operands: &[&'a Shape]) -> Option<Ty> {
        let settled = operands.iter().find_map(|operand| self.type_of(operand));
        let factor = if self.chance(self.whim / 2.0) { 4 } else { 2 };
        Some(match (code, result) {
            (b'=', _) => result,
            (b'b' | b'B', _) => BOOL,
            (b'n', _) => Ty::Int(32),
            (b'p', _) => Ty::Ptr,
            _ if settled.is_some() => settled?,
            (b'i', _) => Ty::Int(if result == Ty::Ptr { 64 } else { self.width }),
            (b'f', _) | (b'<', Ty::Float(32)) => Ty::Float(16),
            (b'<', Ty::Int(width)) => Ty::Int((width / factor).max(1)),
            (b'>', BOOL) => Ty::Int(self.width),
            (b'>', Ty::Int(width @ ..=16)) => Ty::Int(width * factor),
            (b'>', Ty::Float(width @ ..=32)) => Ty::Float(width * 2),
            (b'~', Ty::Float(width)) => Ty::Int(width),
            (b'~', Ty::Int(width @ (16 | 32))) => Ty::Float(width),
            _ => return None,
        })
    }

    fn application(&mut self, shape: &'a Shape, ty: Ty, one_use: bool) -> Option<String> {
        let (Shape::Apply { head, flags, operands, .. }, operator) = (shape, self.operator(shape)?) else {
            return None;
        };
        let mut typed: Vec<(Ty, String)> = Vec::new();
        for (index, &code) in operator.operands.iter().enumerate() {
            let alike: Vec<&Shape> =
                operands.iter().zip(operator.operands).filter(|it| *it.1 == code).map(|it| it.0).collect();
            let first = operator.operands.iter().position(|&other| other == code)?;
            let own = if first < index { typed[first].0 } else { self.operand_type(code, ty, &alike)? };
            let value = match operands.get(index) {
                Some(Shape::Name(_)) | None if code == b'B' => self.constant(BOOL),
                Some(operand) => self.value(operand, own, false)?,
                None => self.free("", own)?,
            };
            typed.push((own, value));
        }
        let is_float = matches!(if operator.syntax == Syntax::Compare { typed[0].0 } else { ty }, Ty::Float(_));
        let flags = self.flags(operator, flags, is_float);
        let (word, (first_type, first)) = (operator.spelling(), &typed[0]);
        let list = typed.iter().map(|(ty, value)| format!("{ty} {value}")).collect::<Vec<_>>().join(", ");
        let second = typed.get(1).map_or("", |(_, value)| value);
        let as_select = ty == BOOL
            && head.last()? != "intrinsic"
            && (is_logical(head) || operator.name != head.last()?)
            && self.chance(0.5);
        let text = match operator.syntax {
            _ if as_select && operator.name == "And" => format!("select {list}, i1 false"),
            _ if as_select && operator.name == "Or" => format!("select i1 {first}, i1 true, i1 {second}"),
            Syntax::Instruction if typed.len() == 2 => format!("{word} {flags}{ty} {first}, {second}"),
            Syntax::Instruction => format!("{word} {flags}{list}"),
            Syntax::Compare => {
                format!("{}cmp {flags}{word} {first_type} {first}, {second}", if is_float { 'f' } else { 'i' })
            }
            Syntax::Cast => format!("{word} {flags}{list} to {ty}"),
            Syntax::Call => format!("call {flags}{ty} @llvm.{word}({list})"),
        };
        let local = format!("%{}", char::from(*b"abcdefghijklmnopqrst".get(self.count)?));
        self.count += 1;
        self.body.push(format!("  {local} = {text}\n"));
        if !one_use && self.chance(self.whim) {
            self.body.push(format!("  call void (...) @use({ty} {local})\n"));
        }
        Some(local)
    }

    fn flags(&mut self, operator: Operator, asked: &[String], is_float: bool) -> String {
        if is_float && operator.name != "Freeze" && (operator.syntax != Syntax::Cast || operator.name.starts_with("FP"))
        {
            return self.fast_math.clone();
        }
        let is_open = asked.iter().any(|word| word.starts_with(char::is_lowercase));
        let mut flags = String::new();
        for flag in operator.flags() {
            let mentions = |words: &[String]| words.iter().any(|word| word.eq_ignore_ascii_case(flag));
            let likelihood = if is_open || mentions(&self.rule.guard) { 0.6 } else { self.whim };
            if mentions(asked) || self.chance(likelihood) {
                flags += &format!("{flag} ");
            }
        }
        flags
    }
}

/// Whether a head stands for `and` or `or` of booleans, which may be a select.
fn is_logical(head: &[String]) -> bool {
    head.iter().any(|word| {
        ["logical", "lazy", "land", "lor"].contains(&word.to_lowercase().as_str()) || word == "and" || word == "or"
    })
}
