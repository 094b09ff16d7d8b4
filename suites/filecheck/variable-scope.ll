; With --enable-var-scope, a label forgets each variable whose name does not start with $.
; RUN: opt -S %s | FileCheck %s --enable-var-scope
; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,LEAK
; RUN: opt -S %s | not FileCheck %s --check-prefixes=CHECK,LEAK --enable-var-scope

; CHECK-LABEL: @first(
; CHECK:         ret [[$TYPE:i[0-9]+]] [[VALUE:%.+]]
define i8 @first(i8 %x) {
  ret i8 %x
}

; CHECK-LABEL: @second(
; CHECK:         ret [[$TYPE]]
; LEAK-SAME:     [[VALUE]]
define i8 @second(i8 %x) {
  ret i8 %x
}
