//! The globals of the two modules as objects, and what a run may assume of their contents.
//!
//! Namesakes are one object. A constant holds its initializer, and any other variable is an input. But a pass that sees
//! the whole module knows what an internal variable can hold, so for such a pass it starts at its initializer, and
//! only a callee that is given its address changes it.

use std::cell::{OnceCell, RefCell};

use rir_ir::print::Printer;
use rir_ir::{Const, Context, Function, Global, GlobalData, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Class, Fill, Instance, Object, ObjectId, Objects};
use super::random::{mix, mix_bytes};
use super::{Side, Stop};

/// A global on each side that has it.
pub type Namesakes = [Option<Global>; 2];

pub struct Globals<'m> {
    pub modules: [&'m Module; 2],
    pub pointer_bits: u32,
    pub interprocedural: bool,
    ids: FxHashMap<(Side, Global), ObjectId>,
    namesakes: Vec<Namesakes>,
    /// The globals that the target loads from.
    read_by_target: OnceCell<FxHashSet<Global>>,
    called_alike: RefCell<FxHashMap<String, bool>>,
}

impl<'m> Globals<'m> {
    pub fn new(modules: [&'m Module; 2], interprocedural: bool) -> Self {
        let pointer_bits = modules[0].ctx.layout.pointer_bits(0);
        let (ids, namesakes, read_by_target, called_alike) = Default::default();
        Self { modules, pointer_bits, interprocedural, ids, namesakes, read_by_target, called_alike }
    }

    pub fn ctx(&self, side: Side) -> &'m Context {
        &self.modules[side as usize].ctx
    }

    /// The global of the other module that has the same name; for one without a name, the same position and type.
    pub fn namesake(&self, side: Side, global: Global) -> Option<Global> {
        let (own, other) = (self.ctx(side), self.ctx(side.other()));
        if !own.global_name(global).is_empty() {
            return other.find_global(own.global_name(global));
        }
        let unnamed = |ctx: &Context| -> Vec<Global> {
            ctx.globals().into_iter().filter(|&global| ctx.global_name(global).is_empty()).collect()
        };
        let (ours, theirs) = (unnamed(own), unnamed(other));
        let position = ours.iter().position(|&own| own == global).filter(|_| ours.len() == theirs.len())?;
        Some(theirs[position])
    }

    pub fn of(&self, id: ObjectId, side: Side) -> Option<Global> {
        self.namesakes[id.global()?][side as usize]
    }

    pub fn data(&self, id: ObjectId, side: Side) -> Option<&'m GlobalData> {
        Some(self.ctx(side).global(self.of(id, side)?))
    }

    /// The object of a function or a variable.
    pub fn object(&mut self, objects: &mut Objects, side: Side, global: Global) -> Result<ObjectId, Stop> {
        if let Some(&id) = self.ids.get(&(side, global)) {
            return Ok(id);
        }
        let mut both = [self.namesake(side, global); 2];
        both[side as usize] = Some(global);
        let home = mix(mix_bytes(self.ctx(side).global_name(global)), self.namesakes.len() as u64);
        let id = objects.add(self.describe(both, home, objects.max_size()))?;
        self.namesakes.push(both);
        for side in Side::BOTH {
            self.ids.extend(both[side as usize].map(|global| ((side, global), id)));
        }
        Ok(id)
    }

    fn describe(&self, both: Namesakes, home: u64, far: i64) -> Object {
        let data = Side::BOTH.map(|side| both[side as usize].map(|global| self.ctx(side).global(global)));
        let is_constant = |data: &GlobalData| data.as_variable().is_some_and(|variable| variable.constant);
        let is_internal = data.iter().flatten().any(|data| data.linkage.is_local());
        let is_tracked = self.interprocedural && is_internal;
        let is_one_sided = data.iter().any(Option::is_none);
        // A pass may have run the constructors, and put what they store into the initializers.
        let is_constructed = self.ctx(Side::Source).find_global("llvm.global_ctors").is_some();
        let source_is_fixed = data[0].is_some_and(|data| is_constant(data) && data.definitive_initializer().is_some());
        let instance = |side: Side| {
            let (Some(global), Some(data)) = (both[side as usize], data[side as usize]) else {
                return Instance::new(0..0, 1, Fill::Unsure);
            };
            let ctx = self.ctx(side);
            let has_initializer = data.definitive_initializer().is_some();
            let fill = if has_initializer && is_constant(data) && (source_is_fixed || is_one_sided) {
                Fill::Initializer
            } else if is_tracked {
                if has_initializer && !is_constructed { Fill::Initializer } else { Fill::Unsure }
            } else if is_one_sided && side == Side::Target || source_is_fixed {
                Fill::Unsure
            } else {
                Fill::Inputs(home)
            };
            let size = ctx.alloc_size(data.value_type).and_then(|size| size.fixed());
            let size = match size {
                _ if data.as_function().is_some() => 0,
                Some(size) if !data.is_declaration() => size.min(i64::MAX as u64) as i64,
                _ => far,
            };
            let align = ctx.global_alignment(global).bytes();
            Instance { constant: is_constant(data), ..Instance::new(0..size, align, fill) }
        };
        let is_bare_function = |data: &GlobalData| {
            data.as_function().is_some() && data.is_declaration() && data.attrs == Default::default()
        };
        let can_merge = |data: &&GlobalData| {
            (is_constant(data) || data.as_function().is_some())
                && !data.is_declaration()
                && (data.unnamed_addr.is_some() || data.linkage.is_local())
        };
        Object {
            sides: Side::BOTH.map(instance),
            floats: is_tracked || is_one_sided && is_internal || data.iter().flatten().any(can_merge),
            exposed: !is_tracked
                && (!is_one_sided || !is_internal && (data[0].is_some() || data[1].is_some_and(is_bare_function))),
            ..Object::new(Class::Global, home, instance(Side::Source))
        }
    }

    /// Whether what the target leaves in an internal variable can be held against the source: the two modules lay it
    /// out alike, and the target still reads it.
    pub fn is_state(&self, objects: &Objects, id: ObjectId) -> bool {
        let (Some(_), Some(target)) = (self.of(id, Side::Source), self.of(id, Side::Target)) else { return false };
        let [ours, theirs] = &objects[id].sides;
        let types = Side::BOTH.map(|side| self.data(id, side).map(|data| self.ctx(side).scalar_bits(data.value_type)));
        ours.bounds == theirs.bounds
            && types[0] == types[1]
            && self.read_by_target.get_or_init(|| loaded_globals(self.modules[1])).contains(&target)
    }

    /// Whether the two sides have equally many calls of a function, in all that a run may execute.
    pub fn is_called_alike(&self, name: &str, subjects: [&Function; 2]) -> bool {
        let count = |side: usize, functions: &[Function]| {
            let ctx = &self.modules[side].ctx;
            let callee = ctx.find_global(name);
            let calls = |f: &Function| {
                f.all_insts().filter(|&inst| callee.is_some() && f.called_function(ctx, inst) == callee).count()
            };
            functions.iter().map(calls).sum::<usize>()
        };
        *self.called_alike.borrow_mut().entry(name.to_owned()).or_insert_with(|| {
            let [ours, theirs] = [0, 1].map(|side| {
                let others = if self.interprocedural { &self.modules[side].functions[..] } else { &[] };
                (count(side, std::slice::from_ref(subjects[side])), count(side, others))
            });
            ours == theirs
        })
    }

    /// Whether a function has other attributes than its namesake.
    pub fn is_redeclared(&self, side: Side, global: Global) -> bool {
        let text = |side: Side, global: Global| {
            let (mut printer, attrs) = (Printer::new(self.ctx(side)), &self.ctx(side).global(global).attrs);
            for &set in [attrs.function, attrs.ret].iter().chain(attrs.params()) {
                printer.attr_set(set).put(",");
            }
            printer.out
        };
        self.namesake(side, global).is_some_and(|twin| text(side, global) != text(side.other(), twin))
    }

    /// The functions to start runs from so as to reach `f`: itself, unless a pass may have used what its callers pass.
    pub fn entries(&self, pair: [&'m Function; 2]) -> Vec<[&'m Function; 2]> {
        const MAX_ENTRIES: usize = 8;
        let (module, ctx) = (self.modules[0], self.ctx(Side::Source));
        let is_internal = |f: &Function| ctx.global(f.global).linkage.is_local();
        if !self.interprocedural || !is_internal(pair[0]) || std::ptr::eq(self.modules[0], self.modules[1]) {
            return vec![pair];
        }
        let mut callers: FxHashMap<Global, Vec<&Function>> = FxHashMap::default();
        let mut in_tables = FxHashSet::default();
        for f in &module.functions {
            for inst in f.all_insts() {
                for constant in f.operands(inst).iter().filter_map(|operand| operand.as_const()) {
                    each_global(ctx, constant, &mut |global| callers.entry(global).or_default().push(f));
                }
            }
        }
        for global in ctx.globals().into_iter().map(|global| ctx.global(global)) {
            for constant in global.constants().filter(|_| !global.linkage.is_local()) {
                each_global(ctx, constant, &mut |global| _ = in_tables.insert(global));
            }
        }
        let (mut entries, mut work, mut seen) = (Vec::new(), vec![pair[0]], FxHashSet::default());
        while let Some(f) = work.pop().filter(|_| entries.len() < MAX_ENTRIES) {
            if !seen.insert(f.global) {
                continue;
            }
            if is_internal(f) && !in_tables.contains(&f.global) {
                work.extend(callers.get(&f.global).into_iter().flatten());
            } else if let Some(twin) = self.namesake(Side::Source, f.global).and_then(|twin| self.modules[1].body(twin))
            {
                entries.push([f, twin]);
            }
        }
        entries
    }
}

fn each_global(ctx: &Context, constant: Const, visit: &mut impl FnMut(Global)) {
    match ctx.as_global(constant) {
        Some(global) => visit(global),
        None => ctx.const_operands(constant).iter().for_each(|&part| each_global(ctx, part, visit)),
    }
}

/// The globals that a load reads, directly or at an offset.
fn loaded_globals(module: &Module) -> FxHashSet<Global> {
    let mut found = FxHashSet::default();
    for f in &module.functions {
        for load in f.all_insts().filter(|&inst| matches!(f.op(inst), Op::Load(_))) {
            let mut pointer = f.operand(load, 0);
            // Unreachable code may hold a cycle.
            for _ in 0..8 {
                match pointer {
                    Value::Inst(inst) if matches!(f.op(inst), Op::Gep(_)) => pointer = f.operand(inst, 0),
                    _ => break,
                }
            }
            if let Some(constant) = pointer.as_const() {
                each_global(&module.ctx, constant, &mut |global| _ = found.insert(global));
            }
        }
    }
    found
}
