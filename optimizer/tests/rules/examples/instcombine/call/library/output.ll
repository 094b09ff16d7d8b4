target datalayout = "n8:16:32:64"

@line = constant [4 x i8] c"at\0A\00"
@percent_line = constant [4 x i8] c"%s\0A\00"
declare i32 @printf(ptr, ...)
declare i64 @fwrite(ptr, i64, i64, ptr)

define void @whole_line() {
  %a = call i32 (ptr, ...) @printf(ptr @line)
  ret void
}

define void @any_line(ptr %p) {
  %a = call i32 (ptr, ...) @printf(ptr @percent_line, ptr %p)
  ret void
}

define i64 @writes_nothing(ptr %q, i64 %i, ptr %p) {
  %a = call i64 @fwrite(ptr %q, i64 %i, i64 0, ptr %p)
  ret i64 %a
}
