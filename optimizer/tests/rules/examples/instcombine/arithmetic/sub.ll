; SHAPE: inst @ (_ - _)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @not_less_shared_minimum(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %e = xor i4 %y, -1
  call void (...) @use(i4 %e)
  %k = call i4 @llvm.smin(i4 %a, i4 %e)
  call void (...) @use(i4 %k)
  %l = sub i4 %a, %k
  ret i4 %l
}

define i4 @shared_minimum_less_not(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %e = xor i4 %y, -1
  call void (...) @use(i4 %e)
  %k = call i4 @llvm.smin(i4 %a, i4 %e)
  call void (...) @use(i4 %k)
  %l = sub i4 %k, %a
  ret i4 %l
}

define i4 @of_phis(i4 %x, i1 %c, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 6, %entry ], [ %x, %then ]
  %e = phi i4 [ 2, %entry ], [ %y, %then ]
  %k = sub i4 %a, %e
  ret i4 %k
}

define i4 @common_factor(i4 %x, i4 %y, i4 %z) {
  %a = mul i4 %x, %y
  call void (...) @use(i4 %a)
  %e = mul i4 %x, %z
  %k = sub i4 %a, %e
  ret i4 %k
}

define i1 @booleans(i1 %b, i1 %c) {
  %a = sub i1 %b, %c
  ret i1 %a
}

define i64 @pointers(ptr %p, i64 %i) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %e = ptrtoint ptr %a to i64
  %k = ptrtoint ptr %p to i64
  %l = sub i64 %e, %k
  ret i64 %l
}

define i64 @two_offsets(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i8, ptr %p, i64 %i
  %e = ptrtoint ptr %a to i64
  %k = getelementptr inbounds i8, ptr %p, i64 %j
  %l = ptrtoint ptr %k to i64
  %m = sub i64 %e, %l
  ret i64 %m
}

define i4 @select_and_its_condition(i1 %b, i4 %x, i4 %y) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = zext i1 %b to i4
  call void (...) @use(i4 %e)
  %k = sub i4 %a, %e
  ret i4 %k
}

define i4 @condition_and_its_select(i1 %b, i4 %x, i4 %y) {
  %a = zext i1 %b to i4
  %e = select i1 %b, i4 %x, i4 %y
  %k = sub i4 %a, %e
  ret i4 %k
}

define i4 @both_inverted(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  call void (...) @use(i4 %a)
  %e = xor i4 %y, -1
  call void (...) @use(i4 %e)
  %k = sub i4 %a, %e
  ret i4 %k
}

define i4 @reductions(<2 x i4> %u, <2 x i4> %v) {
  %a = call i4 @llvm.vector.reduce.add(<2 x i4> %u)
  %e = call i4 @llvm.vector.reduce.add(<2 x i4> %v)
  %k = sub i4 %a, %e
  ret i4 %k
}

define i4 @into_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 2
  %e = sub i4 3, %a
  ret i4 %e
}

define i4 @or_less_and(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %e = and i4 %x, %y
  %k = sub i4 %a, %e
  ret i4 %k
}

define i4 @or_less_xor(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %e = xor i4 %x, %y
  %k = sub i4 %a, %e
  ret i4 %k
}

define i4 @sum_less_minimum(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %e = call i4 @llvm.smin(i4 %x, i4 %y)
  %k = sub i4 %a, %e
  ret i4 %k
}

define i8 @high_bits_extended(i8 %x, i8 %n) {
  %a = sub i8 8, %n
  %e = lshr i8 %x, %a
  %k = icmp slt i8 %x, 0
  %l = shl i8 1, %n
  %m = select i1 %k, i8 %l, i8 0
  call void (...) @use(i8 %m)
  %o = sub i8 %e, %m
  ret i8 %o
}

define i4 @count_of_zeros(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %e = add i4 %a, %y
  %k = call i4 @llvm.ctpop(i4 %e)
  %l = sub i4 2, %k
  ret i4 %l
}

define i4 @visit.1(i4 %x, i4 %y) {
  %a = sub i4 0, %y
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @visit.2(i4 %x) {
  %a = add i4 %x, 3
  %b = sub i4 3, %a
  ret i4 %b
}

define i4 @visit.3(i4 %x, i4 %y) {
  %a = add i4 %x, -1
  %b = sub i4 %a, %y
  ret i4 %b
}

define i4 @of_sums.1(i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = sub i4 %x, %y
  %b = add i4 %a, %z
  %c = sub i4 %b, %w
  ret i4 %c
}

define i4 @of_sums.2(i4 %x, i4 %y) {
  %a = add i4 %x, -4
  %b = add i4 %y, -4
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_sums.3(i4 %x, i4 %y, i4 %z) {
  %a = add i4 %x, %y
  %b = add i4 %z, %y
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_sums.4(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_sums.5(i4 noundef %x, i4 %y) {
  %a = sub nuw i4 %x, %y
  call void (...) @use(i4 %a)
  %b = sub i4 %a, %x
  ret i4 %b
}

define i4 @from_constant.1(i1 %x) {
  %a = zext i1 %x to i4
  call void (...) @use(i4 %a)
  %b = sub i4 -8, %a
  ret i4 %b
}

define i4 @from_constant.2(i1 %x) {
  %a = sext i1 %x to i4
  call void (...) @use(i4 %a)
  %b = sub nuw nsw i4 4, %a
  ret i4 %b
}

define i32 @from_constant.3(i32 noundef %x) {
  %a = sub nuw nsw i32 14, %x
  call void (...) @use(i32 %a)
  %b = sub nuw nsw i32 29, %a
  ret i32 %b
}

define i8 @from_constant.4(i8 range(i8 0, -128) %x) {
  %a = sub i8 127, %x
  ret i8 %a
}

define i4 @from_constant.5(i4 %x) {
  %a = sub nsw i4 -7, %x
  %b = and i4 %a, -2
  %c = sub i4 2, %b
  ret i4 %c
}

define i4 @of_logic.1(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %b = or i4 %x, %y
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.2(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %b = and i4 %x, %y
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.3(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = or i4 %x, %y
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.4(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = or i4 %x, %y
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.5(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = sub i4 %a, %x
  ret i4 %b
}

define i4 @of_logic.6(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = sub i4 %a, %x
  ret i4 %b
}

define i4 @of_logic.7(i4 %x, i1 %y) {
  %a = sext i1 %y to i4
  %b = xor i4 %x, %a
  %c = sub i4 %b, %a
  ret i4 %c
}

define i4 @of_logic.8(i1 %x, i4 %y) {
  %a = sext i1 %x to i4
  %b = xor i4 %y, %a
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.9(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_logic.10(i4 %x) {
  %a = add i4 %x, 2
  %b = and i4 %x, 1
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_selects.1(i1 %x, i4 %y, i4 %z) {
  %a = select i1 %x, i4 %y, i4 %z
  %b = sub i4 %a, %y
  ret i4 %b
}

define i4 @of_selects.2(i1 %x, i4 %y, i4 %z) {
  %a = select i1 %x, i4 %y, i4 %z
  %b = sub i4 %a, %z
  ret i4 %b
}

define i4 @of_selects.3(i4 %x, i1 %y, i4 %z) {
  %a = select i1 %y, i4 %x, i4 %z
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_selects.4(i4 %x, i1 %y, i4 %z) {
  %a = select i1 %y, i4 %z, i4 %x
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_min_max.1(i4 %x, i4 %y, i4 %z) {
  %a = add i4 %x, %y
  %b = call i4 @llvm.umin(i4 %y, i4 %z)
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @of_min_max.2(i4 %x, i4 %y) {
  %a = sub nsw i4 %x, %y
  %b = call i4 @llvm.smin(i4 %a, i4 0)
  %c = sub i4 %x, %b
  ret i4 %c
}

define i4 @of_min_max.3(i4 %x, i4 %y) {
  %a = call i4 @llvm.usub.sat(i4 %x, i4 %y)
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_min_max.4(i4 %x, i4 %y) {
  %a = call i4 @llvm.umax(i4 %x, i4 %y)
  %b = sub i4 %a, %y
  ret i4 %b
}

define i4 @of_min_max.5(i4 %x, i4 %y) {
  %a = call i4 @llvm.umin(i4 %x, i4 %y)
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_min_max.6(i4 %x, i4 %y) {
  %a = call i4 @llvm.umax(i4 %y, i4 %x)
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_min_max.7(i4 %x, i4 %y) {
  %a = call i4 @llvm.umin(i4 %x, i4 %y)
  %b = sub i4 %a, %x
  ret i4 %b
}

define i4 @of_min_max.8(i4 %x, i4 noundef %y) {
  %a = call i4 @llvm.smax(i4 %x, i4 %y)
  %b = call i4 @llvm.smin(i4 %x, i4 %y)
  %c = sub nuw nsw i4 %a, %b
  ret i4 %c
}

define i4 @idioms.1(i4 %x) {
  %a = ashr i4 %x, 3
  %b = xor i4 %x, %a
  %c = sub i4 %b, %a
  ret i4 %c
}

define i4 @idioms.2(i4 %x) {
  %a = ashr i4 %x, 3
  %b = xor i4 %x, %a
  %c = sub i4 %a, %b
  ret i4 %c
}

define i4 @idioms.3(i4 %x) {
  %a = call i4 @llvm.ctpop(i4 %x)
  %b = sub i4 4, %a
  ret i4 %b
}

define i4 @idioms.4(i4 noundef %x, i4 noundef %y) {
  %a = mul nsw i4 %x, %x
  %b = mul nsw i4 %y, %y
  %c = sub nuw i4 %a, %b
  ret i4 %c
}

define i4 @idioms.5(i2 noundef %x, i2 %y) {
  %a = sext i2 %x to i4
  %b = sub nsw i2 %x, %y
  %c = sext i2 %b to i4
  %d = sub i4 %a, %c
  ret i4 %d
}

define i4 @idioms.6(i2 noundef %x, i2 %y) {
  %a = zext i2 %x to i4
  %b = sub nuw i2 %x, %y
  %c = zext i2 %b to i4
  %d = sub i4 %a, %c
  ret i4 %d
}

define i4 @idioms.7(i2 %x, i2 %y) {
  %a = add nsw i2 %x, %y
  %b = sext i2 %a to i4
  %c = sext i2 %x to i4
  %d = sub i4 %b, %c
  ret i4 %d
}

define i4 @idioms.8(i4 noundef range(i4 0, -8) %x, i4 range(i4 0, -8) %y) {
  %a = icmp sgt i4 %x, %y
  %b = zext i1 %a to i4
  %c = icmp slt i4 %x, %y
  %d = zext i1 %c to i4
  call void (...) @use(i4 %d)
  %e = sub nuw i4 %b, %d
  ret i4 %e
}
