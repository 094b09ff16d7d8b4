; CHECK finds its text anywhere after the previous match, and runs of spaces are all alike.
; RUN: opt -S %s | FileCheck %s

; CHECK: define i32 @sum(
; CHECK: add     i32 %a, %b
; CHECK: ret
define i32 @sum(i32 %a, i32 %b) {
  %first = add i32 %a, %b
  %second = add i32 %first, %a
  ret i32 %second
}
