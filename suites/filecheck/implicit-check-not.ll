; RUN: opt -S %s | FileCheck %s --implicit-check-not=load
; RUN: opt -S %s | not FileCheck %s --implicit-check-not='store i8'

; CHECK: load i8, ptr %p
define void @clear(ptr %p) {
  %old = load i8, ptr %p
  store i8 0, ptr %p
  ret void
}
