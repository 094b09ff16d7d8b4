; Patterns are POSIX extended expressions, in which the longest alternative wins.
; RUN: opt -S %s | FileCheck %s

; CHECK:      {{^}}@abb = global i{{8|16|32}} {{-?[[:digit:]]+$}}
; CHECK-NEXT: @[[FIRST:a|ab]][[REST:b*]]x = global {{(i[0-9]{2})}}
; CHECK-NEXT: @[[REST]]_[[FIRST]] = global
@abb = global i16 -7
@abbx = global i32 0
@b_ab = global i8 0
