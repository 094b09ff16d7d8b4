; RUN: opt -S -mtriple=x86_64-unknown-linux-gnu -data-layout=e-i64:16 -mcpu=znver2 -mattr=+avx2 %s | FileCheck %s

; CHECK: target datalayout = "e-{{.*}}i64:16
; CHECK: target triple = "x86_64-unknown-linux-gnu"
; CHECK: load i64, ptr %p, align 2
; CHECK: attributes #0 = { "target-cpu"="znver2" "target-features"="+avx2" }
define i64 @f(ptr %p) {
  %r = load i64, ptr %p
  ret i64 %r
}
