; CHECK-NOT covers the text between the matches around it, and no more.
; RUN: opt -S -passes=dce %s | FileCheck %s
; RUN: opt -S %s | not FileCheck %s 2>&1 | FileCheck %s --check-prefix=ERROR

; CHECK:     define i32 @unused(
; CHECK-NOT: mul
; CHECK:     ret i32 %x
; ERROR: check-not.ll:[[@LINE-2]]:14: error: {{.*}}excluded string found in input
define i32 @unused(i32 %x) {
  %dead = mul i32 %x, %x
  ret i32 %x
}

define i32 @used(i32 %x) {
  %live = mul i32 %x, %x
  ret i32 %live
}
