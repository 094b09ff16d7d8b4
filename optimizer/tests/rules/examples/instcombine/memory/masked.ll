target datalayout = "n8:16:32:64"

declare void @use(...)

define void @stores_nothing(<2 x i8> %u, ptr %p) {
  call void @llvm.masked.store(<2 x i8> %u, ptr %p, <2 x i1> splat (i1 false))
  ret void
}

define <2 x i8> @loads_all(ptr %p, <2 x i8> %u) {
  %a = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> splat (i1 true), <2 x i8> %u)
  ret <2 x i8> %a
}

define void @stores_all(<2 x i8> %u, ptr %p) {
  call void @llvm.masked.store(<2 x i8> %u, ptr %p, <2 x i1> splat (i1 true))
  ret void
}

define void @stores_one_lane(<2 x i8> %u, i8 %x, ptr %p) {
  %a = insertelement <2 x i8> %u, i8 %x, i64 0
  call void @llvm.masked.store(<2 x i8> %a, ptr %p, <2 x i1> <i1 false, i1 true>)
  ret void
}

define <2 x i8> @loads_one_lane(ptr %p, <2 x i8> %u, i8 %x) {
  %a = insertelement <2 x i8> %u, i8 %x, i64 1
  %e = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> <i1 false, i1 true>, <2 x i8> %a)
  ret <2 x i8> %e
}
