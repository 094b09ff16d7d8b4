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
