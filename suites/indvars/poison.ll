; REQUIRES: builtin-opt
; RUN: opt -S -passes=indvars < %s | FileCheck %s
; Unlike LLVM, the pass does not take one variable not to wrap because an equal one would then be poison.

define i4 @wraps(i4 noundef %start, i4 noundef %end) {
; CHECK-LABEL: @wraps(
; CHECK:         icmp ult i4 %i, %end
entry:
  br label %loop
loop:
  %i = phi i4 [ %start, %entry ], [ %i.next, %loop ]
  %j = phi i4 [ %start, %entry ], [ %j.next, %loop ]
  %i.next = add i4 %i, 1
  %j.next = add nuw i4 %j, 1
  %done = icmp ult i4 %i, %end
  br i1 %done, label %exit, label %loop
exit:
  ret i4 %j.next
}
