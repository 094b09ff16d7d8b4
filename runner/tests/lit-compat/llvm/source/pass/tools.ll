; RUN: llvm-as < %s | opt -passes=instsimplify | llvm-dis | FileCheck %s
; RUN: %fold %s | FileCheck %s

; CHECK: ret i32 %x
define i32 @same(i32 %x) {
  %y = add i32 %x, 0
  ret i32 %y
}
