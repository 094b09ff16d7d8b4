//! The two functions, and what can be settled about them before running either.

use rir_ir::{
    AttrKind, AttrPlace, Block, CastOp, Const, ConstData, Context, Flags, Function, Global, GlobalKind, Intrinsic,
    Linkage, MdKind, Module, Op,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::Contract;
use super::calls::output_functions;
use super::memory::{GlobalObject, MAX_GLOBALS, Objects, Surveys, Tags, atomic_unit};
use super::ops::{Denormals, REWRITING};
use super::{Approximation, Layout, LoopPromises, Result, Schedule, Side, unsupported};
use crate::smt::term::hash_of;

/// What the name of a global stands for.
#[derive(Clone, Copy)]
pub enum Referent {
    Object(u16),
    /// An alias, or a symbol that may be null or any number. Of these nothing is known but the name, as a hash.
    Unknown(u64),
}

pub struct Subject<'m> {
    pub module: &'m Module,
    pub f: &'m Function,
    pub layout: Layout<'m>,
    pub contract: Contract,
    /// With each loop cut at its header.
    pub schedule: Schedule,
    /// The globals that it can reach.
    pub globals: FxHashMap<Global, Referent>,
    pub addressed_blocks: Vec<Block>,
    /// All flags of its instructions.
    pub flags: Flags,
    pub denormals: Denormals,
}

pub struct Pair<'m> {
    pub source: Subject<'m>,
    pub target: Subject<'m>,
    pub surveys: Surveys,
    pub tags: Tags,
    /// The promises that the target makes of itself and the source does not.
    pub added: Vec<(AttrPlace, AttrKind)>,
    pub is_interprocedural: bool,
    /// Whether the two call other functions for their output.
    pub rewrites_output: bool,
    /// Whether the target has fewer indirect calls.
    pub resolves_calls: bool,
    /// Whether the source has flags that allow rewrites of float arithmetic, and no fence against them.
    pub may_rewrite_floats: bool,
    /// Whether the target converts between kinds of float less often.
    pub narrows_floats: bool,
    /// Whether the target has more loads and stores of vectors.
    pub vectorizes: bool,
    /// Whether the target has fewer stores.
    pub drops_stores: bool,
    /// The width of the widest pointer that either has.
    pub offset_bits: u32,
    /// Whether either has an atomic access that is `unordered`.
    pub has_unordered: bool,
    /// By object number, from 1: the global in each module that has it, and what is known of it.
    globals: Vec<[Option<Global>; 2]>,
    objects: Vec<GlobalObject>,
}

impl<'m> Subject<'m> {
    fn new((module, f): (&'m Module, &'m Function), vscale: u32) -> Result<Self> {
        let (ctx, data) = (&module.ctx, module.ctx.global(f.global));
        if data.as_function().is_some_and(|info| info.prologue.is_some()) {
            return unsupported("prologue data");
        }
        Ok(Self {
            module,
            f,
            layout: Layout { ctx, vscale },
            contract: Contract::new(f.args().len()).with(ctx, &data.attrs)?,
            schedule: Schedule::new(f, &FxHashMap::default())?,
            globals: FxHashMap::default(),
            addressed_blocks: Vec::new(),
            flags: f.all_insts().map(|inst| f.flags(inst)).collect(),
            denormals: Denormals::of(ctx, data.attrs.function),
        })
    }

    pub fn ctx(&self) -> &'m Context {
        &self.module.ctx
    }

    fn vector_accesses(&self) -> usize {
        let (ctx, f) = (self.ctx(), self.f);
        let is_one = |&inst: &rir_ir::Inst| match f.op(inst) {
            Op::Load(_) => ctx.is_vector(f.ty(inst)),
            Op::Store(_) => ctx.is_vector(f.type_of(ctx, f.operand(inst, 0))),
            _ => false,
        };
        f.all_insts().filter(is_one).count()
    }

    fn widest_pointer(&self) -> Option<u32> {
        let (ctx, f) = (self.ctx(), self.f);
        let values = f.all_insts().flat_map(|inst| f.operands(inst).iter().copied().chain([inst.into()]));
        let spaces = values.chain(f.args()).filter_map(|value| ctx.address_space(f.type_of(ctx, value)));
        spaces.map(|space| ctx.layout.index_bits(space)).max()
    }

    /// The globals that it names, and those that their constant contents name. Notes the blocks that those name.
    fn reachable_globals(&mut self) -> Vec<Global> {
        let (ctx, f) = (self.ctx(), self.f);
        let operands = f.all_insts().flat_map(|inst| {
            let operands = f.operands(inst);
            operands.iter().filter(move |&&operand| {
                f.called_function(ctx, inst).is_none()
                    || operand != f.callee(inst)
                    || f.call_args(ctx, inst).contains(&operand)
            })
        });
        let mut work: Vec<Const> = operands.filter_map(|operand| operand.as_const()).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        work.reverse();
        while let Some(constant) = work.pop() {
            match *ctx.const_data(constant) {
                ConstData::Int(_) => {}
                _ if !seen.insert(constant) => {}
                ConstData::Global(global) => {
                    found.push(global);
                    work.extend(constant_contents(ctx, global));
                }
                ConstData::BlockAddress(function, block) if function == f.global => self.addressed_blocks.push(block),
                _ => work.extend(ctx.const_operands(constant)),
            }
        }
        found
    }

    /// What the loop of these instructions promises, by itself or through the function.
    pub fn loop_promises(&self, insts: impl Iterator<Item = rir_ir::Inst>) -> LoopPromises {
        let (own, facts) = (LoopPromises::of(self.ctx(), self.f, insts), &self.contract.function);
        LoopPromises {
            must_progress: own.must_progress || facts.has(AttrKind::MustProgress) || facts.has(AttrKind::WillReturn),
            ..own
        }
    }
}

pub fn constant_contents(ctx: &Context, global: Global) -> Option<Const> {
    let data = ctx.global(global);
    data.definitive_initializer().filter(|_| data.as_variable().is_some_and(|info| info.constant))
}

/// What identifies a global across modules: its name, or its rank among those that have none.
pub fn global_label(ctx: &Context, global: Global) -> String {
    match std::str::from_utf8(ctx.global_name(global)) {
        Ok("") => {
            let unnamed = ctx.globals().into_iter().filter(|&other| ctx.global_name(other).is_empty());
            unnamed.take_while(|&other| other != global).count().to_string()
        }
        Ok(name) => name.to_owned(),
        Err(_) => ctx.global_name(global).escape_ascii().to_string(),
    }
}

/// Whether two constants of different modules hold the same bytes.
fn same_constant(subjects: [&Subject; 2], a: Const, b: Const) -> bool {
    let [left, right] = subjects.map(Subject::ctx);
    let rank = |side: usize, block| subjects[side].addressed_blocks.iter().position(|own| own == block);
    let (mut seen, mut work) = (FxHashSet::default(), vec![(a, b)]);
    let step = |ctx: &Context, op| {
        if let rir_ir::Op::Gep(ty) = op { rir_ir::print::type_text(ctx, ty) } else { op.name().to_owned() }
    };
    while let Some((a, b)) = work.pop() {
        let (x, y) = (left.const_operands(a), right.const_operands(b));
        let same = match (left.const_data(a), right.const_data(b)) {
            (ConstData::Global(a), ConstData::Global(b)) => global_label(left, *a) == global_label(right, *b),
            (ConstData::Expr(a), ConstData::Expr(b)) => step(left, a.op) == step(right, b.op) && a.flags == b.flags,
            (ConstData::Aggregate(_), ConstData::Aggregate(_)) | (ConstData::Splat(_), ConstData::Splat(_)) => true,
            (ConstData::BlockAddress(_, a), ConstData::BlockAddress(_, b)) => rank(0, a) == rank(1, b),
            (a, b) => a == b,
        };
        if !same || x.len() != y.len() || left.alloc_size(left.const_type(a)) != right.alloc_size(right.const_type(b)) {
            return false;
        }
        work.extend(x.iter().copied().zip(y.iter().copied()).filter(|&pair| seen.insert(pair)));
    }
    true
}

impl<'m> Pair<'m> {
    pub fn new(
        source: (&'m Module, &'m Function),
        target: (&'m Module, &'m Function),
        vscale: u32,
        is_interprocedural: bool,
    ) -> Result<Self> {
        let (source, target) = (Subject::new(source, vscale)?, Subject::new(target, vscale)?);
        let (sides, mut tags) = ([(Side::Source, &source), (Side::Target, &target)], Tags::default());
        sides.iter().for_each(|&(side, subject)| tags.add(side, subject.ctx(), subject.f, &subject.schedule));
        let surveys = Surveys::new(sides.map(|(side, subject)| (side, subject.layout, subject.f)), &tags);
        let added = target.contract.added_promises(&source.contract).collect();
        let rewrites_output = output_functions(source.ctx(), source.f) != output_functions(target.ctx(), target.f);
        let indirect = |f: &Function| {
            f.all_insts().filter(|&it| f.op(it).call_site().is_some() && !f.callee(it).is_const()).count()
        };
        let resolves_calls = indirect(target.f) < indirect(source.f);
        let is_fence = |inst| source.f.intrinsic(source.ctx(), inst) == Some(Intrinsic::ArithmeticFence);
        let may_rewrite_floats = source.flags.intersects(REWRITING) && !source.f.all_insts().any(is_fence);
        let has_unordered = [&source, &target]
            .iter()
            .any(|it| it.f.all_insts().any(|inst| atomic_unit(it.ctx(), it.f, inst).is_some()));
        let conversions = |f: &Function| {
            f.all_insts().filter(|&it| matches!(f.op(it), Op::Cast(CastOp::FPExt | CastOp::FPTrunc))).count()
        };
        let narrows_floats = conversions(target.f) < conversions(source.f);
        let [before, after] = [&source, &target].map(Subject::vector_accesses);
        let stores = |f: &Function| f.all_insts().filter(|&inst| matches!(f.op(inst), Op::Store(_))).count();
        let (vectorizes, drops_stores) = (after > before, stores(target.f) < stores(source.f));
        let offset_bits = source.widest_pointer().max(target.widest_pointer()).unwrap_or(64);
        let mut pair = Self {
            source,
            target,
            surveys,
            tags,
            added,
            is_interprocedural,
            rewrites_output,
            resolves_calls,
            may_rewrite_floats,
            narrows_floats,
            vectorizes,
            drops_stores,
            offset_bits,
            has_unordered,
            globals: Vec::new(),
            objects: Vec::new(),
        };
        pair.check_signatures()?;
        pair.number_globals()?;
        pair.objects = pair.globals.iter().map(|&found| pair.describe_global(found)).collect::<Result<_>>()?;
        Ok(pair)
    }

    /// The objects that there are before either side runs.
    pub fn objects(&self) -> Objects {
        let mut objects = Objects::default();
        objects.globals = self.objects.clone();
        objects.null_is_valid = self.source.contract.function.has(AttrKind::NullPointerIsValid);
        objects.tracks_parameters = self.both().iter().any(|subject| subject.contract.restricts_parameters());
        objects
    }

    /// The global that has this object number in the module of one side.
    pub fn global(&self, side: Side, number: u16) -> Option<Global> {
        self.globals[usize::from(number) - 1][side as usize]
    }

    pub fn adds(&self, kind: AttrKind) -> bool {
        self.added.contains(&(AttrPlace::Function, kind))
    }

    pub fn subject(&self, side: Side) -> &Subject<'m> {
        if side == Side::Source { &self.source } else { &self.target }
    }

    pub fn both(&self) -> [&Subject<'m>; 2] {
        [&self.source, &self.target]
    }

    fn check_signatures(&self) -> Result<()> {
        let [before, after] = self.both().map(|subject| {
            let (ctx, f) = (subject.ctx(), subject.f);
            let data = ctx.global(f.global);
            let types = f.args().map(|arg| f.type_of(ctx, arg)).chain([f.return_type(ctx)]);
            let variadic = ctx.as_function(data.value_type).map(|ty| ty.variadic);
            let types = types.map(|ty| subject.layout.scalars(ty)).collect::<Result<Vec<_>>>();
            types.map(|types| (types, variadic, data.as_function().map(|info| info.conv)))
        });
        if before? != after? || !self.source.contract.passes_alike(&self.target.contract) {
            return unsupported("a change of the function's signature");
        }
        let [before, after] = self.both().map(|subject| subject.ctx().layout.text());
        if before != after { unsupported("a change of the data layout") } else { Ok(()) }
    }

    fn number_globals(&mut self) -> Result<()> {
        let mut numbers = FxHashMap::default();
        for (index, subject) in [&mut self.source, &mut self.target].into_iter().enumerate() {
            for global in subject.reachable_globals() {
                let data = subject.ctx().global(global);
                let is_alias = matches!(data.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_));
                if is_alias || data.linkage == Linkage::ExternWeak || data.metadata.has(MdKind::ABSOLUTE_SYMBOL) {
                    subject.globals.insert(global, Referent::Unknown(hash_of(global_label(subject.ctx(), global))));
                    continue;
                }
                let number = *numbers.entry(global_label(subject.ctx(), global)).or_insert_with(|| {
                    self.globals.push([None; 2]);
                    self.globals.len()
                });
                if number > MAX_GLOBALS {
                    return unsupported(format!("more than {MAX_GLOBALS} globals in one function"));
                }
                self.globals[number - 1][index] = Some(global);
                subject.globals.insert(global, Referent::Object(number as u16));
            }
        }
        let unnamed =
            |ctx: &Context| ctx.globals().into_iter().filter(|&global| ctx.global_name(global).is_empty()).count();
        let uses_unnamed =
            |subject: &&Subject| subject.globals.keys().any(|&global| subject.ctx().global_name(global).is_empty());
        if self.both().iter().all(uses_unnamed) && unnamed(self.source.ctx()) != unnamed(self.target.ctx()) {
            return unsupported("a change of the numbered globals");
        }
        Ok(())
    }

    pub fn has_loops(&self) -> bool {
        self.both().iter().any(|subject| !subject.schedule.cycles.is_empty())
    }

    pub fn has_metadata(&self, kind: MdKind) -> bool {
        self.both().iter().any(|subject| subject.f.all_insts().any(|inst| subject.f.metadata(inst).has(kind)))
    }

    pub fn has_memory(&self) -> bool {
        let accesses = |f: &Function, inst| f.op(inst).access().is_some() || f.op(inst).call_site().is_some();
        self.both().iter().any(|subject| subject.f.all_insts().any(|inst| accesses(subject.f, inst)))
    }

    /// A difference that running the two functions does not check.
    pub fn unchecked_difference(&self) -> Option<Approximation> {
        use AttrKind::*;
        let is_checked = |&(place, kind): &(AttrPlace, AttrKind)| match (place, kind) {
            (AttrPlace::Function, NoReturn | Memory | NoUnwind | NoSync | NoRecurse | NoCallback | NoFree) => true,
            (AttrPlace::Function, WillReturn | MustProgress) => self.target.schedule.cycles.is_empty(),
            (AttrPlace::Param(_), Returned | ReadNone | ReadOnly | WriteOnly | Captures | NoFree) => true,
            _ => false,
        };
        let parallel_loops = self.both().map(|subject| {
            subject.f.all_insts().filter(|&inst| subject.loop_promises([inst].into_iter()).is_parallel).count()
        });
        let [before, after] = self.both().map(|subject| {
            let (ctx, f) = (subject.ctx(), subject.f);
            let info = ctx.global(f.global).as_function();
            let personality =
                info.and_then(|info| ctx.as_global(info.personality?)).map(|global| ctx.global_name(global));
            (
                personality.filter(|_| f.all_insts().any(|inst| f.op(inst).is_exception_pad())),
                info.and_then(|info| info.gc).map(|gc| ctx.bytes(gc)),
            )
        });
        if let Some((_, kind)) = self.added.iter().find(|promise| !is_checked(promise)) {
            Some(Approximation::Added(format!("attribute {}", kind.name())))
        } else if !self.source.contract.has_settings_of(&self.target.contract) {
            Some(Approximation::Changed("the function's attributes".to_owned()))
        } else if parallel_loops[1] > parallel_loops[0] {
            Some(Approximation::Added("parallel loop".to_owned()))
        } else {
            let differs = before.0.zip(after.0).is_some_and(|(a, b)| a != b) || before.1 != after.1;
            differs.then(|| Approximation::Changed("the personality or the collector".to_owned()))
        }
    }

    /// Whether passes may know more of a global than that it can hold anything.
    pub fn knows_globals(&self) -> bool {
        let is_known = |subject: &Subject| {
            let each = subject.globals.keys().map(|&global| subject.ctx().global(global));
            each.into_iter()
                .any(|data| data.linkage.is_local() && data.as_variable().is_some_and(|info| !info.constant))
        };
        self.is_interprocedural && self.both().into_iter().any(is_known)
    }

    fn describe_global(&self, found: [Option<Global>; 2]) -> Result<GlobalObject> {
        let index = usize::from(found[0].is_none());
        let (ctx, other_ctx) = (self.both()[index].ctx(), self.both()[1 - index].ctx());
        let own = found[index].expect("one side names it");
        // A side that does not use it may still have changed it.
        let name = ctx.global_name(own);
        let other = found[1 - index].or_else(|| other_ctx.find_global(name).filter(|_| !name.is_empty()));
        let mut object = describe(ctx, own)?;
        let Some(other) = other else { return Ok(object) };
        let twin = describe(other_ctx, other)?;
        let same_contents = match (constant_contents(ctx, own), constant_contents(other_ctx, other)) {
            (Some(a), Some(b)) => same_constant([self.both()[index], self.both()[1 - index]], a, b),
            (a, b) => a.is_none() && b.is_none(),
        };
        let [before, after] = if index == 0 { [object.align, twin.align] } else { [twin.align, object.align] };
        // Only the module that defines a global can align it better.
        let is_realigned = after < before || after > before && !object.size_is_exact;
        if !same_contents || is_realigned || (object.size, object.is_constant) != (twin.size, twin.is_constant) {
            return unsupported(format!("a change of the global @{}", object.name));
        }
        object.align = object.align.max(twin.align);
        Ok(object)
    }
}

fn describe(ctx: &Context, global: Global) -> Result<GlobalObject> {
    let data = ctx.global(global);
    let ty = data.value_type;
    let (size, is_constant, natural) = match &data.kind {
        GlobalKind::Function(_) => {
            (1, true, ctx.layout.function_pointer_align.map(|(align, _)| align).unwrap_or_default())
        }
        GlobalKind::Variable(info) => match ctx.alloc_size(ty) {
            Some(size) if data.definitive_initializer().is_some() => {
                // As code generators lay out large globals.
                let roomy = rir_ir::Align::from_log2(if size.min > 16 { 4 } else { 0 });
                (size.min, info.constant, ctx.preferred_align(ty).max(roomy))
            }
            Some(size) => (size.min, info.constant, ctx.abi_align(ty)),
            None => (0, info.constant, Default::default()),
        },
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => return unsupported("aliases and ifuncs"),
    };
    if u64::BITS - size.leading_zeros() >= ctx.layout.pointer_bits(data.address_space) {
        return unsupported("a global that fills half of the address space");
    }
    let size_is_exact = data.as_function().is_some() || data.definitive_initializer().is_some();
    let (name, align) = (global_label(ctx, global), data.align.unwrap_or(natural));
    Ok(GlobalObject {
        name,
        size,
        size_is_exact,
        align,
        is_constant,
        is_function: data.as_function().is_some(),
        may_be_null: data.address_space != 0,
        may_be_merged: is_constant && data.unnamed_addr == Some(rir_ir::UnnamedAddr::Global),
        has_contents: constant_contents(ctx, global).is_some(),
        contents: None,
    })
}
