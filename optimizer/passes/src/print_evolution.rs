//! The pass `print<scalar-evolution>`, in LLVM's format.

use rir_analysis::Query;
use rir_evolution::{Evolution, ExitCount, Expr, Kind, Limits, LoopCount, NoWrap, Predicate};
use rir_ir::print::{ModuleNumbers, Printer};
use rir_ir::{Block, DomTree, Function, Inst, IntPred, Loop, Op};
use rir_transform::pass::{self, Env, Pass, PassResult};
use typed_arena::Arena;

pub const PASS: Pass = Pass {
    kind: pass::Kind::Printer,
    options: &[
        "scalar-evolution-classify-expressions",
        "scalar-evolution-finite-loop",
        "scalar-evolution-huge-expr-threshold=",
        "scalar-evolution-max-add-rec-size=",
        "scalar-evolution-max-arith-depth=",
        "scalar-evolution-max-cast-depth=",
        "scalar-evolution-max-iterations=",
        "scalar-evolution-use-expensive-range-sharpening",
        "scev-addops-inline-threshold=",
        "scev-mulops-inline-threshold=",
        // It chooses between two ways to the same ranges.
        "scev-range-iter-threshold=",
    ],
    ..Pass::new("print<scalar-evolution>", "Print values as recurrences, with ranges and trip counts", run)
};

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let (f, module) = (&*f, env.module);
    let dom = DomTree::new(f);
    let loops = pass::find_loops(f, &dom)?;
    let arena = Arena::new();
    let limits = Limits::new(|name| env.options.number(name));
    let se = Evolution::new(Query::new(env.ctx, f), &dom, &loops, &arena, limits);
    let mut numbers = env.module_numbers.take().unwrap_or_else(|| ModuleNumbers::new(module));
    let result = numbers.print_with(module, |out| {
        // This numbers the metadata of the instructions that the report leaves out.
        out.text(|out| out.definition(f));
        out.enter(f);
        Report { se: &se, out }.function(env)
    });
    *env.module_numbers = Some(numbers);
    result
}

struct Report<'r, 'a> {
    se: &'r Evolution<'a>,
    out: &'r mut Printer<'a>,
}

/// One of the three counts of a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Measure {
    Exact,
    ConstantMax,
    SymbolicMax,
}

impl Measure {
    const ALL: [Self; 3] = [Self::Exact, Self::ConstantMax, Self::SymbolicMax];

    fn adjective(self) -> &'static str {
        ["", "constant max ", "symbolic max "][self as usize]
    }

    fn of_loop<'a>(self, count: &LoopCount<'a>, se: &Evolution<'a>) -> Option<Expr<'a>> {
        match self {
            Self::Exact => count.exact(se),
            Self::ConstantMax => count.constant_max,
            Self::SymbolicMax => count.symbolic_max(se),
        }
    }

    fn of_exit<'a>(self, count: &ExitCount<'a>) -> Option<Expr<'a>> {
        [count.exact, count.constant_max, count.symbolic_max][self as usize]
    }
}

impl<'a> Report<'_, 'a> {
    fn function(&mut self, env: &mut Env) -> PassResult {
        let (se, f, loops) = (self.se, self.se.f, self.se.loops);
        self.put("Printing analysis 'Scalar Evolution Analysis' for function '")
            .put(se.ctx.global_name(f.global))
            .put("':\n");
        if env.options.switch("scalar-evolution-classify-expressions").unwrap_or(true) {
            self.heading("Classifying expressions for: ");
            let is_listed =
                |&inst: &Inst| se.is_analysable(inst.into()) && !matches!(f.op(inst), Op::ICmp(_) | Op::FCmp(_));
            for inst in f.all_insts().filter(is_listed) {
                env.cancel.check()?;
                self.instruction(inst);
                self.flush_if_full(env)?;
            }
        }
        self.heading("Determining loop execution counts for: ");
        // Inner loops first; the outermost ones from the last to the first.
        let mut work: Vec<(Loop, bool)> = loops.children(None).iter().map(|&of| (of, false)).collect();
        while let Some((of, has_done_inner)) = work.pop() {
            env.cancel.check()?;
            if has_done_inner {
                self.counts(of);
            } else {
                work.push((of, true));
                work.extend(loops.children(of).iter().rev().map(|&inner| (inner, false)));
            }
        }
        Ok(env.log.write_all(&self.out.out)?)
    }

    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.put(text);
        self
    }

    fn flush_if_full(&mut self, env: &mut Env) -> std::io::Result<()> {
        if self.out.out.len() < 1 << 16 { Ok(()) } else { env.log.write_all(&std::mem::take(&mut self.out.out)) }
    }

    fn heading(&mut self, text: &str) {
        self.out.put(text).global_name(self.se.f.global);
        self.put("\n");
    }

    fn header(&mut self, of: Loop) -> &mut Self {
        self.out.value(self.se.loops.header(of));
        self
    }

    fn type_of(&mut self, expr: Expr<'a>) -> &mut Self {
        self.out.ty(expr.pointer.unwrap_or_else(|| self.se.ctx.int_type(expr.width)));
        self
    }

    fn list(&mut self, operands: &[Expr<'a>], separator: &str) -> &mut Self {
        for (at, &operand) in operands.iter().enumerate() {
            self.put(if at == 0 { "" } else { separator }).expr(operand);
        }
        self
    }

    fn expr(&mut self, expr: Expr<'a>) -> &mut Self {
        let flags = ["", "<nuw>", "<nsw>", "<nuw><nsw>"]
            [usize::from(expr.never_wraps(false)) + 2 * usize::from(expr.never_wraps(true))];
        let operator = match expr.kind {
            Kind::Constant(ref value) if expr.width == 1 => return self.put(value.is_one().to_string()),
            Kind::Constant(ref value) => return self.put(value.to_signed().to_string()),
            Kind::VScale => return self.put("vscale"),
            Kind::Unknown(value) => {
                self.out.value(value);
                return self;
            }
            Kind::Truncate => return self.cast("trunc", expr),
            Kind::Extend { signed } => return self.cast(if signed { "sext" } else { "zext" }, expr),
            Kind::PtrToInt => return self.cast("ptrtoint", expr),
            Kind::Recurrence(of) => {
                let flags = if expr.flags() == NoWrap::SELF { "<nw>" } else { flags };
                return self.put("{").list(&expr.operands, ",+,").put("}").put(flags).put("<").header(of).put(">");
            }
            Kind::Add => " + ",
            Kind::Mul => " * ",
            Kind::UDiv => " /u ",
            Kind::Extreme(IntPred::Ugt) => " umax ",
            Kind::Extreme(IntPred::Sgt) => " smax ",
            Kind::Extreme(IntPred::Ult) => " umin ",
            Kind::Extreme(_) => " smin ",
            Kind::SequentialMin => " umin_seq ",
        };
        self.put("(").list(&expr.operands, operator).put(")").put(flags)
    }

    fn cast(&mut self, name: &str, expr: Expr<'a>) -> &mut Self {
        let source = expr.operands[0];
        self.put("(").put(name).put(" ").type_of(source).put(" ").expr(source).put(" to ").type_of(expr).put(")")
    }

    fn with_ranges(&mut self, expr: Expr<'a>) {
        let se = self.se;
        self.put("  -->  ").expr(expr).put(format!(" U: {} S: {}", se.range(expr, false), se.range(expr, true)));
    }

    fn instruction(&mut self, inst: Inst) {
        let se = self.se;
        se.refuel();
        self.out.instruction(inst);
        let (expr, scope) = (se.of(inst.into()), se.loop_of(inst));
        self.put("\n").with_ranges(expr);
        let at_use = se.at_scope(expr, scope);
        if at_use != expr {
            self.with_ranges(at_use);
        }
        if let Some(of) = scope {
            let last = se.at_scope(expr, se.loops.parent(of));
            self.put("\t\tExits: ");
            if se.is_invariant(last, of) {
                self.expr(last)
            } else {
                self.put("<<Unknown>>")
            };
            self.dispositions(expr, of);
        }
        self.put("\n");
    }

    /// For the loop, those around it and those inside it.
    fn dispositions(&mut self, expr: Expr<'a>, of: Loop) {
        let se = self.se;
        let mut related: Vec<Loop> = se.loops.ancestors(of).collect();
        let mut work: Vec<Loop> = se.loops.children(of).iter().rev().copied().collect();
        while let Some(inner) = work.pop() {
            related.push(inner);
            work.extend(se.loops.children(inner).iter().rev());
        }
        for each in related {
            self.put(if each == of { "\t\tLoopDispositions: { " } else { ", " });
            self.header(each).put(format!(": {:?}", se.disposition(expr, each)));
        }
        self.put(" }");
    }

    /// A constant is written with its type.
    fn count(&mut self, count: Option<Expr<'a>>) -> &mut Self {
        match count {
            Some(count) if count.is_constant() => self.type_of(count).put(" ").expr(count),
            Some(count) => self.expr(count),
            None => self.put("***COULDNOTCOMPUTE***"),
        }
    }

    fn start_line(&mut self, of: Loop) -> &mut Self {
        self.put("Loop ").header(of).put(": ")
    }

    fn counts(&mut self, of: Loop) {
        let se = self.se;
        se.refuel();
        let exiting = &se.shape(of).exiting;
        let plain = Measure::ALL.map(|measure| {
            let count = se.loop_count(of);
            let (value, is_exact) = (measure.of_loop(&count, se), measure == Measure::Exact);
            self.start_line(of).put(if is_exact && exiting.len() != 1 { "<multiple exits> " } else { "" });
            if value.is_some() {
                self.put(measure.adjective()).put("backedge-taken count is ").count(value);
                self.put(if count.max_or_zero && !is_exact {
                    ", actual taken count either this or zero.\n"
                } else {
                    "\n"
                });
            } else {
                self.put("Unpredictable ").put(measure.adjective()).put("backedge-taken count.").put(if is_exact {
                    "\n"
                } else {
                    " \n"
                });
            }
            if exiting.len() > 1 && measure != Measure::ConstantMax {
                exiting.iter().for_each(|&block| self.exit_count(of, block, measure));
            }
            value
        });
        for (measure, plain) in Measure::ALL.into_iter().zip(plain) {
            self.predicated_count(of, measure, plain);
        }
        if plain[0].is_some() {
            self.start_line(of).put(format!("Trip multiple is {}\n", se.trip_multiple(of)));
        }
    }

    fn exit_count(&mut self, of: Loop, exiting: Block, measure: Measure) {
        let se = self.se;
        let title =
            [measure.adjective().as_bytes(), b"exit count for ", se.ctx.bytes(se.f.name(exiting)), b": "].concat();
        let plain = se.loop_count(of).exit(exiting).and_then(|exit| measure.of_exit(exit));
        self.put("  ").put(&title).count(plain).put("\n");
        if plain.is_none()
            && let Some(exit) = se.count_with(of, true).exit(exiting).filter(|exit| measure.of_exit(exit).is_some())
        {
            self.put("  predicated ").put(&title).count(measure.of_exit(exit)).put("\n   Predicates:\n");
            self.predicates(&exit.predicates).put("\n");
        }
    }

    fn predicated_count(&mut self, of: Loop, measure: Measure, plain: Option<Expr<'a>>) {
        let se = self.se;
        if se.loop_count(of).exact(se).is_some() {
            return;
        }
        let count = se.count_with(of, true);
        let predicates: Vec<Predicate> =
            count.exits.iter().flat_map(|(_, exit)| exit.predicates.iter().copied()).collect();
        let value = measure.of_loop(&count, se);
        if value != plain && value.is_some() {
            self.start_line(of)
                .put("Predicated ")
                .put(measure.adjective())
                .put("backedge-taken count is ")
                .count(value);
            self.put("\n Predicates:\n").predicates(&predicates);
        }
    }

    fn predicates(&mut self, predicates: &[Predicate<'a>]) -> &mut Self {
        for &predicate in predicates {
            match predicate {
                Predicate::NoWrap { recurrence, signed } => self.put("    ").expr(recurrence).put(if signed {
                    " Added Flags: <nssw>\n"
                } else {
                    " Added Flags: <nusw>\n"
                }),
                Predicate::IsZero(expr) => self.put("    Equal predicate: ").expr(expr).put(" == 0\n"),
            };
        }
        self
    }
}
