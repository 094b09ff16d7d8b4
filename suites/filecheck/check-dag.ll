; A group matches in any order, each line of it on text of its own. A CHECK-NOT orders two groups.
; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | not FileCheck %s --check-prefix=OVERLAP
; RUN: opt -S %s | FileCheck %s --check-prefix=OVERLAP --allow-deprecated-dag-overlap
; RUN: opt -S %s | not FileCheck %s --check-prefix=ORDERED

; CHECK-DAG: [[RIGHT:%[a-z]+]] = load i32, ptr %q
; CHECK-DAG: [[LEFT:%[a-z]+]] = load i32, ptr %p
; CHECK-NOT: store
; CHECK-DAG: sub i32 [[LEFT]], [[RIGHT]]

; OVERLAP-DAG: sub i32
; OVERLAP-DAG: sub i32

; ORDERED-DAG: sub i32
; ORDERED-NOT: store
; ORDERED-DAG: load i32
define i32 @difference(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %result = sub i32 %a, %b
  ret i32 %result
}
