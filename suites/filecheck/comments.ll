; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | FileCheck %s --check-prefix=OWN --comment-prefixes=COM,RUN,LATER

; COM: CHECK: nothing prints this
; CHECK: @answer = global i32 42

; LATER: OWN: nor this
; OWN: @answer
@answer = global i32 42
