; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | not FileCheck %s --check-prefix=FULL

; CHECK:       br label %exit
; CHECK-EMPTY:
; CHECK-NEXT:  exit:

; FULL:        entry:
; FULL-EMPTY:
define void @two_blocks() {
entry:
  br label %exit

exit:
  ret void
}
