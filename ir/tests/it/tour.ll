target datalayout = "e-p1:32:32-i64:64-n32:64"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
%0 = type { i8 }
%pair = type <{ i32, %0 }>
%"odd name" = type opaque
$group = comdat largest
@0 = private unnamed_addr constant [3 x i8] c"a\22\00", align 1
@table = hidden thread_local(initialexec) global { ptr, [2 x i16] } { ptr getelementptr inbounds (i8, ptr @0, i64 1), [2 x i16] [i16 -1, i16 poison] }, section "data", comdat($group), !note !0
@floats = addrspace(1) global { half, float, double, double, x86_fp80, fp128 } { half 1.5, float 0x7FF4000000000000, double 0.7, double -2.5e-100, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000 }
@wide = global i200 -803469022129495137770981046170581301261101496891396417650688
@outside = external global %"odd name"
@label = global ptr blockaddress(@control, %done)
@other = weak alias i8, ptr @0
declare range(i8 -1, 2) i8 @opaque(ptr noalias captures(address, ret: provenance) initializes((0, 4)), float nofpclass(nan pinf), ...) memory(read, argmem: readwrite) "key"="value"
declare i32 @personality(...)
define <2 x i32> @values(i32 %x, <2 x i32> %v, float %f, %pair %p, i32) {
  %sum = add nsw nuw i32 %x, %0
  %2 = icmp samesign ult i32 %sum, 7
  %3 = select i1 %2, <2 x i32> %v, <2 x i32> <i32 4, i32 4>
  %4 = fmul nsz nnan float %f, 2.0
  %5 = zext nneg i32 %x to i64
  %6 = extractvalue %pair %p, 1, 0
  %7 = freeze i8 %6
  %"a b" = shufflevector <2 x i32> %3, <2 x i32> poison, <2 x i32> <i32 1, i32 poison>
  ret <2 x i32> %"a b"
}
define void @memory(ptr %p) {
  %slot = alloca %pair, i64 2
  %field = getelementptr nusw nuw %pair, ptr %slot, i64 1, i32 0
  %old = load atomic volatile i32, ptr %field syncscope("agent") acquire, align 4, !range !1
  store i32 %old, ptr %p
  %swap = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic
  %max = atomicrmw umax ptr %p, i64 3 seq_cst
  fence release
  %r = tail call i8 (ptr, float, ...) @opaque(ptr nonnull %p, float 0.0, i1 true) nounwind [ "tag"(i32 %old) ]
  call void asm sideeffect "pause", "r"(i32 %old)
  ret void
}
define i32 @control(i32 %x) personality ptr @personality !dbg !5 {
entry:
  #dbg_value(i32 %x, !6, !DIExpression(DW_OP_plus_uconst, 4), !7)
  switch i32 %x, label %done [ i32 1, label %loop i32 2, label %call ], !dbg !7
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 undef, label %loop, label %done, !llvm.loop !8
call:
  invoke void @memory(ptr null) to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
done:
  ret i32 0
}
define void @funclets() personality ptr @personality {
  invoke void @memory(ptr null) to label %out unwind label %dispatch
dispatch:
  %cs = catchswitch within none [label %handler] unwind label %clean
handler:
  %cp = catchpad within %cs [i32 64]
  catchret from %cp to label %out
clean:
  %cl = cleanuppad within none []
  cleanupret from %cl unwind to caller
out:
  unreachable
}
!llvm.module.flags = !{!2}
!llvm.dbg.cu = !{!3}
!0 = !{!"text", null, i8 1}
!1 = !{i32 0, i32 9}
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(language: DW_LANG_C11, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "tour.c", directory: "")
!5 = distinct !DISubprogram(name: "control", file: !4, type: !DISubroutineType(types: !{}), flags: DIFlagPrototyped | DIFlagPublic, spFlags: DISPFlagDefinition, unit: !3)
!6 = !DILocalVariable(name: "x", arg: 1, scope: !5, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!7 = !DILocation(line: 1, column: 2, scope: !5)
!8 = distinct !{!8}
