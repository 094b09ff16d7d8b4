; RUN: opt -disable-output -passes=dce,dce -print-changed %s 2>&1 | FileCheck %s

; CHECK:         *** IR Dump At Start ***
; CHECK:           %unused = add
; CHECK:         *** IR Dump After DCEPass on f ***
; CHECK-NEXT:    define void @f(i32 %x) {
; CHECK-NEXT:      ret void
; CHECK-NEXT:    }
; CHECK-NEXT:    *** IR Dump After DCEPass on f omitted because no change ***
define void @f(i32 %x) {
  %unused = add i32 %x, 1
  ret void
}
