; SHAPE: p:icmp(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @addresses(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i64
  %e = ptrtoint ptr %q to i64
  %k = icmp eq i64 %a, %e
  ret i1 %k
}

define i1 @address_and_zero(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %e = icmp eq i64 %a, 0
  ret i1 %e
}

define i1 @truncated_on_the_right(i4 %y, i16 %x) {
  %a = zext i4 %y to i8
  %e = trunc nuw i16 %x to i8
  %k = icmp ult i8 %a, %e
  ret i1 %k
}

define i1 @all_lanes_set(<2 x i4> %u, <2 x i4> %v) {
  %a = icmp ne <2 x i4> %u, %v
  %e = bitcast <2 x i1> %a to i2
  %k = icmp eq i2 %e, -1
  ret i1 %k
}

define i1 @extended_lanes(<2 x i4> %u) {
  %a = zext <2 x i4> %u to <2 x i8>
  %e = bitcast <2 x i8> %a to i16
  %k = icmp eq i16 %e, 0
  ret i1 %k
}

define i1 @visit.1(i64 %x, i64 %y) {
  %a = inttoptr i64 %x to ptr
  %b = inttoptr i64 %y to ptr
  %c = icmp sge ptr %a, %b
  ret i1 %c
}

define i1 @visit.2(i64 %x) {
  %a = inttoptr i64 %x to ptr
  %b = icmp ule ptr %a, null
  ret i1 %b
}

define i1 @visit.3(i16 range(i16 0, 32) %x, i16 range(i16 1, 0) %y) {
  %a = trunc i16 %x to i8
  %b = trunc nsw i16 %y to i8
  %c = icmp ne i8 %a, %b
  ret i1 %c
}

define i1 @visit.4(i1 %x, i1 %y) {
  %a = zext i1 %x to i32
  call void (...) @use(i32 %a)
  %b = sext i1 %y to i32
  %c = icmp eq i32 %a, %b
  ret i1 %c
}

define i1 @visit.5(i1 %x, i1 %y) {
  %a = sext i1 %x to i4
  %b = zext i1 %y to i4
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @visit.6(i2 %x, i2 %y) {
  %a = zext i2 %x to i4
  %b = zext i2 %y to i4
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @visit.7(i2 %x, i2 %y) {
  %a = sext i2 %x to i4
  %b = sext i2 %y to i4
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @visit.8(i2 %x) {
  %a = zext i2 %x to i4
  %b = icmp eq i4 %a, 1
  ret i1 %b
}

define i1 @visit.9(i2 %x) {
  %a = sext i2 %x to i4
  %b = icmp ult i4 %a, -3
  ret i1 %b
}

define i1 @visit.10(i2 %x) {
  %a = sext i2 %x to i4
  %b = icmp ugt i4 %a, -8
  ret i1 %b
}

define i1 @visit.11(i16 noundef %x) {
  %a = sitofp i16 %x to half
  call void (...) @use(half %a)
  %b = bitcast half %a to i16
  call void (...) @use(i16 %b)
  %c = icmp sgt i16 %b, 0
  ret i1 %c
}

define i1 @visit.12(i16 %x) {
  %a = sitofp i16 %x to half
  call void (...) @use(half %a)
  %b = bitcast half %a to i16
  %c = icmp sge i16 %b, 0
  ret i1 %c
}

define i1 @visit.13(i16 %x) {
  %a = uitofp i16 %x to half
  call void (...) @use(half %a)
  %b = bitcast half %a to i16
  %c = icmp ne i16 %b, 0
  ret i1 %c
}

define i1 @of_truncated.1(i8 %x, i2 %y) {
  %a = trunc nuw i8 %x to i4
  %b = zext i2 %y to i4
  %c = icmp ult i4 %a, %b
  ret i1 %c
}

define i1 @of_truncated.2(i8 %x, i2 %y) {
  %a = trunc nsw i8 %x to i4
  %b = sext i2 %y to i4
  %c = icmp eq i4 %a, %b
  ret i1 %c
}
