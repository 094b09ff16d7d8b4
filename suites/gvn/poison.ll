; REQUIRES: builtin-opt
; RUN: opt -S -passes=gvn < %s | FileCheck %s
; Unlike LLVM, the pass keeps a poison lane from spoiling the others when it takes a part of a vector.

define i8 @lane(ptr %p, <2 x i8> %v) {
; CHECK-LABEL: @lane(
; CHECK:         freeze <2 x i8> %v
; CHECK-NOT:     load
  store <2 x i8> %v, ptr %p
  %r = load i8, ptr %p
  ret i8 %r
}
