//! C's functions on strings of any length.

use rir_validator::Verdict;

use crate::{proved, proved_until_edited, report};

fn header(result: &str) -> String {
    format!(
        r#"@word = constant [3 x i8] c"hi\00"
@letter = constant [2 x i8] c"h\00"
@empty = constant [1 x i8] zeroinitializer
@string = constant [3 x i8] c"%s\00"
@number = constant [7 x i8] c" -0x1f\00"
@huge = constant [12 x i8] c"99999999999\00"
declare i64 @strlen(ptr)
declare i64 @strcspn(ptr, ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @atoi(ptr)
declare i64 @strtol(ptr, ptr, i32)
declare ptr @strchr(ptr, i32)
declare ptr @strstr(ptr, ptr)
declare ptr @strcpy(ptr, ptr)
declare ptr @strcat(ptr, ptr)
declare ptr @strncpy(ptr, ptr, i64)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
define {result} @f(ptr noundef %p, ptr noundef %q)"#
    )
}

#[test]
fn an_empty_string_is_told_by_its_first_byte() {
    let first = "%b = load i8, ptr %p; %r = icmp eq i8 %b, 0; ret i1 %r";
    let edits = [("%b, 0", "%b, 1"), ("ptr %p", "ptr %q")];
    for call in [
        "%n = call i64 @strlen(ptr %p); %r = icmp eq i64",
        "%n = call i32 @strcmp(ptr %p, ptr @empty); %r = icmp eq i32",
    ] {
        proved_until_edited(&header("i1"), &format!("{call} %n, 0; ret i1 %r"), first, &edits);
    }
}

#[test]
fn one_search_stands_for_another() {
    proved_until_edited(
        &header("ptr"),
        "%r = call ptr @strstr(ptr %p, ptr @letter); ret ptr %r",
        "%r = call ptr @strchr(ptr %p, i32 104); ret ptr %r",
        &[("104", "105"), ("104", "0"), ("%p", "%q")],
    );
    let length = "%r = call i64 @strlen(ptr %p); ret i64 %r";
    let span = |set| format!("%r = call i64 @strcspn(ptr %p, ptr {set}); ret i64 %r");
    proved(&header("i64"), &span("@empty"), length);
    assert_ne!(report(&header("i64"), &span("@letter"), length).verdict, Verdict::Proved);
}

#[test]
fn a_length_does_not_outlast_a_store_far_into_the_string() {
    let before = "%a = call i64 @strlen(ptr %p); %at = getelementptr i8, ptr %p, i64 300; store i8 0, ptr %at
                  %b = call i64 @strlen(ptr %p); ret i64 %b";
    assert_ne!(report(&header("i64"), before, &before.replace("ret i64 %b", "ret i64 %a")).verdict, Verdict::Proved);
}

#[test]
fn a_string_is_appended_at_the_end_of_another() {
    proved_until_edited(
        &header("void"),
        "call ptr @strcat(ptr %p, ptr @word); ret void",
        "%n = call i64 @strlen(ptr %p); %end = getelementptr i8, ptr %p, i64 %n
         call void @llvm.memcpy.p0.p0.i64(ptr %end, ptr @word, i64 3, i1 false); ret void",
        &[("i64 3", "i64 2"), ("(ptr %end", "(ptr %p"), ("i64 %n", "i64 2")],
    );
}

#[test]
fn a_bounded_copy_is_padded_or_cut() {
    let call = "call ptr @strncpy(ptr %p, ptr @word, i64 4); ret void";
    let edits = [("i32 26984", "i16 26984"), ("26984", "16804200")];
    proved_until_edited(&header("void"), call, "store i32 26984, ptr %p, align 1; ret void", &edits);
    proved_until_edited(
        &header("i32"),
        "%r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 2, ptr @word); ret i32 %r",
        "store i16 104, ptr %p, align 1; ret i32 2",
        &[("104", "26984"), ("ret i32 2", "ret i32 1")],
    );
}

#[test]
fn printing_a_string_copies_it() {
    proved_until_edited(
        &header("void"),
        "call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @string, ptr %q); ret void",
        "call ptr @strcpy(ptr %p, ptr %q); ret void",
        &[("strcpy", "strcat"), ("ptr %q", "ptr @string")],
    );
}

#[test]
fn a_constant_number_is_read_if_it_is_in_range() {
    proved_until_edited(
        &header("i64"),
        "%r = call i64 @strtol(ptr @number, ptr null, i32 0); ret i64 %r",
        "ret i64 -31",
        &[("-31", "31"), ("-31", "0")],
    );
    let overflow = "%r = call i32 @atoi(ptr @huge); ret i32 %r";
    assert_ne!(report(&header("i32"), overflow, "ret i32 1215752191").verdict, Verdict::Proved);
}
