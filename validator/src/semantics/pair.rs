//! The two functions, and what can be settled about them before running either.

use rir_ir::{
    AttrKind, Const, ConstData, Context, DomTree, Flags, Function, Global, GlobalKind, Inst, Linkage, Loop, Loops,
    MdKind, Module,
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::Contract;
use super::objects::{GlobalObject, MAX_GLOBALS, Objects};
use super::value::scalars;
use super::world::{Side, World};
use super::{Behaviour, Executor, Result, State, unsupported};
use crate::smt::solve::Budget;
use crate::smt::term::{TRUE, Terms};

const MAX_LOOP_DEPTH: u32 = 32;
/// Flags that allow rewrites instead of changing values.
pub const REWRITING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Looping {
    /// Each loop may go round this many times after the first.
    Unroll(u32),
    /// One arbitrary iteration of each loop.
    Induct,
}

pub struct Subject<'m> {
    pub module: &'m Module,
    pub f: &'m Function,
    pub contract: Contract,
    pub loops: Loops,
    /// All loops, each before those inside it.
    pub loop_order: Vec<Loop>,
    /// The object number of each global that it can reach.
    pub globals: FxHashMap<Global, u16>,
    /// The phis that have a counterpart, by the number that the two share.
    pub paired_phis: FxHashMap<Inst, usize>,
    pub flags: Flags,
}

pub struct Pair<'m> {
    pub source: Subject<'m>,
    pub target: Subject<'m>,
    /// By object number, from 1: the global in each module that has it.
    globals: Vec<[Option<Global>; 2]>,
}

impl<'m> Subject<'m> {
    fn new(module: &'m Module, f: &'m Function) -> Result<Self> {
        let data = module.ctx.global(f.global);
        if data.as_function().is_some_and(|info| info.prefix.or(info.prologue).is_some()) {
            return unsupported("prefix and prologue data");
        }
        let contract = Contract::new(f.args().len()).with(&module.ctx, &data.attrs)?;
        let loops = if f.blocks().nth(1).is_some() { natural_loops(f)? } else { Loops::default() };
        let flags = f.all_insts().map(|inst| f.flags(inst)).collect();
        let (globals, paired_phis) = Default::default();
        Ok(Self { module, f, contract, loop_order: loops.pre_order(), loops, globals, paired_phis, flags })
    }

    pub fn ctx(&self) -> &'m Context {
        &self.module.ctx
    }

    /// The globals that it names, and those that their constant contents name.
    fn reachable_globals(&self) -> Vec<Global> {
        let ctx = self.ctx();
        let operands = self.f.all_insts().flat_map(|inst| {
            let operands = self.f.operands(inst);
            &operands[..operands.len() - usize::from(self.f.called_function(ctx, inst).is_some())]
        });
        let mut work: Vec<Const> = operands.filter_map(|operand| operand.as_const()).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        work.reverse();
        while let Some(constant) = work.pop() {
            if !seen.insert(constant) {
                continue;
            }
            work.extend(ctx.const_operands(constant));
            if let Some(global) = ctx.as_global(constant) {
                found.push(global);
                work.extend(constant_contents(ctx, global));
            }
        }
        found
    }

    fn must_progress(&self) -> bool {
        let ctx = self.ctx();
        let is_mark = |item| {
            ctx.md_items(item).first().and_then(|&name| ctx.md_as_bytes(name?)) == Some(b"llvm.loop.mustprogress")
        };
        let mut marks = self.f.all_insts().filter_map(|inst| self.f.metadata(inst).get(MdKind::LOOP));
        self.contract.function.has(AttrKind::MustProgress)
            || marks.any(|md| ctx.md_items(md).iter().flatten().copied().any(is_mark))
    }

    /// The instructions of the loop at this position.
    pub fn loop_body(&self, index: usize) -> impl Iterator<Item = Inst> {
        self.loops.blocks(self.loop_order[index]).iter().flat_map(|&block| self.f.insts(block))
    }

    /// The values of `denormal-fp-math` and of its variant for `float`.
    pub fn denormal_modes(&self) -> [Option<&'m [u8]>; 2] {
        let attrs = self.ctx().global(self.f.global).attrs.function;
        ["denormal-fp-math", "denormal-fp-math-f32"].map(|key| self.ctx().string_attr(attrs, key))
    }
}

fn natural_loops(f: &Function) -> Result<Loops> {
    let dom = DomTree::new(f);
    let mut seen = FxHashSet::default();
    for block in f.reverse_post_order() {
        seen.insert(block);
        if f.successors(block).any(|next| seen.contains(&next) && !dom.dominates(next, block)) {
            return unsupported("irreducible loops");
        }
    }
    let loops = Loops::new(f, &dom);
    if loops.pre_order().into_iter().any(|own| loops.depth(own) > MAX_LOOP_DEPTH) {
        return unsupported(format!("loops nested more than {MAX_LOOP_DEPTH} deep"));
    }
    Ok(loops)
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
fn same_constant([left, right]: [&Context; 2], a: Const, b: Const) -> bool {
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
    pub fn new(source: (&'m Module, &'m Function), target: (&'m Module, &'m Function)) -> Result<Self> {
        let (source, target) = (Subject::new(source.0, source.1)?, Subject::new(target.0, target.1)?);
        let mut pair = Self { source, target, globals: Vec::new() };
        pair.check_signatures()?;
        pair.number_globals()?;
        if pair.loops_match() {
            pair.pair_phis();
        }
        Ok(pair)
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
            let types = types.map(|ty| scalars(ctx, ty)).collect::<Result<Vec<_>>>();
            types.map(|types| (types, variadic, data.as_function().map(|info| info.conv), subject.denormal_modes()))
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
                let number = *numbers.entry(global_label(subject.ctx(), global)).or_insert_with(|| {
                    self.globals.push([None; 2]);
                    self.globals.len()
                });
                if number > MAX_GLOBALS {
                    return unsupported(format!("more than {MAX_GLOBALS} globals in one function"));
                }
                self.globals[number - 1][index] = Some(global);
                subject.globals.insert(global, number as u16);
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
        self.both().iter().any(|subject| !subject.loop_order.is_empty())
    }

    pub fn loops_match(&self) -> bool {
        let [before, after] = self.both().map(|subject| subject.loop_order.iter().map(|&own| subject.loops.depth(own)));
        self.has_loops() && before.eq(after)
    }

    /// Pairs the phis of matching headers: by name, and the rest in order.
    fn pair_phis(&mut self) {
        let mut count = 0;
        for index in 0..self.source.loop_order.len() {
            let [mut before, mut after] = self.both().map(|subject| {
                let (ctx, f) = (subject.ctx(), subject.f);
                let phis = f.phis(subject.loops.header(subject.loop_order[index]));
                phis.map(|phi| (phi, ctx.bytes(f.name(phi)), scalars(ctx, f.ty(phi)))).collect::<Vec<_>>()
            });
            for by_name in [true, false] {
                before.retain(|(own, name, ty)| {
                    let fits =
                        |other: &(Inst, &[u8], _)| other.2 == *ty && (!by_name || other.1 == *name && !name.is_empty());
                    let Some(position) = after.iter().position(fits) else { return true };
                    self.source.paired_phis.insert(*own, count);
                    self.target.paired_phis.insert(after.remove(position).0, count);
                    count += 1;
                    false
                });
            }
        }
    }

    /// A promise that the target adds and that running it does not check.
    pub fn unchecked_promise(&self, target: &Behaviour) -> Option<String> {
        use AttrKind::*;
        let is_checked = |kind| match kind {
            NoReturn | Returned => true,
            Memory | ReadNone | ReadOnly | WriteOnly | NoUnwind | NoSync | NoRecurse | NoCallback => !target.calls_out,
            WillReturn | MustProgress => !target.calls_out && self.target.loop_order.is_empty(),
            _ => false,
        };
        let added = (self.target.flags - self.source.flags) & REWRITING;
        if let Some(kind) = self.target.contract.added_promises(&self.source.contract).find(|&kind| !is_checked(kind)) {
            Some(format!("the attribute {} that the target adds", kind.name()))
        } else if !self.target.loop_order.is_empty() && self.target.must_progress() && !self.source.must_progress() {
            Some("the mustprogress that the target adds".to_owned())
        } else {
            (!added.is_empty()).then(|| "the fast-math flags that the target adds".to_owned())
        }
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
            (Some(a), Some(b)) => same_constant([ctx, other_ctx], a, b),
            (a, b) => a.is_none() && b.is_none(),
        };
        if !same_contents || (object.size, object.is_constant) != (twin.size, twin.is_constant) {
            return unsupported(format!("a change of the global @{}", object.name));
        }
        object.align = object.align.max(twin.align);
        Ok(object)
    }

    /// Runs both functions in one world: the source's behaviour, then the target's.
    pub fn run<'t>(
        &self,
        t: &'t Terms,
        looping: Looping,
        with_undef: bool,
        budget: &'t Budget,
    ) -> Result<(World<'t>, [Behaviour; 2])> {
        let mut objects = Objects::default();
        objects.globals = self.globals.iter().map(|&found| self.describe_global(found)).collect::<Result<_>>()?;
        objects.null_is_valid = self.source.contract.function.has(AttrKind::NullPointerIsValid);
        let mut world =
            World::new(t, budget, objects, self.both().iter().any(|subject| subject.contract.restricts_parameters()));
        let inexact = world.objects.globals.iter().find(|global| !global.size_is_exact && global.size > 0);
        if let Some(larger) = inexact.map(|global| world.may_be_larger(global)) {
            world.doubt(larger, "the true size of a declared global");
        }
        let mut run = |side, looping| Executor::new(&mut world, self, side, looping, with_undef).run();
        // The target goes first, so that the source can place its locals as the target did. It may go
        // round once more, since a rotated or peeled loop is an iteration ahead of its counterpart.
        let target =
            run(Side::Target, if let Looping::Unroll(count) = looping { Looping::Unroll(count + 1) } else { looping })?;
        let source = run(Side::Source, looping)?;
        Ok((world, [source, target]))
    }
}

fn describe(ctx: &Context, global: Global) -> Result<GlobalObject> {
    let data = ctx.global(global);
    if data.linkage == Linkage::ExternWeak || data.metadata.has(MdKind::ABSOLUTE_SYMBOL) {
        return unsupported("the address of a weak or absolute symbol");
    }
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
        contents: None,
    })
}

impl<'w, 'a> Executor<'w, 'a> {
    fn new(w: &'w mut World<'a>, pair: &'w Pair<'w>, side: Side, looping: Looping, with_undef: bool) -> Self {
        let (t, subject) = (w.t, pair.subject(side));
        let events = t.zero(32);
        let state = State {
            path: Vec::new(),
            guard: TRUE,
            memory: Default::default(),
            events,
            event_range: (0, 0),
            escaped: Vec::new(),
        };
        Self {
            t,
            w,
            pair,
            subject,
            ctx: subject.ctx(),
            f: subject.f,
            side,
            looping,
            with_undef,
            state,
            inst: None,
            mark: 0,
            args: Vec::new(),
            values: FxHashMap::default(),
            pending: FxHashMap::default(),
            returns: Vec::new(),
            exits: vec![0; MAX_LOOP_DEPTH as usize + 1],
            fuel: if t.is_interpreting() { 400 } else { 130 } * if side == Side::Target { 2 } else { 1 },
            allocations: FxHashMap::default(),
            stashed: Vec::new(),
            lasting: Vec::new(),
            accesses: Vec::new(),
            out: Behaviour::default(),
        }
    }
}
