target datalayout = "n8:16:32:64"

declare void @use(...)
@at = constant [3 x i8] c"at\00"
@word = constant [5 x i8] c"word\00"

define i64 @rest_of_constant() {
  %a = getelementptr i8, ptr @word, i64 1
  %e = call i64 @llvm.objectsize(ptr %a, i1 false, i1 false, i1 false)
  ret i64 %e
}

define i64 @least_of_two(i1 %b) {
  %a = select i1 %b, ptr @word, ptr @at
  %e = call i64 @llvm.objectsize(ptr %a, i1 true, i1 false, i1 false)
  ret i64 %e
}
