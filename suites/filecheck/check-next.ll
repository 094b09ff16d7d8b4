; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | not FileCheck %s --check-prefix=GAP 2>&1 | FileCheck %s --check-prefix=ERROR

; CHECK:      add
; CHECK-NEXT: mul
; CHECK-NEXT: ret

; GAP:      add
; GAP-NEXT: ret
; ERROR: check-next.ll:[[@LINE-1]]:13: error: GAP-NEXT: is not on the line after the previous match
define i8 @square_of_next(i8 %x) {
  %next = add i8 %x, 1
  %square = mul i8 %next, %next
  ret i8 %square
}
