//! The inputs of a run, made on demand.
//!
//! An input is named by a key: a hash of where it comes from, such as "argument 2" or "offset 8 of what argument 2
//! points to". Both sides ask by key, so both see the same. A key that the plan of the run does not mention gets a
//! random value, or one that has helped before at the instruction that asks.

use std::rc::Rc;

use rir_ir::{Float, FloatKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lane::{Scalar, mask};
use super::random::Random;

pub type Key = u64;

/// Tells apart the instructions and parameters that ask for inputs.
pub type Site = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Bits(u128),
    /// A pointer to an object of its own.
    Fresh,
    Pointer {
        home: Key,
        offset: i64,
    },
    /// A pointer past the end of an object of its own, at the address where this global starts.
    Before(Key),
    Poison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Value(Scalar),
    /// Bytes that are copied before anything shows their type.
    Raw(u32),
    /// What the surroundings do: a number below `count`, which is mostly `usual`.
    Decision {
        count: u8,
        usual: u8,
    },
    /// How far an object reaches from its pointer. Zero is "very far both ways".
    Extent,
}

#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub key: Key,
    pub site: Site,
    pub kind: Kind,
    pub choice: Choice,
}

/// The inputs of an earlier run, and changes to them.
#[derive(Clone, Default)]
pub struct Plan {
    pub base: Rc<FxHashMap<Key, Choice>>,
    pub changes: SmallVec<[(Key, Choice); 4]>,
    pub style: Style,
    /// The value of all inputs of one site, or of one kind, that the plan leaves open.
    pub flat: Option<(Flat, Choice)>,
    /// How often the source may go round a loop that only inputs end.
    pub patience: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flat {
    Site(Site),
    Kind(Kind),
}

impl Flat {
    pub fn covers(self, site: Site, kind: Kind) -> bool {
        self == Flat::Site(site) || self == Flat::Kind(kind)
    }
}

/// How a run draws the integers that its plan leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// Below 16: fit for indices and counts, and mostly distinct.
    #[default]
    Small,
    /// Below 3, so that values are often equal and loops short.
    Tiny,
    /// Below 256.
    Medium,
    /// Small, with some of any size.
    Mixed,
    Wild,
}

#[derive(Default)]
pub struct Inputs {
    pub plan: Plan,
    /// In the order in which the run asked for them.
    pub drawn: Vec<Input>,
    pub random: Random,
    /// The values that have steered a run somewhere new, by the site that asked.
    hints: FxHashMap<Site, SmallVec<[Choice; 2]>>,
    /// The integer constants of the two functions.
    pub constants: Vec<u64>,
}

/// The steps of [`Plan::patience`].
pub const PATIENCE: [u32; 4] = [20, 300, 20_000, u32::MAX];

const MAX_HINTS: usize = 12;

impl Inputs {
    pub fn start(&mut self, plan: Plan) {
        self.plan = plan;
        self.drawn.clear();
    }

    /// The caller sees to it that a run asks for each key once.
    pub fn draw(&mut self, key: Key, site: Site, kind: Kind) -> Choice {
        let changed = self.plan.changes.iter().rev().find(|(own, _)| *own == key).map(|(_, choice)| choice);
        let choice = match changed.or_else(|| self.plan.base.get(&key)) {
            Some(&choice) => choice,
            None if let Some((_, choice)) = self.plan.flat.filter(|(flat, _)| flat.covers(site, kind)) => choice,
            None => match self.hints.get(&site) {
                Some(hints) if self.random.below(8) < if hints[..] == [Choice::Fresh] { 7 } else { 3 } => {
                    hints[self.random.below(hints.len())]
                }
                _ => self.make_up(kind, self.plan.style),
            },
        };
        self.drawn.push(Input { key, site, kind, choice });
        choice
    }

    pub fn hint(&mut self, site: Site, choice: Choice) {
        let hints = self.hints.entry(site).or_default();
        if hints.len() == MAX_HINTS {
            hints.swap_remove(self.random.below(MAX_HINTS));
        }
        if !hints.contains(&choice) {
            hints.push(choice);
        }
    }

    pub fn make_up(&mut self, kind: Kind, style: Style) -> Choice {
        match kind {
            Kind::Value(Scalar::Pointer(_)) => Choice::Fresh,
            Kind::Value(Scalar::Int(width)) => Choice::Bits(self.integer(width, style) & mask(width)),
            Kind::Value(Scalar::Float(kind)) => Choice::Bits(self.float(kind, style).raw()),
            Kind::Raw(width) => Choice::Bits(u128::from(self.random.bits() & 0x0000_0007_0000_000f | 1) & mask(width)),
            Kind::Decision { count, .. } if style == Style::Wild && self.random.one_in(4) => {
                Choice::Bits(self.random.below(count.into()) as u128)
            }
            Kind::Decision { usual, .. } => Choice::Bits(usual.into()),
            Kind::Extent => Choice::Bits(0),
        }
    }

    fn integer(&mut self, width: u32, style: Style) -> u128 {
        let random = &mut self.random;
        match style {
            Style::Tiny => return random.below(3) as u128,
            Style::Small => return random.below(16) as u128,
            Style::Medium => return random.below(256) as u128,
            Style::Mixed if !random.one_in(4) => return random.below(16) as u128,
            Style::Mixed | Style::Wild => {}
        }
        let any = u128::from(random.bits()) << 64 | u128::from(random.bits());
        let around = random.among([0, 0, 1, u128::MAX]);
        match random.below(8) {
            0 => around,
            1 => (1u128 << (width - 1)).wrapping_add(around),
            2 => (1u128 << random.below(width as usize)).wrapping_add(around),
            3 => (random.below(20) as u128).wrapping_neg(),
            4 => any & mask(1 + random.below(width as usize) as u32),
            5 | 6 => random.pick(&self.constants).map_or(any, |value| (value as i64 as u128).wrapping_add(around)),
            _ => any,
        }
    }

    fn float(&mut self, kind: FloatKind, style: Style) -> Float {
        let random = &mut self.random;
        if !matches!(style, Style::Mixed | Style::Wild) || random.one_in(3) {
            return Float::from_f64(kind, (random.below(40) as f64 - 8.0) / random.among([1.0, 1.0, 2.0, 10.0]));
        }
        let magnitude = match random.below(8) {
            0 | 1 => Float::zero(kind, false),
            2 => Float::infinity(kind, false),
            3 => Float::nan(kind),
            4 => Float::largest(kind),
            5 => Float::zero(kind, false).next_up(),
            _ => Float::from_f64(kind, random.bits() as f64).scale(random.below(100) as i32 - 90),
        };
        magnitude.with_sign(random.one_in(2))
    }

    /// The plan that repeats the run that has just ended.
    pub fn replay(&self) -> Plan {
        let base = Rc::new(self.drawn.iter().map(|input| (input.key, input.choice)).collect());
        Plan { base, changes: SmallVec::new(), ..self.plan }
    }
}
