; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | not FileCheck %s --check-prefix=LATER 2>&1 | FileCheck %s --check-prefix=ERROR

; CHECK:      define void @copy(
; CHECK-SAME:   ptr noalias %to
; CHECK-SAME:   ptr readonly %from

; LATER:      define void @copy(
; LATER-SAME: load
; ERROR: error: LATER-SAME: is not on the same line as the previous match
define void @copy(ptr noalias %to, ptr readonly %from) {
  %byte = load i8, ptr %from
  store i8 %byte, ptr %to
  ret void
}
