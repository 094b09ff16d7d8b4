; REQUIRES: builtin-opt
; RUN: opt -S -passes=sroa < %s | FileCheck %s
; Unlike LLVM, the pass freezes what it patches into an integer, so that poison does not outlive being overwritten.

target datalayout = "e-n8:16:32"

define half @overwritten(half %x) {
; CHECK-LABEL: @overwritten(
; CHECK-NEXT:    freeze half %x
; CHECK-NOT:     alloca
  %slot = alloca i16
  store half %x, ptr %slot
  store i8 1, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 1
  store i8 2, ptr %second
  %r = load half, ptr %slot
  ret half %r
}

; Likewise a vector whose lanes become one integer, so that a poison lane does not spoil the others.
define i8 @part_of_a_lane(<2 x i16> %v) {
; CHECK-LABEL: @part_of_a_lane(
; CHECK-NEXT:    freeze <2 x i16> %v
; CHECK-NOT:     alloca
  %slot = alloca i32
  store i32 0, ptr %slot
  store <2 x i16> %v, ptr %slot
  %middle = getelementptr i8, ptr %slot, i64 1
  %unaligned = load i16, ptr %middle, align 1
  %r = load i8, ptr %slot
  ret i8 %r
}
