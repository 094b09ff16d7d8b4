//! Intrinsics. One that is not modelled gives an unsure result if it has no effects, and ends the run otherwise.

use std::rc::Rc;

use rir_ir::{ApInt, BinOp, ConstData, Flags, Intrinsic, MemoryEffects, ModRef, eval};
use smallvec::SmallVec;

use super::aliasing::Tag;
use super::arithmetic::spread;
use super::calls::{Argument, Request};
use super::contract::{Contract, Has, Promises};
use super::lane::{Lane, Scalar, State, mask};
use super::machine::{Event, Flow, Lanes, Machine};
use super::memory::{Byte, encode};
use super::objects::{Class, Fill};
use super::program::{Body, Call, Step};
use super::tape::Origin;
use super::world::{Root, World};
use super::{Side, Stop};

/// The operation that an `llvm.vector.reduce.*` folds with.
fn reduction(intrinsic: Intrinsic) -> Option<Result<BinOp, Intrinsic>> {
    use Intrinsic::*;
    Some(match intrinsic {
        ReduceAdd => Ok(BinOp::Add),
        ReduceMul => Ok(BinOp::Mul),
        ReduceAnd => Ok(BinOp::And),
        ReduceOr => Ok(BinOp::Or),
        ReduceXor => Ok(BinOp::Xor),
        ReduceFAdd => Ok(BinOp::FAdd),
        ReduceFMul => Ok(BinOp::FMul),
        ReduceSMax => Err(SMax),
        ReduceSMin => Err(SMin),
        ReduceUMax => Err(UMax),
        ReduceUMin => Err(UMin),
        ReduceFMax => Err(MaxNum),
        ReduceFMin => Err(MinNum),
        ReduceFMaximum => Err(Maximum),
        ReduceFMinimum => Err(Minimum),
        _ => return None,
    })
}

impl<'m> Machine<'m> {
    #[expect(clippy::too_many_arguments, reason = "the parts of one call")]
    pub fn intrinsic(
        &mut self,
        w: &mut World<'m>,
        body: &Body<'m>,
        step: &Step,
        call: &Call,
        intrinsic: Intrinsic,
        contract: &Rc<Contract<'m>>,
        args: &[Argument],
    ) -> Result<Flow<'m>, Stop> {
        use Intrinsic::*;
        let arg =
            |position: usize| args.iter().find(|arg| arg.position == position).map_or(Lane::UNSURE, |arg| arg.lane);
        let mut result = Lanes::new();
        match intrinsic {
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
                let is_forbidden = |position: usize, has| contract.params[position].has.contains(has);
                w.ignores_volatile |= arg(3).bits != 0 && self.side == Side::Source;
                if arg(3).bits != 0 && !w.ignores_volatile
                    || contract.is_tail && args.iter().any(|arg| self.is_local(w, arg.lane))
                {
                    return Err(Stop::Unsupported);
                } else if self.number(w, arg(2))?.bits != 0
                    && (is_forbidden(0, Has::NO_WRITE) || is_forbidden(1, Has::NO_READ))
                {
                    return Err(Stop::Undefined("an access that an attribute of the call excludes", Origin::NONE));
                } else if matches!(intrinsic, Memset | MemsetInline) {
                    self.fill_with(w, arg(0), arg(1), arg(2), call.tag)?;
                } else {
                    self.copy(w, arg(0), arg(1), arg(2), call.tag, intrinsic == Memmove)?;
                }
            }
            LifetimeStart | LifetimeEnd => self.set_lifetime(w, arg(args.len() - 1), intrinsic == LifetimeStart)?,
            Assume => self.assume(w, body, step, call, arg(0))?,
            NoAliasScopeDecl => {
                let ctx = self.program.ctx;
                if let Some(&ConstData::Metadata(list)) =
                    body.f.operand(step.inst, 0).as_const().map(|list| ctx.const_data(list))
                {
                    ctx.md_items(list).iter().flatten().for_each(|&scope| self.watch.marks.declare(scope));
                }
            }
            VaStart => {
                // The variable arguments of the function that a run starts in are inputs.
                let place = self.access(w, arg(0), 1, 1, ModRef::WRITE, call.tag)?;
                let is_own = self.frames.len() == 1 && place.offset == 0 && self.is_local(w, arg(0));
                w.refill(
                    is_own.then_some(place.object).ok_or(Stop::Unsupported)?,
                    self.side,
                    Fill::Inputs(Root::Argument.key(u64::MAX)),
                );
            }
            VaCopy => {
                let size = |lane: Lane| {
                    w.objects
                        .of(lane.provenance)
                        .filter(|&id| w.objects.base(id) == lane.address())
                        .map(|id| w.objects[id].on(self.side).bounds.end)
                };
                let size = size(arg(0))
                    .zip(size(arg(1)))
                    .map(|(to, from)| to.min(from))
                    .filter(|&size| size <= 32 && self.is_local(w, arg(0)));
                self.copy(w, arg(0), arg(1), Lane::known(size.ok_or(Stop::Unsupported)? as u128), call.tag, true)?;
            }
            VaEnd | DoNothing | PseudoProbe | FakeUse | Prefetch => {}
            SideEffect if contract.memory == MemoryEffects::NONE => {}
            // It is there to keep an endless loop from being taken as one without effects.
            SideEffect => (self.memory.changes, self.has_had_side_effect) = (self.memory.changes + 1, true),
            StackSave => result.push(Lane::known(1 + self.frames.last().map_or(0, |frame| frame.locals.len() as u128))),
            StackRestore => {
                let kept = (self.number(w, arg(0))?.bits as usize).wrapping_sub(1);
                let locals = self.frames.last().and_then(|frame| frame.locals.get(kept..)).ok_or(Stop::Unsupported)?;
                locals.iter().for_each(|&local| w.objects[local].on_mut(self.side).alive = false);
            }
            Guard if self.defined(arg(0), "a guard depends on poison", "a guard depends on undef")?.bits == 1 => {
                self.coverage.probe([arg(0).origin, Origin::NONE, Origin::NONE], w);
            }
            // A guard may fail whenever it likes, so only the target's going on past a failed one is a fault.
            Guard if self.side == Side::Target => return Err(Stop::Unclear(arg(0).origin)),
            Trap | UbsanTrap | Guard => {
                let has = contract.has | self.frames_have() | Has::NORETURN;
                let (contract, callee) = (contract.clone(), Lane::known(1));
                let (other, hidden) = (ModRef::empty(), ModRef::WRITE);
                return Ok(Flow::Event(Event::Call(Box::new(Request {
                    contract,
                    callee,
                    args: SmallVec::new(),
                    other,
                    hidden,
                    has,
                    is_scoped: false,
                }))));
            }
            Expect | ExpectWithProbability | SsaCopy | ThreadLocalAddress => {
                result.extend(args[..step.lanes].iter().map(|arg| arg.lane))
            }
            VScale => {
                self.program.uses_vscale = true;
                let vscale = u128::from(self.program.vscale);
                result.push(if vscale <= mask(call.result.parts[0].scalar.width()) {
                    Lane::known(vscale)
                } else {
                    Lane::UNSURE
                });
            }
            MaskedLoad | MaskedStore | MaskedGather | MaskedScatter => {
                result = self.masked(w, intrinsic, call, contract, args)?
            }
            _ if contract.memory != MemoryEffects::NONE || !contract.has.contains(Has::WILLRETURN | Has::NOUNWIND) => {
                return Err(Stop::Unsupported);
            }
            _ => {
                let flags = if body.has_loose_floats { step.flags | Flags::AFN } else { step.flags };
                result = self.computation(w, intrinsic, flags, call, args)?.unwrap_or_else(|| self.unsure_result());
            }
        }
        self.answer(w, contract, result)
    }

    /// An intrinsic without effects; `None` if it is not modelled.
    fn computation(
        &mut self,
        w: &mut World<'m>,
        intrinsic: Intrinsic,
        flags: Flags,
        call: &Call,
        args: &[Argument],
    ) -> Result<Option<Lanes>, Stop> {
        use Intrinsic::*;
        let Some(to) = call.result.parts.first().map(|part| part.scalar).filter(|_| intrinsic != Other) else {
            return Ok(None);
        };
        let count = call.result.parts.len();
        let operands: SmallVec<[&[Argument]; 4]> = args.chunk_by(|a, b| a.position == b.position).collect();
        let lanes = |position: usize| operands[position].iter().map(|arg| arg.lane);
        // The index is scaled by `vscale` if the smaller vector is, which its lanes do not tell.
        let start = || {
            operands
                .last()
                .map(|last| last[0].lane.bits as usize)
                .filter(|&start| start == 0 || !self.program.uses_vscale)
        };
        if let Some(fold) = reduction(intrinsic) {
            let mut total = args[0].lane;
            for next in &args[1..] {
                total = match fold {
                    Ok(op) if op.is_float() => self.float_binary(w, op, flags, to, total, next.lane)?,
                    Ok(op) => self.binary(w, op, Flags::empty(), to.width(), total, next.lane)?,
                    Err(pick) if matches!(to, Scalar::Float(_)) => {
                        self.float_intrinsic(w, pick, flags, &[(total, to), (next.lane, to)], to)?
                    }
                    Err(pick) => self.on_integers(w, pick, &[(total, to), (next.lane, to)], to)?,
                };
            }
            return Ok(Some(Lanes::from_slice(&[total])));
        }
        Ok(match intrinsic {
            VectorReverse => Some(lanes(0).rev().collect()),
            StepVector => Some(
                (0..count as u128)
                    .map(|lane| if lane <= mask(to.width()) { Lane::known(lane) } else { Lane::UNSURE })
                    .collect(),
            ),
            VectorExtract => start()
                .map(|start| lanes(0).skip(start).take(count).collect())
                .filter(|part: &Lanes| part.len() == count),
            VectorInsert => start().filter(|start| start + operands[1].len() <= count).map(|start| {
                lanes(0).take(start).chain(lanes(1)).chain(lanes(0).skip(start + operands[1].len())).collect()
            }),
            GetActiveLaneMask => (args.iter().all(|arg| arg.lane.is_plain()) && args[1].lane.bits != 0).then(|| {
                let origin = w.tape.opaque(args[0].lane, args[1].lane);
                let is_active = |lane| args[0].lane.bits.saturating_add(lane) < args[1].lane.bits;
                (0..count as u128).map(|lane| Lane::known(is_active(lane).into()).from(origin)).collect()
            }),
            _ if args.is_empty() || args.iter().any(|arg| arg.scalar.is_pointer()) => None,
            _ if intrinsic.overflow_operation().is_some() => {
                let mut result: Lanes = SmallVec::from_elem(Lane::UNSURE, count);
                for (lane, (a, b)) in lanes(0).zip(lanes(1)).enumerate() {
                    let (a, b) = (self.settle(w, a, to, 0)?, self.settle(w, b, to, 1)?);
                    let exact = eval::overflow_intrinsic(intrinsic, &a.to_int(to.width()), &b.to_int(to.width()));
                    let origin = w.tape.opaque(a, b);
                    let pair = match exact.filter(|_| a.is_known() && b.is_known()) {
                        Some((value, overflows)) => [Lane::of_int(&value), Lane::known(overflows.into())],
                        None => [spread(a.state.max(b.state), false); 2],
                    };
                    [result[lane], result[count / 2 + lane]] = pair.map(|lane| lane.from(origin));
                }
                Some(result)
            }
            _ if operands.iter().any(|operand| operand.len() != 1 && operand.len() != count) || intrinsic == Frexp => {
                None
            }
            _ => {
                let mut result = Lanes::new();
                for lane in 0..count {
                    let own: SmallVec<[_; 3]> =
                        operands.iter().map(|all| all[lane % all.len()]).map(|arg| (arg.lane, arg.scalar)).collect();
                    result.push(match args[0].scalar {
                        _ if intrinsic == IsConstant => Lane::UNKNOWN,
                        Scalar::Float(_) => self.float_intrinsic(w, intrinsic, flags, &own, to)?,
                        _ => self.on_integers(w, intrinsic, &own, to)?,
                    });
                }
                Some(result)
            }
        })
    }

    /// One lane of an intrinsic on integers.
    pub fn on_integers(
        &mut self,
        w: &mut World<'m>,
        intrinsic: Intrinsic,
        args: &[(Lane, Scalar)],
        to: Scalar,
    ) -> Result<Lane, Stop> {
        let (mut values, mut worst) = (SmallVec::<[ApInt; 3]>::new(), State::Known);
        for (position, &(lane, scalar)) in args.iter().enumerate() {
            let lane = self.settle(w, lane, scalar, position)?;
            worst = worst.max(lane.state);
            values.push(lane.to_int(scalar.width()));
        }
        w.work += 4;
        let values: SmallVec<[&ApInt; 3]> = values.iter().collect();
        let result = match eval::int_intrinsic(intrinsic, &values, to.width()) {
            None => Lane::UNSURE,
            Some(_) if worst != State::Known => spread(worst, true),
            Some(outcome) => outcome.map_or(Lane::POISON, |value| Lane::of_int(&value)),
        };
        let (first, second) = (args[0].0, args.get(1).map_or(Lane::known(0), |&(lane, _)| lane));
        let is_choice = matches!(intrinsic, Intrinsic::SMax | Intrinsic::SMin | Intrinsic::UMax | Intrinsic::UMin);
        let (chosen, other) = if result.bits == first.bits { (first, second) } else { (second, first) };
        Ok(result.from(if is_choice && result.is_known() {
            chosen.origin.or(other.origin)
        } else {
            w.tape.opaque(first, second)
        }))
    }

    /// `memcpy` and `memmove`.
    pub fn copy(
        &mut self,
        w: &mut World<'m>,
        to: Lane,
        from: Lane,
        len: Lane,
        tag: Tag,
        may_overlap: bool,
    ) -> Result<(), Stop> {
        let size = self.length(w, len)?;
        if size == 0 {
            return Ok(());
        }
        w.charge(size / 2, len.origin)?;
        let blame_length = |stop| match stop {
            Stop::Undefined(what, origin) if len.origin.is_some() && size > 16 => {
                Stop::Undefined(what, len.origin.or(origin))
            }
            stop => stop,
        };
        let source = self.access(w, from, size, 1, ModRef::READ, tag).map_err(blame_length)?;
        let destination = self.access(w, to, size, 1, ModRef::WRITE, tag).map_err(blame_length)?;
        if !may_overlap
            && source.object == destination.object
            && (1..size).contains(&source.offset.abs_diff(destination.offset))
        {
            return Err(Stop::Undefined("a memcpy between ranges that overlap", w.tape.opaque(to, from)));
        }
        let mut bytes: SmallVec<[Byte; 32]> = SmallVec::from_elem(Byte::default(), size as usize);
        self.read_raw(w, source, &mut bytes)?;
        self.write(w, destination, &bytes);
        Ok(())
    }

    fn length(&self, w: &World, len: Lane) -> Result<u64, Stop> {
        u64::try_from(self.number(w, len)?.bits).map_err(|_| Stop::TooLarge(len.origin))
    }

    /// `memset`.
    pub fn fill_with(&mut self, w: &mut World<'m>, to: Lane, value: Lane, len: Lane, tag: Tag) -> Result<(), Stop> {
        let size = self.length(w, len)?;
        if size != 0 {
            w.charge(size / 8, len.origin)?;
            let destination = self.access(w, to, size, 1, ModRef::WRITE, tag)?;
            let value = if w.objects.floats(value.provenance) {
                Lane::UNKNOWN
            } else {
                Lane { provenance: Default::default(), ..value }
            };
            self.write(w, destination, &vec![encode(value, Scalar::Int(8), false)[0]; size as usize]);
        }
        Ok(())
    }

    fn set_lifetime(&mut self, w: &mut World<'m>, pointer: Lane, starts: bool) -> Result<(), Stop> {
        let local = w
            .objects
            .of(pointer.provenance)
            .filter(|&id| w.objects[id].class == Class::Stack && w.objects.base(id) == pointer.address());
        match local {
            Some(id) => {
                w.objects[id].on_mut(self.side).alive = starts;
                w.refill(id, self.side, Fill::Undef);
                if self.side == Side::Source {
                    w.objects.withdraw(id);
                }
                Ok(())
            }
            None if pointer.is_poison() => Ok(()),
            None => Err(Stop::Unsupported),
        }
    }

    fn assume(
        &mut self,
        w: &mut World<'m>,
        body: &Body<'m>,
        step: &Step,
        call: &Call,
        condition: Lane,
    ) -> Result<(), Stop> {
        if self.defined(condition, "an assumption is poison", "an assumption is undef")?.bits == 0 {
            self.coverage.remedy = Some((condition.origin, 1));
            return Err(Stop::Undefined("an assumption is false", condition.origin));
        }
        let ctx = self.program.ctx;
        for ((tag, _), slots) in body.f.bundles(ctx, step.inst).zip(&call.bundles) {
            let mut promises = Promises { has: Has::NOUNDEF, ..Promises::default() };
            match (ctx.bytes(tag), &slots[..]) {
                (b"ignore" | b"cold", _) => continue,
                (b"noundef", [_]) => {}
                (b"nonnull", [_]) => promises.has |= Has::NONNULL,
                (b"align", &[_, bytes]) if self.get(bytes).bits.is_power_of_two() => {
                    promises.align = self.number(w, self.get(bytes))?.address()
                }
                (b"dereferenceable", &[_, bytes]) => {
                    promises.dereferenceable = self.number(w, self.get(bytes))?.address()
                }
                (b"separate_storage", &[a, b]) if self.get(a).is_known() && self.get(b).is_known() => {
                    if w.objects.of(self.get(a).provenance) == w.objects.of(self.get(b).provenance) {
                        return Err(Stop::Undefined(
                            "pointers that are assumed to be to separate storage are not",
                            self.get(a).origin,
                        ));
                    }
                }
                _ => return Err(Stop::Unsupported),
            }
            // opt keeps what a deleted instruction showed in bundles that it does not check for poison.
            if self.side == Side::Source || self.get(slots[0]).is_known() {
                self.hold(w, self.get(slots[0]), Scalar::Pointer(w.globals.pointer_bits), &promises)?;
            }
        }
        Ok(())
    }

    /// Masked loads, stores, gathers and scatters.
    fn masked(
        &mut self,
        w: &mut World<'m>,
        intrinsic: Intrinsic,
        call: &Call,
        contract: &Contract,
        args: &[Argument],
    ) -> Result<Lanes, Stop> {
        let operands: SmallVec<[&[Argument]; 4]> = args.chunk_by(|a, b| a.position == b.position).collect();
        let loads = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedGather);
        let (pointers, enabled, values) = match operands[..] {
            [pointers, enabled, others] if loads => (pointers, enabled, others),
            [values, pointers, enabled] => (pointers, enabled, values),
            _ => return Err(Stop::Unsupported),
        };
        let (scalar, mut result) = (values[0].scalar, Lanes::new());
        let is_contiguous = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedStore);
        if !scalar.width().is_multiple_of(8) || contract.params[pointers[0].position].byval.is_some() {
            return Err(Stop::Unsupported);
        }
        for (lane, (enabled, value)) in enabled.iter().zip(values).enumerate() {
            let mut value = value.lane;
            if self.number(w, enabled.lane)?.bits == 1 {
                let mut pointer = pointers[if is_contiguous { 0 } else { lane }].lane;
                pointer.bits += if is_contiguous { (lane * scalar.bytes()) as u128 } else { 0 };
                let place = self.access(
                    w,
                    pointer,
                    scalar.bytes() as u64,
                    1,
                    if loads { ModRef::READ } else { ModRef::WRITE },
                    call.tag,
                )?;
                if loads {
                    value = self.read_scalar(w, place, scalar)?;
                } else {
                    self.write_scalar(w, place, scalar, value);
                }
            }
            result.extend(loads.then_some(value));
        }
        Ok(result)
    }
}
