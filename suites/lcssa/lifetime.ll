; REQUIRES: builtin-opt
; RUN: opt -S -passes=lcssa < %s | FileCheck %s --implicit-check-not='call void @llvm.lifetime'
; A lifetime marker cannot name a phi, so an alloca that leaves its loop loses its markers.

; CHECK: %slot.lcssa = phi ptr [ %slot, %loop ]
; CHECK-NEXT: store i32 1, ptr %slot.lcssa
define void @alloca_in_loop(i1 %again) {
entry:
  br label %loop
loop:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  br i1 %again, label %loop, label %done
done:
  store i32 1, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret void
}
