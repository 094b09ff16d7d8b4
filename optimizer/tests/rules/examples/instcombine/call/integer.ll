; SHAPE(magnitude): Abs(x, flag)
; SHAPE(min_max): call @ op:min_max(left, right)
; SHAPE(saturating): op:SAddSat_UAddSat_SSubSat_USubSat(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i4> @bounds_of_either_sign(<2 x i4> %u) {
  %a = call <2 x i4> @llvm.smax(<2 x i4> %u, <2 x i4> <i4 0, i4 3>)
  %e = call <2 x i4> @llvm.umax(<2 x i4> %a, <2 x i4> <i4 1, i4 2>)
  ret <2 x i4> %e
}

define i4 @magnitude_of_either_sign(i1 %b, i4 %x) {
  %a = sub i4 0, %x
  %e = select i1 %b, i4 %x, i4 %a
  %k = call i4 @llvm.abs(i4 %e, i1 false)
  ret i4 %k
}

define i4 @larger_of_negations(i4 %x) {
  %a = sub i4 0, %x
  %e = call i4 @llvm.smax(i4 %x, i4 %a)
  ret i4 %e
}

define i4 @smaller_of_negations(i4 %x) {
  %a = sub nsw i4 0, %x
  %e = call i4 @llvm.smin(i4 %x, i4 %a)
  ret i4 %e
}

define i4 @clamp_order(i4 %x) {
  %a = call i4 @llvm.smin(i4 %x, i4 5)
  %e = call i4 @llvm.smax(i4 %a, i4 -2)
  ret i4 %e
}

define i4 @shared_operand(i4 %x, i4 %y, i4 %z) {
  %a = call i4 @llvm.umin(i4 %x, i4 %y)
  %e = call i4 @llvm.umin(i4 %x, i4 %z)
  call void (...) @use(i4 %e)
  %k = call i4 @llvm.umin(i4 %a, i4 %e)
  ret i4 %k
}

define i4 @always_saturates(i4 range(i4 -4, 0) %x, i4 range(i4 -4, 0) %y) {
  %a = call i4 @llvm.uadd.sat(i4 %x, i4 %y)
  ret i4 %a
}

define { i4, i1 } @adds_zero(i4 %x) {
  %a = call { i4, i1 } @llvm.sadd.with.overflow(i4 %x, i4 0)
  ret { i4, i1 } %a
}

define { i4, i1 } @never_overflows(i4 range(i4 0, 4) %x, i4 range(i4 0, 4) %y) {
  %a = call { i4, i1 } @llvm.uadd.with.overflow(i4 %x, i4 %y)
  ret { i4, i1 } %a
}

define { i4, i1 } @always_overflows(i4 range(i4 -4, 0) %x, i4 range(i4 -4, 0) %y) {
  %a = call { i4, i1 } @llvm.uadd.with.overflow(i4 %x, i4 %y)
  ret { i4, i1 } %a
}

define { i4, i1 } @constants_join(i4 %x) {
  %a = add nsw i4 %x, 2
  %e = call { i4, i1 } @llvm.sadd.with.overflow(i4 %a, i4 3)
  ret { i4, i1 } %e
}

define { i4, i1 } @subtracts_a_constant(i4 %x) {
  %a = call { i4, i1 } @llvm.ssub.with.overflow(i4 %x, i4 3)
  ret { i4, i1 } %a
}

define i4 @magnitude.1(i4 %x) {
  %a = sub i4 0, %x
  %b = call i4 @llvm.abs(i4 %a, i1 false)
  ret i4 %b
}

define i4 @magnitude.2(i4 %x, i4 %y) {
  %a = call i4 @llvm.abs(i4 %y, i1 true)
  %b = mul i4 %x, %a
  %c = call i4 @llvm.abs(i4 %b, i1 false)
  ret i4 %c
}

define i4 @magnitude.3(i2 %x) {
  %a = sext i2 %x to i4
  %b = call i4 @llvm.abs(i4 %a, i1 true)
  ret i4 %b
}

define i4 @magnitude.4(i4 %x) {
  %a = srem i4 %x, 2
  %b = call i4 @llvm.abs(i4 %a, i1 false)
  ret i4 %b
}

define i4 @min_max.1(i4 %x) {
  %a = call i4 @llvm.umin(i4 %x, i4 1)
  ret i4 %a
}

define i4 @min_max.2(i2 %x, i2 %y) {
  %a = zext i2 %x to i4
  %b = zext i2 %y to i4
  %c = call i4 @llvm.umin(i4 %a, i4 %b)
  ret i4 %c
}

define i4 @min_max.3(i2 %x) {
  %a = zext i2 %x to i4
  %b = call i4 @llvm.umin(i4 %a, i4 2)
  ret i4 %b
}

define i4 @min_max.4(i4 %x, i4 %y) {
  %a = sub nsw i4 0, %x
  %b = sub nsw i4 0, %y
  %c = call i4 @llvm.smin(i4 %a, i4 %b)
  ret i4 %c
}

define i16 @min_max.5(i16 noundef range(i16 -16384, 16384) %x) {
  %a = add nuw nsw i16 %x, -28412
  %b = call i16 @llvm.smax(i16 %a, i16 -28412)
  ret i16 %b
}

define i4 @min_max.6(i4 %x) {
  %a = call i4 @llvm.umax(i4 %x, i4 1)
  %b = call i4 @llvm.umax(i4 %a, i4 -2)
  ret i4 %b
}

define i4 @min_max.7(i4 %x, i4 %y) {
  %a = call i4 @llvm.umax(i4 %x, i4 7)
  %b = call i4 @llvm.umax(i4 %a, i4 %y)
  ret i4 %b
}

define i4 @saturating.1(i4 %x) {
  %a = sub nuw i4 2, %x
  %b = call i4 @llvm.usub.sat(i4 %a, i4 1)
  ret i4 %b
}

define i4 @saturating.2(i4 %x) {
  %a = call i4 @llvm.ssub.sat(i4 %x, i4 7)
  ret i4 %a
}

define i4 @saturating.3(i4 %x) {
  %a = call i4 @llvm.ssub.sat(i4 %x, i4 2)
  %b = call i4 @llvm.ssub.sat(i4 %a, i4 2)
  ret i4 %b
}

define <2 x i4> @magnitude.5(<2 x i4> range(i4 0, 1) %x) {
  %a = call <2 x i4> @llvm.abs(<2 x i4> %x, i1 true)
  ret <2 x i4> %a
}

define i1 @magnitude.6(i1 %x) {
  %a = call i1 @llvm.abs(i1 %x, i1 true)
  ret i1 %a
}

define i1 @min_max.8(i1 %x, i1 %y) {
  %a = call i1 @llvm.smax(i1 %x, i1 %y)
  ret i1 %a
}

define i4 @saturating.4(i4 noundef range(i4 0, 1) %x, i4 %y) {
  %a = call i4 @llvm.uadd.sat(i4 %x, i4 %y)
  ret i4 %a
}

define i8 @saturating.5(i8 range(i8 0, 64) %x, i8 range(i8 -128, 0) %y) {
  %a = call i8 @llvm.usub.sat(i8 %x, i8 %y)
  ret i8 %a
}

define i8 @min_max.9(i8 noundef %x) {
  %a = call i8 @llvm.umax(i8 %x, i8 127)
  %b = call i8 @llvm.umin(i8 %a, i8 -128)
  ret i8 %b
}
