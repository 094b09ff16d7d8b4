; RUN: opt -S %s | FileCheck %s -DTYPE=i64
; RUN: opt -S %s | not FileCheck %s -DTYPE=i32
; RUN: opt -S %s | not FileCheck %s 2>&1 | FileCheck %s --check-prefix=ERROR

; CHECK:      define [[TYPE]] @fourth_power([[TYPE]] [[X:%.+]])
; CHECK-NEXT:   [[POWER:%.+]] = mul [[TYPE]] [[X]], [[X]]
; CHECK-NEXT:   [[POWER:%.+]] = mul [[TYPE]] [[FACTOR:%.+]], [[FACTOR]]
; CHECK-NEXT:   ret [[TYPE]] [[POWER]]
; ERROR: undefined variable: TYPE
define i64 @fourth_power(i64 %x) {
  %square = mul i64 %x, %x
  %fourth = mul i64 %square, %square
  ret i64 %fourth
}
