; SHAPE(visit): inst @ op:cast(_)
; SHAPE(common): op:cast(x)
target datalayout = "n8:16:32:64"

declare void @use(...)

define ptr @narrow_address(i8 %x) {
  %a = inttoptr i8 %x to ptr
  ret ptr %a
}

define i64 @masked_pointer(ptr %p, i64 %i) {
  %a = call ptr @llvm.ptrmask(ptr %p, i64 %i)
  %e = ptrtoint ptr %a to i64
  ret i64 %e
}

define i64 @offset_from_null(i64 %i) {
  %a = getelementptr i8, ptr null, i64 %i
  %e = ptrtoint ptr %a to i64
  ret i64 %e
}

define i64 @offset_from_an_integer(i64 %i, i64 %j) {
  %a = inttoptr i64 %i to ptr
  %e = getelementptr i8, ptr %a, i64 %j
  %k = ptrtoint ptr %e to i64
  ret i64 %k
}

define <2 x half> @converts_a_shuffle(<2 x i16> %u) {
  %a = shufflevector <2 x i16> %u, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %e = sitofp <2 x i16> %a to <2 x half>
  ret <2 x half> %e
}

define i4 @visit.1(ptr %x) {
  %a = ptrtoint ptr %x to i4
  ret i4 %a
}

define i4 @common.1(i16 %x) {
  %a = trunc i16 %x to i8
  %b = trunc i8 %a to i4
  ret i4 %b
}

define half @common.2(i1 noundef %x, i8 %y) {
  %a = select i1 %x, i8 127, i8 %y
  %b = uitofp i8 %a to half
  ret half %b
}
