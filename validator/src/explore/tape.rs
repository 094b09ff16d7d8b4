//! How the values of a run were computed from its inputs, and which input to change to get another value.
//!
//! Each operation on a value that depends on an input adds a node. To make a node take a wanted value, one operand is
//! picked and solved for while the other stays as it was, and so on down to an input: propagation-based local search
//! (Niemetz, Preiner and Biere, 2016). The answer is only a guess, which the next run tests.

use rir_ir::{BinOp, IntPred};

use super::lane::{Lane, mask, signed};
use super::random::Random;

/// The node that computed a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin(u16);

impl Origin {
    /// For a value that depends on no input, or that was computed after the tape was full.
    pub const NONE: Origin = Origin(0);

    pub fn is_some(self) -> bool {
        self != Origin::NONE
    }

    pub fn or(self, other: Origin) -> Origin {
        if self.is_some() { self } else { other }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The input whose index is the first value.
    Input,
    Binary(BinOp),
    Compare(IntPred),
    /// Compares two floats, of which the values are the bits.
    CompareFloats,
    /// Takes `width` bits of the first operand, from the bit that the second value names.
    Extract,
    /// An address plus an index times this stride.
    Offset(u32),
    /// The operands are the condition and the chosen arm; the values are the condition and the other arm.
    Select,
    /// Depends on its operands in a way that is not inverted.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub operation: Operation,
    pub width: u8,
    pub operands: [Origin; 2],
    pub values: [u64; 2],
}

/// A change to the input of this index.
#[derive(Clone, Copy, Debug)]
pub enum Wish {
    Value(usize, u64),
    /// Any other value.
    Other(usize),
}

#[derive(Clone, Default)]
pub struct Tape {
    nodes: Vec<Node>,
}

/// How many nodes a walk down the tape visits.
const MAX_WALK: usize = 48;

const MAX_ATTEMPTS: usize = 5;

impl Tape {
    pub fn clear(&mut self) {
        self.nodes.clear();
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, origin: Origin) -> Option<&Node> {
        self.nodes.get(usize::from(origin.0).wrapping_sub(1))
    }

    pub fn any(&self, random: &mut Random) -> Origin {
        Origin((random.below(self.len()) + 1).min(self.len()) as u16)
    }

    fn push(&mut self, node: Node) -> Origin {
        if self.nodes.len() == usize::from(u16::MAX) {
            return Origin::NONE;
        }
        self.nodes.push(node);
        Origin(self.nodes.len() as u16)
    }

    pub fn input(&mut self, index: usize) -> Origin {
        self.push(Node {
            operation: Operation::Input,
            width: 64,
            operands: [Origin::NONE; 2],
            values: [index as u64, 0],
        })
    }

    #[inline]
    pub fn record(&mut self, operation: Operation, width: u32, a: Lane, b: Lane) -> Origin {
        if !a.origin.is_some() && !b.origin.is_some() {
            return Origin::NONE;
        }
        let (operands, values) = ([a.origin, b.origin], [a.bits as u64, b.bits as u64]);
        self.push(Node { operation, width: width.min(64) as u8, operands, values })
    }

    pub fn opaque(&mut self, a: Lane, b: Lane) -> Origin {
        self.record(Operation::Opaque, 64, a, b)
    }

    /// A node and the nearest of those that it depends on.
    pub fn walk(&self, origin: Origin) -> Vec<Origin> {
        let (mut found, mut next) = (vec![origin], 0);
        while next < found.len() && found.len() < MAX_WALK {
            for operand in self.node(found[next]).into_iter().flat_map(|node| node.operands) {
                if operand.is_some() && !found.contains(&operand) {
                    found.push(operand);
                }
            }
            next += 1;
        }
        found
    }

    /// The indices of some of the inputs that a value depends on.
    pub fn inputs_of(&self, origin: Origin) -> Vec<usize> {
        let nodes = self.walk(origin).into_iter().filter_map(|origin| self.node(origin));
        nodes.filter(|node| node.operation == Operation::Input).map(|node| node.values[0] as usize).collect()
    }

    /// The input that an address is an offset from.
    pub fn base_of(&self, mut origin: Origin) -> Option<usize> {
        loop {
            let node = self.node(origin)?;
            origin = match node.operation {
                Operation::Input => return Some(node.values[0] as usize),
                Operation::Select => node.operands[1],
                _ => node.operands[0],
            };
        }
    }

    /// Changes of inputs that may give `origin` the value `want`.
    pub fn solve(&self, origin: Origin, want: u64, random: &mut Random) -> Vec<Wish> {
        let mut wishes = Vec::new();
        for _ in 0..MAX_ATTEMPTS {
            let mut fixed = Vec::new();
            wishes.clear();
            self.propagate(origin, want, random, &mut wishes, &mut fixed);
            // An input that both sides of a comparison depend on is likely to move both.
            let moves_both = |index: usize| {
                fixed.iter().any(|&other| self.base_of(other) == Some(index) || self.inputs_of(other).contains(&index))
            };
            if !wishes.iter().any(|wish| matches!(*wish, Wish::Value(index, _) if moves_both(index))) {
                break;
            }
        }
        wishes
    }

    /// `fixed` gets the operands of comparisons and differences that are taken to stay as they were.
    fn propagate(
        &self,
        mut origin: Origin,
        mut want: u64,
        random: &mut Random,
        wishes: &mut Vec<Wish>,
        fixed: &mut Vec<Origin>,
    ) {
        while let Some(node) = self.node(origin) {
            let side = match node.operands.map(Origin::is_some) {
                [true, true] => random.below(2),
                [first, _] => usize::from(!first),
            };
            let next = match node.operation {
                Operation::Input => return wishes.push(Wish::Value(node.values[0] as usize, want)),
                Operation::Binary(op @ (BinOp::And | BinOp::Or)) if node.width == 1 => {
                    let wrong = |side: &usize| node.values[*side] != want & 1 && node.operands[*side].is_some();
                    let mut sides = [side, 1 - side].into_iter().filter(wrong);
                    let first = sides.next().unwrap_or(side);
                    let needs_both = (op == BinOp::And) == (want & 1 == 1);
                    if let Some(second) = sides.next().filter(|_| needs_both && fixed.len() < 8) {
                        // Bounds the depth.
                        fixed.push(Origin::NONE);
                        self.propagate(node.operands[second], want, random, wishes, fixed);
                    }
                    Some((first, want))
                }
                Operation::Select if node.operands[0].is_some() && (node.values[1] == want || side == 0) => {
                    Some((0, node.values[0] ^ 1))
                }
                Operation::Select => Some((1, want)),
                _ => node.invert(side, want, random).map(|value| (side, value)),
            };
            let Some((side, value)) = next else {
                return wishes.extend(random.pick(&self.inputs_of(origin)).map(Wish::Other));
            };
            if matches!(node.operation, Operation::Compare(_) | Operation::Binary(BinOp::Sub)) && fixed.len() < 8 {
                fixed.push(node.operands[1 - side]);
            }
            (origin, want) = (node.operands[side], value);
        }
    }
}

impl Node {
    /// A value of the operand `side` for which the node may be `want`.
    fn invert(&self, side: usize, want: u64, random: &mut Random) -> Option<u64> {
        let (own, other, width) = (self.values[side], self.values[1 - side], u32::from(self.width));
        let all = mask(width) as u64;
        let extend = |value: u64| signed(value.into(), width) as i64;
        let shift = other.min(63) as u32;
        let value = match (self.operation, side) {
            (Operation::Binary(BinOp::Add), _) | (Operation::Offset(1), 1) => want.wrapping_sub(other),
            (Operation::Binary(BinOp::Sub), 0) => want.wrapping_add(other),
            (Operation::Binary(BinOp::Sub), _) => other.wrapping_sub(want),
            (Operation::Binary(BinOp::Xor), _) => want ^ other,
            (Operation::Binary(BinOp::And), _) if want & all & !other != 0 && random.one_in(2) => own | other,
            (Operation::Binary(BinOp::And), _) => own & !other | want,
            (Operation::Binary(BinOp::Or), _) => own & other | want & !other,
            (Operation::Binary(BinOp::Mul), _) => {
                let quotient = extend(want).checked_div(extend(other))?;
                quotient.wrapping_add(i64::from(extend(want) % extend(other) != 0 && random.one_in(2))) as u64
            }
            (Operation::Binary(BinOp::Shl), 0) => {
                (want >> shift) + u64::from(want >> shift << shift != want && random.one_in(2))
            }
            (Operation::Binary(BinOp::Shl), _) => want.trailing_zeros().checked_sub(other.trailing_zeros())?.into(),
            (Operation::Binary(BinOp::LShr | BinOp::AShr), 0) => want << shift | own & ((1 << shift) - 1),
            (Operation::Binary(BinOp::UDiv), 0) => want.wrapping_mul(other),
            (Operation::Binary(BinOp::SDiv), 0) => extend(want).wrapping_mul(extend(other)) as u64,
            (Operation::Binary(BinOp::URem | BinOp::SRem), 0) => (own - own.checked_rem(other)?).wrapping_add(want),
            (Operation::Compare(pred), _) => {
                let pred = if side == 0 { pred } else { pred.swapped() };
                near(if want & 1 == 1 { pred } else { pred.inverse() }, other, random)
            }
            (Operation::CompareFloats, _) if !random.one_in(3) => other.wrapping_add(random.among([0, 1, u64::MAX])),
            (Operation::Extract, 0) => return Some(own & !(all << shift) | (want & all) << shift),
            (Operation::Offset(stride), 0) => want.wrapping_sub(other.wrapping_mul(stride.into())),
            (Operation::Offset(stride), _) => (want.wrapping_sub(other) as i64).checked_div(stride.into())? as u64,
            _ => return None,
        };
        Some(value & all)
    }
}

/// A value that stands in the relation `pred` to `other`, mostly the nearest.
fn near(pred: IntPred, other: u64, random: &mut Random) -> u64 {
    let slack = if random.one_in(2) { 0 } else { random.among([1, 2, 3, 7, 8, 15, 16, 40, 300]) };
    let distance = slack + u64::from(!pred.is_true_when_equal());
    if pred.is_less() {
        let below = if pred.is_unsigned() && distance > other { None } else { Some(other.wrapping_sub(distance)) };
        below.unwrap_or(0)
    } else if pred.is_equality() && pred.is_true_when_equal() {
        other
    } else {
        other.wrapping_add(distance)
    }
}
