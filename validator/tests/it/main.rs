//! The validator, through its public interface.

mod alignment;
mod arithmetic;
mod calls;
mod closed_world;
mod command_line;
mod fast_math;
mod library;
mod loops;
mod memory;
mod modules;
mod runs;
mod strides;
mod strings;
mod values;

use rir_tool::Cancel;
use rir_validator::{Options, Report, Verdict, namesakes};

/// Validates `@f` with the body `before` against the body `after`. In the bodies, `;` ends a line.
/// `header` is the function's, after any declarations.
fn report(header: &str, before: &str, after: &str) -> Report {
    let [source, target] = [before, after].map(|body| format!("{header} {{\n{}\n}}\n", body.replace(';', "\n")));
    let read = |text: String| rir_ir::read(text.as_bytes(), &Default::default(), &Cancel::new());
    let [source, target] = [source, target].map(|text| read(text).unwrap_or_else(|error| panic!("{error}")));
    // The prover alone, which also gets pairs that the module would call unchanged.
    namesakes(&source, &target)[0].validate(&Options::default(), &Cancel::new())
}

#[track_caller]
fn expect(verdict: Verdict, reason: &str, header: &str, before: &str, after: &str) {
    let report = report(header, before, after);
    assert!(report.verdict == verdict && report.reason.contains(reason), "expected {verdict} ({reason}), but {report}");
}

#[track_caller]
fn proved(header: &str, before: &str, after: &str) {
    expect(Verdict::Proved, "", header, before, after);
}

/// The first target is right. Each edit of it, a text and what replaces that, is not proved.
#[track_caller]
fn proved_until_edited(header: &str, before: &str, after: &str, edits: &[(&str, &str)]) {
    proved(header, before, after);
    for (old, new) in edits {
        assert!(after.contains(old), "the target has no {old}");
        assert_ne!(
            report(header, before, &after.replacen(old, new, 1)).verdict,
            Verdict::Proved,
            "with {new} for {old}"
        );
    }
}

/// The transformation is right, and its reverse is wrong for this reason.
#[track_caller]
fn one_way(reason: &str, header: &str, before: &str, after: &str) {
    proved(header, before, after);
    expect(Verdict::Refuted, reason, header, after, before);
}
