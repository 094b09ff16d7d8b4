; RUN: opt -S -passes=dce < %s | FileCheck %s
; CHECK: ret
define i8 @sum(i8 %x, i8 %y) {
  %sum = add i8 %x, %y
  ret i8 %sum
}
