//! What each of LLVM's passes and options promises of its output.
//!
//! Every pass is taken to promise refinement unless it is listed as exempt, so a plugin's pass is validated too.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// It changes no code.
    Inert,
    /// Each function refines what it was, whoever calls it and whatever the bodies of its callees are.
    Local,
    /// The module as a whole refines what it was.
    Interprocedural,
    /// It stands for a pipeline of other passes.
    Composite,
    Exempt(Exemption),
    /// It is not one of LLVM's that we know, and is held to refinement.
    Unknown,
}

/// Why the output of a pass need not refine its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exemption {
    Instruments,
    LowersRuntime,
    ChangesSymbols,
    TrustsOutsideFacts,
    /// The user has said so.
    Configured,
}

impl fmt::Display for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Instruments => "it instruments the code",
            Self::LowersRuntime => "it relies on a runtime or a target that the IR does not describe",
            Self::ChangesSymbols => "it changes what the module exports",
            Self::TrustsOutsideFacts => "it relies on facts from outside the module",
            Self::Configured => "it is configured to be",
        })
    }
}

/// Names of passes. One that ends in `*` stands for all that start so.
const PASSES: &[(Promise, &str)] = &[
    (
        Promise::Inert,
        "print* no-op-* dot-* view-* verify require invalidate aa-eval pa-eval lint debugify check-debugify \
         annotation-remarks transform-warning recompute-globalsaa instcount helloworld",
    ),
    (
        Promise::Local,
        "adce add-discriminators aggressive-instcombine alignment-from-assumptions assume-builder assume-simplify bdce \
         break-crit-edges callsite-splitting canon-freeze chr codegenprepare consthoist constraint-elimination \
         correlated-propagation dce declare-to-assign dfa-jump-threading div-rem-pairs drop-unnecessary-assumes dse \
         early-cse expand-memcmp expand-reductions fix-irreducible flatten-cfg float2int guard-widening gvn gvn-hoist \
         gvn-sink indvars infer-alignment instcombine instnamer instsimplify irce jump-table-to-switch jump-threading \
         lcssa libcalls-shrinkwrap licm lnicm load-store-vectorizer loop-bound-split loop-deletion loop-distribute \
         loop-flatten loop-fusion loop-idiom loop-instsimplify loop-interchange loop-load-elim loop-predication \
         loop-reduce loop-rotate loop-simplify loop-simplifycfg loop-sink loop-term-fold loop-unroll loop-unroll-and-jam \
         loop-unroll-full loop-vectorize loop-versioning loop-versioning-licm lower-constant-intrinsics lower-expect \
         lower-switch mem2reg memcpyopt mergeicmps mergereturn mldst-motion move-auto-init nary-reassociate newgvn \
         partially-inline-libcalls reassociate redundant-dbg-inst-elim reg2mem scalarize-masked-mem-intrin scalarizer \
         sccp select-optimize separate-const-offset-from-gep simple-loop-unswitch simplifycfg sink slp-vectorizer slsr \
         speculative-execution sroa structurizecfg tailcallelim typepromotion unify-loop-exits unreachableblockelim \
         vector-combine",
    ),
    (
        Promise::Interprocedural,
        "always-inline annotation2metadata argpromotion attributor* called-value-propagation cg-profile constmerge \
         deadargelim elim-avail-extern function-attrs globaldce globalopt globalsplit hotcoldsplit inferattrs inline \
         ipsccp iroutliner loop-extract mergefunc module-inline partial-inliner rel-lookup-table-converter \
         rpo-function-attrs strip-dead-* strip-debug-declare strip-nonlinetable-debuginfo",
    ),
    (
        Promise::Composite,
        "default lto lto-pre-link thinlto thinlto-pre-link fatlto-pre-link function-simplification inliner-* \
         scc-oz-module-inliner",
    ),
    (
        Promise::Exempt(Exemption::Instruments),
        "alloc-token asan* bounds-checking cfguard cross-dso-cfi ctx-instr-* dfsan ee-instrument hwasan \
         insert-gcov-profiling instrorderfile instrprof jmc-instrumenter kcfi memprof memprof-module msan nsan \
         pgo-instr-gen poison-checking pseudo-probe rtsan safe-stack sancov-module sanmd-module stack-protector tsan* tysan",
    ),
    (
        Promise::Exempt(Exemption::LowersRuntime),
        "aarch64-* amdgpu-* bpf-* dxil-* hexagon-* nvptx-* nvvm-* riscv-* spirv-* x86-* atomic-expand coro-* \
         declare-runtime-libcalls dwarf-eh-prepare expand-variadics gc-lowering hardware-loops hipstdpar-* \
         infer-address-spaces lower-allow-check lower-atomic lower-emutls lower-global-dtors lower-ifunc lower-invoke \
         lowertypetests objc-arc* openmp-opt* place-safepoints pre-isel-intrinsic-lowering replace-with-veclib \
         rewrite-statepoints-for-gc shadow-stack-gc-lowering sjlj-eh-prepare strip-gc-relocates wasm-eh-prepare \
         win-eh-prepare",
    ),
    (
        Promise::Exempt(Exemption::ChangesSymbols),
        "canonicalize-aliases embed-bitcode extract-blocks global-merge internalize metarenamer name-anon-globals \
         rewrite-symbols strip strip-nondebug",
    ),
    (
        Promise::Exempt(Exemption::TrustsOutsideFacts),
        "forceattrs function-import memprof-context-disambiguation memprof-use norecurse-lto-inference \
         wholeprogramdevirt",
    ),
];

/// Starts of options with which `opt` may do what the IR itself does not allow.
const LICENCES: &str = "denormal-fp-math enable-approx-func-fp-math enable-double-float-shrink enable-no-infs-fp-math \
    enable-no-nans-fp-math enable-no-signed-zeros-fp-math enable-unsafe-fp-math fp-contract \
    licm-force-thread-model-single thread-model vector-library force-attribute whole-program-visibility \
    attributor-assume-closed-world";

/// A pass without its parameters.
pub fn name_of(pass: &str) -> &str {
    pass.split('<').next().unwrap_or_default()
}

impl Promise {
    /// `exempt` are the names that the user exempts.
    pub fn of(pass: &str, exempt: &[String]) -> Self {
        let name = name_of(pass);
        let covers = |own: &str| own.strip_suffix('*').map_or(own == name, |start| name.starts_with(start));
        if exempt.iter().any(|own| covers(own)) {
            return Self::Exempt(Exemption::Configured);
        }
        let row = PASSES.iter().find(|(_, names)| names.split_ascii_whitespace().any(covers));
        row.map_or(Self::Unknown, |&(promise, _)| promise)
    }
}

/// Whether an option of `opt`, as `name` or `name=value`, changes what the input means.
pub fn is_licence(option: &str) -> bool {
    let is_off = option.ends_with("=false") || option.ends_with("=0");
    !is_off && LICENCES.split_ascii_whitespace().any(|start| option.starts_with(start))
}
