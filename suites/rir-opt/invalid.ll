; RUN: split-file %s %t
; RUN: not opt -S %t/syntax.ll 2>&1 | FileCheck %s --check-prefix=SYNTAX
; RUN: not opt -S %t/dominance.ll 2>&1 | FileCheck %s --check-prefix=BROKEN
; RUN: not opt -S %t/missing.ll 2>&1 | FileCheck %s --check-prefix=MISSING

; SYNTAX:      syntax.ll:2:3: error: expected instruction opcode
; SYNTAX-NEXT: retrun void
; SYNTAX-NEXT: ^
; BROKEN:      dominance.ll: error: input module is broken!
; MISSING:     missing.ll: error: Could not open input file

;--- syntax.ll
define void @f() {
  retrun void
}
;--- dominance.ll
define i32 @f() {
  %a = add i32 %b, 1
  %b = add i32 1, 1
  ret i32 %a
}
