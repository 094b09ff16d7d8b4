; A flag is printed only where it holds for every use of the expression.
; RUN: opt -disable-output -passes='print<scalar-evolution>' %s 2>&1 | FileCheck %s

; CHECK-LABEL: function 'poison_is_harmless':
; CHECK-NEXT:  Classifying expressions for: @poison_is_harmless
; CHECK-NEXT:    %sum = add nsw i32 %a, %b
; CHECK-NEXT:    -->  (%a + %b) U: full-set S: full-set
; CHECK-NEXT:    %wide = sext i32 %sum to i64
; CHECK-NEXT:    -->  (sext i32 (%a + %b) to i64) U: [-2147483648,2147483648) S: [-2147483648,2147483648)
; CHECK-NEXT:  Determining loop execution counts for: @poison_is_harmless
define void @poison_is_harmless(i32 %a, i32 %b) {
  %sum = add nsw i32 %a, %b
  %wide = sext i32 %sum to i64
  ret void
}

; CHECK-LABEL: function 'poison_is_undefined':
; CHECK-NEXT:  Classifying expressions for: @poison_is_undefined
; CHECK-NEXT:    %sum = add nsw i32 %a, %b
; CHECK-NEXT:    -->  (%a + %b)<nsw> U: full-set S: full-set
; CHECK-NEXT:    %quotient = udiv i32 1, %sum
; CHECK-NEXT:    -->  (1 /u (%a + %b)<nsw>) U: [0,2) S: [0,2)
; CHECK-NEXT:    %wide = sext i32 %sum to i64
; CHECK-NEXT:    -->  ((sext i32 %a to i64) + (sext i32 %b to i64))<nsw> U: [-4294967296,4294967295) S: [-4294967296,4294967295)
; CHECK-NEXT:  Determining loop execution counts for: @poison_is_undefined
define void @poison_is_undefined(i32 %a, i32 %b) {
  %sum = add nsw i32 %a, %b
  %quotient = udiv i32 1, %sum
  %wide = sext i32 %sum to i64
  ret void
}

; CHECK-LABEL: function 'by_trip_count':
; CHECK-NEXT:  Classifying expressions for: @by_trip_count
; CHECK-NEXT:    %i = phi i8 [ 100, %entry ], [ %next, %loop ]
; CHECK-NEXT:    -->  {100,+,1}<nuw><%loop> U: [100,-56) S: [100,-56) Exits: -57 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %unsigned = zext i8 %i to i32
; CHECK-NEXT:    -->  {100,+,1}<nuw><%loop> U: [100,200) S: [100,200) Exits: 199 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %signed = sext i8 %i to i32
; CHECK-NEXT:    -->  (sext i8 {100,+,1}<nuw><%loop> to i32) U: [-128,128) S: [-128,128) Exits: -57 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %next = add i8 %i, 1
; CHECK-NEXT:    -->  {101,+,1}<nuw><%loop> U: [101,-55) S: [101,-55) Exits: -56 LoopDispositions: { %loop: Computable }
; CHECK-NEXT:  Determining loop execution counts for: @by_trip_count
; CHECK-NEXT:  Loop %loop: backedge-taken count is i8 99
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i8 99
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is i8 99
; CHECK-NEXT:  Loop %loop: Trip multiple is 100
define void @by_trip_count() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 100, %entry ], [ %next, %loop ]
  %unsigned = zext i8 %i to i32
  %signed = sext i8 %i to i32
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 200
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'checked_addition':
; CHECK-NEXT:  Classifying expressions for: @checked_addition
; CHECK-NEXT:    %i = phi i32 [ 0, %entry ], [ %next, %fine ]
; CHECK-NEXT:    -->  {0,+,3}<nuw><nsw><%loop> U: [0,2147483647) S: [0,2147483647) Exits: <<Unknown>> LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %overflow = extractvalue { i32, i1 } %pair, 1
; CHECK-NEXT:    -->  %overflow U: full-set S: full-set Exits: <<Unknown>> LoopDispositions: { %loop: Variant }
; CHECK-NEXT:    %next = extractvalue { i32, i1 } %pair, 0
; CHECK-NEXT:    -->  {3,+,3}<nuw><%loop> U: [3,-2147483646) S: [3,-2147483646) Exits: <<Unknown>> LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %more = load volatile i1, ptr %p, align 1
; CHECK-NEXT:    -->  %more U: full-set S: full-set Exits: <<Unknown>> LoopDispositions: { %loop: Variant }
; CHECK-NEXT:  Determining loop execution counts for: @checked_addition
; CHECK-NEXT:  Loop %loop: <multiple exits> Unpredictable backedge-taken count.
; CHECK-NEXT:    exit count for loop: i32 715827882
; CHECK-NEXT:    exit count for fine: ***COULDNOTCOMPUTE***
; CHECK-NEXT:  Loop %loop: constant max backedge-taken count is i32 715827882
; CHECK-NEXT:  Loop %loop: symbolic max backedge-taken count is i32 715827882
; CHECK-NEXT:    symbolic max exit count for loop: i32 715827882
; CHECK-NEXT:    symbolic max exit count for fine: ***COULDNOTCOMPUTE***
define void @checked_addition(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %fine ]
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %i, i32 3)
  %overflow = extractvalue { i32, i1 } %pair, 1
  br i1 %overflow, label %exit, label %fine
fine:
  %next = extractvalue { i32, i1 } %pair, 0
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function 'unchecked_addition':
; CHECK-NEXT:  Classifying expressions for: @unchecked_addition
; CHECK-NEXT:    %i = phi i32 [ 0, %entry ], [ %next, %loop ]
; CHECK-NEXT:    -->  {0,+,3}<%loop> U: full-set S: full-set Exits: <<Unknown>> LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %next = extractvalue { i32, i1 } %pair, 0
; CHECK-NEXT:    -->  {3,+,3}<%loop> U: full-set S: full-set Exits: <<Unknown>> LoopDispositions: { %loop: Computable }
; CHECK-NEXT:    %more = load volatile i1, ptr %p, align 1
; CHECK-NEXT:    -->  %more U: full-set S: full-set Exits: <<Unknown>> LoopDispositions: { %loop: Variant }
; CHECK-NEXT:  Determining loop execution counts for: @unchecked_addition
; CHECK-NEXT:  Loop %loop: Unpredictable backedge-taken count.
; CHECK-NEXT:  Loop %loop: Unpredictable constant max backedge-taken count.
; CHECK-NEXT:  Loop %loop: Unpredictable symbolic max backedge-taken count.
define void @unchecked_addition(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %i, i32 3)
  %next = extractvalue { i32, i1 } %pair, 0
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
