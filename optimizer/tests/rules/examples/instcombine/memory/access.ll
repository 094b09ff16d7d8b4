target datalayout = "n8:16:32:64"

declare void @use(...)
declare void @take(ptr)

define i16 @load_of_only_element(i64 %i) {
  %a = alloca i16
  call void @take(ptr %a)
  %e = getelementptr inbounds i16, ptr %a, i64 %i
  %k = load i16, ptr %e
  ret i16 %k
}

define void @store_to_only_element(i16 %x, i64 %i) {
  %a = alloca i16
  %e = getelementptr inbounds i16, ptr %a, i64 %i
  store i16 %x, ptr %e
  call void @take(ptr %a)
  ret void
}

define { i8, i8 } @load_of_struct(ptr %p) {
  %a = load { i8, i8 }, ptr %p
  ret { i8, i8 } %a
}

define i8 @load_after_store(i8 %x, ptr %p) {
  store i8 %x, ptr %p
  %a = load i8, ptr %p
  ret i8 %a
}

define i8 @load_after_load(ptr %p) {
  %a = load i8, ptr %p
  %e = load i8, ptr %p
  %k = sub i8 %a, %e
  ret i8 %k
}

define i8 @load_after_fill(ptr %p) {
  call void @llvm.memset(ptr %p, i8 5, i64 3, i1 false)
  %a = load i8, ptr %p
  ret i8 %a
}

define half @load_then_cast(ptr %p) {
  %a = load i16, ptr %p
  %e = bitcast i16 %a to half
  ret half %e
}

define i8 @load_of_null() {
  %a = load i8, ptr null
  ret i8 %a
}

define i8 @load_of_either(i1 %b, ptr dereferenceable(1) %p, ptr dereferenceable(1) %q) {
  %a = select i1 %b, ptr %p, ptr %q
  %e = load i8, ptr %a
  ret i8 %e
}

define i8 @load_unless_null_first(i1 noundef %b, ptr noundef %p) {
  %a = select i1 %b, ptr null, ptr %p
  %e = load i8, ptr %a
  ret i8 %e
}

define i8 @load_unless_null_second(i1 noundef %b, ptr noundef %p) {
  %a = select i1 %b, ptr %p, ptr null
  %e = load i8, ptr %a
  ret i8 %e
}

define void @store_of_cast(half %f, ptr %p) {
  %a = bitcast half %f to i16
  store i16 %a, ptr %p
  ret void
}

define void @store_to_null(i4 %x) {
  store i4 %x, ptr null
  ret void
}

define void @store_of_poison(ptr %p) {
  store i8 poison, ptr %p
  ret void
}

define void @store_of_struct({ i8, i8 } %x, ptr %p) {
  store { i8, i8 } %x, ptr %p
  ret void
}

define void @store_over_store(i8 %x, ptr %p, i8 %y) {
  store i8 %x, ptr %p
  store i8 %y, ptr %p
  ret void
}

define void @store_of_load(ptr %p) {
  %a = load i8, ptr %p
  store i8 %a, ptr %p
  ret void
}

define void @stores_merge(i1 %b, ptr %p) {
  br i1 %b, label %then, label %else

then:
  store i8 1, ptr %p
  br label %join

else:
  store i8 2, ptr %p
  br label %join

join:
  ret void
}
