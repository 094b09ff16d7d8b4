target datalayout = "n8:16:32:64"

declare void @use(...)
declare noalias ptr @aligned_alloc(i64 allocalign, i64) allockind("alloc,uninitialized,aligned") allocsize(1) "alloc-family"="malloc" nounwind willreturn memory(inaccessiblemem: readwrite)
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc" nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @take(ptr)

define void @null_is_passed_over(i1 %b, ptr %p, ptr %f) {
  %a = select i1 %b, ptr null, ptr %p
  call void %f(ptr nonnull %a)
  ret void
}

define void @cannot_unwind(ptr %f) nounwind {
  call void %f()
  ret void
}

define ptr @aligned_allocation() {
  %a = call ptr @aligned_alloc(i64 8, i64 16)
  ret ptr %a
}

define <2 x i4> @shuffled_arguments(<2 x i4> %u, <2 x i4> %v) {
  %a = shufflevector <2 x i4> %u, <2 x i4> poison, <2 x i32> <i32 1, i32 0>
  %e = shufflevector <2 x i4> %v, <2 x i4> poison, <2 x i32> <i32 1, i32 0>
  %k = call <2 x i4> @llvm.umin(<2 x i4> %a, <2 x i4> %e)
  ret <2 x i4> %k
}

define i1 @allocation_is_not_null() {
  %a = call noalias ptr @malloc(i64 4)
  %b = icmp eq ptr %a, null
  ret i1 %b
}

define void @slot_is_only_written(ptr %f) {
  %a = alloca i8
  call void %f(ptr %a) nounwind willreturn memory(argmem: write)
  ret void
}

define void @unread_allocation(ptr %f) {
  %a = call noalias ptr @malloc(i64 4)
  store i8 1, ptr %a
  ret void
}

define ptr @allocation() {
  %a = call noalias ptr @malloc(i64 4)
  ret ptr %a
}

define void @not_null() {
  %a = alloca i8
  call void @take(ptr %a)
  ret void
}

define i4 @returned(i4 %x, ptr %f) {
  %a = call i4 %f(i4 returned %x)
  ret i4 %a
}

define i4 @either_order(i1 %b, i4 %x, i4 %y) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = select i1 %b, i4 %y, i4 %x
  %k = call i4 @llvm.smax(i4 %a, i4 %e)
  ret i4 %k
}

define void @empty_lifetime() {
  %a = alloca i8
  call void @take(ptr %a)
  call void @llvm.lifetime.start(ptr %a)
  call void @llvm.lifetime.end(ptr %a)
  ret void
}

define void @restores_nothing() {
  %a = call ptr @llvm.stacksave()
  call void @llvm.stackrestore(ptr %a)
  ret void
}

define void @small_copy(ptr %p, ptr %q) {
  call void @llvm.memcpy(ptr %p, ptr %q, i64 1, i1 false)
  ret void
}

define void @empty_copy(ptr %p, ptr %q) {
  call void @llvm.memmove(ptr %p, ptr %q, i64 0, i1 false)
  ret void
}

define void @small_fill(ptr %p) {
  call void @llvm.memset(ptr %p, i8 5, i64 2, i1 false)
  ret void
}

define i4 @into_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 3
  %e = call i4 @llvm.ctpop(i4 %a)
  ret i4 %e
}

define half @intrinsic.1(half %x, half %y) {
  %a = call reassoc nnan nsz half @llvm.fma(half -2.0, half %x, half %y)
  ret half %a
}
