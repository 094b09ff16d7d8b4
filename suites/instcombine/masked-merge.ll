; Inverting the mask of a merge uses %x once more, which is wrong if %x is undef. LLVM 22 does it regardless.
; REQUIRES: builtin-opt
; RUN: opt -S -passes=instcombine %s | FileCheck %s

define i8 @defined(i8 noundef %x, i8 noundef %y, i8 noundef %mask) {
; CHECK-LABEL: @defined(
; CHECK:         [[PICKED:%.*]] = and i8 %differ, %mask
; CHECK-NEXT:    xor i8 [[PICKED]], %x
  %inverse = xor i8 %mask, -1
  %differ = xor i8 %x, %y
  %picked = and i8 %differ, %inverse
  %merged = xor i8 %picked, %y
  ret i8 %merged
}

define i8 @maybe_undef(i8 %x, i8 %y, i8 %mask) {
; CHECK-LABEL: @maybe_undef(
; CHECK:         %picked = and i8 %differ, %inverse
; CHECK-NEXT:    %merged = xor i8 %picked, %y
  %inverse = xor i8 %mask, -1
  %differ = xor i8 %x, %y
  %picked = and i8 %differ, %inverse
  %merged = xor i8 %picked, %y
  ret i8 %merged
}
