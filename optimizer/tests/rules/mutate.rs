//! Small random changes to a function, which take it to the edges of the rules that it fires.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use fastrand::Rng;
use rir_ir::{
    BinOp, CastOp, Const, Context, Flags, Float, FloatPred, Function, Inst, IntPred, Module, Op, Type, Value,
};
use rir_transform::builder::Builder;
use rustc_hash::FxBuildHasher;

use crate::examples::{self, Example};
use crate::run::Run;
use crate::source::Place;

/// Running the pass costs little beside a proof, so this many mutants are tried for one that still fires the rule.
const MAX_TRIES: usize = 8;

pub struct Original {
    pub example: Example,
    /// Of the rules that it fires, the one that the fewest others do.
    rarest: Option<Place>,
}

pub fn originals() -> Vec<Original> {
    let all = examples::all();
    let fired: Vec<Vec<Place>> = all.iter().map(|example| example.run().rules()).collect();
    let mut counts = BTreeMap::<&Place, usize>::new();
    fired.iter().flatten().for_each(|rule| *counts.entry(rule).or_default() += 1);
    let rarest = fired.iter().map(|rules| rules.iter().min_by_key(|rule| counts[rule]).cloned());
    all.into_iter().zip(rarest).map(|(example, rarest)| Original { example, rarest }).collect()
}

impl Original {
    pub fn fires_its_rule(&self, run: &Run) -> bool {
        self.rarest.as_ref().is_none_or(|rule| run.rules().contains(rule))
    }

    pub fn mutant(&self, seed: u64) -> Run {
        // It depends on no other example, so adding one changes nothing for the rest.
        let mut random = Rng::with_seed(FxBuildHasher.hash_one((seed, &self.example.function)));
        let runs = std::iter::repeat_with(|| Run::new(self.example.pass, mutant(&self.example, &mut random)));
        (1..).zip(runs).find(|(tries, run)| *tries == MAX_TRIES || self.fires_its_rule(run)).unwrap().1
    }
}

fn mutant(original: &Example, random: &mut Rng) -> Module {
    let mut text = original.function.clone();
    if random.bool() {
        text = text.replace(" noundef", "");
    }
    if random.u8(..5) == 0 {
        text = resized(&text, random);
    }
    if random.u8(..3) == 0 {
        text = vectorized(&text);
    }
    let mut module = original.read(&text).or_else(|_| original.read(&original.function)).unwrap();
    let (ctx, f) = (&module.ctx, &mut module.functions[0]);
    let (mut changes, mut tries) = (random.u8(1..=3), 0..50);
    while changes > 0 && tries.next().is_some() {
        let inst = random.choice(f.all_insts().collect::<Vec<_>>()).unwrap();
        let change = random
            .choice([
                all_flags,
                all_flags,
                one_flag,
                constant,
                constant,
                constant,
                operator,
                order,
                extra_use,
                partly_undef,
            ])
            .unwrap();
        let before = f.clone();
        if change(ctx, f, inst, random).is_some() && rir_ir::verify_function(ctx, f).is_ok() {
            changes -= 1;
        } else {
            *f = before;
        }
    }
    module
}

/// A number that rules are likely to care about: at an edge, or akin to one of `others`.
pub fn number(width: u32, others: &[i64], random: &mut Rng) -> i64 {
    let (width, power) = (i64::from(width.min(64)), 1_i64 << random.u32(..width.min(64)));
    let (min, top) = (-1_i64 << (width - 1), width - 1);
    let choices = match random.choice(others).filter(|_| random.bool()) {
        Some(&k) => {
            let (bit, negated) = (1_i64 << (k & 63).min(top), k.wrapping_neg());
            vec![
                k,
                k,
                !k,
                negated,
                k.wrapping_add(1),
                k.wrapping_sub(1),
                k << 1,
                k >> 1,
                bit,
                bit.wrapping_sub(1),
                bit.wrapping_neg(),
                width.wrapping_sub(k),
            ]
        }
        None => {
            let (small, any) = (random.i64(0..=width), random.i64(..));
            vec![
                0,
                1,
                2,
                -1,
                min,
                !min,
                top,
                small,
                small,
                power,
                power.wrapping_sub(1),
                power.wrapping_neg(),
                power.wrapping_add(1),
                any,
                any,
            ]
        }
    };
    random.choice(choices).unwrap()
}

fn is_separator(letter: char) -> bool {
    " ,()<>\n".contains(letter)
}

fn int_width(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}

/// The same with another width in place of one that it uses.
fn resized(function: &str, random: &mut Rng) -> String {
    let old = random.choice(function.split(is_separator).filter(|word| int_width(word) > Some(1)).collect::<Vec<_>>());
    let new = format!("i{}", random.choice([1, 2, 2, 3, 3, 5, 6]).unwrap());
    let replaced = |piece: &str| {
        old.filter(|old| piece.trim_end_matches(is_separator) == *old)
            .map_or(piece.to_owned(), |old| piece.replace(old, &new))
    };
    function.split_inclusive(is_separator).map(replaced).collect()
}

/// The same on two lanes, which makes sense for plain arithmetic only.
pub fn vectorized(function: &str) -> String {
    let (mut text, mut scalar, mut stays_scalar) = (String::new(), "", false);
    let mut rest = function;
    for piece in function.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        // A range, and the constant flag of an intrinsic, keep their type.
        stays_scalar |= ["range(", "i1 true)", "i1 false)"].iter().any(|start| rest.starts_with(start));
        let is_literal =
            word.starts_with(|it: char| it.is_ascii_digit() || it == '-') || word == "true" || word == "false";
        text += &match () {
            _ if stays_scalar => word.to_owned(),
            _ if int_width(word).is_some() || matches!(word, "half" | "float" | "double") => {
                scalar = word;
                format!("<2 x {word}>")
            }
            _ if is_literal => format!("splat ({scalar} {word})"),
            _ => word.to_owned(),
        };
        text += &piece[word.len()..];
        stays_scalar &= !piece.ends_with(')');
        rest = &rest[piece.len()..];
    }
    text
}

fn one_flag(_: &Context, f: &mut Function, inst: Inst, random: &mut Rng) -> Option<()> {
    let flag = random.choice(f.op(inst).allowed_flags().iter().collect::<Vec<_>>())?;
    f.set_flags(inst, f.flags(inst) ^ flag);
    Some(())
}

/// The flags that an instruction may have. Those that let a result be inexact are left out, since the validator can say
/// little under them.
pub fn exact_flags(ctx: &Context, f: &Function, inst: Inst) -> Flags {
    let is_float = ctx.takes_fast_math(f.ty(inst)) || matches!(f.op(inst), Op::FCmp(_));
    let exact = (Flags::POISONING | Flags::NSZ) - if is_float { Flags::empty() } else { Flags::FAST };
    f.op(inst).allowed_flags() & exact
}

fn all_flags(ctx: &Context, f: &mut Function, _: Inst, random: &mut Rng) -> Option<()> {
    for inst in f.all_insts().collect::<Vec<_>>() {
        f.set_flags(inst, f.flags(inst) | Flags::from_bits_truncate(random.u16(..)) & exact_flags(ctx, f, inst));
    }
    Some(())
}

/// Changes a constant, or one of its lanes, which may become poison or undef.
fn constant(ctx: &Context, f: &mut Function, inst: Inst, random: &mut Rng) -> Option<()> {
    let index = random.choice(0..f.operands(inst).len())?;
    let old = f.operand(inst, index).as_const()?;
    let ty = ctx.const_type(old);
    let operands = f.all_insts().flat_map(|inst| f.operands(inst));
    let others: Vec<i64> = operands.filter_map(|it| ctx.as_int(it.as_const()?)?.to_i64()).collect();
    let lane = scalar(ctx, ctx.scalar_type(ty), &others, random)?;
    let new = match ctx.members(old).filter(|_| random.u8(..4) > 0) {
        Some(mut lanes) => {
            let (poison, undef) = (ctx.poison(ctx.scalar_type(ty)), ctx.undef(ctx.scalar_type(ty)));
            *random.choice(&mut lanes)? = random.choice([lane, poison, poison, undef])?;
            ctx.aggregate(ty, &lanes)
        }
        None => ctx.splat(ty, lane),
    };
    // A rule may need the same constant in several places.
    let users: Vec<Inst> = if random.bool() { f.all_insts().collect() } else { vec![inst] };
    users.into_iter().for_each(|user| f.replace_operand(user, old, new));
    Some(())
}

fn scalar(ctx: &Context, ty: Type, others: &[i64], random: &mut Rng) -> Option<Const> {
    match ctx.float_kind(ty) {
        Some(kind) => {
            let size = random.choice([0.0, 0.0, 1.0, 2.0, 0.5, 3.0, 65504.0, 1e-7, f64::INFINITY, f64::NAN])?;
            Some(ctx.float(ty, Float::from_f64(kind, if random.bool() { size } else { -size })))
        }
        None => Some(ctx.small_int(ty, number(ctx.int_width(ty)?, others, random))),
    }
}

/// Another predicate, or another operation on the same types.
fn operator(_: &Context, f: &mut Function, inst: Inst, random: &mut Rng) -> Option<()> {
    let op = match f.op(inst) {
        Op::ICmp(_) => Op::ICmp(*random.choice(IntPred::ALL)?),
        Op::FCmp(_) => Op::FCmp(*random.choice(FloatPred::ALL)?),
        Op::Bin(_) => Op::Bin(*random.choice(BinOp::ALL)?),
        Op::Cast(_) => Op::Cast(*random.choice(CastOp::ALL)?),
        _ => return None,
    };
    f.set_op(inst, op);
    f.set_flags(inst, f.flags(inst));
    Some(())
}

fn order(ctx: &Context, f: &mut Function, inst: Inst, _: &mut Rng) -> Option<()> {
    let alike = |pair: &[Value]| pair[0] != pair[1] && f.type_of(ctx, pair[0]) == f.type_of(ctx, pair[1]);
    let operands = if matches!(f.op(inst), Op::Call(_)) { f.call_args(ctx, inst) } else { f.operands(inst) };
    let first = operands.windows(2).position(alike)?;
    f.swap_operands(inst, first, first + 1);
    Some(())
}

fn extra_use(ctx: &Context, f: &mut Function, inst: Inst, _: &mut Rng) -> Option<()> {
    let end = Some(f.terminator(f.block_of(inst))).filter(|&end| end != inst && f.ty(inst) != Type::VOID)?;
    let signature = ctx.function_type(Type::VOID, &[], true);
    let user = ctx.declare_function(b"extra.use", signature, None, Default::default());
    Builder::before(ctx, f, end).call(user, &[inst.into()]);
    Some(())
}

/// Masks an argument. If that is undef, the result may be some values and not others, and each use may differ.
fn partly_undef(ctx: &Context, f: &mut Function, _: Inst, random: &mut Rng) -> Option<()> {
    let argument = random.choice(f.args())?;
    let ty = f.type_of(ctx, argument);
    let mask = ctx.small_int(ty, number(ctx.int_width(ty)?, &[], random)).into();
    let op = Op::Bin(random.choice([BinOp::And, BinOp::Or])?);
    let masked = f.insert(rir_ir::Position::Start(f.entry()), op, ty, &[mask, mask]);
    f.replace_all_uses(argument, masked);
    f.set_operand(masked, 0, argument);
    Some(())
}
