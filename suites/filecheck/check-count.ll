; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | not FileCheck %s --check-prefix=FOUR

; CHECK-COUNT-3: call void @tick()
; CHECK-NOT:     call void

; FOUR-COUNT-4:  call void @tick()
define void @thrice() {
  call void @tick()
  call void @tick()
  call void @tick()
  ret void
}

declare void @tick()
