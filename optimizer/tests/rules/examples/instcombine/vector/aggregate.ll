target datalayout = "n8:16:32:64"

declare void @use(...)

define i32 @member_of_load(ptr %p) {
  %a = load { i8, i32 }, ptr %p
  %e = extractvalue { i8, i32 } %a, 1
  ret i32 %e
}

define i4 @member_of_phi({ i4, i4 } %x, i1 %c) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi { i4, i4 } [ { i4 1, i4 2 }, %entry ], [ %x, %then ]
  %e = extractvalue { i4, i4 } %a, 1
  ret i4 %e
}

define i4 @member_of_select(i1 %b, { i4, i4 } %x) {
  %a = select i1 %b, { i4, i4 } %x, { i4, i4 } { i4 1, i4 2 }
  %e = extractvalue { i4, i4 } %a, 1
  ret i4 %e
}

define i4 @other_member({ i4, i4 } %y, i4 %x) {
  %a = insertvalue { i4, i4 } %y, i4 %x, 0
  %e = extractvalue { i4, i4 } %a, 1
  ret i4 %e
}

define { i4, i4 } @overwritten_member({ i4, i4 } %y, i4 %x, i4 %z) {
  %a = insertvalue { i4, i4 } %y, i4 %x, 0
  %e = insertvalue { i4, i4 } %a, i4 %z, 0
  ret { i4, i4 } %e
}

define i4 @times_minus_one(i4 %x) {
  %a = call { i4, i1 } @llvm.smul.with.overflow(i4 %x, i4 -1)
  %e = extractvalue { i4, i1 } %a, 0
  ret i4 %e
}

define i4 @times_a_power(i4 %x) {
  %a = call { i4, i1 } @llvm.umul.with.overflow(i4 %x, i4 4)
  %e = extractvalue { i4, i1 } %a, 0
  ret i4 %e
}

define i4 @result_alone(i4 %x, i4 %y) {
  %a = call { i4, i1 } @llvm.uadd.with.overflow(i4 %x, i4 %y)
  %e = extractvalue { i4, i1 } %a, 0
  ret i4 %e
}

define i1 @borrow(i4 %x, i4 %y) {
  %a = call { i4, i1 } @llvm.usub.with.overflow(i4 %x, i4 %y)
  %e = extractvalue { i4, i1 } %a, 1
  ret i1 %e
}

define i1 @product_of_booleans(i1 %b, i1 %c) {
  %a = call { i1, i1 } @llvm.smul.with.overflow(i1 %b, i1 %c)
  %e = extractvalue { i1, i1 } %a, 1
  ret i1 %e
}

define i1 @square(i4 %x) {
  %a = call { i4, i1 } @llvm.umul.with.overflow(i4 %x, i4 %x)
  %e = extractvalue { i4, i1 } %a, 1
  ret i1 %e
}

define i1 @flag_with_constant(i4 %x) {
  %a = call { i4, i1 } @llvm.sadd.with.overflow(i4 %x, i4 3)
  %e = extractvalue { i4, i1 } %a, 1
  ret i1 %e
}
