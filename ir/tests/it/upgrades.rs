//! Older spellings.

use crate::{read, reprint};

#[track_caller]
fn assert_upgrades(old: &str, new: &[&str]) {
    let printed = reprint(old);
    new.iter().for_each(|line| assert!(printed.contains(line), "no '{line}' in\n{printed}"));
}

#[test]
fn typed_pointers_and_attributes() {
    assert_upgrades(
        "declare i8* @f(void (i32)* nocapture, i8 addrspace(1)**, i8 addrspace(2)*) readonly argmemonly",
        &["declare ptr @f(ptr captures(none), ptr, ptr addrspace(2)) #0", "{ memory(argmem: read) }"],
    );
}

#[test]
fn constant_expressions_fold_or_become_instructions() {
    assert_upgrades(
        "@g = global i8 0\ndefine i64 @f() {\nret i64 mul (i64 ptrtoint (i8* @g to i64), i64 zext (i8 3 to i64))\n}",
        &["%1 = mul i64 ptrtoint (ptr @g to i64), 3\n  ret i64 %1"],
    );
}

#[test]
fn intrinsics_get_their_names_arguments_and_attributes() {
    assert_upgrades(
        "declare void @llvm.memcpy.p0i8.p0i8.i32(i8*, i8*, i32, i32, i1)
         declare i8 @llvm.ctlz.i8(i8)
         declare void @llvm.lifetime.start(i64, i8*)
         define i8 @f(i8* %p) {
           %slot = alloca i8
           call void @llvm.lifetime.start(i64 1, i8* %slot)
           call void @llvm.memcpy.p0i8.p0i8.i32(i8* %slot, i8* %p, i32 1, i32 4, i1 false)
           %n = call i8 @llvm.ctlz.i8(i8 1)
           %m = call i8 @llvm.umax(i8 %n, i8 2)
           ret i8 %m
         }",
        &[
            "call void @llvm.lifetime.start.p0(ptr %slot)",
            "call void @llvm.memcpy.p0.p0.i32(ptr align 4 %slot, ptr align 4 %p, i32 1, i1 false)",
            "%n = call i8 @llvm.ctlz.i8(i8 1, i1 false)",
            "declare i8 @llvm.ctlz.i8(i8, i1 immarg) #",
            "declare i8 @llvm.umax.i8(i8, i8) #",
        ],
    );
}

#[test]
fn a_name_that_another_signature_holds_is_not_taken_twice() {
    let printed = reprint("declare i8 @llvm.ctpop.i8(i16)\ndeclare i8 @llvm.ctpop.old(i8)");
    assert_eq!(reprint(&printed), printed);
}

#[test]
fn an_outdated_intrinsic_that_is_not_just_called_is_an_error() {
    let error = read("@g = global ptr @llvm.ctlz.i8\ndeclare i8 @llvm.ctlz.i8(i8)").err().unwrap();
    assert_eq!((error.line, error.message.contains("can only be called")), (2, true));
}

const DEBUG_CALL: &str = "define void @f(i8 %x) {
    call void @llvm.dbg.value(metadata i8 %x, metadata !1, metadata !DIExpression()), !dbg !DILocation(scope: !0)
    ret void
}
declare void @llvm.dbg.value(metadata, metadata, metadata)
!0 = distinct !DISubprogram(isDefinition: true, isLocal: true)
!1 = !DILocalVariable(scope: !0)
";

#[test]
fn debug_intrinsics_become_records() {
    assert_upgrades(
        &format!("{DEBUG_CALL}!llvm.module.flags = !{{!2}}\n!2 = !{{i32 2, !\"Debug Info Version\", i32 3}}"),
        &[
            "    #dbg_value(i8 %x, !1, !DIExpression(), !3)\n  ret void",
            "spFlags: DISPFlagLocalToUnit | DISPFlagDefinition",
        ],
    );
}

#[test]
fn debug_info_without_a_version_is_dropped_with_a_warning() {
    assert_eq!(reprint(DEBUG_CALL), "\ndefine void @f(i8 %x) {\n  ret void\n}\n");
    assert!(read(DEBUG_CALL).unwrap().warnings[0].starts_with("ignoring debug info"));
}
