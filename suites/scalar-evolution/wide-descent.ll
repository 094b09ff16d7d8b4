; From 127 down to -128 takes 85 steps. LLVM 22 rounds up by adding 2 to the distance, which wraps and gives 0.
; REQUIRES: builtin-opt
; RUN: opt -disable-output -passes='print<scalar-evolution>' %s 2>&1 | FileCheck %s

; CHECK: Loop %loop: backedge-taken count is ((((-1 * (1 umin ((-1 * (%start smin %bound)) + %start)))<nuw><nsw> + (-1 * (%start smin %bound)) + %start) /u 3) + (1 umin ((-1 * (%start smin %bound)) + %start)))
define void @wide_descent(i8 %start, i8 %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = add nsw i8 %i, -3
  %more = icmp sgt i8 %i, %bound
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
