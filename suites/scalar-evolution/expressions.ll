; Sums and products have one form, whatever the order of the instructions.
; RUN: opt -disable-output -passes='print<scalar-evolution>' %s 2>&1 | FileCheck %s

; CHECK-LABEL: function 'like_terms':
; CHECK-NEXT:  Classifying expressions for: @like_terms
; CHECK-NEXT:    %s = add i32 %b, %a
; CHECK-NEXT:    -->  (%a + %b) U: full-set S: full-set
; CHECK-NEXT:    %t = mul i32 %a, 3
; CHECK-NEXT:    -->  (3 * %a) U: full-set S: full-set
; CHECK-NEXT:    %u = add i32 %t, %s
; CHECK-NEXT:    -->  ((4 * %a) + %b) U: full-set S: full-set
; CHECK-NEXT:    %v = sub i32 %u, %b
; CHECK-NEXT:    -->  (4 * %a) U: [0,-3) S: [-2147483648,2147483645)
; CHECK-NEXT:  Determining loop execution counts for: @like_terms
define void @like_terms(i32 %a, i32 %b) {
  %s = add i32 %b, %a
  %t = mul i32 %a, 3
  %u = add i32 %t, %s
  %v = sub i32 %u, %b
  ret void
}

; CHECK-LABEL: function 'common_factor':
; CHECK-NEXT:  Classifying expressions for: @common_factor
; CHECK-NEXT:    %ab = mul i32 %a, %b
; CHECK-NEXT:    -->  (%a * %b) U: full-set S: full-set
; CHECK-NEXT:    %ac = mul i32 %c, %a
; CHECK-NEXT:    -->  (%a * %c) U: full-set S: full-set
; CHECK-NEXT:    %sum = add i32 %ab, %ac
; CHECK-NEXT:    -->  ((%b + %c) * %a) U: full-set S: full-set
; CHECK-NEXT:  Determining loop execution counts for: @common_factor
define void @common_factor(i32 %a, i32 %b, i32 %c) {
  %ab = mul i32 %a, %b
  %ac = mul i32 %c, %a
  %sum = add i32 %ab, %ac
  ret void
}

; CHECK-LABEL: function 'masks_and_shifts':
; CHECK-NEXT:  Classifying expressions for: @masks_and_shifts
; CHECK-NEXT:    %field = and i32 %a, 240
; CHECK-NEXT:    -->  (16 * (zext i4 (trunc i32 (%a /u 16) to i4) to i32))<nuw><nsw> U: [0,241) S: [0,241)
; CHECK-NEXT:    %half = lshr i32 %a, 1
; CHECK-NEXT:    -->  (%a /u 2) U: [0,-2147483648) S: [0,-2147483648)
; CHECK-NEXT:    %up = shl i32 %a, 24
; CHECK-NEXT:    -->  (16777216 * %a) U: [0,-16777215) S: [-2147483648,2130706433)
; CHECK-NEXT:    %byte = ashr i32 %up, 24
; CHECK-NEXT:    -->  (sext i8 (trunc i32 %a to i8) to i32) U: [-128,128) S: [-128,128)
; CHECK-NEXT:    %rest = urem i32 %a, 10
; CHECK-NEXT:    -->  ((-10 * (%a /u 10)) + %a) U: [0,10) S: full-set
; CHECK-NEXT:  Determining loop execution counts for: @masks_and_shifts
define void @masks_and_shifts(i32 %a) {
  %field = and i32 %a, 240
  %half = lshr i32 %a, 1
  %up = shl i32 %a, 24
  %byte = ashr i32 %up, 24
  %rest = urem i32 %a, 10
  ret void
}

; CHECK-LABEL: function 'extremes':
; CHECK-NEXT:  Classifying expressions for: @extremes
; CHECK-NEXT:    %min = select i1 %less, i32 %a, i32 %b
; CHECK-NEXT:    -->  (%a smin %b) U: full-set S: full-set
; CHECK-NEXT:    %floor = call i32 @llvm.umax.i32(i32 %min, i32 4)
; CHECK-NEXT:    -->  (4 umax (%a smin %b)) U: [4,0) S: [4,0)
; CHECK-NEXT:    %both = select i1 %p, i1 %q, i1 false
; CHECK-NEXT:    -->  (%p umin_seq %q) U: full-set S: full-set
; CHECK-NEXT:  Determining loop execution counts for: @extremes
define void @extremes(i32 %a, i32 %b, i1 %p, i1 %q) {
  %less = icmp slt i32 %a, %b
  %min = select i1 %less, i32 %a, i32 %b
  %floor = call i32 @llvm.umax.i32(i32 %min, i32 4)
  %both = select i1 %p, i1 %q, i1 false
  ret void
}

; CHECK-LABEL: function 'addresses':
; CHECK-NEXT:  Classifying expressions for: @addresses
; CHECK-NEXT:    %field = getelementptr { i32, [8 x i16] }, ptr %p, i64 1, i32 1, i32 %i
; CHECK-NEXT:    -->  (24 + (2 * (sext i32 %i to i64))<nsw> + %p) U: full-set S: full-set
; CHECK-NEXT:    %address = ptrtoint ptr %field to i64
; CHECK-NEXT:    -->  (24 + (2 * (sext i32 %i to i64))<nsw> + (ptrtoint ptr %p to i64)) U: full-set S: full-set
; CHECK-NEXT:  Determining loop execution counts for: @addresses
define void @addresses(ptr %p, i32 %i) {
  %field = getelementptr { i32, [8 x i16] }, ptr %p, i64 1, i32 1, i32 %i
  %address = ptrtoint ptr %field to i64
  ret void
}
