; RUN: opt -S -passes=dce %s | FileCheck %s

define i32 @unused_product(i32 %x) {
; CHECK-LABEL: @unused_product(
; CHECK-NEXT:    ret i32 %x
  %product = mul i32 %x, %x
  ret i32 %x
}
