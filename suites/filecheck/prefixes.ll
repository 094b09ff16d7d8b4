; RUN: opt -S %s | FileCheck %s --check-prefixes=BOTH,BEFORE
; RUN: opt -S -passes=dce %s | FileCheck %s --check-prefix BOTH --check-prefix AFTER
; RUN: opt -S -passes=dce %s | FileCheck %s --check-prefixes=BOTH,AFTER,SPARE --allow-unused-prefixes
; RUN: opt -S -passes=dce %s | not FileCheck %s --check-prefixes=BOTH,AFTER,SPARE

; BOTH-LABEL:  @unused(
; BEFORE-NEXT:   %dead = add
; BEFORE-NEXT:   ret void
; AFTER-NEXT:    ret void
define void @unused(i8 %x) {
  %dead = add i8 %x, 1
  ret void
}
