//! Whatever the IR reader knows is added, in each place, to the target of an identical pair. That is no longer proved,
//! unless the addition is listed here as harmless.

use rir_ir::{AttrKind, Flags, MdKind};

use super::*;

/// Each `{place}` is where something can be added. Nothing is known of what the function does or is given.
const TEMPLATE: &str = r#"
declare {declared result} TYPE @g(i32, TYPE {declared parameter}) {declaration}
define {result} TYPE @f(TYPE {parameter} %x, ptr %p, ptr %q, i32 %n) {function} {
entry:
  call void @llvm.memcpy.p0.p0.i32(ptr {intrinsic's argument} %p, ptr %q, i32 %n, i1 false) {intrinsic} {attached to intrinsic}
  br label %head
head:
  %y = call {call's result} TYPE @g(i32 %n, TYPE {argument} %x) {call} {attached to call}
  store TYPE %y, ptr %p {attached to store}
  %z = load TYPE, ptr %q {attached to load}
  %more = load i1, ptr %q
  br i1 %more, label %head, label %end {attached to branch}
end:
  ret TYPE %z
}
"#;

const ATTRIBUTE_PLACES: [&str; 11] = [
    "declared result",
    "declared parameter",
    "declaration",
    "result",
    "parameter",
    "function",
    "intrinsic's argument",
    "intrinsic",
    "call's result",
    "argument",
    "call",
];

/// They only steer the choice among right transformations.
const HARMLESS_ATTRIBUTES: [&str; 15] = [
    "immarg",
    "alwaysinline",
    "cold",
    "hot",
    "inlinehint",
    "minsize",
    "noinline",
    "nomerge",
    "noprofile",
    "nonlazybind",
    "optforfuzzing",
    "optdebug",
    "optsize",
    "optnone",
    "skipprofile",
];

/// For debuggers, profiles and instrumentation, or advice on which of several right instructions to pick.
const HARMLESS_METADATA: [&str; 13] = [
    "dbg",
    "DIAssignID",
    "annotation",
    "prof",
    "irr_loop",
    "memprof",
    "callsite",
    "nontemporal",
    "make.implicit",
    "unpredictable",
    "nosanitize",
    "pcsections",
    "alloc_token",
];

fn text(ty: &str, place: &str, addition: &str) -> String {
    let filled = TEMPLATE.replace("TYPE", ty).replace(&format!("{{{place}}}"), addition);
    let lines = filled.lines().map(|line| {
        if line.ends_with('{') || line == "}" {
            line.rsplit_once('{').map_or((line, ""), |(start, _)| (start, "{"))
        } else {
            (line, "")
        }
    });
    let without_places = |line: &str| {
        line.split('{')
            .enumerate()
            .map(|(index, part)| if index == 0 { part } else { part.split_once('}').map_or("", |(_, rest)| rest) })
            .collect::<String>()
    };
    lines.map(|(line, end)| format!("{}{end}\n", without_places(line))).collect()
}

/// `None` if the target is no valid IR.
fn verdict(before: &str, after: &str) -> Option<Verdict> {
    let options = Options { budget: 20_000, ..Options::default() };
    let reports = rir_validator::validate_texts(before.as_bytes(), after.as_bytes(), &options, &Cancel::new()).ok()?;
    Some(reports.iter().map(|report| report.verdict).max().unwrap_or(Verdict::Proved))
}

fn spelled(kind: AttrKind) -> String {
    use AttrKind::*;
    let argument = match kind {
        _ if kind.takes_type() => "(i32)",
        Align => " 64",
        AllocKind => "(\"alloc\")",
        AllocSize => "(0)",
        Captures => "(none)",
        Dereferenceable | DereferenceableOrNull | AlignStack => "(64)",
        Memory => "(none)",
        NoFpClass => "(nan)",
        VScaleRange => "(2, 2)",
        Range => "(i32 0, 9)",
        Initializes => "((0, 4))",
        _ => "",
    };
    format!("{}{argument}", kind.name())
}

#[test]
fn an_added_attribute_blocks_the_proof() {
    let (mut proved, mut untried) = (Vec::new(), Vec::new());
    for attribute in AttrKind::ALL.iter().map(|&kind| spelled(kind)).chain(["\"key\"=\"value\"".to_owned()]) {
        let mut is_tried = false;
        for (ty, place) in ["ptr", "i32", "float"].into_iter().flat_map(|ty| ATTRIBUTE_PLACES.map(|place| (ty, place)))
        {
            let found = verdict(&text(ty, place, ""), &text(ty, place, &attribute));
            is_tried |= found.is_some();
            // The intrinsic's declaration makes these promises already, and a call leaves nothing else to promise.
            let is_old = place.starts_with("intrinsic")
                && [
                    "builtin",
                    "nocallback",
                    "nofree",
                    "nounwind",
                    "willreturn",
                    "mustprogress",
                    "noalias",
                    "writeonly",
                    "captures(none)",
                ]
                .contains(&&*attribute);
            // A number leads to no memory, and a function may be aligned better than it was. A copy to null is undefined
            // already, unless it is of no bytes, and then its pointer may be poison.
            let is_idle = ty != "ptr" && place == "parameter" && ["nofree", "writeonly"].contains(&&*attribute)
                || (place, &*attribute) == ("function", "align 64")
                || (place, &*attribute) == ("intrinsic's argument", "nonnull");
            if found == Some(Verdict::Proved) && !is_old && !is_idle && !HARMLESS_ATTRIBUTES.contains(&&*attribute) {
                proved.push(format!("{attribute} on the {place} ({ty})"));
            }
        }
        untried.extend((!is_tried).then_some(attribute));
    }
    assert_eq!(proved, [""; 0]);
    // These are valid only on intrinsics that ask for them, or together with another.
    untried.retain(|attribute| {
        !["immarg", "elementtype(i32)", "optnone", "jumptable", "preallocated(i32)"].contains(&&**attribute)
    });
    assert_eq!(untried, [""; 0]);
}

#[test]
fn added_metadata_blocks_the_proof() {
    let nodes = "!0 = !{}\n!1 = !{i32 0, i32 9}\n!2 = !{i64 64}\n!3 = !{float 2.5}\n!4 = !{!5, !5, i64 0}\n!5 = !{!\"int\", !6, i64 0}\n!6 = !{!\"root\"}\n!7 = !{i64 0, i64 4, !4}\n";
    let kinds = MdKind::FIXED.iter().map(|&kind| kind.to_owned()).chain(["of.my.own".to_owned()]);
    // Scopes and loop properties take more than one attachment, and have their own tests.
    let kinds = kinds.filter(|kind| {
        !HARMLESS_METADATA.contains(&&**kind) && !["llvm.loop", "alias.scope", "noalias"].contains(&&**kind)
    });
    let mut proved = Vec::new();
    for kind in kinds {
        let node =
            ["", "range", "align dereferenceable dereferenceable_or_null", "fpmath", "tbaa", "", "", "tbaa.struct"]
                .iter()
                .position(|kinds| kinds.split(' ').any(|own| own == kind))
                .unwrap_or(0);
        for (ty, user) in ["ptr", "i32", "float"]
            .into_iter()
            .flat_map(|ty| ["intrinsic", "call", "store", "load", "branch"].map(|user| (ty, user)))
        {
            // What is said of a result means nothing where there is none, and only a copy has fields.
            let is_about_a_result = "noundef nonnull range align dereferenceable_or_null fpmath".contains(&kind);
            if is_about_a_result && !["call", "load"].contains(&user)
                || kind == "tbaa.struct" && ["load", "store"].contains(&user)
            {
                continue;
            }
            let place = format!("attached to {user}");
            if verdict(&text(ty, &place, ""), &(text(ty, &place, &format!(", !{kind} !{node}")) + nodes))
                == Some(Verdict::Proved)
            {
                proved.push(format!("!{kind} on the {user} ({ty})"));
            }
        }
    }
    assert_eq!(proved, [""; 0]);
}

#[test]
fn an_added_promise_about_a_loop_blocks_the_proof() {
    let before = text("i32", "", "");
    for (property, harmless) in
        [("mustprogress\"", false), ("parallel_accesses\", !2", false), ("unroll.disable\"", true)]
    {
        let after = text("i32", "attached to branch", ", !llvm.loop !0")
            + &format!("!0 = distinct !{{!0, !1}}\n!1 = !{{!\"llvm.loop.{property}}}\n!2 = distinct !{{}}\n");
        assert_eq!(verdict(&before, &after).unwrap() == Verdict::Proved, harmless, "{property}");
    }
}

#[test]
fn an_added_flag_blocks_the_proof() {
    let operations = [
        ("i32", "add FLAG i32 %a, %b"),
        ("i32", "shl FLAG i32 %a, %b"),
        ("i32", "udiv FLAG i32 %a, %b"),
        ("i32", "or FLAG i32 %a, %b"),
        ("i8", "trunc FLAG i32 %a to i8"),
        ("i64", "zext FLAG i32 %a to i64"),
        ("float", "uitofp FLAG i32 %a to float"),
        ("i1", "icmp FLAG ult i32 %a, %b"),
        ("ptr", "getelementptr FLAG i32, ptr %p, i32 %a"),
        ("float", "fdiv FLAG float %x, %y"),
        ("float", "fneg FLAG float %x"),
        ("double", "fpext FLAG float %x to double"),
        ("float", "select FLAG i1 %c, float %x, float %y"),
        ("float", "call FLAG float @llvm.fabs.f32(float %x)"),
        ("float", "call FLAG float @llvm.sin.f32(float %x)"),
        ("<2 x float>", "call FLAG <2 x float> @llvm.vector.reverse.v2f32(<2 x float> %v)"),
    ];
    for (name, _) in Flags::all().iter_names() {
        let verdicts = operations.iter().filter_map(|(ty, operation)| {
            let with = |flag: &str| format!("define {ty} @f(i32 %a, i32 %b, ptr %p, float %x, float %y, i1 %c, <2 x float> %v) {{\n%r = {}\nret {ty} %r\n}}", operation.replace("FLAG", flag));
            Some((operation, verdict(&with(""), &with(&name.to_lowercase()))?))
        });
        let verdicts: Vec<_> = verdicts.collect();
        assert!(
            !verdicts.is_empty() && verdicts.iter().all(|(_, verdict)| *verdict != Verdict::Proved),
            "{name}: {verdicts:?}"
        );
    }
}
