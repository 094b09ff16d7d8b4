; RUN: opt -S %s | FileCheck %s --check-prefix=WHOLE --match-full-lines
; RUN: opt -S %s | not FileCheck %s --check-prefix=PART --match-full-lines
; RUN: opt -S %s | FileCheck %s --check-prefix=SPACED
; RUN: opt -S %s | not FileCheck %s --check-prefix=SPACED --strict-whitespace
; RUN: opt -S %s | FileCheck %s --check-prefix=LOUD --ignore-case
; RUN: opt -S %s | not FileCheck %s --check-prefix=LOUD

; WHOLE:  ret i1 true
; PART:   ret i1
; SPACED: ret   i1
; LOUD:   RET I1 TRUE
define i1 @yes() {
  ret i1 true
}
