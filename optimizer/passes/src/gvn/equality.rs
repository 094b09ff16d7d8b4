//! What a branch or an assumption tells: that two values are equal from there on, or that some blocks never run.

use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::{null_is_valid, underlying_object};
use rir_ir::{Align, BinOp, Block, CastOp, Flags, FloatPred, FpClass, Inst, IntPred, Op, Type, Use, Value};
use rir_transform::blocks::{distinct, phi_list};
use rir_transform::builder::Builder;
use rir_transform::split::is_critical_edge;
use rir_transform::terminators::branch_targets;
use rustc_hash::FxHashMap;

use super::numbering::Expression;
use super::{Gvn, is_wide};

/// How many uses of a value are looked at when it is found equal to another.
const MAX_USES: usize = 256;
/// How many parts of one condition are looked at.
const MAX_PARTS: usize = 32;

/// From where on something holds.
#[derive(Clone, Copy)]
enum Origin {
    /// The only edge between two blocks.
    Edge(Block, Block),
    After(Inst),
}

impl Gvn<'_> {
    pub(super) fn visit_branch(&mut self, branch: Inst) {
        let (ctx, block, condition) = (self.ctx, self.f.block_of(branch), self.f.operand(branch, 0));
        let outcomes: Vec<_> = match self.f.op(branch) {
            Op::CondBr => {
                [true, false].map(|truth| ctx.bool(truth)).into_iter().zip(branch_targets(self.f, branch)).collect()
            }
            _ => self.f.switch_cases(branch).collect(),
        };
        let mut edges = FxHashMap::<Block, u32>::default();
        self.f.successors(block).for_each(|to| *edges.entry(to).or_default() += 1);
        for (value, to) in outcomes.into_iter().filter(|(_, to)| edges[to] == 1) {
            match condition.as_const().map(|it| ctx.as_int(it).is_some()) {
                Some(true) if condition != value.into() && self.f.op(branch) == Op::CondBr => self.cut_off(block, to),
                Some(_) => {}
                None => self.propagate(condition, value.into(), Origin::Edge(block, to)),
            }
        }
    }

    pub(super) fn visit_assumption(&mut self, assumption: Inst) {
        let (ctx, condition) = (self.ctx, self.f.operand(assumption, 0));
        let Some(constant) = condition.as_const() else {
            return self.propagate(condition, ctx.bool(true).into(), Origin::After(assumption));
        };
        let says_more = self.f.bundles(ctx, assumption).any(|(tag, _)| ctx.bytes(tag) != b"ignore");
        if ctx.as_int(constant).is_none()
            || says_more
            || (ctx.is_zero(constant) && null_is_valid(ctx, self.f, Type::PTR))
        {
            return;
        }
        if ctx.is_zero(constant) {
            // This marks the place as unreachable without changing the graph.
            Builder::before(ctx, self.f, assumption).store(
                ctx.poison(Type::I8).into(),
                ctx.zero(Type::PTR).into(),
                Align::ONE,
            );
        }
        self.f.erase(ctx, assumption);
        self.has_changed = true;
    }

    fn propagate(&mut self, value: Value, constant: Value, origin: Origin) {
        let (mut pending, mut steps) = (vec![(value, constant)], 0..MAX_PARTS);
        while let Some(((a, b), _)) = pending.pop().zip(steps.next()) {
            // The value that lives longer takes the place of the other.
            let mut age = |value: Value| match value {
                Value::Const(_) => (0, 0),
                _ => (1 + u8::from(value.as_inst().is_some()), self.numbering.of(value)),
            };
            let (old, new) = if age(a) < age(b) { (b, a) } else { (a, b) };
            if old == new || old.is_const() {
                continue;
            }
            if new.as_inst().is_none() && self.is_interchangeable(old, new) {
                let number = self.numbering.of(old);
                self.lead_from(origin, number, new);
            }
            self.replace_from(origin, old, new);
            if let Some(truth) =
                new.as_const().filter(|&it| self.ctx.const_type(it) == Type::I1).and_then(|it| self.ctx.as_int(it))
            {
                pending.extend(self.consequences(old, truth.is_one()));
                self.decide_inverse(old, truth.is_one(), origin);
            }
        }
    }

    /// The equalities that follow from the value of a condition.
    fn consequences(&self, condition: Value, truth: bool) -> Vec<(Value, Value)> {
        let (ctx, q) = (self.ctx, self.query());
        if let Some((a, b)) = q.as_logical(condition, if truth { BinOp::And } else { BinOp::Or }) {
            return vec![(a, ctx.bool(truth).into()), (b, ctx.bool(truth).into())];
        }
        // Zeros of different signs compare equal, and so may subnormals.
        let is_unique = |value: Value| {
            q.float_of(value)
                .is_some_and(|it| !(FpClass::ZERO | FpClass::SUBNORMAL | FpClass::NAN).contains(it.class()))
        };
        let equality = match q.parts(condition) {
            Some((Op::ICmp(pred), &[a, b])) => {
                (pred == if truth { IntPred::Eq } else { IntPred::Ne }).then_some((a, b))
            }
            Some((Op::FCmp(pred), &[a, b])) => {
                let pred = if truth { pred } else { pred.inverse() };
                let is_equal = pred == FloatPred::Oeq || (pred == FloatPred::Ueq && q.has(condition, Flags::NNAN));
                (is_equal && (is_unique(a) || is_unique(b))).then_some((a, b))
            }
            Some((Op::Cast(CastOp::Trunc), &[wide])) if q.has(condition, Flags::NUW) => {
                Some((wide, ctx.small_int(q.ty(wide), truth.into()).into()))
            }
            _ => q.as_not(condition).map(|inner| (inner, ctx.bool(!truth).into())),
        };
        equality.into_iter().collect()
    }

    fn decide_inverse(&mut self, condition: Value, truth: bool, origin: Origin) {
        let inverse = match self.query().parts(condition) {
            Some((Op::ICmp(pred), operands)) => Expression::new(Op::ICmp(pred.inverse()), Type::I1, operands),
            Some((Op::FCmp(pred), operands)) => Expression::new(Op::FCmp(pred.inverse()), Type::I1, operands),
            _ => return,
        };
        let (number, value) = (self.numbering.of_expression(&inverse, false), self.ctx.bool(!truth).into());
        let block = match origin {
            Origin::Edge(_, to) => to,
            Origin::After(inst) => self.f.block_of(inst),
        };
        if let Some(existing) = self.leader(number, block).filter(|leader| !leader.is_const()) {
            self.replace_from(origin, existing, value);
        }
        self.lead_from(origin, number, value);
    }

    fn lead_from(&mut self, origin: Origin, number: u32, leader: Value) {
        let blocks = match origin {
            Origin::Edge(_, to) if self.f.single_predecessor(to).is_some() => &[to],
            Origin::Edge(..) => &[][..],
            Origin::After(inst) => self.dom.children(self.f.block_of(inst)),
        };
        blocks.iter().take(MAX_USES).for_each(|&block| self.leaders.add(&self.dom, number, leader, block));
    }

    /// Equal pointers need not be able to access the same memory.
    fn is_interchangeable(&self, old: Value, new: Value) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let is_null = new.as_const().is_some_and(|it| ctx.is_zero(it) && !null_is_valid(ctx, f, ctx.const_type(it)));
        ctx.address_space(f.type_of(ctx, old)).is_none()
            || is_null
            || underlying_object(ctx, f, old) == underlying_object(ctx, f, new)
    }

    /// Whether a user, and the few phis and selects behind it, take only the address of a pointer.
    fn takes_only_address(&self, user: Inst) -> bool {
        let (mut pending, mut seen) = (vec![user], Vec::new());
        while let Some(inst) = pending.pop() {
            match self.f.op(inst) {
                Op::ICmp(_) | Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr) => {}
                _ if seen.contains(&inst) => {}
                Op::Phi | Op::Select if seen.len() < MAX_PARTS && self.f.users(inst).nth(MAX_PARTS).is_none() => {
                    seen.push(inst);
                    pending.extend(self.f.users(inst));
                }
                _ => return false,
            }
        }
        true
    }

    fn replace_from(&mut self, origin: Origin, old: Value, new: Value) {
        let (f, is_interchangeable) = (&*self.f, self.is_interchangeable(old, new));
        let dominates_target = match origin {
            Origin::Edge(from, to) => !is_wide(f, to) && self.dom.edge_dominates(f, (from, to), to),
            Origin::After(_) => false,
        };
        let is_covered = |slot: Use| match (origin, f.user(slot)) {
            (Origin::Edge(from, to), user)
                if f.op(user) == Op::Phi && (f.use_block(slot), f.block_of(user)) == (from, to) =>
            {
                true
            }
            (Origin::Edge(_, to), _) => dominates_target && self.dom.dominates(to, f.use_block(slot)),
            (Origin::After(inst), _) => self.dom.dominates_use(f, inst.into(), slot),
        };
        let may_change = |slot: Use| {
            let user = f.user(slot);
            is_covered(slot) && !self.is_pinned(user) && (is_interchangeable || self.takes_only_address(user))
        };
        for slot in f.uses(old).take(MAX_USES).filter(|&slot| may_change(slot)).collect::<Vec<_>>() {
            self.f.set_use(slot, new);
            self.has_changed = true;
        }
    }

    /// Whether it is about its operand itself, and not about its value.
    fn is_pinned(&self, user: Inst) -> bool {
        use rir_ir::Intrinsic::{FakeUse, LifetimeEnd, LifetimeStart};
        matches!(self.f.intrinsic(self.ctx, user), Some(FakeUse | LifetimeStart | LifetimeEnd))
    }

    /// Notes that an edge is never taken. The blocks behind it stay, but bring poison to the phis of the others.
    fn cut_off(&mut self, from: Block, to: Block) {
        let root = if self.f.single_predecessor(to).is_some() { Some(to) } else { None };
        let Some(root) = root.or_else(|| if self.dead.contains(to) { None } else { self.split_edge(from, to) }) else {
            return;
        };
        let (mut pending, mut found) = (vec![root], Vec::new());
        while let Some(block) = pending.pop() {
            if self.dead.insert(block) {
                found.push(block);
                let is_cut_off = |&next: &Block| {
                    !is_wide(self.f, next) && self.f.predecessors(next).all(|it| self.dead.contains(it))
                };
                pending.extend(
                    self.f.successors(block).filter(is_cut_off).chain(self.dom.children(block).iter().copied()),
                );
            }
        }
        for (block, next) in found
            .into_iter()
            .flat_map(|it| distinct(self.f.successors(it)).into_iter().map(move |next| (it, next)))
            .collect::<Vec<_>>()
        {
            if self.dead.contains(next) || is_wide(self.f, next) {
                continue;
            }
            let middle = if is_critical_edge(self.f, block, next) { self.split_edge(block, next) } else { None };
            self.dead.extend(middle);
            for phi in phi_list(self.f, next) {
                for index in 0..self.f.operands(phi).len() {
                    if self.dead.contains(self.f.phi_blocks(phi)[index]) {
                        self.f.set_operand(phi, index, self.ctx.poison(self.f.ty(phi)));
                        self.has_changed = true;
                    }
                }
            }
        }
    }
}
