//! Loops of which the target does several iterations at a time, or all at once.

use super::*;

/// A loop over `%i` from `start` up to `%n`. `%s` becomes `%t`, which the body must define.
fn scalar_loop(from: &str, start: &str, sum: &str, body: &str) -> String {
    format!(
        "rest: %i = phi i64 [{start}, %{from}], [%j, %rest]; %s = phi i32 [{sum}, %{from}], [%t, %rest]; {body}
         %j = add nuw i64 %i, 1; %done = icmp eq i64 %j, %n; br i1 %done, label %end, label %rest"
    )
}

fn source(body: &str) -> String {
    let scalar = scalar_loop("entry", "0", "0", body);
    format!(
        "entry: %none = icmp eq i64 %n, 0; br i1 %none, label %end, label %rest; {scalar}
             end: %r = phi i32 [0, %entry], [%t, %rest]; ret i32 %r"
    )
}

/// A loop over `%k` in steps of four, whose `wide` body makes `%u` of `%v`, and then a loop for the remainder.
/// `check` defines `%unsafe`, and `total` the sum so far.
fn target(check: &str, ty: &str, wide: &str, total: &str, body: &str) -> String {
    let scalar = scalar_loop("resume", "%start", "%sum", body);
    format!(
        "entry: %none = icmp eq i64 %n, 0; br i1 %none, label %end, label %check
         check: %few = icmp ult i64 %n, 4; {check}; %skip = or i1 %few, %unsafe; br i1 %skip, label %resume, label %before
         before: %spare = urem i64 %n, 4; %whole = sub i64 %n, %spare; br label %wide
         wide: %k = phi i64 [0, %before], [%l, %wide]; %v = phi {ty} [zeroinitializer, %before], [%u, %wide]; {wide}
         %l = add nuw i64 %k, 4; %last = icmp eq i64 %l, %whole; br i1 %last, label %after, label %wide
         after: {total}; %all = icmp eq i64 %spare, 0; br i1 %all, label %end, label %resume
         resume: %start = phi i64 [0, %check], [%whole, %after]; %sum = phi i32 [0, %check], [%total, %after]; br label %rest
         {scalar}
         end: %r = phi i32 [0, %entry], [%total, %after], [%t, %rest]; ret i32 %r"
    )
}

const HEADER: &str = "define i32 @f(ptr noundef %a, ptr noundef %b, i64 noundef %n)";
const NO_CHECK: &str = "%unsafe = and i1 false, false";
const SUM: &str = "%p = getelementptr inbounds i32, ptr %a, i64 %i; %x = load i32, ptr %p; %t = add nsw i32 %s, %x";

fn vector_sum() -> String {
    let wide = "%q = getelementptr inbounds i32, ptr %a, i64 %k; %y = load <4 x i32>, ptr %q, align 4; %u = add <4 x i32> %v, %y";
    target(NO_CHECK, "<4 x i32>", wide, "%total = call i32 @llvm.vector.reduce.add(<4 x i32> %u)", SUM)
}

#[test]
fn a_sum_is_kept_in_the_lanes_of_a_vector() {
    proved_until_edited(
        HEADER,
        &source(SUM),
        &vector_sum(),
        &[
            ("urem i64 %n, 4", "urem i64 %n, 2"),
            ("ult i64 %n, 4", "ult i64 %n, 3"),
            ("[%whole, %after]", "[%k, %after]"),
            ("[%total, %after]; br", "[0, %after]; br"),
            ("add <4 x i32>", "add nsw <4 x i32>"),
            ("reduce.add", "reduce.xor"),
            ("align 4", "align 16"),
        ],
    );
}

#[test]
fn a_bound_that_the_counter_must_come_to_is_not_undef() {
    let header = HEADER.replace("i64 noundef %n", "i64 %n");
    proved(&header, &source(SUM), &vector_sum());
    // Not if a call may end the program first: the target has then branched on `%n` too early.
    let (call, declared) = ("call void @g(); %t = add i32 %s, 1", format!("declare void @g()\n{header}"));
    let unrolled =
        target(NO_CHECK, "i32", &("call void @g(); ".repeat(4) + "%u = add i32 %v, 4"), "%total = add i32 %u, 0", call);
    proved(&declared.replace("i64 %n", "i64 noundef %n"), &source(call), &unrolled);
    assert_ne!(report(&declared, &source(call), &unrolled).verdict, Verdict::Proved);
}

#[test]
fn loads_pass_stores_only_after_a_check_that_they_are_apart() {
    let access = |index: &str, ty: &str, n: u8| {
        format!(
            "%from{n} = getelementptr inbounds i32, ptr %a, i64 {index}; %x{n} = load {ty}, ptr %from{n}, align 4, !tbaa !0
             %to{n} = getelementptr inbounds i32, ptr %b, i64 {index}; store {ty} %x{n}, ptr %to{n}, align 4, !tbaa !0"
        )
    };
    let header = format!("!0 = !{{!1, !1, i64 0}}\n!1 = !{{!\"int\", !2}}\n!2 = !{{!\"root\"}}\n{HEADER}");
    let (body, wide) =
        (access("%i", "i32", 0) + "; %t = add i32 %s, 0", access("%k", "<4 x i32>", 1) + "; %u = add i32 %v, 0");
    let check = "%x = ptrtoint ptr %a to i64; %y = ptrtoint ptr %b to i64; %gap = sub i64 %y, %x; %unsafe = icmp ult i64 %gap, 16";
    proved_until_edited(
        &header,
        &source(&body),
        &target(check, "i32", &wide, "%total = add i32 %u, 0", &body),
        &[("%gap, 16", "%gap, 12"), ("sub i64 %y, %x", "sub i64 %x, %y")],
    );
}

/// A loop over a narrow counter, after `before`.
fn array_loop(before: &str, body: &str) -> String {
    format!(
        "entry: %any = icmp sgt i32 %n, 0; br i1 %any, label %start, label %end
         start: %count = zext i32 %n to i64; %bytes = shl i64 %count, 2; {before}; br label %loop
         loop: %i = phi i32 [0, %start], [%j, %loop]; %w = sext i32 %i to i64; %p = getelementptr inbounds i32, ptr %a, i64 %w
         {body}; %j = add nsw i32 %i, 1; %more = icmp slt i32 %j, %n; br i1 %more, label %loop, label %end
         end: ret void"
    )
}

#[test]
fn a_loop_becomes_memset() {
    let header = "define void @f(ptr %a, i32 noundef %n)";
    let filled = array_loop("call void @llvm.memset.p0.i64(ptr align 4 %a, i8 -1, i64 %bytes, i1 false)", "");
    proved_until_edited(
        header,
        &array_loop("", "store i32 -1, ptr %p"),
        &filled,
        &[("i8 -1", "i8 1"), ("%count, 2", "%count, 3"), ("%count, 2", "%count, 1"), ("align 4", "align 8")],
    );
    for other in ["store i32 255, ptr %p", "store i16 -1, ptr %p", "store volatile i32 -1, ptr %p"] {
        assert_ne!(report(header, &array_loop("", other), &filled).verdict, Verdict::Proved, "{other}");
    }
}

#[test]
fn a_counter_that_wraps_fills_no_range() {
    let header = "define void @f(ptr %a, i8 noundef %first)";
    let body = |before: &str, store: &str| {
        format!(
            "entry: %v = zext i8 %first to i64; %q = getelementptr i8, ptr %a, i64 %v; %last = add i8 %first, 100; {before}
             br label %loop; loop: %i = phi i8 [%first, %entry], [%j, %loop]; %w = zext i8 %i to i64
             %p = getelementptr i8, ptr %a, i64 %w; {store}; %j = add i8 %i, 1; %more = icmp ne i8 %j, %last
             br i1 %more, label %loop, label %end; end: ret void"
        )
    };
    let filled = body("call void @llvm.memset.p0.i64(ptr %q, i8 0, i64 100, i1 false)", "");
    assert_ne!(report(header, &body("", "store i8 0, ptr %p"), &filled).verdict, Verdict::Proved);
}

#[test]
fn a_loop_becomes_memcpy_if_the_arrays_are_apart() {
    let copying =
        array_loop("", "%q = getelementptr inbounds i32, ptr %b, i64 %w; %x = load i32, ptr %q; store i32 %x, ptr %p");
    let copied = array_loop("call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %b, i64 %bytes, i1 false)", "");
    let header = "define void @f(ptr noalias %a, ptr %b, i32 noundef %n)";
    proved_until_edited(header, &copying, &copied, &[("ptr %a, ptr %b", "ptr %b, ptr %a"), ("%count, 2", "%count, 1")]);
    expect(Verdict::Refuted, "memory", &header.replace("noalias ", ""), &copying, &copied);
}
