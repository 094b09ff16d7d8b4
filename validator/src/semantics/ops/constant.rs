//! Constants, and the contents of constant globals.

use rir_ir::{Block, Const, ConstData, Value};
use smallvec::smallvec;

use crate::semantics::memory::access::stored_parts;
use crate::semantics::pair::{Referent, constant_contents};
use crate::semantics::world::Input;
use crate::semantics::{Approximation, Detail, Lane, Machine, Result, Scalar, Val, unsupported};
use crate::smt::term::{Domain, FALSE, TRUE, Term, hash_of};

/// The contents of a larger constant are taken to be unknown.
const MAX_CONTENTS: u64 = 1 << 16;
const MAX_NESTING: u32 = 64;

pub fn poison(m: &Machine, scalar: Scalar) -> Lane {
    Lane { poison: TRUE, ..m.w.zero(scalar) }
}

pub fn constant(m: &mut Machine, constant: Const) -> Result<Val> {
    match m.ctx().const_data(constant) {
        ConstData::Int(value) if value.width() <= 64 => Ok(smallvec![Lane::new(m.t.constant(value.clone()), FALSE)]),
        _ => nested_constant(m, constant, 0),
    }
}

fn nested_constant(m: &mut Machine, constant: Const, depth: u32) -> Result<Val> {
    let (t, ctx) = (m.t, m.ctx());
    if depth > MAX_NESTING {
        return unsupported(format!("constants nested more than {MAX_NESTING} deep"));
    }
    let ty = ctx.const_type(constant);
    let (types, parts) = (m.layout().scalars(ty)?, ctx.const_operands(constant));
    let inner: Vec<Val> = parts.iter().map(|&part| nested_constant(m, part, depth + 1)).collect::<Result<_>>()?;
    Ok(match ctx.const_data(constant) {
        ConstData::Int(value) => smallvec![Lane::new(t.constant(value.clone()), FALSE)],
        ConstData::Float(value) => smallvec![Lane::new(t.constant(value.to_bits()), FALSE)],
        ConstData::Zero => types.iter().map(|&scalar| m.w.zero(scalar)).collect(),
        ConstData::Poison => types.iter().map(|&scalar| poison(m, scalar)).collect(),
        ConstData::Undef => {
            types.iter().enumerate().map(|(index, &scalar)| m.w.undef(scalar, hash_of(index))).collect()
        }
        ConstData::Splat(_) => smallvec![inner[0][0]; types.len()],
        ConstData::Aggregate(_) => inner.into_iter().flatten().collect(),
        ConstData::Bytes(bytes) => bytes.iter().map(|&byte| Lane::new(t.int(8, byte.into()), FALSE)).collect(),
        ConstData::Global(global) => smallvec![match m.subject.globals[global] {
            Referent::Object(number) => m.w.pointer(m.w.number(number), t.zero(types[0].width())),
            Referent::Unknown(id) => {
                m.w.doubt(TRUE, Approximation::WeakSymbol);
                Lane {
                    poison: FALSE,
                    ..m.w.unknown(Input { label: "symbol", id, args: &[], may_be_undef: false }, types[0], None)
                }
            }
        }],
        ConstData::Expr(expr) => {
            let operands: Vec<Value> = parts.iter().map(|&part| part.into()).collect();
            let result = super::compute(m, expr.op, expr.flags, ty, &operands, inner)?;
            let Some(range) = &expr.in_range else { return Ok(result) };
            m.w.doubt(TRUE, Approximation::Operation("inrange".to_owned()));
            let is_broken = m.broken_promise(("inrange", range), &[result[0].object, result[0].bits], || {
                Approximation::Operation("inrange".to_owned())
            });
            result.into_iter().map(|lane| lane.poisoned_if(t, is_broken)).collect()
        }
        ConstData::Metadata(_) => Val::new(),
        ConstData::BlockAddress(function, block) if *function == m.f().global => {
            let address = block_address(m, *block, types[0].width())?;
            smallvec![m.w.pointer(m.w.number(0), address)]
        }
        ConstData::BlockAddress(..) => return unsupported("the address of a block of another function"),
        ConstData::InlineAsm(_) => return unsupported("inline assembly as a value"),
        ConstData::DsoLocalEquivalent(_) | ConstData::NoCfi(_) | ConstData::PtrAuth(_) => {
            return unsupported("dso_local_equivalent, no_cfi and ptrauth constants");
        }
    })
}

/// The blocks of the two sides are matched by the order in which their addresses are come across.
pub fn block_address(m: &mut Machine, block: Block, width: u32) -> Result<Term> {
    m.w.doubt(TRUE, Approximation::Operation("blockaddress".to_owned()));
    match m.subject.addressed_blocks.iter().position(|&own| own == block) {
        Some(rank) if width > 16 && rank < 0xffff => Ok(m.t.concat(
            m.t.input("address of the code", (), Domain::Integer, width - 16, &[]),
            m.t.int(16, rank as u64 + 1),
        )),
        _ => unsupported("a block whose address is kept in a variable"),
    }
}

/// Spells out the constants that `object` may be, if a read can use that.
pub fn lay_out_constants(m: &mut Machine, object: Term, is_offset_known: bool) -> Result<()> {
    if !is_offset_known && m.w.detail() == Detail::Coarse {
        return Ok(());
    }
    for &number in &m.w.targets(object).numbers {
        let Some(global) = m.w.objects.global(number.into()) else { continue };
        let initializer = m.pair.global(m.side, number).and_then(|own| constant_contents(m.ctx(), own));
        if let Some(initializer) = initializer.filter(|_| global.contents.is_none() && global.size <= MAX_CONTENTS) {
            let contents = lay_out(m, initializer, global.size)?;
            m.w.objects.globals[usize::from(number) - 1].contents = Some(contents);
        }
    }
    Ok(())
}

fn lay_out(m: &mut Machine, initializer: Const, size: u64) -> Result<Vec<(Lane, Option<Lane>)>> {
    let (t, ctx, layout) = (m.t, m.ctx(), m.layout());
    m.w.pay(size)?;
    // Passes read the padding of a constant as zero.
    let (mut bytes, mut work) = (vec![(Lane::new(t.zero(8), FALSE), None); size as usize], vec![(initializer, 0)]);
    while let Some((part, offset)) = work.pop() {
        let ty = ctx.const_type(part);
        if ctx.is_zero(part) || layout.store_size(ty) == 0 {
            continue;
        }
        if let Some(members) = ctx.members(part).filter(|_| ctx.is_aggregate(ty)) {
            work.extend(
                members
                    .into_iter()
                    .enumerate()
                    .map(|(index, member)| (member, offset + layout.member_offset(ty, index))),
            );
            continue;
        }
        let lanes = constant(m, part)?;
        for (start, data, pointer) in stored_parts(m, ty, &lanes)? {
            for index in 0..t.width(data.bits) / 8 {
                let byte = |lane: Lane| Lane { bits: t.extract(lane.bits, 8 * index, 8), ..lane };
                bytes[(offset + start) as usize + index as usize] = (byte(data), pointer.map(byte));
            }
        }
    }
    Ok(bytes)
}
