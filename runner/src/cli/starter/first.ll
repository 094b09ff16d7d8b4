; RUN: opt -S -passes=instcombine %s | FileCheck %s

define i32 @subtract_zero(i32 %x) {
; CHECK-LABEL: @subtract_zero(
; CHECK-NEXT:    ret i32 %x
  %difference = sub i32 %x, 0
  ret i32 %difference
}
