; SHAPE: op:UDiv_SDiv(left, right)
; SHAPE(of_constants): op:UDiv_SDiv(left, divisor @ C)
; SHAPE(narrow_unsigned): op:UDiv_URem(left, right)
; SHAPE(unsigned): inst @ UDiv(_, _)
; SHAPE(signed): SDiv(left, right)
; SHAPE(log2_within): UDiv(_, value @ (1 << _))
; SHAPE(log2_within): _ * value
target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i4> @zero_lane(<2 x i4> %u) {
  %a = udiv <2 x i4> %u, <i4 0, i4 3>
  ret <2 x i4> %a
}

define i4 @of_phis(i4 %x, i1 %c, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 6, %entry ], [ %x, %then ]
  %e = phi i4 [ 2, %entry ], [ %y, %then ]
  %k = udiv i4 %a, %e
  ret i4 %k
}

define i8 @factor_divides_divisor(i8 %x) {
  %a = mul nuw i8 %x, 3
  %e = udiv i8 %a, 15
  ret i8 %e
}

define i8 @narrow(i4 %x, i4 %y) {
  %a = zext i4 %x to i8
  %e = zext i4 %y to i8
  %k = udiv i8 %a, %e
  ret i8 %k
}

define i4 @by_lowest_bit(i4 %x, i4 noundef %y) {
  %a = sub i4 0, %y
  %e = and i4 %y, %a
  %k = udiv i4 %x, %e
  ret i4 %k
}

define i4 @by_negation(i4 %x) {
  %a = sub i4 0, %x
  call void (...) @use(i4 %a)
  %e = sdiv i4 %x, %a
  ret i4 %e
}

define i4 @by_swapped_difference(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %e = sub i4 %y, %x
  %k = sdiv i4 %a, %e
  ret i4 %k
}

define i8 @by_extended_power(i8 %x, i4 %n) {
  %a = shl i4 1, %n
  call void (...) @use(i4 %a)
  %e = zext i4 %a to i8
  %k = udiv i8 %x, %e
  ret i8 %k
}

define i4 @by_least_power(i4 %x, i4 %y, i4 %z) {
  %a = shl i4 1, %y
  %e = shl i4 1, %z
  %k = call i4 @llvm.umin(i4 %a, i4 %e)
  %l = udiv i4 %x, %k
  ret i4 %l
}

define i4 @divisor.1(i4 %x, i4 %y, i4 %z) {
  %a = shl nuw i4 1, %y
  %b = lshr i4 %a, %z
  %c = sdiv i4 %x, %b
  ret i4 %c
}

define i8 @divisor.2(i8 noundef %x, i8 noundef %y) {
  %a = shl i8 -128, %y
  %b = udiv i8 %x, %a
  ret i8 %b
}

define i4 @divisor.3(i4 %x, i1 %y, i4 %z) {
  %a = select i1 %y, i4 0, i4 %z
  %b = udiv i4 %x, %a
  ret i4 %b
}

define i4 @divisor.4(i4 %x, i1 %y, i4 %z) {
  %a = select i1 %y, i4 %z, i4 0
  %b = udiv i4 %x, %a
  ret i4 %b
}

define i8 @divisor.5(i1 noundef %x) {
  %a = select i1 %x, i8 -7, i8 7
  %b = sdiv i8 7, %a
  ret i8 %b
}

define i4 @of_constants.1(i4 %x) {
  %a = udiv i4 %x, 3
  %b = udiv i4 %a, 3
  ret i4 %b
}

define i4 @of_products.1(i4 %x) {
  %a = sdiv i4 1, %x
  ret i4 %a
}

define i4 @of_products.2(i4 %x) {
  %a = udiv i4 1, %x
  ret i4 %a
}

define i4 @of_products.3(i4 %x, i4 %y) {
  %a = urem i4 %x, %y
  %b = sub i4 %x, %a
  %c = udiv i4 %b, %y
  ret i4 %c
}

define i4 @of_products.4(i4 %x, i4 %y) {
  %a = shl nuw nsw i4 %x, %y
  %b = udiv i4 %a, %x
  ret i4 %b
}

define i4 @of_products.5(i4 %x, i4 %y) {
  %a = mul nsw i4 %x, %y
  %b = sdiv i4 %x, %a
  ret i4 %b
}

define i4 @of_products.6(i4 %x, i4 %y, i4 %z) {
  %a = mul nuw i4 %x, %y
  %b = shl nuw i4 %x, %z
  %c = udiv i4 %a, %b
  ret i4 %c
}

define i4 @of_products.7(i4 %x, i4 %y, i4 %z) {
  %a = mul nsw i4 %x, %y
  %b = shl nsw i4 %x, %z
  %c = sdiv i4 %a, %b
  ret i4 %c
}

define i4 @of_products.8(i4 %x, i4 %y, i4 %z) {
  %a = shl nuw nsw i4 %x, %y
  %b = shl nuw i4 %z, %y
  %c = udiv i4 %a, %b
  ret i4 %c
}

define i4 @of_products.9(i4 %x, i4 %y, i4 %z) {
  %a = shl nsw i4 %x, %y
  %b = shl nuw nsw i4 %z, %y
  %c = sdiv i4 %a, %b
  ret i4 %c
}

define i4 @of_products.10(i4 %x, i4 %y, i4 %z) {
  %a = shl nsw i4 %x, %y
  %b = shl nsw i4 %x, %z
  %c = sdiv i4 %a, %b
  ret i4 %c
}

define i4 @of_products.11(i4 %x, i4 %y, i4 %z) {
  %a = mul nuw nsw i4 %x, %y
  %b = udiv i4 %a, %z
  %c = udiv i4 %b, %y
  ret i4 %c
}

define i4 @of_products.12(i4 %x, i4 %y) {
  %a = mul nsw i4 %x, %y
  %b = mul nsw i4 %x, -4
  %c = sdiv i4 %a, %b
  ret i4 %c
}

define i4 @of_products.13(i4 %x, i4 %y, i4 %z) {
  %a = mul nuw i4 %x, %y
  %b = mul nuw i4 %x, %z
  %c = udiv i4 %a, %b
  ret i4 %c
}

define i4 @of_products.14(i4 %x) {
  %a = mul nuw i4 %x, -4
  %b = mul i4 %x, 6
  %c = udiv i4 %a, %b
  ret i4 %c
}

define i4 @unsigned.1(i4 %x) {
  %a = lshr i4 %x, 2
  %b = udiv i4 %a, 2
  ret i4 %b
}

define i4 @unsigned.2(i4 %x, i1 %y) {
  %a = sext i1 %y to i4
  %b = udiv i4 %x, %a
  ret i4 %b
}

define i4 @unsigned.3(i4 %x, i4 %y, i4 %z) {
  %a = mul nuw i4 %x, %y
  %b = lshr i4 %a, %z
  %c = udiv i4 %b, %x
  ret i4 %c
}

define i4 @narrow_unsigned.1(i2 %x, i2 %y) {
  %a = zext i2 %x to i4
  %b = zext i2 %y to i4
  %c = urem i4 %a, %b
  ret i4 %c
}

define i4 @narrow_unsigned.2(i2 %x) {
  %a = zext i2 %x to i4
  %b = urem i4 %a, 2
  ret i4 %b
}

define i4 @narrow_unsigned.3(i2 %x) {
  %a = zext i2 %x to i4
  %b = urem i4 3, %a
  ret i4 %b
}

define i4 @signed.1(i4 %x) {
  %a = sdiv i4 %x, -1
  ret i4 %a
}

define i4 @signed.2(i4 %x, i1 %y) {
  %a = sext i1 %y to i4
  %b = sdiv i4 %x, %a
  ret i4 %b
}

define i4 @signed.3(i4 %x) {
  %a = sdiv i4 %x, -8
  ret i4 %a
}

define i8 @signed.4(i8 %x) {
  %a = sdiv exact i8 %x, 2
  ret i8 %a
}

define i4 @signed.5(i4 %x, i4 %y) {
  %a = shl nsw i4 1, %y
  %b = sdiv exact i4 %x, %a
  ret i4 %b
}

define i8 @signed.6(i8 noundef %x) {
  %a = sdiv exact i8 %x, -64
  ret i8 %a
}

define i8 @signed.7(i4 %x) {
  %a = sext i4 %x to i8
  %b = sdiv i8 %a, 2
  ret i8 %b
}

define i4 @signed.8(i4 noundef %x) {
  %a = sub nsw i4 0, %x
  %b = sdiv i4 %a, 2
  ret i4 %b
}

define i4 @signed.9(i4 %x, i4 %y) {
  %a = sub nsw i4 0, %x
  %b = sdiv i4 %a, %y
  ret i4 %b
}

define i4 @signed.10(i4 %x) {
  %a = call i4 @llvm.abs(i4 %x, i1 true)
  %b = sdiv i4 %a, %x
  ret i4 %b
}

define i4 @signed.11(i4 %x) {
  %a = call i4 @llvm.abs(i4 %x, i1 true)
  %b = sdiv i4 %x, %a
  ret i4 %b
}

define i4 @signed.12(i4 range(i4 0, -8) %x) {
  %a = sdiv i4 %x, -4
  ret i4 %a
}

define i8 @log2_within.1(i8 %x, i8 %y) {
  %a = and i8 2, %y
  %b = udiv exact i8 %x, %a
  ret i8 %b
}

define i4 @signed.13(i4 range(i4 0, -8) %x, i4 %y) {
  %a = shl i4 1, %y
  %b = sdiv i4 %x, %a
  ret i4 %b
}

define i4 @of_constants.2(i4 %x) {
  %a = mul nuw nsw i4 %x, 3
  %b = add i4 %a, 3
  %c = udiv i4 %b, 3
  ret i4 %c
}

define i4 @of_constants.3(i4 %x) {
  %a = mul nsw i4 %x, 7
  %b = add nuw nsw i4 %a, 7
  %c = sdiv i4 %b, 7
  ret i4 %c
}

define i16 @signed.14(i1 noundef %x) {
  %a = select i1 %x, i16 -32768, i16 0
  call void (...) @use(i16 %a)
  %b = sdiv i16 %a, 4096
  ret i16 %b
}

define <2 x i8> @log2_within.2(<2 x i8> noundef %x, <2 x i16> %y) {
  %a = and <2 x i16> %y, splat (i16 4)
  call void (...) @use(<2 x i16> %a)
  %b = trunc <2 x i16> %a to <2 x i8>
  call void (...) @use(<2 x i8> %b)
  %c = udiv <2 x i8> %x, %b
  ret <2 x i8> %c
}

define <2 x i4> @log2_within.3(<2 x i4> %x, <2 x i1> %y, <2 x i4> %z) {
  %a = select <2 x i1> %y, <2 x i4> splat (i4 1), <2 x i4> splat (i4 2)
  %b = lshr exact <2 x i4> %a, %z
  %c = mul <2 x i4> %x, %b
  ret <2 x i4> %c
}

define <2 x i32> @of_constants.4(<2 x i32> %x) {
  %a = shl nuw nsw <2 x i32> %x, splat (i32 19)
  %b = sdiv <2 x i32> %a, splat (i32 2)
  ret <2 x i32> %b
}
