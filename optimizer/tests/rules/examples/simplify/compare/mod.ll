; SHAPE: pred:icmp(a, b)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @alike(i4 %x) {
  %a = add nuw i4 %x, 1
  %e = add nuw i4 %x, 2
  %k = icmp ult i4 %a, %e
  ret i1 %k
}

define i1 @maximum(i4 %x, i4 %y) {
  %a = call i4 @llvm.smax(i4 %x, i4 %y)
  %e = icmp sge i4 %a, %x
  ret i1 %e
}

define i1 @past_a_branch(i4 %x) {
  %a = icmp ult i4 %x, 3
  br i1 %a, label %then, label %else

then:
  %b = icmp ult i4 %x, 5
  ret i1 %b

else:
  ret i1 false
}

define i1 @unequal(i4 %x, i4 %y) {
  %a = or i4 %x, 1
  %e = shl i4 %y, 1
  %k = icmp eq i4 %a, %e
  ret i1 %k
}

define i1 @distinct_slots() {
  %a = alloca i8
  %e = alloca i8
  %k = icmp eq ptr %a, %e
  ret i1 %k
}

define i1 @same_base(ptr %p) {
  %a = getelementptr i8, ptr %p, i64 1
  %e = getelementptr i8, ptr %p, i64 2
  %k = icmp eq ptr %a, %e
  ret i1 %k
}

define i1 @icmp.1(i4 range(i4 0, -8) %x) {
  %a = icmp sgt i4 %x, -1
  ret i1 %a
}

define i1 @icmp.2(i4 %x) {
  %a = icmp ult i4 %x, poison
  ret i1 %a
}

define i1 @icmp.3(i4 %x) {
  %a = icmp sle i4 %x, undef
  ret i1 %a
}

define i1 @icmp.4(i8 %x) {
  %a = sub i8 0, %x
  call void (...) @use(i8 %a)
  %b = lshr i8 %a, 0
  %c = zext i8 %b to i16
  %d = icmp sle i16 32767, %c
  ret i1 %d
}
