target datalayout = "n8:16:32:64"

declare void @use(...)

define ptr @laundered_twice(ptr %p) {
  %a = call ptr @llvm.launder.invariant.group(ptr %p)
  %e = call ptr @llvm.strip.invariant.group(ptr %a)
  ret ptr %e
}

define ptr @masked_twice(ptr noundef %p, i64 noundef %i, i64 noundef %j) {
  %a = call ptr @llvm.ptrmask(ptr %p, i64 %i)
  %e = call ptr @llvm.ptrmask(ptr %a, i64 %j)
  ret ptr %e
}

define ptr @aligned(ptr %p) {
  %a = call ptr @llvm.ptrmask(ptr %p, i64 -8)
  ret ptr %a
}
