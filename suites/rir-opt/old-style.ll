; LLVM 22 no longer takes passes as options; tests written before it still run here.
; REQUIRES: builtin-opt
; RUN: opt < %s -mem2reg -dce -S | FileCheck %s

; CHECK-LABEL: define i32 @f(
; CHECK-NEXT:    ret i32 %x
define i32 @f(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  %unused = add i32 %r, 1
  ret i32 %r
}
