//! Values for all inputs: those set explicitly, and for the rest plain or seeded random ones.

use std::rc::Rc;

use rir_ir::{ApInt, Float, FloatKind};
use rustc_hash::FxHashMap;

use super::{Symbol, hash_of};

/// What a symbol stands for, which decides what values are worth trying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Integer,
    Float(FloatKind),
    /// A truth value that is seldom true, such as "is poison".
    Rare,
    /// A truth value that is seldom false, such as "returns".
    Usual,
    /// The number of an object; those below this one are null and the globals.
    Object(u16),
    Offset,
    Size,
    /// A time that usually never comes.
    Never,
    /// Where the object given by the argument starts.
    Address,
}

/// One step of SplitMix64.
pub(super) fn mix(seed: u64) -> u64 {
    let mut bits = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

type Point = (u64, Vec<ApInt>);

#[derive(Clone, Default)]
pub struct Model {
    /// Every value that was set or asked for, by the key of its symbol and its arguments.
    points: FxHashMap<Point, ApInt>,
    /// Zero for plain values.
    seed: u64,
    /// Constants of the program, near which random values are drawn.
    landmarks: Rc<[ApInt]>,
    /// Whether all numbers are small and positive, and nothing is exceptional.
    is_tame: bool,
}

impl Model {
    pub fn random(seed: u64, landmarks: &Rc<[ApInt]>) -> Self {
        Self { points: FxHashMap::default(), seed, landmarks: Rc::clone(landmarks), is_tame: false }
    }

    /// Values under which the promises of a program, such as `nsw`, nearly always hold.
    pub fn tame(seed: u64) -> Self {
        Self { seed, is_tame: true, ..Self::default() }
    }

    pub fn get(&mut self, symbol: &Symbol, width: u32, args: &[ApInt]) -> ApInt {
        if self.is_tame {
            return self.draw_tame(symbol, width, args);
        }
        let point = (symbol.key, args.to_vec());
        if let Some(value) = self.points.get(&point) {
            return value.clone();
        }
        let value = self.draw(symbol, width, args);
        self.points.insert(point, value.clone());
        value
    }

    pub fn set(&mut self, symbol: &Symbol, args: &[ApInt], value: ApInt) {
        self.points.insert((symbol.key, args.to_vec()), value);
    }

    /// Makes plain all that has not been set or asked for so far.
    pub fn settle(&mut self) {
        self.seed = 0;
    }

    /// The arguments at which a function has been set or asked for, with its values there.
    pub fn table(&self, symbol: &Symbol) -> Vec<(Vec<ApInt>, ApInt)> {
        let own = self.points.iter().filter(|((key, _), _)| *key == symbol.key);
        own.map(|((_, args), value)| (args.clone(), value.clone())).collect()
    }

    /// The dullest value of a domain.
    pub fn plain(symbol: &Symbol, width: u32, args: &[ApInt]) -> ApInt {
        match symbol.domain {
            Domain::Usual | Domain::Never => ApInt::all_ones(width),
            Domain::Object(first) => ApInt::new(width, u64::from(first) + symbol.key % 64),
            Domain::Size => ApInt::new(width, 1 << (width / 2).min(11).saturating_sub(1)),
            Domain::Address => args.first().map_or(ApInt::zero(width), |id| id.zext(width).shl((width / 2).min(16))),
            _ => ApInt::zero(width),
        }
    }

    fn draw(&self, symbol: &Symbol, width: u32, args: &[ApInt]) -> ApInt {
        // The bytes of one pointer in memory must agree on its object.
        let deciding = if matches!(symbol.domain, Domain::Object(_)) { &args[..args.len().min(1)] } else { args };
        let bits = hash_of((self.seed, symbol.key, deciding));
        // Exceptional values mostly make the source undefined, so most samples have none.
        let exceptional = self.seed % 4 == 3 && bits.is_multiple_of(if args.len() > 1 { 24 } else { 4 });
        match symbol.domain {
            _ if self.seed == 0 => Self::plain(symbol, width, args),
            Domain::Integer => self.integer(bits, width),
            Domain::Float(kind) if kind.width() == width => self.float(bits, kind),
            Domain::Float(_) => self.integer(bits, width),
            Domain::Rare => ApInt::from_bool(exceptional),
            Domain::Usual => ApInt::from_bool(!exceptional),
            Domain::Object(first) if exceptional => ApInt::new(width, (bits >> 8) % u64::from(first)),
            Domain::Object(first) if self.seed.is_multiple_of(2) => ApInt::new(width, first.into()),
            Domain::Offset => ApInt::new(width, [0, 0, 0, 16, 64, 8, 4, 1][(bits % 8) as usize]),
            Domain::Size if exceptional => ApInt::new(width, 1 << ((bits >> 8) % 5)),
            _ => Self::plain(symbol, width, args),
        }
    }

    fn draw_tame(&self, symbol: &Symbol, width: u32, args: &[ApInt]) -> ApInt {
        let bits = hash_of((self.seed, symbol.key, args));
        match symbol.domain {
            Domain::Integer => ApInt::new(width, bits % (1 << (width - 1).clamp(1, 14))),
            Domain::Offset => ApInt::new(width, bits % 64 * 16),
            Domain::Float(kind) if kind.width() == width => Float::from_f64(kind, (bits % 999) as f64 / 8.0).to_bits(),
            Domain::Object(first) => ApInt::new(width, u64::from(first) + bits % 512),
            Domain::Size => ApInt::signed_max(width),
            _ => Self::plain(symbol, width, args),
        }
    }

    fn landmark(&self, bits: u64) -> Option<&ApInt> {
        self.landmarks.get(bits as usize % self.landmarks.len().max(1))
    }

    fn integer(&self, bits: u64, width: u32) -> ApInt {
        let detail = bits >> 8;
        let nudge = (detail >> 20) as i64 % 3 - 1;
        // Some samples keep to one kind of value, so that inputs are often equal or all small.
        let kind = if self.seed.is_multiple_of(3) { mix(self.seed) % 10 } else { bits % 12 };
        match kind {
            _ if width == 1 => ApInt::new(1, detail),
            0 => ApInt::from_i64(width, nudge),
            1 | 2 => ApInt::new(width, detail % 8),
            3 => ApInt::new(width, detail % u64::from(width + 2)),
            4 => ApInt::signed_min(width).plus(nudge),
            5 => ApInt::one_bit(width, (detail % u64::from(width)) as u32).plus(nudge.min(0)),
            6 => ApInt::from_i64(width, -((detail % 10) as i64)),
            7 | 8 if let Some(landmark) = self.landmark(detail) => landmark.sext(width).plus(nudge),
            _ => (0..width.div_ceil(64))
                .fold(ApInt::zero(width), |value, word| value.shl(64) | ApInt::new(width, mix(bits + u64::from(word)))),
        }
    }

    fn float(&self, bits: u64, kind: FloatKind) -> ApInt {
        let (detail, width) = (bits >> 8, kind.width());
        let value = match bits % 12 {
            0 | 1 => Float::zero(kind, false),
            2 => Float::infinity(kind, false),
            3 => Float::nan(kind),
            4 => Float::largest(kind),
            5 => Float::from_raw(kind, 1),
            6 | 7 => Float::from_f64(kind, (detail % 16) as f64 / 2.0),
            8 => Float::from_f64(kind, (detail % 1000) as f64 / 7.0),
            9 if let Some(landmark) = self.landmark(detail) => Float::from_bits(kind, &landmark.zext(width)),
            _ => return self.integer(mix(bits) / 12 * 12 + 11, width),
        };
        value.with_sign(bits >> 63 == 1).to_bits()
    }
}
