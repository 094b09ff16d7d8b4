//! Which `opt` command lines promise that each function refines its input, and their first few passes.

use std::ffi::OsString;

use rir_optimizer::Survey;

/// Passes whose result refines each function on its own, whoever calls it and whatever the bodies of its callees are.
const FUNCTION_LOCAL: &str = "\
    adce aggressive-instcombine alignment-from-assumptions assume-builder assume-simplify bdce break-crit-edges \
    callsite-splitting canon-freeze consthoist constraint-elimination correlated-propagation dce dfa-jump-threading \
    div-rem-pairs drop-unnecessary-assumes dse early-cse fix-irreducible flatten-cfg float2int gvn gvn-hoist \
    gvn-sink indvars infer-alignment instcombine instnamer instsimplify irce jump-threading lcssa licm lnicm \
    load-store-vectorizer loop-bound-split loop-deletion loop-distribute loop-flatten loop-fusion loop-idiom \
    loop-instsimplify loop-interchange loop-load-elim loop-reduce loop-rotate loop-simplify loop-simplifycfg \
    loop-sink loop-term-fold loop-unroll loop-unroll-and-jam loop-unroll-full loop-vectorize loop-versioning \
    lower-expect lower-switch mem2reg memcpyopt mergeicmps mergereturn mldst-motion nary-reassociate newgvn \
    reassociate redundant-dbg-inst-elim reg2mem scalarize-masked-mem-intrin scalarizer sccp \
    separate-const-offset-from-gep simple-loop-unswitch simplifycfg sink slp-vectorizer slsr speculative-execution \
    sroa structurizecfg unify-loop-exits unreachableblockelim vector-combine";

/// Passes that change no code, besides those that start with `print` or `no-op-`.
const INERT: &str = "verify require invalidate aa-eval lint debugify check-debugify";

/// Starts of options with which `opt` may do what the IR itself does not allow.
const LICENCES: &str = "\
    denormal-fp-math enable-approx-func-fp-math enable-double-float-shrink enable-no-infs-fp-math \
    enable-no-nans-fp-math enable-no-signed-zeros-fp-math enable-unsafe-fp-math fp-contract \
    licm-force-thread-model-single thread-model vector-library";

/// An alias analysis that reads other functions.
const INTERPROCEDURAL: &str = "globals-aa";

fn name_of(pass: &str) -> &str {
    pass.split('<').next().unwrap_or_default()
}

fn is_inert(pass: &str) -> bool {
    let name = name_of(pass);
    name.starts_with("print") || name.starts_with("no-op-") || INERT.split(' ').any(|inert| inert == name)
}

pub(super) fn changes_nothing(survey: &Survey) -> bool {
    survey.passes.iter().all(|pass| is_inert(pass))
}

/// Why the output of this command line need not refine its input function by function.
pub(super) fn obstacle(args: &[OsString], survey: &Survey) -> Option<String> {
    let is_local = |pass: &str| is_inert(pass) || FUNCTION_LOCAL.split(' ').any(|local| local == name_of(pass));
    // Without `-passes`, any switch may be a pass in the old style.
    let has_pipeline = args.iter().any(|arg| matches!(split_option(&arg.to_string_lossy()), Some(("passes" | "p", _))));
    let may_be_pass = |option: &&String| !has_pipeline && !option.contains('=') && !option.starts_with("verify-");
    let mut passes = survey.passes.iter().chain(survey.options.iter().filter(may_be_pass));
    if let Some(pass) = passes.find(|pass| !is_local(pass) || pass.contains(INTERPROCEDURAL)) {
        return Some(format!("{pass} is not on the list of function-local passes"));
    }
    let is_licence = |option: &&String| {
        let is_off = option.ends_with("=false") || option.ends_with("=0");
        !is_off && LICENCES.split(' ').any(|start| option.starts_with(start)) || option.contains(INTERPROCEDURAL)
    };
    survey.options.iter().find(is_licence).map(|option| format!("-{option} changes what the input means"))
}

/// The name and the attached value of an option. A lone `-` has an empty name.
fn split_option(word: &str) -> Option<(&str, Option<&str>)> {
    let option = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}

/// The last value of the option `name`, unless it is empty.
pub(super) fn option<'s>(survey: &'s Survey, name: &str) -> Option<&'s str> {
    let value = survey.options.iter().rev().find_map(|option| option.strip_prefix(name)?.strip_prefix('='));
    value.filter(|value| !value.is_empty())
}

/// An `opt` command line, taken apart so that it can run again as a filter of text, with other passes.
pub(super) struct Filter {
    /// The program and its options.
    words: Vec<String>,
    pub pipeline: String,
}

impl Filter {
    pub fn new(args: &[OsString], survey: &Survey) -> Self {
        let mut filter = Self { words: Vec::new(), pipeline: survey.passes.join(",") };
        let mut args = args.iter().map(|arg| arg.to_string_lossy().into_owned());
        filter.words.extend(args.next());
        while let Some(word) = args.next() {
            let (name, value) = split_option(&word).unwrap_or(("-", None));
            let mut value = || value.map(String::from).or_else(|| args.next());
            match name {
                "passes" | "p" => filter.pipeline = value().unwrap_or_default(),
                "o" => drop(value()),
                "S" | "" => {}
                _ if survey.passes.iter().any(|pass| pass == name) => {}
                _ if survey.input.as_ref().is_some_and(|input| input.as_os_str() == &*word) => {}
                _ => filter.words.push(word),
            }
        }
        filter
    }

    /// The command line that runs `pipeline` from standard input to standard output.
    pub fn words(&self, pipeline: &str) -> Vec<String> {
        let passes = (!pipeline.is_empty()).then(|| format!("-passes={pipeline}"));
        self.words.iter().cloned().chain(["-S".to_owned()]).chain(passes).collect()
    }

    /// Each pass that can change code, with the pipeline cut off after it.
    pub fn steps(&self) -> Vec<(&str, String)> {
        let text = self.pipeline.as_str();
        let (mut steps, mut start, mut depth) = (Vec::new(), 0, 0_usize);
        for (end, mark) in text.match_indices([',', '(', ')']).chain([(text.len(), ",")]) {
            let pass = &text[start..end];
            if mark != "(" && !pass.is_empty() && !is_inert(pass) {
                steps.push((pass, [&text[..end], &")".repeat(depth)].concat()));
            }
            depth = (depth + usize::from(mark == "(")).saturating_sub(usize::from(mark == ")"));
            start = end + 1;
        }
        steps
    }
}
