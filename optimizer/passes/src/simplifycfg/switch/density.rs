//! Renumbering sparse cases, so that the back end can use a jump table.

use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, Inst, IntPred, Intrinsic, Value};
use rir_transform::blocks::phi_list;
use rir_transform::builder::Builder;
use rir_transform::split::{split_block, suffixed};

use super::super::Simplifier;

const MIN_CASES: usize = 4;

/// Whether the cases fill two fifths of a range of `span + 1` numbers.
pub fn is_dense(cases: usize, span: u64) -> bool {
    cases as u128 * 5 >= (u128::from(span) + 1) * 2
}

impl Simplifier<'_> {
    pub(super) fn fits_register(&self, bits: u64) -> bool {
        self.ctx.layout.native_widths.iter().any(|&width| u64::from(width) >= bits)
    }

    /// The cases, if they are enough for a table and fit in a register.
    fn table_cases(&self, switch: Inst) -> Option<Vec<ApInt>> {
        let width = self.view().width(self.f.operand(switch, 0));
        let is_suited =
            self.f.switch_cases(switch).len() >= MIN_CASES && width <= 64 && self.fits_register(width.into());
        is_suited.then(|| self.f.switch_cases(switch).map(|case| self.number(case.0).clone()).collect())
    }

    fn renumber(&mut self, switch: Inst, value: Value, numbers: impl Iterator<Item = u64>) {
        let ty = self.f.type_of(self.ctx, value);
        self.f.set_operand(switch, 0, value);
        for (index, number) in numbers.enumerate() {
            self.f.set_operand(switch, 2 * index + 2, self.ctx.small_int(ty, number as i64));
        }
    }

    /// For cases that are all powers of two.
    pub(super) fn switch_on_logarithm(&mut self, switch: Inst) -> bool {
        let logarithms = self
            .table_cases(switch)
            .and_then(|cases| cases.iter().map(ApInt::exact_log2).collect::<Option<Vec<u32>>>());
        let Some(logarithms) = logarithms else { return false };
        let span = logarithms.iter().max().unwrap_or(&0) - logarithms.iter().min().unwrap_or(&0);
        if !is_dense(logarithms.len(), span.into()) {
            return false;
        }
        let (ctx, value) = (self.ctx, self.f.operand(switch, 0));
        let ty = self.f.type_of(ctx, value);
        if self.has_default(switch) {
            let (head, default) = (self.f.block_of(switch), self.f.switch_default(switch));
            let rest = split_block(ctx, self.f, switch, suffixed(ctx, self.f, head, ".split"));
            self.f.erase(ctx, self.f.terminator(head));
            let mut builder = Builder::at_end(ctx, self.f, head).located_as(switch);
            let ones = builder.intrinsic(Intrinsic::Ctpop, ty, &[value]);
            let is_power = builder.icmp(IntPred::Eq, ones, ctx.small_int(ty, 1));
            builder.cond_br(is_power, rest, default);
            for phi in phi_list(self.f, default) {
                let index = self.f.incoming_index(phi, rest).expect("a phi has each predecessor");
                self.f.set_incoming_block(phi, index, head);
                self.f.add_incoming(phi, self.f.operand(phi, index), rest);
            }
        }
        let zeros = self.before(switch).intrinsic(Intrinsic::Cttz, ty, &[value, ctx.bool(true).into()]);
        self.renumber(switch, zeros.into(), logarithms.into_iter().map(u64::from));
        true
    }

    /// For cases a power of two apart. Rotating, not shifting, sends the values between to the default.
    pub(super) fn make_dense(&mut self, switch: Inst) -> bool {
        let Some(cases) = self.table_cases(switch) else { return false };
        let least = cases.iter().fold(cases[0].clone(), |least, case| least.smin(case));
        let offsets: Vec<u64> = cases.iter().map(|case| (case - &least).low_u64()).collect();
        let span = offsets.iter().copied().max().unwrap_or(0);
        let shift = offsets.iter().fold(0, |all, offset| all | offset).trailing_zeros();
        if is_dense(cases.len(), span) || !is_dense(cases.len(), span >> shift) {
            return false;
        }
        let (ctx, value) = (self.ctx, self.f.operand(switch, 0));
        let ty = self.f.type_of(ctx, value);
        let amount = ctx.small_int(ty, (least.width() - shift).into()).into();
        let mut builder = self.before(switch);
        let offset = builder.sub(value, ctx.int(ty, least));
        let rotated = builder.intrinsic(Intrinsic::Fshl, ty, &[offset, offset, amount]);
        self.renumber(switch, rotated.into(), offsets.into_iter().map(|offset| offset >> shift));
        true
    }
}
