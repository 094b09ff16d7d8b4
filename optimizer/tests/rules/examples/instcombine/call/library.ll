target datalayout = "n8:16:32:64"

declare void @use(...)
@at = constant [3 x i8] c"at\00"
@word = constant [5 x i8] c"word\00"
@work = constant [5 x i8] c"work\00"
declare double @cos(double)
declare double @fabs(double)
declare i32 @abs(i32)
declare i32 @isdigit(i32)
declare i32 @strcmp(ptr, ptr)
declare i64 @strlen(ptr)
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)

define double @magnitude(double %x) {
  %a = call double @fabs(double %x)
  ret double %a
}

define i32 @digit(i32 %x) {
  %a = call i32 @isdigit(i32 %x)
  ret i32 %a
}

define i32 @absolute(i32 %x) {
  %a = call i32 @abs(i32 %x)
  ret i32 %a
}

define i64 @length() {
  %a = call i64 @strlen(ptr @word)
  ret i64 %a
}

define i32 @order() {
  %a = call i32 @strcmp(ptr @word, ptr @work)
  ret i32 %a
}

define ptr @search() {
  %a = call ptr @strchr(ptr @word, i32 114)
  ret ptr %a
}

define ptr @copy(ptr %p, ptr %q, i64 %i) {
  %a = call ptr @memcpy(ptr %p, ptr %q, i64 %i)
  ret ptr %a
}

define double @even(double %x) {
  %a = fneg double %x
  %e = call double @cos(double %a)
  ret double %e
}

define i64 @length_of_either(i1 %b) {
  %a = select i1 %b, ptr @word, ptr @at
  %e = call i64 @strlen(ptr %a)
  ret i64 %e
}

define i1 @is_empty(ptr %p) {
  %a = call i64 @strlen(ptr %p)
  %e = icmp eq i64 %a, 0
  ret i1 %e
}

define i64 @read(ptr %p) {
  %a = call i64 @strlen(ptr %p)
  ret i64 %a
}
