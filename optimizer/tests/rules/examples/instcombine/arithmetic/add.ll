; SHAPE(visit): inst @ (_ + _)
; SHAPE(with_constant): inst @ (_ + K)
; SHAPE(add_like): left + right
; SHAPE(ceiling_log2): ZExt(Ugt(Ctpop(x), 1)) + (count ^ TOP)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @of_phis(i4 %x, i1 %c, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 0, %entry ], [ %x, %then ]
  %e = phi i4 [ %y, %entry ], [ 0, %then ]
  %k = add i4 %a, %e
  ret i4 %k
}

define i4 @of_phis_with_constants(i4 %x, i1 %c, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 3, %entry ], [ %x, %then ]
  %e = phi i4 [ 2, %entry ], [ %y, %then ]
  %k = add i4 %a, %e
  ret i4 %k
}

define i4 @long_multiplication(i4 %y, i4 %x) {
  %a = lshr i4 %y, 2
  %e = mul i4 %a, %x
  %k = lshr i4 %x, 2
  %l = mul i4 %k, %y
  %m = add i4 %e, %l
  %o = shl i4 %m, 2
  %r = and i4 %y, 3
  %t1 = and i4 %x, 3
  %t2 = mul i4 %r, %t1
  %t3 = add i4 %o, %t2
  ret i4 %t3
}

define i4 @common_shift(i4 %x, i4 %n, i4 %y) {
  %a = shl i4 %x, %n
  %e = shl i4 %y, %n
  %k = add i4 %a, %e
  ret i4 %k
}

define i4 @masked_shifts(i4 %x, i4 %y) {
  %a = shl i4 %x, 1
  %e = and i4 %a, 6
  %k = shl i4 %y, 1
  %l = add i4 %e, %k
  ret i4 %l
}

define i4 @shift_joins_shift(i4 %x, i4 %y) {
  %a = shl i4 %x, 1
  %e = xor i4 %a, 6
  %k = shl i4 %y, 1
  %l = add i4 %e, %k
  ret i4 %l
}

define i4 @differences_chain(i4 %z, i4 %x, i4 %y) {
  %a = sub i4 %z, %x
  call void (...) @use(i4 %a)
  %e = sub i4 %x, %y
  call void (...) @use(i4 %e)
  %k = add i4 %a, %e
  ret i4 %k
}

define i4 @remainder_on_the_right(i4 %x) {
  %a = sdiv i4 %x, -2
  %e = shl i4 %a, 1
  %k = add i4 %x, %e
  ret i4 %k
}

define i8 @digits(i8 %x) {
  %a = urem i8 %x, 3
  %e = udiv i8 %x, 3
  %k = urem i8 %e, 5
  %l = mul i8 %k, 3
  %m = add i8 %a, %l
  ret i8 %m
}

define i8 @quotient_and_remainder(i8 noundef %x) {
  %a = udiv i8 %x, 3
  %e = mul i8 %a, 5
  %k = urem i8 %x, 3
  %l = add i8 %e, %k
  ret i8 %l
}

define i8 @narrow(i4 range(i4 0, 3) %x, i4 range(i4 -3, 3) %y) {
  %a = sext i4 %x to i8
  %e = sext i4 %y to i8
  %k = add i8 %a, %e
  ret i8 %k
}

define i8 @narrow_unsigned(i4 range(i4 0, 4) %x, i4 range(i4 0, 4) %y) {
  %a = zext i4 %x to i8
  %e = zext i4 %y to i8
  %k = add i8 %a, %e
  ret i8 %k
}

define i4 @counts_of_distinct_bits(i4 %x, i4 %y) {
  %a = and i4 %x, 3
  %e = call i4 @llvm.ctpop(i4 %a)
  %k = and i4 %y, 12
  %l = call i4 @llvm.ctpop(i4 %k)
  %m = add i4 %e, %l
  ret i4 %m
}

define i4 @select_and_its_condition(i1 %b, i4 %x, i4 %y) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = zext i1 %b to i4
  %k = add i4 %a, %e
  ret i4 %k
}

define i4 @into_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 3
  %e = add i4 %a, 2
  ret i4 %e
}

define i4 @into_phi(i4 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 3, %entry ], [ %x, %then ]
  %e = add i4 %a, 2
  ret i4 %e
}

define i8 @sign_extension_by_xor(i8 range(i8 0, 16) %x) {
  %a = xor i8 %x, 8
  %e = add i8 %a, -8
  ret i8 %e
}

define i8 @sign_extension_by_xor_of_high_bits(i8 range(i8 0, 16) %x) {
  %a = xor i8 %x, -8
  %e = add i8 %a, 8
  ret i8 %e
}

define i8 @floor_of_quotient(i8 %x) {
  %a = sdiv i8 %x, 4
  %e = and i8 %x, -125
  %k = icmp ugt i8 %e, -128
  %l = sext i1 %k to i8
  %m = add i8 %a, %l
  ret i8 %m
}

define i4 @count_of_zeros(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %x, -1
  %e = xor i4 %y, -1
  %k = and i4 %a, %e
  %l = xor i4 %z, -1
  %m = or i4 %k, %l
  %o = call i4 @llvm.ctpop(i4 %m)
  %r = add i4 %o, 1
  ret i4 %r
}

define i4 @count_of_zeros_of_sum(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %e = add i4 %a, %y
  %k = call i4 @llvm.ctpop(i4 %e)
  %l = add i4 %k, 1
  ret i4 %l
}

define i4 @ceiling_of_logarithm(i4 %x) {
  %a = call i4 @llvm.ctpop(i4 %x)
  %e = icmp ne i4 %a, 1
  %k = zext i1 %e to i4
  %l = call i4 @llvm.ctlz(i4 %x, i1 true)
  %m = xor i4 %l, 3
  %o = add i4 %k, %m
  ret i4 %o
}

define i8 @high_bits_extended(i8 %x, i8 %n) {
  %a = sub i8 8, %n
  %e = lshr i8 %x, %a
  %k = icmp slt i8 %x, 0
  %l = shl i8 -1, %n
  %m = select i1 %k, i8 %l, i8 0
  %o = add i8 %e, %m
  ret i8 %o
}

define i4 @visit.1(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 0, %y
  %b = shl i4 %a, %z
  %c = add i4 %x, %b
  ret i4 %c
}

define i1 @visit.2(i1 %x, i1 %y) {
  %a = add i1 %x, %y
  ret i1 %a
}

define i4 @visit.3(i4 %x) {
  %a = add i4 %x, %x
  ret i4 %a
}

define i4 @visit.4(i4 %x, i4 %y) {
  %a = sub i4 0, %x
  %b = sub i4 0, %y
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @visit.5(i4 %x, i4 %y) {
  %a = sub i4 0, %x
  %b = add i4 %a, %y
  ret i4 %b
}

define i8 @visit.6(i8 %x, i8 noundef range(i8 -128, 0) %y) {
  %a = and i8 %x, 2
  %b = shl nsw i8 %y, 2
  %c = add nuw i8 %a, %b
  ret i8 %c
}

define i4 @with_constant.1(i4 %x) {
  %a = sub i4 -8, %x
  %b = add i4 %a, 7
  ret i4 %b
}

define i4 @with_constant.2(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %b = add i4 %a, -1
  ret i4 %b
}

define i4 @with_constant.3(i1 %x) {
  %a = zext i1 %x to i4
  %b = add i4 %a, -3
  ret i4 %b
}

define i4 @with_constant.4(i1 %x) {
  %a = sext i1 %x to i4
  %b = add i4 %a, -2
  ret i4 %b
}

define i4 @with_constant.5(i4 %x) {
  %a = xor i4 %x, -1
  %b = add i4 %a, 1
  ret i4 %b
}

define i4 @with_constant.6(i4 %x) {
  %a = ashr i4 %x, 3
  %b = add i4 %a, 1
  ret i4 %b
}

define i4 @with_constant.7(i4 %x) {
  %a = or disjoint i4 %x, 5
  %b = add i4 %a, 4
  ret i4 %b
}

define i4 @with_constant.8(i4 %x) {
  %a = or i4 %x, 1
  %b = add i4 %a, -1
  ret i4 %b
}

define <2 x i4> @with_constant.9(<2 x i4> noundef %x) {
  %a = add nsw <2 x i4> %x, splat (i4 -8)
  ret <2 x i4> %a
}

define i8 @with_constant.10(i2 %x) {
  %a = xor i2 %x, -2
  %b = zext i2 %a to i8
  %c = add nuw nsw i8 %b, -2
  ret i8 %c
}

define i4 @with_constant.11(i4 %x) {
  %a = xor i4 %x, -8
  %b = add i4 %a, 2
  ret i4 %b
}

define i4 @with_constant.12(i4 range(i4 0, 2) %x) {
  %a = xor i4 %x, 1
  %b = add i4 %a, 1
  ret i4 %b
}

define i4 @with_constant.13(i4 %x) {
  %a = call i4 @llvm.umax(i4 %x, i4 7)
  %b = add i4 %a, -7
  ret i4 %b
}

define i4 @with_constant.14(i2 range(i2 1, 0) %x) {
  %a = add i2 %x, -1
  %b = zext i2 %a to i4
  %c = add i4 %b, 1
  ret i4 %c
}

define i4 @across_extension.1(i2 noundef %x) {
  %a = add nuw i2 %x, 1
  %b = zext i2 %a to i4
  %c = add i4 %b, -1
  ret i4 %c
}

define i4 @across_extension.2(i2 %x) {
  %a = add nsw i2 %x, 1
  %b = sext i2 %a to i4
  %c = add i4 %b, 1
  ret i4 %c
}

define i4 @across_extension.3(i2 %x) {
  %a = add nuw i2 %x, 1
  %b = zext i2 %a to i4
  %c = add i4 %b, 4
  ret i4 %c
}

define i4 @add_like.1(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 %x, %y
  %b = sub i4 %z, %x
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @of_complements.1(i4 %x, i4 %y) {
  %a = and i4 %x, -7
  %b = xor i4 %a, -7
  %c = add i4 %b, 1
  %d = add i4 %c, %y
  ret i4 %d
}

define i4 @of_complements.2(i4 %x, i4 %y) {
  %a = add i4 %x, 1
  call void (...) @use(i4 %a)
  %b = or disjoint i4 %y, 7
  call void (...) @use(i4 %b)
  %c = xor i4 %b, -8
  %d = add nuw nsw i4 %a, %c
  ret i4 %d
}

define i4 @of_complements.3(i4 %x, i4 %y) {
  %a = add i4 %x, 1
  %b = and i4 %y, -2
  %c = xor i4 %b, -2
  %d = add i4 %a, %c
  ret i4 %d
}

define i4 @of_complements.4(i4 %x, i4 %y) {
  %a = and i4 %x, 6
  call void (...) @use(i4 %a)
  %b = xor i4 %a, 7
  %c = add i4 %b, %y
  ret i4 %c
}

define i4 @of_complements.5(i4 %x, i4 %y) {
  %a = add i4 %x, 1
  %b = xor i4 %y, -1
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @of_complements.6(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = add i4 %a, %y
  %c = add i4 %b, 1
  ret i4 %c
}

define i4 @of_complements.7(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %b = add i4 %a, %y
  ret i4 %b
}

define i4 @of_complements.8(i4 %x, i4 %y) {
  %a = add i4 %x, 3
  %b = sub i4 -8, %y
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @of_complements.9(i4 %x, i4 %y) {
  %a = sub i4 7, %x
  %b = add i4 %a, %y
  ret i4 %b
}

define i4 @of_complements.10(i1 %x) {
  %a = zext i1 %x to i4
  %b = sext i1 %x to i4
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @of_complements.11(i2 %x, i2 %y) {
  %a = sub nuw i2 %x, %y
  %b = zext i2 %a to i4
  %c = zext i2 %y to i4
  %d = add i4 %b, %c
  ret i4 %d
}

define i4 @of_complements.12(i4 %x, i4 noundef %y) {
  %a = sub i4 0, %x
  call void (...) @use(i4 %a)
  %b = sub nsw i4 0, %a
  call void (...) @use(i4 %b)
  %c = icmp sgt i4 %b, %y
  %d = sext i1 %c to i4
  call void (...) @use(i4 %d)
  %e = icmp slt i4 %b, %y
  call void (...) @use(i1 %e)
  %f = zext i1 %e to i4
  call void (...) @use(i4 %f)
  %g = add nuw nsw i4 %d, %f
  ret i4 %g
}

define i4 @of_logic.1(i4 %x) {
  %a = ashr i4 %x, 3
  %b = and i4 %a, 5
  %c = add i4 %b, %a
  ret i4 %c
}

define i4 @of_logic.2(i4 %x) {
  %a = srem i4 %x, 2
  %b = and i4 %a, 2
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.3(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = and i4 %x, %y
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.4(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = and i4 %x, %y
  %c = add i4 %a, %b
  ret i4 %c
}

define i4 @of_logic.5(i4 %x) {
  %a = sub i4 0, %x
  %b = or i4 %x, %a
  %c = add i4 %x, %b
  ret i4 %c
}

define i4 @of_logic.6(i4 noundef %x) {
  %a = sub i4 0, %x
  %b = and i4 %x, %a
  %c = add i4 %b, -1
  ret i4 %c
}

define i4 @of_logic.7(i4 %x) {
  %a = mul i4 %x, 3
  %b = xor i4 %a, -1
  %c = add i4 %b, %x
  ret i4 %c
}

define i4 @of_logic.8(i4 noundef %x, i4 %y) {
  %a = mul i4 %x, -2
  %b = add i4 %a, %y
  ret i4 %b
}

define i4 @of_logic.9(i4 %x) {
  %a = shl i4 1, %x
  %b = add i4 %a, -1
  ret i4 %b
}

define i4 @of_logic.10(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = call i4 @llvm.umin(i4 %x, i4 %a)
  %c = add i4 %b, %y
  ret i4 %c
}

define i4 @of_logic.11(i4 %x) {
  %a = call i4 @llvm.umin(i4 %x, i4 -8)
  %b = add nuw nsw i4 %a, 7
  ret i4 %b
}

define i4 @idioms.1(i4 noundef %x) {
  %a = ashr i4 %x, 3
  %b = icmp sgt i4 %x, 0
  %c = zext i1 %b to i4
  %d = add i4 %a, %c
  ret i4 %d
}

define i16 @idioms.2(i16 noundef %x, i16 noundef %y) {
  %a = mul nsw i16 %x, %x
  %b = shl i16 %x, 1
  %c = add nuw i16 %b, %y
  %d = mul nuw i16 %c, %y
  %e = add nsw i16 %a, %d
  ret i16 %e
}

define i8 @idioms.3(i8 noundef %x, i8 noundef %y) {
  %a = mul i8 %x, %y
  %b = shl i8 %a, 1
  %c = mul nuw i8 %x, %x
  %d = mul nuw i8 %y, %y
  call void (...) @use(i8 %d)
  %e = add i8 %c, %d
  %f = add i8 %b, %e
  ret i8 %f
}

define i4 @idioms.4(i4 noundef %x, i4 noundef %y) {
  %a = shl nsw i4 %x, 1
  %b = mul nsw i4 %a, %y
  %c = mul nsw i4 %x, %x
  %d = mul i4 %y, %y
  call void (...) @use(i4 %d)
  %e = add i4 %c, %d
  %f = add i4 %b, %e
  ret i4 %f
}

define i4 @ceiling_log2.1(i4 %x) {
  %a = call i4 @llvm.ctpop(i4 %x)
  %b = icmp ugt i4 %a, 1
  %c = zext i1 %b to i4
  %d = call i4 @llvm.ctlz(i4 %x, i1 true)
  %e = xor i4 %d, 3
  %f = add i4 %c, %e
  ret i4 %f
}

define i4 @add_like.2(i4 %x) {
  %a = sdiv i4 %x, -2
  %b = shl i4 %a, 1
  %c = add i4 %b, %x
  ret i4 %c
}

define i8 @of_complements.13(i8 noundef %x, i8 %y) {
  %a = or i8 %x, 2
  call void (...) @use(i8 %a)
  %b = xor i8 %a, -3
  %c = add nuw nsw i8 %b, 1
  call void (...) @use(i8 %c)
  %d = add nuw i8 %c, %y
  ret i8 %d
}

define i4 @of_complements.14(i4 noundef %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = xor i4 %y, -1
  call void (...) @use(i4 %b)
  %c = add nuw i4 %a, %b
  ret i4 %c
}

define i32 @idioms.5(i32 %x) {
  %a = sdiv i32 %x, 2
  call void (...) @use(i32 %a)
  %b = and i32 %x, -2147483647
  %c = icmp eq i32 %b, -2147483647
  %d = sext i1 %c to i32
  %e = add nuw nsw i32 %a, %d
  ret i32 %e
}
