; With {LITERAL}, brackets and braces are plain text.
; RUN: opt -S %s | FileCheck %s

; CHECK{LITERAL}:      @brackets = constant [5 x i8] c"[[X]]"
; CHECK-NEXT{LITERAL}: @braces = constant [6 x i8] c"{{.*}}"
@brackets = constant [5 x i8] c"[[X]]"
@braces = constant [6 x i8] c"{{.*}}"
