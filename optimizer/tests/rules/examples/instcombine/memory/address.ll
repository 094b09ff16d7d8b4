target datalayout = "n8:16:32:64"

declare void @use(...)
@at = constant [3 x i8] c"at\00"
@word = constant [5 x i8] c"word\00"

define ptr @constant_moves_first(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 -4
  %e = add i64 %i, 3
  %k = getelementptr i16, ptr %a, i64 %e
  ret ptr %k
}

define ptr @sum_of_variables(ptr %p, i64 %i, i64 %j) {
  %a = add nsw i64 %i, %j
  %e = getelementptr inbounds i16, ptr %p, i64 %a
  ret ptr %e
}

define ptr @constant_offset(ptr %p) {
  %a = getelementptr i32, ptr %p, i64 3
  ret ptr %a
}

define ptr @narrow_index(ptr %p, i4 %x) {
  %a = getelementptr i8, ptr %p, i4 %x
  ret ptr %a
}

define ptr @leading_zero(ptr %p, i64 %i) {
  %a = getelementptr [4 x i16], ptr %p, i64 0, i64 %i
  ret ptr %a
}

define ptr @two_indices(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr [4 x i16], ptr %p, i64 %i, i64 %j
  ret ptr %a
}

define ptr @offsets_join(ptr %p) {
  %a = getelementptr i8, ptr %p, i64 2
  %e = getelementptr i8, ptr %a, i64 3
  ret ptr %e
}

define ptr @extended_sum(ptr %p, i8 %x) {
  %a = add nsw i8 %x, 3
  %e = sext i8 %a to i64
  %k = getelementptr i8, ptr %p, i64 %e
  ret ptr %k
}

define ptr @constants_meet(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 2
  %e = getelementptr i16, ptr %a, i64 %i
  %k = getelementptr i8, ptr %e, i64 3
  ret ptr %k
}

define ptr @sum_splits(ptr %p, i64 %i) {
  %a = add i64 %i, 3
  %e = getelementptr i16, ptr %p, i64 %a
  ret ptr %e
}

define ptr @of_either_constant(i1 %b) {
  %a = select i1 %b, ptr @word, ptr @at
  %e = getelementptr i8, ptr %a, i64 1
  ret ptr %e
}
