target datalayout = "n8:16:32:64"

@at = constant [3 x i8] c"at\00"
declare ptr @strndup(ptr, i64)

define ptr @duplicate() {
  %a = call ptr @strndup(ptr @at, i64 2)
  ret ptr %a
}
