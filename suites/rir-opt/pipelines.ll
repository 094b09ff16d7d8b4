; The ways to spell one pipeline. A function that is optnone is left alone.
; RUN: opt -S -passes=mem2reg,dce %s | FileCheck %s
; RUN: opt -S --passes 'module(function(mem2reg,verify),cgscc(function(dce)))' < %s | FileCheck %s
; RUN: opt -S -p 'require<domtree>,mem2reg,invalidate<all>,no-op-function,dce' -verify-each %s | FileCheck %s
; RUN: opt -S -passes=mem2reg,dce -verify-dom-info %s -o %t
; RUN: FileCheck %s < %t
; RUN: opt -disable-output -passes=mem2reg,dce,print %s 2>&1 | FileCheck %s

; CHECK-LABEL: define i32 @optimized(
; CHECK-NEXT:    ret i32 %x
define i32 @optimized(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  %unused = add i32 %r, 1
  ret i32 %r
}

; CHECK-LABEL: define void @left_alone(
; CHECK-NEXT:    %unused = add i32 %x, 1
define void @left_alone(i32 %x) noinline optnone {
  %unused = add i32 %x, 1
  ret void
}
