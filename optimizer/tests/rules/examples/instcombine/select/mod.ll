; SHAPE: inst @ Select(test, _, _)
; SHAPE(of_like_operations): Select(_, left, right)
; SHAPE(of_extension nested): inst
target datalayout = "n8:16:32:64"

declare void @use(...)

define half @converted_maximum(i4 %x) {
  %a = icmp sgt i4 %x, 3
  %e = sitofp i4 %x to half
  %k = select i1 %a, half %e, half 3.0
  ret half %k
}

define i4 @converted_minimum(half %f) {
  %a = fcmp ogt half %f, 3.0
  %e = fptosi half %f to i4
  %k = select i1 %a, i4 3, i4 %e
  ret i4 %k
}

define i1 @own_condition_first(i1 %b, i1 %c) {
  %a = select i1 %b, i1 %b, i1 %c
  ret i1 %a
}

define i1 @own_condition_second(i1 %b, i1 %c) {
  %a = select i1 %b, i1 %c, i1 %b
  ret i1 %a
}

define i4 @saturation(i4 %x, i4 %y) {
  %a = call { i4, i1 } @llvm.uadd.with.overflow(i4 %x, i4 %y)
  %e = extractvalue { i4, i1 } %a, 1
  %k = extractvalue { i4, i1 } %a, 0
  %l = select i1 %e, i4 -1, i4 %k
  ret i4 %l
}

define i4 @signed_saturation(i4 %x, i4 %y) {
  %a = call { i4, i1 } @llvm.sadd.with.overflow(i4 %x, i4 %y)
  %e = extractvalue { i4, i1 } %a, 1
  %k = icmp slt i4 %x, 0
  %l = select i1 %k, i4 -8, i4 7
  %m = extractvalue { i4, i1 } %a, 0
  %o = select i1 %e, i4 %l, i4 %m
  ret i4 %o
}

define i4 @into_second_operation(i1 %b, i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %e = select i1 %b, i4 %x, i4 %a
  ret i4 %e
}

define i4 @into_phi(i1 %b, i1 %c, i4 %x, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i1 [ true, %entry ], [ %b, %then ]
  %e = select i1 %a, i4 %x, i4 %y
  ret i4 %e
}

define i4 @as_phi(i1 %b, i4 %x, i4 %y) {
  br i1 %b, label %then, label %else

then:
  br label %join

else:
  br label %join

join:
  %a = select i1 %b, i4 %x, i4 %y
  ret i4 %a
}

define i4 @assumed(i1 %b, i4 %x, i4 %y) {
  call void @llvm.assume(i1 %b)
  %a = select i1 %b, i4 %x, i4 %y
  ret i4 %a
}

define i4 @extended_condition_first(i1 %b, i4 %x) {
  %a = zext i1 %b to i4
  %e = select i1 %b, i4 %a, i4 %x
  ret i4 %e
}

define i4 @extended_condition_second(i1 %b, i4 %x) {
  %a = sext i1 %b to i4
  %e = select i1 %b, i4 %x, i4 %a
  ret i4 %e
}

define i4 @extended_not_first(i1 %b, i4 %x) {
  %a = xor i1 %b, true
  %e = zext i1 %a to i4
  %k = select i1 %b, i4 %e, i4 %x
  ret i4 %k
}

define i4 @extended_not_second(i1 %b, i4 %x) {
  %a = xor i1 %b, true
  %e = sext i1 %a to i4
  %k = select i1 %b, i4 %x, i4 %e
  ret i4 %k
}

define i4 @inner_first_is_decided(i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = icmp ult i4 %x, 3
  %e = icmp ult i4 %x, 5
  %k = select i1 %e, i4 %y, i4 %z
  %l = select i1 %a, i4 %k, i4 %w
  ret i4 %l
}

define i4 @inner_second_is_decided(i4 %x, i4 %w, i4 %y, i4 %z) {
  %a = icmp ult i4 %x, 5
  %e = icmp ult i4 %x, 3
  %k = select i1 %e, i4 %y, i4 %z
  %l = select i1 %a, i4 %w, i4 %k
  ret i4 %l
}

define i4 @known_in_arm(i1 %b, i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = add i4 %a, %z
  %k = select i1 %b, i4 %e, i4 %w
  ret i4 %k
}

define i4 @part_of_condition(i1 %b, i1 %c, i4 %x, i4 %y, i4 %z) {
  %a = and i1 %b, %c
  %e = select i1 %b, i4 %y, i4 %z
  %k = select i1 %a, i4 %x, i4 %e
  ret i4 %k
}

define i1 @part_of_negated_condition(i1 %b, i1 %c, i1 %d, i4 %x, i4 %y) {
  %a = and i1 %b, %c
  call void (...) @use(i1 %a)
  %e = xor i1 %a, true
  %k = icmp eq i4 %x, %y
  %l = select i1 %b, i1 %d, i1 %k
  %m = select i1 %e, i1 %l, i1 false
  ret i1 %m
}

define i4 @visit.1(i1 %x, i4 %y, i4 %z) {
  %a = xor i1 %x, true
  %b = select i1 %a, i4 %y, i4 %z
  ret i4 %b
}

define i4 @visit.2(i1 %x) {
  %a = select i1 %x, i4 -1, i4 0
  ret i4 %a
}

define i4 @visit.3(i1 %x) {
  %a = select i1 %x, i4 0, i4 1
  ret i4 %a
}

define i4 @visit.4(i1 %x) {
  %a = select i1 %x, i4 0, i4 -1
  ret i4 %a
}

define i16 @visit.5(i16 %x) {
  %a = srem i16 %x, 2
  %b = icmp slt i16 %a, 0
  %c = add i16 %a, 2
  %d = select i1 %b, i16 %c, i16 %a
  ret i16 %d
}

define i4 @visit.6(i4 %x) {
  %a = srem i4 %x, 2
  %b = icmp slt i4 %a, 0
  %c = select i1 %b, i4 1, i4 %a
  ret i4 %c
}

define i4 @visit.7(i1 %x, i4 %y, i4 %z, i4 %w) {
  %a = add i4 %y, %z
  %b = sub i4 %y, %w
  %c = select i1 %x, i4 %a, i4 %b
  ret i4 %c
}

define i4 @visit.8(i1 %x, i4 %y, i4 %z, i4 %w) {
  %a = sub i4 %y, %z
  %b = add i4 %y, %w
  %c = select i1 %x, i4 %a, i4 %b
  ret i4 %c
}

define i4 @visit.9(i1 %x, i4 %y) {
  %a = and i4 %y, 7
  %b = or i4 %y, -8
  %c = select i1 %x, i4 %a, i4 %b
  ret i4 %c
}

define i8 @visit.10(i1 noundef %x, i8 %y) {
  %a = or i8 %y, 62
  %b = and i8 %y, -63
  %c = select i1 %x, i8 %a, i8 %b
  ret i8 %c
}

define half @of_like_operations.1(i1 %x, float %y, float %z) {
  %a = fptrunc float %y to half
  %b = fptrunc float %z to half
  %c = select i1 %x, half %a, half %b
  ret half %c
}

define half @of_like_operations.2(i1 %x, half %y, half %z) {
  %a = fneg half %y
  %b = fneg half %z
  %c = select i1 %x, half %a, half %b
  ret half %c
}

define i4 @of_like_operations.3(i1 %x, i4 %y, i4 %z, i4 %w) {
  %a = call i4 @llvm.umin(i4 %y, i4 %z)
  %b = call i4 @llvm.umin(i4 %y, i4 %w)
  %c = select i1 %x, i4 %a, i4 %b
  ret i4 %c
}

define half @of_like_operations.4(i1 noundef %x, half %y, i32 %z, half %w, i32 %u) {
  %a = call half @llvm.ldexp(half %y, i32 %z)
  %b = call half @llvm.ldexp(half %w, i32 %u)
  %c = select i1 %x, half %a, half %b
  ret half %c
}

define i1 @of_like_operations.5(i1 %x, i4 %y, i4 %z, i4 %w) {
  %a = icmp ult i4 %y, %z
  %b = icmp ult i4 %y, %w
  %c = select i1 %x, i1 %a, i1 %b
  ret i1 %c
}

define i1 @of_like_operations.6(i1 %x, i4 %y, i4 %z) {
  %a = icmp ne i4 %y, 0
  %b = icmp ne i4 %z, 0
  %c = select i1 %x, i1 %a, i1 %b
  ret i1 %c
}

define i4 @of_like_operations.7(i1 %x, i4 %y, i4 %z, i4 %w) {
  %a = lshr i4 %y, %z
  %b = lshr i4 %y, %w
  %c = select i1 %x, i4 %a, i4 %b
  ret i4 %c
}

define i4 @of_like_operations.8(i1 %x, i4 %y, i4 %z, i4 %w) {
  %a = sdiv i4 %y, %z
  %b = sdiv i4 %w, %z
  %c = select i1 %x, i4 %a, i4 %b
  ret i4 %c
}

define i4 @of_like_operations.9(i1 %x, i4 noundef %y, i1 %z) {
  %a = select i1 %z, i4 2, i4 -1
  %b = xor i4 %a, -1
  %c = sub i4 %y, %b
  %d = sub i4 %y, 3
  %e = select i1 %x, i4 %c, i4 %d
  ret i4 %e
}

define i4 @of_extension.1(i1 noundef %x, i1 %y) {
  %a = zext i1 %y to i4
  %b = select i1 %x, i4 0, i4 %a
  ret i4 %b
}

define i4 @nested.1(i1 %x, i1 %y, i4 %z, i4 %w) {
  %a = select i1 %y, i4 %z, i4 %w
  %b = select i1 %x, i4 %a, i4 %w
  ret i4 %b
}

define i4 @nested.2(i1 %x, i4 %y, i1 %z, i4 %w) {
  %a = select i1 %z, i4 %y, i4 %w
  %b = select i1 %x, i4 %y, i4 %a
  ret i4 %b
}

define i4 @nested.3(i1 %x, i1 %y, i4 %z, i4 %w) {
  %a = select i1 %y, i4 %z, i4 %w
  %b = select i1 %y, i4 %w, i4 %z
  %c = select i1 %x, i4 %a, i4 %b
  ret i4 %c
}

define i4 @nested.4(i1 %x, i4 %y, i4 %z) {
  %a = icmp ne i4 %y, %z
  %b = or i1 %x, %a
  %c = select i1 %b, i4 %y, i4 %z
  ret i4 %c
}

define i4 @nested.5(i1 %x, i4 %y, i4 %z) {
  %a = icmp eq i4 %y, %z
  %b = select i1 %x, i1 %a, i1 false
  %c = select i1 %b, i4 %y, i4 %z
  ret i4 %c
}

define i4 @nested.6(i1 %x, i4 %y, i4 %z) {
  %a = icmp ne i4 %y, %z
  %b = and i1 %x, %a
  %c = select i1 %b, i4 %y, i4 %z
  ret i4 %c
}

define i4 @nested.7(i1 %x, i4 %y, i4 %z) {
  %a = icmp eq i4 %y, %z
  %b = select i1 %x, i1 true, i1 %a
  %c = select i1 %b, i4 %y, i4 %z
  ret i4 %c
}

define i4 @nested.8(i1 %x, i4 %y, i4 %z) {
  %a = icmp sge i4 %y, %z
  %b = and i1 %x, %a
  %c = select i1 %b, i4 %y, i4 %z
  ret i4 %c
}

define i4 @nested.9(i1 %x, i4 %y, i4 %z) {
  %a = icmp uge i4 %y, %z
  %b = or i1 %x, %a
  %c = select i1 %b, i4 %y, i4 %z
  ret i4 %c
}

define i4 @visit.11(i1 %x, i2 noundef range(i2 0, 1) %y, i4 %z) {
  %a = zext nneg i2 %y to i4
  %b = select i1 %x, i4 %a, i4 %z
  ret i4 %b
}

define i4 @of_extension.2(i1 %x, i1 noundef %y) {
  %a = sext i1 %y to i4
  %b = select i1 %x, i4 %a, i4 -1
  ret i4 %b
}
