; Which parameters and options let a loop be copied. Each copy would add a call, a compare and two branches.
; DEFINE: %{count} = -disable-output < %s 2>&1 | FileCheck %s --implicit-check-not=Loop --check-prefixes
; RUN: opt -passes='loop(simple-loop-unswitch),print<loops>' %{count}=ONE
; RUN: opt -passes='loop(simple-loop-unswitch),print<loops>' -enable-nontrivial-unswitch %{count}=ONE,TWO
; RUN: opt -passes='loop(simple-loop-unswitch<nontrivial;no-trivial>),print<loops>' %{count}=ONE,TWO
; RUN: opt -passes='loop(simple-loop-unswitch<nontrivial>),print<loops>' -unswitch-threshold=4 %{count}=ONE
; RUN: opt -passes='loop(simple-loop-unswitch<nontrivial>),print<loops>' -unswitch-threshold=5 %{count}=ONE,TWO
; RUN: opt -passes='loop(simple-loop-unswitch<nontrivial>),print<loops>' -unswitch-threshold=5 \
; RUN:   -unswitch-num-initial-unscaled-candidates=0 %{count}=ONE
; RUN: opt -S -passes='simple-loop-unswitch<nontrivial>' -freeze-loop-unswitch-cond=false < %s \
; RUN:   | FileCheck %s --check-prefix=UNFROZEN

; ONE: Loop info for function 'f':
; ONE-DAG: Loop at depth 1 containing: %loop<header>,{{(%then,)?}}%latch<latch><exiting>
; TWO-DAG: Loop at depth 1 containing: %loop.us<header>,%then.us,%latch.us<latch><exiting>

; rir-lit: waive @f: without the freeze, which the last RUN line turns off, a poison %verbose is branched on too early
; UNFROZEN: entry:
; UNFROZEN-NEXT: br i1 %verbose, label %entry.split.us, label %entry.split

declare i32 @next()
declare void @log()

define void @f(i1 %verbose) {
entry:
  br label %loop
loop:
  %x = call i32 @next()
  br i1 %verbose, label %then, label %latch
then:
  call void @log()
  br label %latch
latch:
  %again = icmp ne i32 %x, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}
