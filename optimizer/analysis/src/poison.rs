//! Where undef and poison come from, and where they go.

use rir_ir::{
    AttrKind, AttrPlace, BinOp, CastOp, Const, ConstData, Flags, Inst, Intrinsic, MdKind, Op, POISON_LANE, Value,
};
use smallvec::SmallVec;

use super::Query;
use super::effects::{always_continues, call_is};
use super::pointer::value_attr;
use crate::pattern::Matcher;

/// Which of the two a question is about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Indefinite {
    Undef,
    Poison,
    Either,
}

/// How many instructions, or dominators, are searched for a use that would be undefined.
const MAX_SCAN: usize = 32;

impl Query<'_> {
    pub fn is_never_poison(self, value: Value) -> bool {
        self.is_never(Indefinite::Poison, value)
    }

    pub fn is_never_undef(self, value: Value) -> bool {
        self.is_never(Indefinite::Undef, value)
    }

    /// Whether two uses of a value can be relied on to see the same, as `x & -x` needs to have a single bit.
    pub fn uses_agree(self, value: Value) -> bool {
        self.ties_undef || self.is_never_undef(value)
    }

    /// Neither undef nor poison, in any part.
    pub fn is_well_defined(self, value: Value) -> bool {
        self.is_never(Indefinite::Either, value)
    }

    fn is_never(self, kind: Indefinite, value: Value) -> bool {
        let Some(inner) = self.deeper() else { return false };
        let inst = match value {
            Value::Const(constant) => return self.is_constant_never(kind, constant),
            Value::Block(_) => return true,
            _ => value.as_inst(),
        };
        let attrs = [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];
        let tags = [MdKind::NOUNDEF, MdKind::DEREFERENCEABLE, MdKind::DEREFERENCEABLE_OR_NULL];
        let mut assumed = false;
        self.assumed_bundles(value, "noundef", |_| assumed = true);
        assumed
            || attrs.into_iter().any(|attr| value_attr(self.ctx, self.f, value, attr).is_some())
            || inst.is_some_and(|inst| {
                tags.into_iter().any(|tag| self.f.metadata(inst).has(tag)) || inner.is_never_by_definition(kind, inst)
            })
            || self.is_soon_required(value, kind == Indefinite::Poison)
            || self.has_been_branched_on(value, kind == Indefinite::Poison)
    }

    fn is_constant_never(self, kind: Indefinite, constant: Const) -> bool {
        match self.ctx.const_data(constant) {
            ConstData::Undef => kind == Indefinite::Poison,
            ConstData::Poison => kind == Indefinite::Undef,
            ConstData::Expr(expr) if !matches!(expr.op, Op::Cast(_) | Op::Bin(_) | Op::Gep(_)) => false,
            ConstData::Expr(expr) if !expr.flags.is_empty() && kind != Indefinite::Undef => false,
            _ => self.ctx.const_operands(constant).iter().all(|&part| self.is_constant_never(kind, part)),
        }
    }

    fn is_never_by_definition(self, kind: Indefinite, inst: Inst) -> bool {
        match self.f.op(inst) {
            Op::Freeze | Op::Alloca { .. } => true,
            _ if self.can_create(kind, inst, true) => false,
            Op::Phi => self
                .inputs(inst)
                .is_some_and(|mut all| all.all(|(value, from)| self.on_edge(from).is_never(kind, value))),
            Op::ShuffleVector(_) => {
                self.lane_sources(inst.into()).is_some_and(|all| all.into_iter().all(|it| self.is_never(kind, it)))
            }
            _ => self.f.operands(inst).iter().all(|&operand| self.is_never(kind, operand)),
        }
    }

    /// Whether the result can be poison though no operand is. Without `with_flags`, that is once
    /// the flags, attributes and metadata that make poison have been dropped.
    pub fn can_create_poison(self, inst: Inst, with_flags: bool) -> bool {
        self.can_create(Indefinite::Poison, inst, with_flags)
    }

    /// Whether it has a flag, an attribute or metadata that makes the result poison when it is wrong.
    pub fn has_poisoning_annotations(self, inst: Inst) -> bool {
        let attrs = [AttrKind::Range, AttrKind::NonNull, AttrKind::Align, AttrKind::NoFpClass];
        self.f.flags(inst).intersects(Flags::POISONING)
            || [MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN].into_iter().any(|tag| self.f.metadata(inst).has(tag))
            || attrs.into_iter().any(|attr| self.f.call_has_attr(self.ctx, inst, AttrPlace::Return, attr))
    }

    fn can_create(self, kind: Indefinite, inst: Inst, with_flags: bool) -> bool {
        use Intrinsic::*;
        let poison = kind != Indefinite::Undef;
        if poison && with_flags && self.has_poisoning_annotations(inst) {
            return true;
        }
        let may_reach = |index, limit| !self.all_ints(index, |index| index.limited(limit) < limit);
        match (self.f.op(inst), self.f.operands(inst)) {
            (Op::Bin(op), &[_, amount]) => op.is_shift() && poison && may_reach(amount, self.width(inst)),
            (Op::Cast(op), _) => poison && matches!(op, CastOp::FPToSI | CastOp::FPToUI | CastOp::AddrSpaceCast),
            (Op::ExtractElement | Op::InsertElement, &[vector, .., index]) => {
                poison && may_reach(index, self.ctx.lanes(self.ty(vector)).map_or(0, |lanes| lanes.count))
            }
            (Op::ShuffleVector(mask), _) => poison && self.ctx.indices(mask).contains(&POISON_LANE),
            (Op::FNeg | Op::Phi | Op::Select | Op::Freeze | Op::ICmp(_) | Op::FCmp(_) | Op::Gep(_), _) => false,
            (Op::ExtractValue(_) | Op::InsertValue(_), _) => false,
            (Op::Call(_) | Op::Invoke(_) | Op::CallBr(_), args) => match self.f.intrinsic(self.ctx, inst) {
                Some(Ctlz | Cttz | Abs) => poison && !self.is_zero(args[1]),
                Some(SShlSat | UShlSat) => poison && may_reach(args[1], self.width(inst)),
                Some(intrinsic) if is_total(intrinsic) => false,
                _ => {
                    !call_is(self.ctx, self.f, inst, AttrKind::NoCreateUndefOrPoison)
                        && !self.f.call_has_attr(self.ctx, inst, AttrPlace::Return, AttrKind::NoUndef)
                }
            },
            _ => true,
        }
    }

    /// Whether the result is poison whenever operand `index` is.
    pub fn propagates_poison(self, inst: Inst, index: usize) -> bool {
        match self.f.op(inst) {
            Op::Select => index == 0,
            Op::Bin(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Gep(_) => true,
            Op::Call(_) => self.f.intrinsic(self.ctx, inst).is_some_and(passes_on_poison),
            _ => false,
        }
    }

    /// Whether `other` is poison whenever `value` is.
    pub fn implies_poison(self, value: Value, other: Value) -> bool {
        self.implies_poison_within(value, other, 2)
    }

    fn implies_poison_within(self, value: Value, other: Value, levels: u8) -> bool {
        if self.flows_into(value, other, 2) || Self::new(self.ctx, self.f).is_never_poison(value) {
            return true;
        }
        value.as_inst().is_some_and(|inst| {
            levels > 0
                && self.f.op(inst) != Op::Phi
                && !self.can_create_poison(inst, true)
                && self.f.operands(inst).iter().all(|&operand| self.implies_poison_within(operand, other, levels - 1))
        })
    }

    fn flows_into(self, value: Value, other: Value, levels: u8) -> bool {
        let Some(inst) = other.as_inst().filter(|_| levels > 0 && value != other) else { return value == other };
        let operands = self.f.operands(inst);
        // The two results of an `llvm.*.with.overflow` are poison together.
        if let Some((_, a, b)) = self.overflow_result(other, 0).or_else(|| self.overflow_result(other, 1)) {
            let is_sibling = matches!(self.parts(value), Some((Op::ExtractValue(_), own)) if own == operands);
            return is_sibling || value == a || value == b;
        }
        self.f.op(inst) != Op::Phi
            && (0..operands.len())
                .any(|at| self.propagates_poison(inst, at) && self.flows_into(value, operands[at], levels - 1))
    }

    /// Whether an instruction is undefined if `value` is poison or, unless `only_poison`, undef.
    pub fn requires_defined(self, inst: Inst, value: Value, only_poison: bool) -> bool {
        let (ctx, f) = (self.ctx, self.f);
        match (f.op(inst), f.operands(inst)) {
            (Op::Bin(op), &[_, divisor]) => only_poison && op.is_division() && divisor == value,
            (Op::Load(_) | Op::CmpXchg { .. } | Op::AtomicRmw(..) | Op::CondBr | Op::Switch, &[needed, ..])
            | (Op::Store(_), &[_, needed]) => needed == value,
            (Op::Ret, &[result]) => result == value && ctx.has_attr(f.attrs(ctx, AttrPlace::Return), AttrKind::NoUndef),
            (Op::Call(_) | Op::Invoke(_), _) => {
                let attrs = [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];
                let is_strict =
                    |at| attrs.into_iter().any(|attr| f.call_has_attr(ctx, inst, AttrPlace::Param(at), attr));
                f.callee(inst) == value
                    || f.call_args(ctx, inst).iter().enumerate().any(|(at, &arg)| arg == value && is_strict(at))
            }
            _ => false,
        }
    }

    /// Whether the program is undefined, by what is certain to follow its definition, if `value` is
    /// poison or, unless `only_poison`, undef.
    pub fn is_soon_required(self, value: Value, only_poison: bool) -> bool {
        let f = self.f;
        let start = match value {
            Value::Inst(inst) if f.is_placed(inst) => f.next_inst(inst),
            Value::Arg(_) => f.first_inst(f.entry()),
            _ => None,
        };
        let onward = std::iter::successors(start, |&inst| match f.op(inst) {
            Op::Br if only_poison => f.first_non_phi(f.single_successor(f.block_of(inst))?),
            _ => f.next_inst(inst).filter(|_| always_continues(self.ctx, f, inst)),
        });
        let mut tainted: SmallVec<[Value; 8]> = [value][..].into();
        for inst in onward.take(MAX_SCAN).take_while(|&inst| value != inst.into()) {
            for (at, &operand) in f.operands(inst).iter().enumerate().take(MAX_SCAN) {
                if !tainted.contains(&operand) {
                    continue;
                }
                if self.requires_defined(inst, operand, only_poison) {
                    return true;
                }
                if only_poison && self.propagates_poison(inst, at) && !self.is_vector(operand) {
                    tainted.push(inst.into());
                }
            }
        }
        false
    }

    fn has_been_branched_on(self, value: Value, only_poison: bool) -> bool {
        let (Some(dom), Some(place)) = (self.dom, self.place) else { return false };
        let block = self.f.block_of(place);
        let is_tested = |condition: Value| {
            let branches = |user| {
                matches!(self.f.op(user), Op::CondBr | Op::Switch)
                    && self.f.is_placed(user)
                    && dom.is_reachable(block)
                    && dom.strictly_dominates(self.f.block_of(user), block)
            };
            self.f.users(condition).take(MAX_SCAN).any(branches)
        };
        let is_passed_on = |slot| {
            let user = self.f.user(slot);
            matches!(self.f.op(user), Op::ICmp(_) | Op::FCmp(_) | Op::Bin(BinOp::And | BinOp::Or))
                && is_tested(user.into())
        };
        is_tested(value) || only_poison && self.f.uses(value).take(MAX_SCAN).any(is_passed_on)
    }
}

/// Whether its result is poison whenever an argument is.
pub fn passes_on_poison(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    is_total(intrinsic) || matches!(intrinsic, Ctlz | Cttz | Abs | SShlSat | UShlSat)
}

/// Whether it is an ordinary function of its arguments: poison just when one of them is.
fn is_total(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    intrinsic.overflow_operation().is_some()
        || matches!(intrinsic, SMax | SMin | UMax | UMin | SCmp | UCmp | Ctpop | Bswap | BitReverse | Fshl | Fshr)
        || matches!(intrinsic, SAddSat | UAddSat | SSubSat | USubSat | PtrMask | FpToSiSat | FpToUiSat | IsFpClass)
        || matches!(intrinsic, FAbs | CopySign | Sqrt | Fma | FMulAdd | Canonicalize | Ldexp | Frexp | Pow | Powi)
        || matches!(intrinsic, MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum)
        || matches!(intrinsic, Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt)
        || matches!(intrinsic, Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Tan)
}
