; LLVM 22 forwards the second store too, though that turns undef lanes into poison.
; REQUIRES: builtin-opt
; RUN: opt -S -passes=early-cse < %s | FileCheck %s

; CHECK-LABEL: @other_lanes_are_poison(
; CHECK:         ret <2 x i8> %v
define <2 x i8> @other_lanes_are_poison(ptr %p, <2 x i8> %v, <2 x i1> %mask) {
  call void @llvm.masked.store.v2i8.p0(<2 x i8> %v, ptr %p, <2 x i1> %mask)
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, <2 x i1> %mask, <2 x i8> poison)
  ret <2 x i8> %r
}

; CHECK-LABEL: @other_lanes_are_undef(
; CHECK:         ret <2 x i8> %r
define <2 x i8> @other_lanes_are_undef(ptr %p, <2 x i8> %v, <2 x i1> %mask) {
  call void @llvm.masked.store.v2i8.p0(<2 x i8> %v, ptr %p, <2 x i1> %mask)
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, <2 x i1> %mask, <2 x i8> undef)
  ret <2 x i8> %r
}
