target datalayout = "n8:16:32:64"

declare void @use(...)

define i8 @adds_zero(ptr %p) {
  %a = atomicrmw add ptr %p, i8 0 monotonic
  ret i8 %a
}

define i8 @overwrites(ptr %p) {
  %a = atomicrmw and ptr %p, i8 0 monotonic
  ret i8 %a
}
