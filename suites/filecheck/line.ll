; RUN: opt -S %s | FileCheck %s

@here = global i32 3
; CHECK: @here = global i32 [[#@LINE-1]]
; CHECK: @there = global i32 [[@LINE+1]]
@there = global i32 6
