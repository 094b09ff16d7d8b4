//! The functions of the C library and the intrinsics that have a meaning here.

use rir_validator::Verdict;

use crate::{expect, proved, proved_until_edited, report};

const TEXTS: &str = r#"@line = constant [4 x i8] c"hi\0A\00"
@word = constant [3 x i8] c"hi\00"
@other = constant [3 x i8] c"ho\00"
@character = constant [3 x i8] c"%c\00"
@string = constant [3 x i8] c"%s\00"
"#;

#[track_caller]
fn stays_open(header: &str, before: &str, after: &str) {
    let report = report(header, before, after);
    assert_eq!(report.verdict, Verdict::Unknown, "{report}");
}

#[test]
fn integer_functions() {
    proved_until_edited(
        "declare i32 @ffs(i32)\ndefine i32 @f(i32 noundef %x)",
        "%r = call i32 @ffs(i32 %x); ret i32 %r",
        "%z = call i32 @llvm.cttz.i32(i32 %x, i1 true); %n = add i32 %z, 1; %c = icmp eq i32 %x, 0
         %r = select i1 %c, i32 0, i32 %n; ret i32 %r",
        &[("%z, 1", "%z, 0"), ("cttz", "ctlz"), ("i32 0, i32 %n", "i32 33, i32 %n")],
    );
    let header = "declare i32 @isdigit(i32)\ndefine i32 @f(i32 noundef %x)";
    let call = "%r = call i32 @isdigit(i32 %x); ret i32 %r";
    let compare = "%d = add i32 %x, -48; %c = icmp ult i32 %d, 10; %r = zext i1 %c to i32; ret i32 %r";
    proved_until_edited(header, call, compare, &[("10", "11"), ("-48", "-47")]);
    // The library may say yes with any number.
    assert_ne!(report(header, compare, call).verdict, Verdict::Proved);
}

#[test]
fn a_name_means_nothing_without_builtins() {
    let header = "declare i32 @toascii(i32)\ndefine i32 @f(i32 noundef %x)";
    let (call, mask) =
        (|attr| format!("%r = call i32 @toascii(i32 %x) {attr}; ret i32 %r"), "%r = and i32 %x, 127; ret i32 %r");
    proved(header, &call(""), mask);
    proved(header, &call("nobuiltin builtin"), mask);
    assert_ne!(report(header, &call("nobuiltin"), mask).verdict, Verdict::Proved);
    assert_ne!(report(&format!("{header} \"no-builtins\""), &call(""), mask).verdict, Verdict::Proved);
}

#[test]
fn a_modelled_call_takes_no_new_promise() {
    let header = "declare i32 @toascii(i32)\ndefine i32 @f(i32 noundef %x)";
    proved_until_edited(
        header,
        "%r = and i32 %x, 127; ret i32 %r",
        "%r = call i32 @toascii(i32 %x) nounwind; ret i32 %r",
        &[("nounwind", "noreturn"), ("call i32", "call range(i32 0, 100) i32"), ("call i32", "call fastcc i32")],
    );
}

#[test]
fn a_constant_string_is_copied_with_its_end() {
    proved_until_edited(
        &format!("{TEXTS}declare ptr @stpcpy(ptr, ptr)\ndefine ptr @f(ptr noundef %p)"),
        "%r = call ptr @stpcpy(ptr %p, ptr @word); ret ptr %r",
        "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @word, i64 3, i1 false); %r = getelementptr i8, ptr %p, i64 2; ret ptr %r",
        &[("i64 3", "i64 2"), ("%p, i64 2", "%p, i64 3"), ("@word", "@other")],
    );
}

#[test]
fn a_check_is_dropped_only_if_it_must_pass() {
    let header = "declare ptr @__memset_chk(ptr, i32, i64, i64)\ndefine void @f(ptr noundef %p)";
    let checked = |room| format!("call ptr @__memset_chk(ptr %p, i32 0, i64 4, i64 {room}); ret void");
    let plain = "store i32 0, ptr %p, align 1; ret void";
    proved(header, &checked(4), plain);
    proved(header, &checked(-1), plain);
    assert_ne!(report(header, &checked(3), plain).verdict, Verdict::Proved);
}

#[test]
fn the_last_of_a_byte_is_found() {
    proved_until_edited(
        "@s = constant [4 x i8] c\"aba\\00\"\ndeclare ptr @strrchr(ptr, i32)\ndefine ptr @f()",
        "%r = call ptr @strrchr(ptr @s, i32 97); ret ptr %r",
        "%r = getelementptr i8, ptr @s, i64 2; ret ptr %r",
        &[("i64 2", "i64 0")],
    );
}

#[test]
fn bcmp_says_only_whether_bytes_differ() {
    let header = |result| {
        format!(
            "declare i32 @bcmp(ptr, ptr, i64)\ndeclare i32 @memcmp(ptr, ptr, i64)\ndefine {result} @f(ptr noundef %p, ptr noundef %q)"
        )
    };
    let body =
        |name, pred| format!("%d = call i32 @{name}(ptr %p, ptr %q, i64 2); %r = icmp {pred} i32 %d, 0; ret i1 %r");
    proved(&header("i1"), &body("memcmp", "eq"), &body("bcmp", "eq"));
    assert_ne!(report(&header("i1"), &body("memcmp", "slt"), &body("bcmp", "slt")).verdict, Verdict::Proved);
}

#[test]
fn output_is_compared_by_what_is_written() {
    let header = format!(
        "{TEXTS}declare i32 @printf(ptr, ...)\ndeclare i32 @puts(ptr)\ndeclare i32 @putchar(i32)
         declare i32 @fprintf(ptr, ptr, ...)\ndeclare i32 @fputs(ptr, ptr)
         define i32 @f(i32 noundef %c, ptr noundef %s, ptr noundef %file)"
    );
    let line = "%n = call i32 (ptr, ...) @printf(ptr @line)";
    proved_until_edited(
        &header,
        &format!("{line}; ret i32 0"),
        "%n = call i32 @puts(ptr @word); ret i32 0",
        &[
            ("@word", "@line"),
            ("@word", "@other"),
            ("@word)", "@word) noreturn"),
            ("@word)", "@word) memory(none)"),
            ("@word)", "@word) willreturn"),
            ("ptr @word", "ptr dereferenceable(8) @word"),
            ("call i32", "call noundef range(i32 0, 1) i32"),
            ("call i32", "call fastcc i32"),
        ],
    );
    // The two return different numbers.
    assert_ne!(
        report(&header, &format!("{line}; ret i32 %n"), "%n = call i32 @puts(ptr @word); ret i32 %n").verdict,
        Verdict::Proved
    );
    proved_until_edited(
        &header,
        "call i32 (ptr, ...) @printf(ptr @character, i32 %c); call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @string, ptr %s); ret i32 0",
        "call i32 @putchar(i32 %c); call i32 @fputs(ptr %s, ptr %file); ret i32 0",
        &[
            ("i32 %c", "i32 65"),
            ("ptr %s, ptr %file", "ptr %file, ptr %s"),
            ("@fputs(ptr %s, ptr %file)", "@puts(ptr %s)"),
        ],
    );
}

#[test]
fn exact_math() {
    let header = "declare double @floor(double)\ndefine float @f(float noundef %x)";
    proved_until_edited(
        header,
        "%w = fpext float %x to double; %d = call double @floor(double %w); %r = fptrunc nnan double %d to float; ret float %r",
        "%r = call nnan float @llvm.floor.f32(float %x); ret float %r",
        &[("llvm.floor", "llvm.trunc")],
    );
    proved_until_edited(
        header,
        "%r = call float @llvm.ldexp.f32.i32(float %x, i32 3); ret float %r",
        "%r = fmul float %x, 8.0; ret float %r",
        &[("8.0", "6.0")],
    );
    let root = |operand| {
        format!(
            "%a = call float @llvm.fabs.f32(float %x); %r = call float @llvm.sqrt.f32(float {operand}); ret float %r"
        )
    };
    expect(Verdict::Refuted, "", header, &root("%x"), &root("%a"));
}

#[test]
fn inexact_math_has_only_its_properties() {
    let header = "declare double @pow(double, double)\ndefine double @f(double noundef %x)";
    let negated = |name| format!("%n = fneg double %x; %r = call double @llvm.{name}.f64(double %n); ret double %r");
    let plain = |name| format!("%r = call double @llvm.{name}.f64(double %x); ret double %r");
    proved(header, &negated("cos"), &plain("cos"));
    assert_ne!(report(header, &negated("sin"), &plain("sin")).verdict, Verdict::Proved);
    let square = |attr| format!("%r = call double @pow(double %x, double 2.0) {attr}; ret double %r");
    proved_until_edited(header, &square("memory(none)"), "%r = fmul double %x, %x; ret double %r", &[("fmul", "fadd")]);
    proved_until_edited(
        header,
        "%r = call double @pow(double 3.0, double 4.0); ret double %r",
        "ret double 81.0",
        &[("81", "64")],
    );
    // It may set errno.
    stays_open(header, &square(""), "%r = fmul double %x, %x; ret double %r");
}

#[test]
fn only_an_even_power_ignores_the_sign() {
    let header = "define float @f(float noundef nofpclass(nan) %x)";
    let power = |base, exponent| {
        format!("%n = fneg float %x; %r = call nnan float @llvm.pow.f32(float {base}, float {exponent}); ret float %r")
    };
    proved(header, &power("%n", "-4.0"), &power("%x", "-4.0"));
    for exponent in ["3.0", "4.5"] {
        assert_ne!(report(header, &power("%x", exponent), &power("%n", exponent)).verdict, Verdict::Proved);
    }
}

#[test]
fn flags_on_a_call_that_may_set_errno() {
    let call = |flags| format!("%r = call {flags} double @log(double %x); ret double %r");
    let header = "declare double @log(double)\ndefine double @f(double noundef %x)";
    assert_ne!(report(header, &call(""), &call("nnan ninf")).verdict, Verdict::Proved);
}

#[test]
fn denormals_are_flushed_as_the_function_says() {
    let header = |mode| format!("define i1 @f(float noundef %x) \"denormal-fp-math\"=\"ieee,{mode}\"");
    let compare = "%r = fcmp oeq float %x, 0.0; ret i1 %r";
    let classes = |mask| format!("%r = call i1 @llvm.is.fpclass.f32(float %x, i32 {mask}); ret i1 %r");
    let (zero, zero_or_denormal) = (classes(96), classes(240));
    for (mode, right, wrong) in [("ieee", &zero, &zero_or_denormal), ("preserve-sign", &zero_or_denormal, &zero)] {
        proved(&header(mode), right, compare);
        assert_ne!(report(&header(mode), wrong, compare).verdict, Verdict::Proved);
        assert_ne!(report(&header("dynamic"), right, compare).verdict, Verdict::Proved);
    }
}

#[test]
fn constrained_arithmetic_is_plain_only_if_it_says_so() {
    let header = "define float @f(float noundef %x) strictfp";
    let sum = |rounding, exceptions| {
        format!(
            "%r = call float @llvm.experimental.constrained.fadd.f32(float %x, float -0.0, metadata !\"round.{rounding}\", \
             metadata !\"fpexcept.{exceptions}\") strictfp; ret float %r"
        )
    };
    proved(header, &sum("tonearest", "ignore"), "ret float %x");
    stays_open(header, &sum("downward", "ignore"), "ret float %x");
    stays_open(header, &sum("dynamic", "ignore"), "ret float %x");
    stays_open(header, &sum("tonearest", "strict"), "ret float %x");
}

#[test]
fn a_fixed_point_product() {
    proved_until_edited(
        "define i8 @f(i8 noundef %x)",
        "%r = call i8 @llvm.smul.fix.sat.i8(i8 %x, i8 8, i32 2); ret i8 %r",
        "%r = call i8 @llvm.sadd.sat.i8(i8 %x, i8 %x); ret i8 %r",
        &[("sadd", "uadd")],
    );
}

#[test]
fn x86_packs_and_permutes() {
    proved_until_edited(
        "define <4 x float> @f(<4 x float> noundef %x)",
        "%r = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %x, <4 x i32> <i32 7, i32 2, i32 1, i32 4>); ret <4 x float> %r",
        "%r = shufflevector <4 x float> %x, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>; ret <4 x float> %r",
        &[("i32 3", "i32 2")],
    );
    proved_until_edited(
        "define <8 x i16> @f()",
        "%r = call <8 x i16> @llvm.x86.sse41.packusdw(<4 x i32> <i32 -1, i32 1, i32 65536, i32 40000>, <4 x i32> splat (i32 2)); ret <8 x i16> %r",
        "ret <8 x i16> <i16 0, i16 1, i16 -1, i16 40000, i16 2, i16 2, i16 2, i16 2>",
        &[("i16 0", "i16 -1"), ("40000", "32767")],
    );
}

#[test]
fn a_guard_is_a_branch() {
    let guard = |condition| format!("call void (i1, ...) @llvm.experimental.guard(i1 {condition}) [\"deopt\"()]");
    proved_until_edited(
        "define i1 @f(i1 noundef %c, i1 noundef %d)",
        &format!("{}; {}; ret i1 %c", guard("%c"), guard("%c")),
        &format!("{}; ret i1 true", guard("%c")),
        &[("%c", "true"), ("%c", "%d"), ("ret i1 true", "ret i1 %d")],
    );
}

#[test]
fn an_indirect_call_of_a_known_function() {
    proved_until_edited(
        "@table = constant [2 x ptr] [ptr @g, ptr @h]\ndeclare void @g()\ndeclare void @h()\ndefine void @f()",
        "%p = getelementptr ptr, ptr @table, i64 1; %c = load ptr, ptr %p; call void %c(); ret void",
        "call void @h(); ret void",
        &[("@h", "@g")],
    );
}

#[test]
fn x86_multiplies_without_carries() {
    proved_until_edited(
        "define <2 x i64> @f()",
        "%r = call <2 x i64> @llvm.x86.pclmulqdq(<2 x i64> <i64 9, i64 3>, <2 x i64> <i64 -1, i64 7>, i8 1); ret <2 x i64> %r",
        "ret <2 x i64> <i64 1, i64 1>",
        &[("i64 1>", "i64 2>")],
    );
}

#[test]
fn x86_float_intrinsics_read_only_some_lanes() {
    let header = "define <4 x float> @f(<4 x float> %a, <4 x float> %b, i8 %mask)";
    let least = "%c = insertelement <4 x float> %b, float 1.0, i32 1
                 %r = call <4 x float> @llvm.x86.sse.min.ss(<4 x float> %a, <4 x float> %c); ret <4 x float> %r";
    let edits = [("%a, <4 x float> %b)", "%b, <4 x float> %a)"), ("min.ss", "max.ss")];
    proved_until_edited(header, least, &least.replace("%c)", "%b)"), &edits);
    let masked = |rounding| {
        format!(
            "%r = call <4 x float> @llvm.x86.avx512.mask.sub.ss.round(<4 x float> %a, <4 x float> %b, <4 x float> zeroinitializer, \
             i8 %mask, i32 {rounding}); ret <4 x float> %r"
        )
    };
    let plain =
        "%x = extractelement <4 x float> %a, i32 0; %y = extractelement <4 x float> %b, i32 0; %d = fsub float %x, %y
                 %on = trunc i8 %mask to i1; %z = select i1 %on, float %d, float 0.0
                 %r = insertelement <4 x float> %a, float %z, i32 0; ret <4 x float> %r";
    proved_until_edited(
        header,
        &masked(4),
        plain,
        &[("fsub", "fadd"), ("<4 x float> %a, float %z", "<4 x float> %b, float %z")],
    );
    assert_ne!(report(header, &masked(9), plain).verdict, Verdict::Proved);
}

#[test]
fn a_float_reduction_takes_its_lanes_in_order() {
    proved_until_edited(
        "define float @f(float %start, <2 x float> %v)",
        "%r = call float @llvm.vector.reduce.fadd.v2f32(float %start, <2 x float> %v); ret float %r",
        "%x = extractelement <2 x float> %v, i32 0; %y = extractelement <2 x float> %v, i32 1
         %s = fadd float %start, %x; %r = fadd float %s, %y; ret float %r",
        &[("%start, %x; %r = fadd float %s, %y", "%start, %y; %r = fadd float %s, %x")],
    );
}

#[test]
fn masked_lanes_are_scattered_or_packed() {
    let header = "define void @f(ptr noundef %p, ptr noundef %q, i8 %x, i8 %y)";
    let lanes =
        "%u = insertelement <3 x i8> zeroinitializer, i8 %x, i32 0; %v = insertelement <3 x i8> %u, i8 %y, i32 2";
    let mask = "<3 x i1> <i1 1, i1 0, i1 1>";
    proved_until_edited(
        header,
        &format!("{lanes}; call void @llvm.masked.compressstore.v3i8(<3 x i8> %v, ptr %p, {mask}); ret void"),
        "store i8 %x, ptr %p; %next = getelementptr i8, ptr %p, i64 1; store i8 %y, ptr %next; ret void",
        &[("i64 1", "i64 2")],
    );
    proved_until_edited(
        header,
        &format!(
            "{lanes}; %one = insertelement <3 x ptr> poison, ptr %p, i32 0; %both = insertelement <3 x ptr> %one, ptr %q, i32 2
             call void @llvm.masked.scatter.v3i8.v3p0(<3 x i8> %v, <3 x ptr> %both, {mask}); ret void"
        ),
        "store i8 %x, ptr %p; store i8 %y, ptr %q; ret void",
        &[("store i8 %x, ptr %p; store i8 %y, ptr %q", "store i8 %y, ptr %q; store i8 %x, ptr %p")],
    );
}
