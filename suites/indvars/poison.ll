; REQUIRES: builtin-opt
; RUN: opt -S -passes=indvars < %s | FileCheck %s
; Where LLVM takes a variable not to wrap, and the pass does not.

target datalayout = "n4"

; An equal variable would be poison if it wrapped, but this one would not.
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

; A counter that comes to be tested loses the flag that made it poison unnoticed.
define void @new_counter(ptr %p, i4 noundef %n) {
; CHECK-LABEL: @new_counter(
; CHECK:         %j.next = add nsw i4 %j, 1
; CHECK:         icmp eq i4 %j.next,
entry:
  br label %loop
loop:
  %i = phi i4 [ 0, %entry ], [ %i.next, %loop ]
  %j = phi i4 [ -1, %entry ], [ %j.next, %loop ]
  store i4 %j, ptr %p
  %i.next = add nuw nsw i4 %i, 2
  %j.next = add nuw nsw i4 %j, 1
  %done = icmp sge i4 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A loop that must end may still wrap while only one of the two conditions for its exit holds.
define void @two_conditions(i3 noundef %n) mustprogress {
; CHECK-LABEL: @two_conditions(
; CHECK:         %i.next = add i3 %i, 1
entry:
  br label %loop
loop:
  %i = phi i3 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i3 %i, 1
  %below = icmp ule i3 %i.next, %n
  %above = icmp sge i3 %i.next, %n
  %done = and i1 %below, %above
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
