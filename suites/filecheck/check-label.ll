; A label keeps a check from matching in the next function, and checking goes on after a failure.
; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | not FileCheck %s --check-prefix=STRAY --dump-input=never 2>&1 | FileCheck %s --check-prefix=ERROR

; CHECK-LABEL: @shift(
; CHECK:         shl
; STRAY-LABEL: @shift(
; STRAY:         xor
; ERROR: check-label.ll:[[@LINE-1]]:{{[0-9]+}}: error:
define i8 @shift(i8 %x) {
  %y = shl i8 %x, 2
  ret i8 %y
}

; CHECK-LABEL: @flip(
; CHECK:         xor
; STRAY-LABEL: @flip(
; STRAY:         shl
; ERROR: check-label.ll:[[@LINE-1]]:{{[0-9]+}}: error:
define i8 @flip(i8 %x) {
  %y = xor i8 %x, -1
  ret i8 %y
}
