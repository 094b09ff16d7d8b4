//! The rewrites of floats that `reassoc`, `arcp` and `afn` allow.

use rir_validator::Verdict;

use crate::{proved_until_edited, report};

const HEADER: &str = "define float @f(float noundef %x, float noundef %y, float noundef %z)";

#[test]
fn a_common_factor_is_taken_out() {
    let before = "%a = fmul reassoc nsz float %x, %z; %b = fmul reassoc nsz float %y, %z
                  %r = fadd reassoc nsz float %a, %b; ret float %r";
    let after = "%s = fadd reassoc nsz float %x, %y; %r = fmul reassoc nsz float %s, %z; ret float %r";
    proved_until_edited(HEADER, before, after, &[("fadd", "fsub"), ("%s, %z", "%s, %y"), ("fadd", "fadd ninf")]);
    for flag in ["reassoc ", "nsz "] {
        assert_ne!(report(HEADER, &before.replace(flag, ""), &after.replace(flag, "")).verdict, Verdict::Proved);
    }
}

#[test]
fn an_exact_operation_is_no_part_of_a_rewrite() {
    let before = "%a = fmul float %x, 3.0; %r = fmul reassoc float %a, 5.0; ret float %r";
    let after = "%r = fmul reassoc float %x, 15.0; ret float %r";
    assert_ne!(report(HEADER, before, after).verdict, Verdict::Proved);
    proved_until_edited(HEADER, &before.replace("fmul float", "fmul reassoc float"), after, &[("15.0", "8.0")]);
}

#[test]
fn a_quotient_becomes_a_product_with_the_reciprocal() {
    let before = "%r = fdiv arcp float %x, 3.0; ret float %r";
    let after = "%r = fmul arcp float %x, 0x3FD5555560000000; ret float %r";
    proved_until_edited(HEADER, before, after, &[("0x3FD5555560000000", "0x3FD5555540000000")]);
    assert_ne!(report(HEADER, &before.replace("arcp ", ""), &after.replace("arcp ", "")).verdict, Verdict::Proved);
}

#[test]
fn exponents_are_added() {
    proved_until_edited(
        HEADER,
        "%a = call reassoc nsz float @llvm.exp.f32(float %x); %b = call reassoc nsz float @llvm.exp.f32(float %y)
         %r = fmul reassoc nsz float %a, %b; ret float %r",
        "%s = fadd reassoc nsz float %x, %y; %r = call reassoc nsz float @llvm.exp.f32(float %s); ret float %r",
        &[("fadd", "fmul"), ("exp.f32", "exp2.f32")],
    );
}
