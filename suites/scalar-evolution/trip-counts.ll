; Exact counts, bounds, and loops that have neither.
; RUN: opt -disable-output -passes='print<scalar-evolution>' -scalar-evolution-classify-expressions=0 %s 2>&1 | FileCheck %s

; CHECK-LABEL: function 'up':
; CHECK-NEXT:  Determining loop execution counts for: @up
; CHECK-NEXT:  Loop %loop: backedge-taken count is ((-1 + (3 smax %n))<nsw> /u 3)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 715827881
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is ((-1 + (3 smax %n))<nsw> /u 3)
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @up(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'down':
; CHECK-NEXT:  Determining loop execution counts for: @down
; CHECK-NEXT:  Loop %loop: backedge-taken count is (-1 + (-1 * (0 smin (-1 + %n))) + %n)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 2147483647
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is (-1 + (-1 * (0 smin (-1 + %n))) + %n)
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @down(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = add i32 %i, -1
  %more = icmp sgt i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'odd_step_comes_round':
; CHECK-NEXT:  Determining loop execution counts for: @odd_step_comes_round
; CHECK-NEXT:  Loop %loop: backedge-taken count is (-1 + (-85 * %n))
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i8 -1
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is (-1 + (-85 * %n))
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @odd_step_comes_round(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'even_step_may_miss':
; CHECK-NEXT:  Determining loop execution counts for: @even_step_may_miss
; CHECK-NEXT:  Loop %loop: Unpredictable backedge-taken count.
; CHECK-NEXT:  Loop %loop: Unpredictable constant max backedge-taken count.
; CHECK-NEXT:  Loop %loop: Unpredictable symbolic max backedge-taken count.
; CHECK-NEXT:  Loop %loop: Predicated backedge-taken count is ((-2 + %n) /u 2)
; CHECK-NEXT:   Predicates:
; CHECK-NEXT:      Equal predicate: (zext i1 (trunc i8 %n to i1) to i8) == 0
; CHECK-NEXT:  Loop %loop: Predicated constant max backedge-taken count is i8 127
; CHECK-NEXT:   Predicates:
; CHECK-NEXT:      Equal predicate: (zext i1 (trunc i8 %n to i1) to i8) == 0
; CHECK-NEXT:  Loop %loop: Predicated symbolic max backedge-taken count is ((-2 + %n) /u 2)
; CHECK-NEXT:   Predicates:
; CHECK-NEXT:      Equal predicate: (zext i1 (trunc i8 %n to i1) to i8) == 0
define void @even_step_may_miss(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'even_step_must_end':
; CHECK-NEXT:  Determining loop execution counts for: @even_step_must_end
; CHECK-NEXT:  Loop %loop: backedge-taken count is ((-2 + %n) /u 2)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i8 127
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is ((-2 + %n) /u 2)
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @even_step_must_end(i8 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'two_conditions':
; CHECK-NEXT:  Determining loop execution counts for: @two_conditions
; CHECK-NEXT:  Loop %loop: backedge-taken count is (%n umin_seq %m)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 -1
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is (%n umin_seq %m)
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @two_conditions(i32 %n, i32 %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %first = icmp ult i32 %i, %n
  %second = icmp ult i32 %i, %m
  %more = select i1 %first, i1 %second, i1 false
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'narrow_counter':
; CHECK-NEXT:  Determining loop execution counts for: @narrow_counter
; CHECK-NEXT:  Loop %loop: Unpredictable backedge-taken count.
; CHECK-NEXT:  Loop %loop: Unpredictable constant max backedge-taken count.
; CHECK-NEXT:  Loop %loop: Unpredictable symbolic max backedge-taken count.
; CHECK-NEXT:  Loop %loop: Predicated backedge-taken count is (-1 + (1 umax %n))
; CHECK-NEXT:   Predicates:
; CHECK-NEXT:      {1,+,1}<%loop> Added Flags: <nusw>
; CHECK-NEXT:  Loop %loop: Predicated constant max backedge-taken count is i32 -2
; CHECK-NEXT:   Predicates:
; CHECK-NEXT:      {1,+,1}<%loop> Added Flags: <nusw>
; CHECK-NEXT:  Loop %loop: Predicated symbolic max backedge-taken count is (-1 + (1 umax %n))
; CHECK-NEXT:   Predicates:
; CHECK-NEXT:      {1,+,1}<%loop> Added Flags: <nusw>
define void @narrow_counter(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %wide = zext i8 %next to i32
  %more = icmp ult i32 %wide, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'by_execution':
; CHECK-NEXT:  Determining loop execution counts for: @by_execution
; CHECK-NEXT:  Loop %loop: backedge-taken count is i32 6
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 6
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is i32 6
; CHECK-NEXT:  Loop %loop: Trip multiple is 7
define void @by_execution() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %next = mul i32 %i, 3
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'shifted_out':
; CHECK-NEXT:  Determining loop execution counts for: @shifted_out
; CHECK-NEXT:  Loop %loop: Unpredictable backedge-taken count.
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 32
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is i32 32
define void @shifted_out(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = lshr i32 %i, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
