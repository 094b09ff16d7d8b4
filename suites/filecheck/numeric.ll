; RUN: opt -S %s | FileCheck %s -D#STEP=4
; RUN: opt -S %s | not FileCheck %s -D#STEP=5

; CHECK:      @base = global i32 [[#BASE:]]
; CHECK-NEXT: @next = global i32 [[#BASE+STEP]]
; CHECK-NEXT: @area = global i32 [[#mul(BASE, max(STEP, 2))]]
; CHECK-NEXT: @below = global i32 [[#%d, 0 - BASE]]
; CHECK-NEXT: @hex = global [4 x i8] c"[[#%.4X, BASE]]"
@base = global i32 250
@next = global i32 254
@area = global i32 1000
@below = global i32 -250
@hex = global [4 x i8] c"00FA"
