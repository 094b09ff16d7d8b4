//! Functions compiled for running: a row of steps over registers, with phis as moves on the edges.
//!
//! Every value and constant of a function has registers of its own in one file for the side, so starting a run or a
//! call copies nothing.

use std::ops::Range;
use std::rc::Rc;

use rir_ir::{
    Access, Attr, AttrKind, AttrPlace, BinOp, Block, Captures, CastOp, Const, Context, DomTree, Flags, FloatPred,
    Function, GepStep, Global, Inst, IntPred, Intrinsic, Loops, MdKind, Module, Op, POISON_LANE, RmwOp, Type, Value,
};
use rustc_hash::FxHashMap;

use super::Side;
use super::aliasing::{Tag, Tags};
use super::contract::{Contract, Promises};
use super::lane::{Lane, MAX_WIDTH, Scalar, signed};
use super::memory::Byte;
use super::objects::ObjectId;
use super::types::Shape;
use super::world::World;

/// The index of a value's first register.
pub type Slot = usize;

pub struct Step {
    pub action: Action,
    pub result: Slot,
    /// The first operands.
    pub operands: [Slot; 3],
    /// Of the result.
    pub lanes: usize,
    /// The type of the first operand's lanes.
    pub scalar: Scalar,
    pub flags: Flags,
    pub inst: Inst,
    /// Whether the other side has no instruction like it.
    pub is_changed: bool,
}

pub enum Action {
    Binary(BinOp),
    Compare(IntPred),
    FloatBinary(BinOp),
    FloatCompare(FloatPred),
    Negate,
    Cast(CastOp, Scalar),
    /// A `bitcast` from this many lanes.
    Reinterpret(usize, Scalar),
    /// The result's scalar, and whether each lane has its own condition.
    Select(Scalar, bool),
    Freeze(Rc<Shape>),
    /// Copies these registers: shuffles, and members of aggregates.
    Gather(Box<[Slot]>),
    /// The vector has this many lanes.
    Extract(usize),
    Insert,
    Offset(Box<Offset>),
    Alloca {
        size: u64,
        align: u64,
        starts_dead: bool,
    },
    Load(Box<Transfer>),
    Store(Box<Transfer>),
    Modify(RmwOp, Box<Transfer>),
    Exchange(Box<Transfer>),
    Call(Box<Call>),
    LandingPad(Rc<Shape>),
    Fence,
    /// `va_arg`
    NextArgument(Scalar),
    Jump(usize),
    /// The edge for true; the next is for false.
    Branch(usize),
    /// The default edge, and the value of each edge after it.
    Switch(usize, Box<[u128]>),
    Return(usize),
    Resume,
    Unreachable,
    Unsupported,
}

pub struct Offset {
    pub base_is_vector: bool,
    pub terms: Vec<Term>,
    pub null_is_valid: bool,
}

pub struct Term {
    pub index: Slot,
    pub is_vector: bool,
    pub width: u32,
    pub stride: u64,
}

/// A load or a store.
pub struct Transfer {
    pub shape: Rc<Shape>,
    /// For a vector whose lanes do not start at bytes, the integer that it is in memory.
    pub packed: Option<Scalar>,
    pub access: Access,
    pub tag: Tag,
    pub promises: Option<Promises>,
    pub is_invariant: bool,
}

pub struct Call {
    pub callee: Slot,
    pub args: Vec<(Slot, Rc<Shape>)>,
    pub result: Rc<Shape>,
    /// For an `invoke`, the normal edge; the next is for unwinding.
    pub edges: Option<usize>,
    pub tag: Tag,
    /// The registers of each operand bundle.
    pub bundles: Vec<Vec<Slot>>,
}

pub struct Edge {
    pub from: Block,
    pub to: Block,
    pub pc: usize,
    /// Into which register, from which.
    pub moves: Box<[(Slot, Slot)]>,
    /// The phis that have fast-math flags.
    pub flagged: Box<[(Slot, Scalar, Flags)]>,
    pub is_back: bool,
    pub must_progress: bool,
    /// The number of the loop whose header it leads to.
    pub header_of: Option<usize>,
    /// The number of the loop that it stays in, where another edge of the same branch leaves.
    pub stays_in: Option<usize>,
}

pub struct Body<'m> {
    pub id: u32,
    pub f: &'m Function,
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    /// The number of its first edge among all of the side.
    pub first_edge: usize,
    pub params: Vec<(Slot, Rc<Shape>)>,
    /// The registers of its parameters and instructions.
    pub registers: Range<Slot>,
    pub slots: FxHashMap<Value, Slot>,
    /// Whether its attributes loosen the meaning of float operations.
    pub has_loose_floats: bool,
    pub null_is_valid: bool,
    pub has_loop: bool,
    /// The count of fences and `cmpxchg`s, which other atomic operations are lowered to.
    pub expansions: usize,
}

pub struct Program<'m> {
    pub side: Side,
    pub ctx: &'m Context,
    pub big_endian: bool,
    pub vscale: u32,
    pub uses_vscale: bool,
    pub registers: Vec<Lane>,
    pub edge_count: usize,
    pub tags: Tags,
    pub shapes: FxHashMap<Type, Option<Rc<Shape>>>,
    pub initial_words: FxHashMap<(ObjectId, i64), [Byte; 8]>,
    /// By the body, the call, and the function that it turns out to call.
    pub contracts: FxHashMap<(u32, Inst, Option<Global>), Rc<Contract<'m>>>,
    bodies: FxHashMap<Global, Option<Rc<Body<'m>>>>,
    constants: FxHashMap<Const, Slot>,
}

impl<'m> Program<'m> {
    pub fn new(side: Side, ctx: &'m Context, vscale: u32) -> Self {
        Self {
            side,
            ctx,
            big_endian: ctx.layout.big_endian,
            vscale,
            uses_vscale: false,
            // Register 0 is for operands that are absent, and for the poison lanes of shuffles.
            registers: vec![Lane::POISON],
            edge_count: 0,
            tags: Tags::default(),
            shapes: FxHashMap::default(),
            initial_words: FxHashMap::default(),
            contracts: FxHashMap::default(),
            bodies: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    /// `None` if runs cannot hold its parameters.
    pub fn body(&mut self, w: &mut World<'m>, f: &'m Function) -> Option<Rc<Body<'m>>> {
        self.compile(w, f, &|_| false)
    }

    pub fn compile(
        &mut self,
        w: &mut World<'m>,
        f: &'m Function,
        is_changed: &dyn Fn(Inst) -> bool,
    ) -> Option<Rc<Body<'m>>> {
        if let Some(body) = self.bodies.get(&f.global) {
            return body.clone();
        }
        let compiler = Compiler { program: self, w, f, slots: FxHashMap::default(), edges: Vec::new() };
        let body = compiler.body(is_changed).map(Rc::new);
        self.bodies.insert(f.global, body.clone());
        body
    }

    fn reserve(&mut self, lanes: usize) -> Slot {
        self.registers.resize(self.registers.len() + lanes, Lane::UNSURE);
        self.registers.len() - lanes
    }
}

/// If not, a pass may have lowered it to accesses that depend on the target.
fn has_va_arg(module: &Module) -> bool {
    module.functions.iter().any(|f| f.all_insts().any(|inst| f.op(inst) == Op::VaArg))
}

struct Compiler<'a, 'm> {
    program: &'a mut Program<'m>,
    w: &'a mut World<'m>,
    f: &'m Function,
    slots: FxHashMap<Value, Slot>,
    edges: Vec<Edge>,
}

impl<'m> Compiler<'_, 'm> {
    fn body(mut self, is_changed: &dyn Fn(Inst) -> bool) -> Option<Body<'m>> {
        let (f, ctx) = (self.f, self.program.ctx);
        let blocks = f.reverse_post_order();
        let insts = || blocks.iter().flat_map(|&block| f.insts(block));
        let first_register = self.program.registers.len();
        self.slots.reserve(f.inst_capacity());
        for value in f.args().chain(insts().map(Value::Inst)) {
            if let Some(shape) = self.shape_of(value) {
                self.slots.insert(value, self.program.reserve(shape.parts.len()));
            }
        }
        let registers = first_register..self.program.registers.len();
        let params = f.args().map(|arg| self.operand(arg)).collect::<Option<_>>()?;
        let (mut steps, mut starts) = (Vec::with_capacity(f.inst_capacity()), FxHashMap::default());
        for &block in &blocks {
            starts.insert(block, steps.len());
            for inst in f.insts(block).filter(|&inst| f.op(inst) != Op::Phi) {
                let (action, scalar) = (Action::Unsupported, Scalar::Int(1));
                let mut step = Step {
                    action,
                    result: 0,
                    operands: [0; 3],
                    lanes: 0,
                    scalar,
                    flags: f.flags(inst),
                    inst,
                    is_changed: is_changed(inst),
                };
                step.action = self.action(&mut step).unwrap_or(Action::Unsupported);
                steps.push(step);
            }
        }
        for edge in &mut self.edges {
            edge.pc = starts[&edge.to];
            edge.is_back = edge.pc <= starts[&edge.from];
        }
        let has_loop = self.edges.iter().any(|edge| edge.is_back);
        if has_loop {
            self.number_loops();
        }
        let first_edge = self.program.edge_count;
        self.program.edge_count += self.edges.len();
        let attrs = ctx.global(f.global).attrs.function;
        Some(Body {
            id: self.program.bodies.len() as u32,
            f,
            expansions: steps.iter().filter(|step| matches!(step.action, Action::Fence | Action::Exchange(_))).count(),
            steps,
            has_loop,
            edges: self.edges,
            first_edge,
            params,
            registers,
            slots: self.slots,
            has_loose_floats: super::floats::are_loose(ctx, attrs),
            null_is_valid: ctx.has_attr(attrs, AttrKind::NullPointerIsValid),
        })
    }

    fn number_loops(&mut self) {
        const MAX_DEPTH: u32 = 64;
        let Some(loops) = Loops::up_to_depth(self.f, &DomTree::new(self.f), MAX_DEPTH) else { return };
        let numbers: FxHashMap<_, usize> = loops.pre_order().into_iter().zip(0..).collect();
        for edges in self.edges.chunk_by_mut(|a, b| a.from == b.from) {
            let around =
                loops.loop_of(edges[0].from).filter(|&own| edges.iter().any(|edge| !loops.contains(own, edge.to)));
            for edge in edges {
                edge.header_of = loops.loop_of(edge.to).filter(|_| loops.is_header(edge.to)).map(|own| numbers[&own]);
                edge.stays_in = around.filter(|&own| loops.contains(own, edge.to)).map(|own| numbers[&own]);
            }
        }
    }

    fn shape_of(&mut self, value: Value) -> Option<Rc<Shape>> {
        self.program.shape(self.f.type_of(self.program.ctx, value))
    }

    fn slot(&mut self, value: Value) -> Option<Slot> {
        let Value::Const(constant) = value else { return self.slots.get(&value).copied() };
        if let Some(&slot) = self.program.constants.get(&constant) {
            return Some(slot);
        }
        self.shape_of(value)?;
        let mut lanes = Vec::new();
        self.program.constant(self.w, constant, &mut lanes);
        if let [lane] = lanes[..]
            && let Some(width) = self.program.ctx.as_int(constant).map(|value| value.width())
        {
            self.w.inputs.constants.push(signed(lane.bits, width) as u64);
        }
        let slot = self.program.registers.len();
        self.program.registers.extend(lanes);
        self.program.constants.insert(constant, slot);
        Some(slot)
    }

    fn operand(&mut self, value: Value) -> Option<(Slot, Rc<Shape>)> {
        Some((self.slot(value)?, self.shape_of(value)?))
    }

    /// Adds the edges out of a terminator, and gives the number of the first.
    fn edges(&mut self, terminator: Inst) -> usize {
        let (f, ctx, first) = (self.f, self.program.ctx, self.edges.len());
        let from = f.block_of(terminator);
        let properties = f.metadata(terminator).get(MdKind::LOOP).map_or(&[][..], |id| ctx.md_items(id));
        let must_progress = properties.iter().flatten().any(|&property| {
            let name = ctx.md_items(property).first().copied().flatten();
            name.and_then(|name| ctx.md_as_bytes(name)) == Some(b"llvm.loop.mustprogress")
        });
        for to in f.successors(from) {
            let (mut moves, mut flagged) = (Vec::new(), Vec::new());
            for phi in f.phis(to) {
                let value = f.incoming_value(phi, from).and_then(|value| self.slot(value));
                let (Some((into, shape)), Some(value)) = (self.operand(phi.into()), value) else { continue };
                for (lane, part) in shape.parts.iter().enumerate() {
                    moves.push((into + lane, value + lane));
                    flagged.extend((!f.flags(phi).is_empty()).then_some((into + lane, part.scalar, f.flags(phi))));
                }
            }
            let (moves, flagged) = (moves.into(), flagged.into());
            self.edges.push(Edge {
                from,
                to,
                pc: 0,
                moves,
                flagged,
                is_back: false,
                must_progress,
                header_of: None,
                stays_in: None,
            });
        }
        first
    }

    fn action(&mut self, step: &mut Step) -> Option<Action> {
        let (f, ctx, inst) = (self.f, self.program.ctx, step.inst);
        let (result, shape) = self.operand(inst.into())?;
        (step.result, step.lanes) = (result, shape.parts.len());
        if self.program.side == Side::Source && self.may_capture_parameter(inst) {
            return None;
        }
        if f.op(inst).call_site().is_some() {
            return self.call(inst, shape);
        }
        let (operands, mut first) = (f.operands(inst), None);
        for (index, &operand) in operands.iter().enumerate().take(3).filter(|(_, value)| value.as_block().is_none()) {
            step.operands[index] = self.slot(operand)?;
            if index == 0 {
                first = self.shape_of(operand);
            }
        }
        let first_lanes = first.as_ref().map_or(0, |shape| shape.parts.len());
        step.scalar = first.as_ref().and_then(|shape| shape.parts.first()).map_or(step.scalar, |part| part.scalar);
        let scalar = shape.parts.first().map_or(step.scalar, |part| part.scalar);
        let [a, b, _] = step.operands;
        if f.metadata(inst).has(MdKind::FPMATH) {
            step.flags |= Flags::AFN;
        }
        Some(match f.op(inst) {
            Op::Bin(op) if op.is_float() => Action::FloatBinary(op),
            Op::Bin(op) => Action::Binary(op),
            Op::FNeg => Action::Negate,
            Op::Cast(CastOp::BitCast) => Action::Reinterpret(first_lanes, scalar),
            Op::Cast(op) => Action::Cast(op, scalar),
            Op::ICmp(pred) => Action::Compare(pred),
            Op::FCmp(pred) => Action::FloatCompare(pred),
            Op::Select => Action::Select(scalar, ctx.is_vector(f.type_of(ctx, operands[0]))),
            Op::Freeze => Action::Freeze(shape),
            Op::Gep(source) => Action::Offset(Box::new(self.offset(source, inst)?)),
            Op::ExtractElement => Action::Extract(first_lanes),
            Op::InsertElement => Action::Insert,
            Op::ShuffleVector(mask) => {
                let mask = ctx.indices(mask);
                let pick = |lane: usize| match mask[lane % mask.len()] {
                    POISON_LANE => 0,
                    index if (index as usize) < first_lanes => a + index as usize,
                    index => b + index as usize - first_lanes,
                };
                Action::Gather((0..step.lanes).map(pick).collect())
            }
            Op::ExtractValue(path) => {
                let start = a + self.lanes_before(f.type_of(ctx, operands[0]), ctx.indices(path))?;
                Action::Gather((start..start + step.lanes).collect())
            }
            Op::InsertValue(path) => {
                let start = self.lanes_before(f.ty(inst), ctx.indices(path))?;
                let member = start..start + self.shape_of(operands[1])?.parts.len();
                Action::Gather(
                    (0..step.lanes)
                        .map(|lane| if member.contains(&lane) { b + lane - start } else { a + lane })
                        .collect(),
                )
            }
            Op::Alloca { ty, align, inalloca: false, swifterror: false } => Action::Alloca {
                size: self.program.bytes(ctx.alloc_size(ty)?),
                align: align.bytes(),
                starts_dead: f.users(inst).any(|user| f.intrinsic(ctx, user) == Some(Intrinsic::LifetimeStart)),
            },
            Op::Load(access) => Action::Load(self.transfer(inst, shape, access)?),
            Op::Store(access) => Action::Store(self.transfer(inst, first?, access)?),
            Op::AtomicRmw(op, access) if step.lanes == 1 => Action::Modify(op, self.transfer(inst, shape, access)?),
            Op::CmpXchg { access, weak: false, .. } => {
                let shape = self.shape_of(operands[1])?;
                Action::Exchange(self.transfer(inst, shape, access)?)
            }
            Op::VaArg if step.lanes == 1 && self.w.globals.modules.iter().all(|module| has_va_arg(module)) => {
                Action::NextArgument(scalar)
            }
            Op::Fence { .. } => Action::Fence,
            Op::LandingPad { .. } => Action::LandingPad(shape),
            Op::Ret => Action::Return(first_lanes),
            Op::Br => Action::Jump(self.edges(inst)),
            Op::CondBr => Action::Branch(self.edges(inst)),
            Op::Switch => {
                let cases = f.switch_cases(inst).map(|(value, _)| ctx.as_int(value)?.to_u128());
                Action::Switch(self.edges(inst), cases.collect::<Option<_>>()?)
            }
            Op::Resume => Action::Resume,
            Op::Unreachable => Action::Unreachable,
            _ => return None,
        })
    }

    /// Whether it hands a `captures(none)` parameter to what may capture it, so that the promise may be broken unseen.
    fn may_capture_parameter(&self, inst: Inst) -> bool {
        let (f, ctx) = (self.f, self.program.ctx);
        let is_kept = |value: &Value| matches!(*value, Value::Arg(index) if ctx.attr(f.attrs(ctx, AttrPlace::Param(index as usize)), AttrKind::Captures) == Some(&Attr::Captures(Captures::NONE)));
        let is_open = |position| {
            !f.call_has_attr(ctx, inst, AttrPlace::Param(position), AttrKind::Captures)
                && !f.call_has_attr(ctx, inst, AttrPlace::Param(position), AttrKind::ByVal)
        };
        match f.op(inst) {
            Op::Cast(CastOp::PtrToInt) => is_kept(&f.operand(inst, 0)),
            _ => f.call_args(ctx, inst).iter().enumerate().any(|(position, arg)| {
                is_kept(arg) && is_open(position) && !f.call_has_attr(ctx, inst, AttrPlace::Function, AttrKind::Memory)
            }),
        }
    }

    /// How many lanes of an aggregate come before the member at `path`.
    fn lanes_before(&mut self, mut ty: Type, path: &[u32]) -> Option<usize> {
        let (ctx, mut lanes) = (self.program.ctx, 0);
        for &index in path {
            for earlier in 0..index {
                lanes += self.program.shape(ctx.member_type(ty, earlier.into())?)?.parts.len();
            }
            ty = ctx.member_type(ty, index.into())?;
        }
        Some(lanes)
    }

    fn offset(&mut self, source: Type, inst: Inst) -> Option<Offset> {
        let (f, ctx) = (self.f, self.program.ctx);
        let (&base, indices) = f.operands(inst).split_first()?;
        let mut terms = Vec::new();
        for (step, &index) in ctx.gep_steps(source, indices)?.into_iter().zip(indices) {
            let (index, stride) = match step {
                GepStep::Field { offset, .. } => (ctx.small_int(Type::I8, 1).into(), offset),
                GepStep::Element { stride, .. } => (index, stride),
            };
            let (ty, stride) = (f.type_of(ctx, index), self.program.bytes(stride));
            let is_constant = index.as_const().and_then(|index| ctx.as_int(index));
            if !is_constant.is_some_and(|index| index.is_zero() || stride == 0) {
                let (is_vector, width) = (ctx.is_vector(ty), ctx.scalar_bits(ty));
                terms.push(Term { index: self.slot(index)?, is_vector, width, stride });
            }
        }
        let null_is_valid = ctx.address_space(f.ty(inst)) != Some(0);
        Some(Offset { base_is_vector: ctx.is_vector(f.type_of(ctx, base)), terms, null_is_valid })
    }

    fn transfer(&mut self, inst: Inst, shape: Rc<Shape>, access: Access) -> Option<Box<Transfer>> {
        let (ctx, metadata) = (self.program.ctx, self.f.metadata(inst));
        let is_vector = ctx.is_vector(self.f.ty(inst)) || ctx.is_vector(self.f.type_of(ctx, self.f.operand(inst, 0)));
        let packed = match &shape.parts[..] {
            _ if !shape.is_bit_packed => None,
            // Only a vector that is the whole value, and that fits a lane.
            [first, ..] if is_vector && first.scalar.width() * shape.parts.len() as u32 <= MAX_WIDTH => {
                Some(Scalar::Int(first.scalar.width() * shape.parts.len() as u32))
            }
            _ => return None,
        };
        let tag = self.program.tags.of(metadata);
        let is_invariant = metadata.has(MdKind::INVARIANT_LOAD)
            || metadata.has(MdKind::INVARIANT_GROUP)
            || super::aliasing::is_immutable(ctx, metadata);
        let promises = Some(Promises::of_metadata(ctx, metadata)).filter(Promises::restricts_value);
        Some(Box::new(Transfer { shape, packed, access, tag, promises, is_invariant }))
    }

    fn call(&mut self, inst: Inst, result: Rc<Shape>) -> Option<Action> {
        let (f, ctx) = (self.f, self.program.ctx);
        if matches!(f.op(inst), Op::CallBr(_)) {
            return None;
        }
        let args = f.call_args(ctx, inst).iter().map(|&arg| self.operand(arg)).collect::<Option<_>>()?;
        let mut bundles = Vec::new();
        for (_, operands) in f.bundles(ctx, inst) {
            bundles.push(operands.iter().map(|&operand| self.slot(operand)).collect::<Option<_>>()?);
        }
        // An intrinsic has no address, and there may be many.
        let callee = if f.intrinsic(ctx, inst).is_some() { 0 } else { self.slot(f.callee(inst))? };
        let edges = f.op(inst).is_terminator().then(|| self.edges(inst));
        let tag = self.program.tags.of(f.metadata(inst));
        Some(Action::Call(Box::new(Call { callee, args, result, edges, tag, bundles })))
    }
}
