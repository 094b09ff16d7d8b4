//! Two tests of the bits of one value, joined.

use super::conditions::Join;
use crate::prelude::*;

/// `(value & mask) == expected`, or its negation.
#[derive(Clone, Copy)]
pub struct BitTest {
    pub value: Value,
    pub mask: Value,
    pub expected: Value,
    pub equal: bool,
}

impl Combiner<'_> {
    /// An ordering against a constant, or a truncation to `i1`, as a test of some bits.
    pub fn implicit_bit_test(&self, test: Value) -> Option<BitTest> {
        if let Some([value]) = self.operands_as(test, Trunc).filter(|_| self.is_bool(test)) {
            return Some(BitTest {
                value,
                mask: self.int_like(value, 1),
                expected: self.int_like(value, 0),
                equal: false,
            });
        }
        let (pred, [narrow, bound]) = self.operands_in(test, class::icmp).filter(|(pred, _)| !pred.is_equality())?;
        let region = ConstantRange::exact_icmp(pred, self.loose_int_of(bound)?);
        let block = |range: &ConstantRange| {
            let mask = range.lower() - range.upper();
            (mask.is_negated_power_of_two() && range.lower().is_subset_of(&mask)).then(|| (mask, range.lower().clone()))
        };
        let mut forms = [(block(&region), true), (block(&region.inverse()), false)]
            .into_iter()
            .filter_map(|(block, equal)| Some((block?, equal)));
        let first = forms.next()?;
        let ((mask, expected), equal) = forms.next().filter(|((_, expected), _)| expected.is_zero()).unwrap_or(first);
        let value = self.peel(narrow, Trunc);
        let widen = |int: ApInt| self.int_like(value, int.zext(self.width(value)));
        Some(BitTest { value, mask: widen(mask), expected: widen(expected), equal })
    }

    /// The ways to read a condition as a test of bits.
    fn bit_tests(&self, test: Value) -> Vec<BitTest> {
        let mut tests = Vec::from_iter(self.implicit_bit_test(test));
        for (pred, [side, expected]) in
            self.orders_in(test, class::equality).filter(|(_, [side, _])| self.is_int(*side) && !side.is_const())
        {
            let equal = pred == Eq;
            tests.extend(self.orders_as(side, And).map(|[value, mask]| BitTest { value, mask, expected, equal }));
            if self.op(side) != Some(Op::Bin(And)) {
                tests.push(BitTest { value: side, mask: self.int_like(side, -1), expected, equal });
            }
        }
        tests
    }
}

pub fn combine(c: &mut Combiner, join: Join) -> Option<Value> {
    let (first, second) = (c.bit_tests(join.left), c.bit_tests(join.right));
    let pairs = first.iter().flat_map(|a| second.iter().map(move |b| (*a, *b)));
    // For `or`, the rules see the negations, joined by `and`.
    let normal = |c: &Combiner, mut test: BitTest| {
        test.equal ^= join.op == Or;
        if !test.equal && (test.expected == test.mask || c.is(test.expected, 0)) && c.power_of_two(test.mask, false) {
            (test.equal, test.expected) =
                (true, if test.expected == test.mask { c.int_like(test.mask, 0) } else { test.mask });
        }
        test
    };
    pairs.filter(|(a, b)| a.value == b.value).find_map(|(a, b)| {
        let (a, b) = (normal(c, a), normal(c, b));
        of_constants(c, join, a, b).or_else(|| of_variables(c, join, a, b))
    })
}

fn of_variables(c: &mut Combiner, join: Join, a: BitTest, b: BitTest) -> Option<Value> {
    let (x, eq) = (a.value, join.pred(Eq));
    if !a.equal || !b.equal || (join.lazy && !c.well_defined(b.mask)) {
        return None;
    }
    let (first, second, m, n) = (a.expected, b.expected, a.mask, b.mask);
    rules! { c, first, second:
        0, 0 => eq(x & (m | n), 0);
        { m }, { n } if let both = build!(c, m | n) => eq(x & both, both);
        { x }, { x } => eq(x & (m & n), x);
    }
    None
}

fn of_constants(c: &mut Combiner, join: Join, a: BitTest, b: BitTest) -> Option<Value> {
    let ints = |test: BitTest| {
        c.int_of(test.mask).zip(c.int_of(test.expected)).filter(|(mask, expected)| expected.is_subset_of(mask))
    };
    let (a, b, kept) = if a.equal { (a, b, join.left) } else { (b, a, join.right) };
    let ((m, u), (n, v), x, eq) = (ints(a)?, ints(b)?, a.value, join.pred(Eq));
    let (agree, rest) = (!(m & n).intersects(&(u ^ v)), n & !m);
    rules! { c, x:
        _ if a.equal && b.equal && !agree => { join.op == Or };
        _ if a.equal && b.equal => eq(x & (m | n), u | v);
        _ if a.equal && !agree && (kept == join.left || !join.lazy) => kept;
        // The select hid the poison of this test's flags and lanes.
        _ if a.equal && !agree => eq(x & m, u);
        _ if a.equal && agree && rest.is_zero() => { join.op == Or };
        _ if a.equal && agree && rest.is_power_of_two() => eq(x & (m | n), { u | (!v & &rest) });
        _ if !a.equal && agree && (m.is_subset_of(n) || n.is_subset_of(m)) => { eq.inverse() }(x & (m & n), u & v);
    }
    None
}
