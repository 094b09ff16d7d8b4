; SHAPE: inst @ p:icmp(_, _)
; SHAPE: inst @ p:icmp(_, K)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @past_a_branch(i4 %x) {
  %a = icmp ult i4 %x, 5
  br i1 %a, label %then, label %else

then:
  %b = icmp ugt i4 %x, 3
  ret i1 %b

else:
  ret i1 false
}

define i1 @into_phi(i4 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 3, %entry ], [ %x, %then ]
  %e = icmp eq i4 %a, 2
  ret i1 %e
}

define i1 @select_on_the_right(i4 %x, i4 %y, i1 %b, i4 %z) {
  %a = add i4 %x, %y
  %e = select i1 %b, i4 0, i4 %z
  %k = icmp ult i4 %a, %e
  ret i1 %k
}

define i1 @carry(i4 %x, i4 %y) {
  %a = call { i4, i1 } @llvm.uadd.with.overflow(i4 %x, i4 %y)
  call void (...) @use({ i4, i1 } %a)
  %e = extractvalue { i4, i1 } %a, 0
  %k = icmp ult i4 %e, %x
  ret i1 %k
}

define i1 @offsets(ptr noundef %p, i64 noundef %i, i64 noundef %j) {
  %a = getelementptr inbounds i8, ptr %p, i64 %i
  %e = getelementptr inbounds i8, ptr %p, i64 %j
  %k = icmp ult ptr %a, %e
  ret i1 %k
}

define i1 @same_offset(ptr %p, i64 %i, ptr %q) {
  %a = getelementptr i8, ptr %p, i64 %i
  %e = getelementptr i8, ptr %q, i64 %i
  %k = icmp eq ptr %a, %e
  ret i1 %k
}

define i1 @offset_is_not_null(ptr %p, i64 %i) {
  %a = getelementptr inbounds i8, ptr %p, i64 %i
  %e = icmp eq ptr %a, null
  ret i1 %e
}

define i1 @either_order(i4 %x, i4 %y) {
  %a = call i4 @llvm.smin(i4 %x, i4 %y)
  %e = call i4 @llvm.smax(i4 %x, i4 %y)
  %k = icmp eq i4 %a, %e
  ret i1 %k
}

define i1 @visit.1(i1 %x) {
  %a = select i1 %x, i4 7, i4 -1
  %b = icmp sle i4 %a, 2
  ret i1 %b
}

define i1 @visit.2(i4 %x) {
  %a = xor i4 %x, -1
  %b = icmp slt i4 %a, 5
  ret i1 %b
}
