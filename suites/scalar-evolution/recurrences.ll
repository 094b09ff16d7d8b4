; Phis as recurrences, with their ranges and their values after the loop.
; RUN: opt -disable-output -passes='print<scalar-evolution>' %s 2>&1 | FileCheck %s

; CHECK-LABEL: function 'triangle':
; CHECK-NEXT:  Classifying expressions for: @triangle
; CHECK-NEXT:    %i = phi i32 [ 0, %entry ], [ %next, %loop ]
; CHECK-NEXT:    -->  {0,+,1}<nuw><nsw><%loop> U: [0,10) S: [0,10) Exits: 9 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
; CHECK-NEXT:    -->  {0,+,0,+,1}<%loop> U: full-set S: full-set Exits: 36 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %total = add i32 %sum, %i
; CHECK-NEXT:    -->  {0,+,1,+,1}<%loop> U: full-set S: full-set Exits: 45 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %square = mul i32 %i, %i
; CHECK-NEXT:    -->  {0,+,1,+,2}<%loop> U: full-set S: full-set Exits: 81 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %next = add i32 %i, 1
; CHECK-NEXT:    -->  {1,+,1}<nuw><nsw><%loop> U: [1,11) S: [1,11) Exits: 10 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:  Determining loop execution counts for: @triangle
; CHECK-NEXT:  Loop %loop: backedge-taken count is i32 9
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 9
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is i32 9
; CHECK-NEXT:  Loop %loop: Trip multiple is 10
define void @triangle() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, %i
  %square = mul i32 %i, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'lagging':
; CHECK-NEXT:  Classifying expressions for: @lagging
; CHECK-NEXT:    %i = phi i32 [ 1, %entry ], [ %next, %loop ]
; CHECK-NEXT:    -->  {1,+,1}<%loop> U: full-set S: full-set Exits: (-1 + %n) LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %previous = phi i32 [ 0, %entry ], [ %i, %loop ]
; CHECK-NEXT:    -->  {0,+,1}<%loop> U: full-set S: full-set Exits: (-2 + %n) LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %next = add i32 %i, 1
; CHECK-NEXT:    -->  {2,+,1}<%loop> U: full-set S: full-set Exits: %n LoopDispositions: { %loop: Computable }
; CHECK-NEXT:  Determining loop execution counts for: @lagging
; CHECK-NEXT:  Loop %loop: backedge-taken count is (-2 + %n)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 -1
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is (-2 + %n)
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @lagging(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %previous = phi i32 [ 0, %entry ], [ %i, %loop ]
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'pointer':
; CHECK-NEXT:  Classifying expressions for: @pointer
; CHECK-NEXT:    %i = phi ptr [ %first, %entry ], [ %next, %loop ]
; CHECK-NEXT:    -->  {%first,+,4}<nuw><%loop> U: full-set S: full-set Exits: ((4 * ((-4 + (-1 * (ptrtoint ptr %first to i64)) + (ptrtoint ptr %last to i64)) /u 4))<nuw> + %first) LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %next = getelementptr inbounds i32, ptr %i, i64 1
; CHECK-NEXT:    -->  {(4 + %first)<nuw>,+,4}<nuw><%loop> U: [4,0) S: [4,0) Exits: (4 + (4 * ((-4 + (-1 * (ptrtoint ptr %first to i64)) + (ptrtoint ptr %last to i64)) /u 4))<nuw> + %first) LoopDispositions: { %loop: Computable }
; CHECK-NEXT:  Determining loop execution counts for: @pointer
; CHECK-NEXT:  Loop %loop: backedge-taken count is ((-4 + (-1 * (ptrtoint ptr %first to i64)) + (ptrtoint ptr %last to i64)) /u 4)
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i64 4611686018427387903
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is ((-4 + (-1 * (ptrtoint ptr %first to i64)) + (ptrtoint ptr %last to i64)) /u 4)
; CHECK-NEXT:  Loop %loop: Trip multiple is 1
define void @pointer(ptr %first, ptr %last) {
entry:
  br label %loop
loop:
  %i = phi ptr [ %first, %entry ], [ %next, %loop ]
  store i32 0, ptr %i
  %next = getelementptr inbounds i32, ptr %i, i64 1
  %more = icmp ne ptr %next, %last
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'nested':
; CHECK-NEXT:  Classifying expressions for: @nested
; CHECK-NEXT:    %row = phi i32 [ 0, %entry ], [ %row.next, %latch ]
; CHECK-NEXT:    -->  {0,+,8}<nuw><nsw><%outer> U: [0,57) S: [0,57) Exits: 56 LoopDispositions: { %outer: Computable, %inner: Invariant }
; CHECK-NEXT:    %cell = phi i32 [ %row, %outer ], [ %cell.next, %inner ]
; CHECK-NEXT:    -->  {{[{][{]}}0,+,8}<nuw><nsw><%outer>,+,1}<nuw><nsw><%inner> U: [0,-2147483648) S: [0,-2147483648) Exits: (-1 + ({1,+,8}<nuw><nsw><%outer> smax %n))<nsw> LoopDispositions: { %inner: Computable, %outer: Variant }
; CHECK-NEXT:    %cell.next = add nsw i32 %cell, 1
; CHECK-NEXT:    -->  {{[{][{]}}1,+,8}<nuw><nsw><%outer>,+,1}<nuw><nsw><%inner> U: [1,-2147483648) S: [1,-2147483648) Exits: ({1,+,8}<nuw><nsw><%outer> smax %n) LoopDispositions: { %inner: Computable, %outer: Variant }
; CHECK-NEXT:    %row.next = add nsw i32 %row, 8
; CHECK-NEXT:    -->  {8,+,8}<nuw><nsw><%outer> U: [8,65) S: [8,65) Exits: 64 LoopDispositions: { %outer: Computable, %inner: Invariant }
; CHECK-NEXT:  Determining loop execution counts for: @nested
; CHECK-NEXT:  Loop %inner: backedge-taken count is ({-1,+,-8}<nsw><%outer> + ({1,+,8}<nuw><nsw><%outer> smax %n))
; CHECK-NEXT:  Loop %inner: constant max backedge-taken count is i32 2147483646
; CHECK-NEXT:  Loop %inner: symbolic max backedge-taken count is ({-1,+,-8}<nsw><%outer> + ({1,+,8}<nuw><nsw><%outer> smax %n))
; CHECK-NEXT:  Loop %inner: Trip multiple is 1
; CHECK-NEXT:  Loop %outer: backedge-taken count is i32 7
; CHECK-NEXT:  Loop %outer: constant max backedge-taken count is i32 7
; CHECK-NEXT:  Loop %outer: symbolic max backedge-taken count is i32 7
; CHECK-NEXT:  Loop %outer: Trip multiple is 8
define void @nested(i32 %n) {
entry:
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %row.next, %latch ]
  br label %inner
inner:
  %cell = phi i32 [ %row, %outer ], [ %cell.next, %inner ]
  %cell.next = add nsw i32 %cell, 1
  %in.row = icmp slt i32 %cell.next, %n
  br i1 %in.row, label %inner, label %latch
latch:
  %row.next = add nsw i32 %row, 8
  %more = icmp slt i32 %row.next, 64
  br i1 %more, label %outer, label %exit
exit:
  ret void
}
