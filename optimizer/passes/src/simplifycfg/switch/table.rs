//! A switch that chooses constants becomes a lookup: by arithmetic, in the bits of a number, or in an array.

use rir_ir::{
    ApInt, AttrPlace, Block, Const, Context, Flags, GlobalData, GlobalKind, Inst, IntPred, Linkage, Type, UnnamedAddr,
    Value, VariableInfo,
};
use rir_transform::blocks::{TrivialPhis, remove_predecessor};
use rir_transform::builder::Builder;

use super::super::Simplifier;
use super::density::is_dense;

const MIN_CASES: usize = 3;

/// The values of one phi.
struct Column {
    phi: Inst,
    form: Form,
}

enum Form {
    Single(Const),
    /// `index * step + start`, and whether that never wraps as signed numbers.
    Linear {
        start: ApInt,
        step: ApInt,
        is_monotonic: bool,
    },
    /// All the values side by side in one integer.
    Packed(ApInt),
    Array(Vec<Const>),
}

struct Plan {
    join: Block,
    /// The case that index 0 stands for.
    first: ApInt,
    size: u64,
    columns: Vec<Column>,
    /// Whether values outside the table can occur, and go to the default.
    needs_range_test: bool,
}

impl Simplifier<'_> {
    pub(super) fn turn_into_table(&mut self, switch: Inst) -> bool {
        let Some(plan) = self.plan_table(switch) else { return false };
        let (ctx, block, default) = (self.ctx, self.f.block_of(switch), self.f.switch_default(switch));
        let (value, may_be_outside) = (self.f.operand(switch, 0), self.has_default(switch));
        let ty = self.f.type_of(ctx, value);
        let lookup = self.f.insert_block(ctx, "switch.lookup", Some(plan.join));
        let mut builder = self.before(switch);
        let fits_signed = !plan.first.overflowing_sadd(&ApInt::new(plan.first.width(), plan.size - 1)).1
            && (plan.size - 1) >> (plan.first.width() - 1).min(63) == 0;
        let flags = if !may_be_outside && fits_signed { Flags::NSW } else { Flags::empty() };
        let index = if plan.first.is_zero() {
            value
        } else {
            builder.name("switch.tableidx").flags(flags).sub(value, ctx.int(ty, plan.first.clone()))
        };
        if plan.needs_range_test {
            let is_inside = builder.icmp(IntPred::Ult, index, ctx.small_int(ty, plan.size as i64));
            builder.cond_br(is_inside, lookup, default);
        } else {
            builder.br(lookup);
        }
        let name = [b"switch.table.", ctx.global_name(self.f.global)].concat();
        let mut builder = Builder::at_end(ctx, self.f, lookup).located_as(switch);
        for column in &plan.columns {
            let result = column.look_up(&mut builder, index, &name);
            builder.f.add_incoming(column.phi, result, lookup);
        }
        builder.br(plan.join);
        for target in self.f.successors(block).skip(plan.needs_range_test.into()).collect::<Vec<_>>() {
            remove_predecessor(ctx, self.f, target, block, TrivialPhis::Keep);
        }
        self.f.erase(ctx, switch);
        true
    }

    fn plan_table(&self, switch: Inst) -> Option<Plan> {
        let (ctx, f) = (self.ctx, &*self.f);
        let cases = Some(f.switch_cases(switch)).filter(|cases| cases.len() >= MIN_CASES)?;
        let rows: Vec<_> = cases
            .map(|(case, target)| Some((self.number(case), self.results_of(switch, Some(case), target)?)))
            .collect::<Option<_>>()?;
        let join = Some(rows[0].1.join).filter(|&join| rows.iter().all(|row| row.1.join == join))?;
        let default = self.results_of(switch, None, f.switch_default(switch)).filter(|results| results.join == join);
        let (least, greatest) =
            rows.iter().fold((rows[0].0.clone(), rows[0].0.clone()), |(a, b), row| (a.smin(row.0), b.smax(row.0)));
        let fit_register = |size: u64| rows[0].1.values.iter().all(|&(phi, _)| self.can_pack(f.ty(phi), size));
        // Starting at zero saves a subtraction.
        let from_zero = !least.is_negative()
            && default.is_some()
            && greatest.to_u64().is_some_and(|it| fit_register(it.saturating_add(1)));
        let first = if from_zero { ApInt::zero(least.width()) } else { least };
        let size = (&greatest - &first).to_u64()?.checked_add(1)?;
        let has_holes = (rows.len() as u64) < size;
        let is_storable = |&(phi, _): &(Inst, Const)| self.can_store(f.ty(phi)) || self.can_pack(f.ty(phi), size);
        let is_worth_it =
            fit_register(size) || (is_dense(rows.len(), size - 1) && rows[0].1.values.iter().all(is_storable));
        if !is_worth_it || (has_holes && default.is_none() && self.has_default(switch)) {
            return None;
        }
        let mut columns = Vec::new();
        for (position, &(phi, _)) in rows[0].1.values.iter().enumerate() {
            let filler = default
                .as_ref()
                .filter(|_| self.has_default(switch))
                .map_or(ctx.poison(f.ty(phi)), |it| it.values[position].1);
            let mut values = vec![filler; size as usize];
            rows.iter()
                .for_each(|(case, results)| values[(*case - &first).low_u64() as usize] = results.values[position].1);
            columns.push(Column { phi, form: Form::of(ctx, values, self.can_pack(f.ty(phi), size)) });
        }
        let forbids_tables = ctx.string_attr(f.attrs(ctx, AttrPlace::Function), "no-jump-tables") == Some(b"true");
        let is_allowed = |column: &Column| match column.form {
            Form::Array(_) => self.options.switch_to_table && !forbids_tables,
            Form::Packed(_) => self.options.switch_to_table,
            _ => true,
        };
        let is_total = 1u64.checked_shl(first.width()) == Some(size);
        columns.iter().all(is_allowed).then(|| Plan {
            join,
            first,
            size,
            columns,
            needs_range_test: self.has_default(switch) && !is_total,
        })
    }

    fn can_pack(&self, ty: Type, size: u64) -> bool {
        !self.ctx.is_vector(ty)
            && self.ctx.int_width(ty).is_some_and(|width| self.fits_register(size.saturating_mul(width.into())))
    }

    fn can_store(&self, ty: Type) -> bool {
        self.ctx
            .int_width(ty)
            .is_none_or(|width| width >= 8 && width.is_power_of_two() && self.fits_register(width.into()))
    }
}

impl Form {
    fn of(ctx: &Context, values: Vec<Const>, can_pack: bool) -> Self {
        let mut defined = values.iter().filter(|&&value| !ctx.is_poison(value));
        let first = defined.next().copied().unwrap_or(values[0]);
        if defined.all(|&value| value == first) {
            return Form::Single(first);
        }
        let width = ctx.scalar_bits(ctx.const_type(first));
        let number = |value: Const| {
            ctx.as_int(value)
                .cloned()
                .or_else(|| (ctx.is_undef_or_poison(value) && can_pack).then(|| ApInt::zero(width)))
        };
        let filled: Option<Vec<&ApInt>> =
            values.iter().map(|&value| ctx.as_int(if ctx.is_poison(value) { first } else { value })).collect();
        if let Some(numbers) = filled.filter(|it| it.windows(2).all(|pair| pair[1] - pair[0] == it[1] - it[0])) {
            let step = numbers[1] - numbers[0];
            let last = ApInt::new(width, numbers.len() as u64 - 1);
            let is_monotonic = numbers.windows(2).all(|pair| pair[1].sgt(pair[0]) == step.is_positive())
                && !last.is_negative()
                && !step.overflowing_smul(&last).1;
            return Form::Linear { start: numbers[0].clone(), step, is_monotonic };
        }
        match values.iter().rev().map(|&value| number(value)).collect::<Option<Vec<ApInt>>>().filter(|_| can_pack) {
            Some(numbers) => Form::Packed(numbers[1..].iter().fold(numbers[0].clone(), |high, low| high.concat(low))),
            None => Form::Array(values),
        }
    }
}

impl Column {
    fn look_up(&self, builder: &mut Builder, index: Value, name: &[u8]) -> Value {
        let (ctx, ty) = (builder.ctx, builder.f.ty(self.phi));
        match &self.form {
            Form::Single(value) => (*value).into(),
            Form::Linear { start, step, is_monotonic } => {
                let flags = if *is_monotonic { Flags::NSW } else { Flags::empty() };
                let index = builder.name("switch.idx.cast").resize(index, ty, false);
                let scaled = if step.is_one() {
                    index
                } else {
                    builder.name("switch.idx.mult").flags(flags).mul(index, ctx.int(ty, step.clone()))
                };
                if start.is_zero() {
                    scaled
                } else {
                    builder.name("switch.offset").flags(flags).add(scaled, ctx.int(ty, start.clone()))
                }
            }
            Form::Packed(bits) => {
                let wide = ctx.int_type(bits.width());
                let index = builder.name("switch.cast").resize(index, wide, false);
                let amount = builder
                    .name("switch.shiftamt")
                    .flags(Flags::NUW | Flags::NSW)
                    .mul(index, ctx.small_int(wide, ctx.scalar_bits(ty).into()));
                let shifted = builder.name("switch.downshift").lshr(ctx.int(wide, bits.clone()), amount);
                builder.name("switch.masked").resize(shifted, ty, false)
            }
            Form::Array(values) => {
                let array = ctx.array_type(ty, values.len() as u64);
                let table = private_constant(ctx, name, ctx.aggregate(array, values), ty);
                let index_type = ctx.index_type(ctx.const_type(table));
                let is_narrow = ctx.scalar_bits(builder.type_of(index)) < ctx.scalar_bits(index_type);
                let is_small =
                    (values.len() as u64 - 1).checked_shr(ctx.scalar_bits(builder.type_of(index)) - 1).unwrap_or(0)
                        == 0;
                let index = builder
                    .flags(if is_narrow && is_small { Flags::NNEG } else { Flags::empty() })
                    .resize(index, index_type, false);
                let element = builder.name("switch.gep").flags(Flags::INBOUNDS).gep(
                    array,
                    table.into(),
                    &[ctx.zero(index_type).into(), index],
                );
                builder.name("switch.load").load(ty, element, ctx.abi_align(ty)).into()
            }
        }
    }
}

/// Adds a global under a name that is free, and returns its address.
fn private_constant(ctx: &Context, name: &[u8], contents: Const, element: Type) -> Const {
    let numbered = (1..).map(|number: u32| [name, format!(".{number}").as_bytes()].concat());
    let name =
        [name.to_vec()].into_iter().chain(numbered).find(|name| ctx.find_global(name).is_none()).unwrap_or_default();
    let info = VariableInfo { initializer: Some(contents), constant: true, ..VariableInfo::default() };
    let mut data = GlobalData::new(ctx.sym(name), ctx.const_type(contents), GlobalKind::Variable(info));
    (data.linkage, data.dso_local, data.unnamed_addr) = (Linkage::Private, true, Some(UnnamedAddr::Global));
    (data.align, data.address_space) = (Some(ctx.preferred_align(element)), ctx.layout.globals_space);
    ctx.global_address(ctx.add_global(data))
}
