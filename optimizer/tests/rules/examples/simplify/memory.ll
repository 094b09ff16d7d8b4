; SHAPE(cast): op:cast(a)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @same_type(i4 %x) {
  %a = bitcast i4 %x to i4
  ret i4 %a
}

define i64 @address_of_difference(ptr %p, i64 %i) {
  %a = ptrtoint ptr %p to i64
  %e = sub i64 %i, %a
  %k = getelementptr i8, ptr %p, i64 %e
  %l = ptrtoint ptr %k to i64
  ret i64 %l
}

define ptr @empty_element(ptr %p, i64 %i) {
  %a = getelementptr {}, ptr %p, i64 %i
  ret ptr %a
}

define ptr @distance_in_bytes(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 %i
  %e = ptrtoint ptr %a to i64
  %k = ptrtoint ptr %p to i64
  %l = sub i64 %e, %k
  %m = getelementptr i8, ptr %p, i64 %l
  ret ptr %m
}

define ptr @distance_by_shift(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 %i
  %e = ptrtoint ptr %a to i64
  %k = ptrtoint ptr %p to i64
  %l = sub i64 %e, %k
  %m = ashr exact i64 %l, 2
  %o = getelementptr i32, ptr %p, i64 %m
  ret ptr %o
}

define ptr @distance_by_division(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 %i
  %e = ptrtoint ptr %a to i64
  %k = ptrtoint ptr %p to i64
  %l = sub i64 %e, %k
  %m = sdiv exact i64 %l, 2
  %o = getelementptr i16, ptr %p, i64 %m
  ret ptr %o
}

define i8 @cast.1(i8 %x) {
  %a = zext i8 %x to i16
  %b = trunc i16 %a to i8
  ret i8 %b
}
