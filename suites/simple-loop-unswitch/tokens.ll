; REQUIRES: builtin-opt
; RUN: opt -S -passes='simple-loop-unswitch<nontrivial>' < %s | FileCheck %s --implicit-check-not=phi
; No phi can merge tokens, so a landing pad that yields one is not copied.

declare void @work()
declare void @llvm.observe(token)
declare i32 @personality(...)

; CHECK-LABEL: @own_pad(
; CHECK: br i1 %again, label %loop, label %done
define void @own_pad(i1 %again) personality ptr @personality {
entry:
  br label %loop
loop:
  invoke void @work() to label %latch unwind label %pad
latch:
  br i1 %again, label %loop, label %done
pad:
  %thrown = landingpad token cleanup
  ret void
done:
  ret void
}

; CHECK-LABEL: @shared_pad(
; CHECK-COUNT-2: unwind label %pad{{$}}
define void @shared_pad() personality ptr @personality {
entry:
  invoke void @work() to label %loop unwind label %pad
loop:
  invoke void @work() to label %loop unwind label %pad
pad:
  %thrown = landingpad token cleanup
  call void @llvm.observe(token %thrown)
  ret void
}
