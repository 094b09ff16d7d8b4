; The conditions before a loop bound its count and divide it.
; RUN: opt -disable-output -passes='print<scalar-evolution>' -scalar-evolution-classify-expressions=0 %s 2>&1 | FileCheck %s

; CHECK-LABEL: function 'rotated':
; CHECK-NEXT:  Determining loop execution counts for: @rotated
; CHECK-NEXT:  Loop %loop: backedge-taken count is (-1 + %n)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 2147483646
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is (-1 + %n)
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @rotated(i32 %n) {
entry:
  %runs = icmp sgt i32 %n, 0
  br i1 %runs, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'bounded':
; CHECK-NEXT:  Determining loop execution counts for: @bounded
; CHECK-NEXT:  Loop %loop: backedge-taken count is %n
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 11
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is %n
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @bounded(i32 %n) {
entry:
  %small = icmp ult i32 %n, 12
  br i1 %small, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ne i32 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'assumed_multiple':
; CHECK-NEXT:  Determining loop execution counts for: @assumed_multiple
; CHECK-NEXT:  Loop %loop: backedge-taken count is (-1 + %n)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 -5
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is (-1 + %n)
; CHECK-NEXT:  Loop %loop: Trip multiple is 4
define void @assumed_multiple(i32 %n) {
entry:
  %rest = urem i32 %n, 4
  %divides = icmp eq i32 %rest, 0
  call void @llvm.assume(i1 %divides)
  %runs = icmp ne i32 %n, 0
  br i1 %runs, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
