; SHAPE(add): a + b
; SHAPE(sub): a - b
; SHAPE(mul): a * b
; SHAPE(divide): op:UDiv_SDiv_URem_SRem(a, b)
; SHAPE(shift): op:shift(a, b)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @sum_with_negation(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %e = sub i4 %y, %x
  %k = add i4 %a, %e
  ret i4 %k
}

define i1 @sum_of_booleans(i1 %b) {
  %a = add i1 %b, %b
  ret i1 %a
}

define i64 @pointer_difference(ptr %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 3
  %e = ptrtoint ptr %a to i64
  %k = ptrtoint ptr %p to i64
  %l = sub i64 %e, %k
  ret i64 %l
}

define i1 @difference_of_booleans(i1 %b, i1 %c) {
  %a = xor i1 %b, %c
  %e = sub i1 %a, %c
  ret i1 %e
}

define i1 @product_of_booleans(i1 %b) {
  %a = mul i1 %b, %b
  ret i1 %a
}

define i4 @difference_of_equals(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  br i1 %a, label %then, label %else

then:
  %b = sub i4 %x, %y
  ret i4 %b

else:
  ret i4 2
}

define i4 @quotient_of_equals(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  br i1 %a, label %then, label %else

then:
  %b = udiv i4 %x, %y
  ret i4 %b

else:
  ret i4 2
}

define i4 @by_negation(i4 %x) {
  %a = sub i4 0, %x
  %e = srem i4 %x, %a
  ret i4 %e
}

define i4 @sign_changes(i4 %x) {
  %a = and i4 %x, 7
  %e = or i4 %a, 4
  %k = shl nsw i4 %e, 1
  ret i4 %k
}

define i4 @add.1(i4 %x, i4 %y) {
  %a = sub i4 %y, %x
  %b = add i4 %x, %a
  ret i4 %b
}

define i4 @add.2(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %b = add i4 %a, %y
  ret i4 %b
}

define i4 @add.3(i4 %x) {
  %a = xor i4 %x, -1
  %b = add i4 %x, %a
  ret i4 %b
}

define i4 @add.4(i4 %x) {
  %a = xor i4 %x, -1
  %b = add i4 %a, %x
  ret i4 %b
}

define i4 @add.5(i4 %x) {
  %a = xor i4 %x, -8
  %b = add nuw nsw i4 %a, -8
  ret i4 %b
}

define i4 @add.6(i4 %x) {
  %a = add nuw i4 %x, -1
  ret i4 %a
}

define i1 @sub.1(i1 %x) {
  %a = sub i1 false, %x
  ret i1 %a
}

define i4 @sub.2(i4 %x) {
  %a = xor i4 %x, -1
  %b = sub nuw i4 -1, %a
  ret i4 %b
}

define i4 @mul.1(i4 %x) {
  %a = mul i4 %x, 1
  ret i4 %a
}

define i4 @mul.2(i4 %x, i4 %y) {
  %a = sdiv exact i4 %x, %y
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @mul.3(i4 %x, i4 %y) {
  %a = udiv exact i4 %x, %y
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @mul.4(i4 %x, i4 %y) {
  %a = sdiv exact i4 %y, %x
  %b = mul i4 %x, %a
  ret i4 %b
}

define i4 @mul.5(i4 %x, i4 %y) {
  %a = udiv exact i4 %y, %x
  %b = mul i4 %x, %a
  ret i4 %b
}

define i4 @divide.1(i4 %x, i4 range(i4 1, 0) %y) {
  %a = mul nsw i4 %x, %y
  call void (...) @use(i4 %a)
  %b = srem i4 %a, %y
  ret i4 %b
}

define i4 @divide.2(i4 %x, i1 %y) {
  %a = sext i1 %y to i4
  %b = srem i4 %x, %a
  ret i4 %b
}

define i8 @divide.3(i8 %x, i8 range(i8 1, 0) %y) {
  %a = shl nsw i8 %x, %y
  %b = srem i8 %a, %x
  ret i8 %b
}

define i8 @divide.4(i8 noundef %x) {
  %a = mul nsw i8 %x, -60
  %b = srem i8 %a, 15
  ret i8 %b
}

define i4 @shift.1(i4 %x) {
  %a = lshr i4 0, %x
  ret i4 %a
}

define i4 @shift.2(i4 %x, i1 %y) {
  %a = sext i1 %y to i4
  %b = lshr i4 %x, %a
  ret i4 %b
}

define i4 @shift.3(i4 %x, i4 %y) {
  %a = lshr exact i4 %x, %y
  %b = shl i4 %a, %y
  ret i4 %b
}

define i4 @shift.4(i4 %x) {
  %a = shl nuw nsw i4 %x, 3
  ret i4 %a
}

define i4 @shift.5(i4 %x, i4 %y) {
  %a = shl nuw nsw i4 %x, %y
  %b = lshr i4 %a, %y
  ret i4 %b
}

define i8 @shift.6(i8 %x) {
  %a = shl nuw i8 %x, 3
  %b = lshr i8 5, 1
  %c = or disjoint i8 %a, %b
  %d = lshr i8 %c, 3
  ret i8 %d
}

define i4 @shift.7(i4 %x) {
  %a = ashr i4 -1, %x
  ret i4 %a
}

define i4 @shift.8(i4 %x) {
  %a = shl i4 -1, %x
  %b = ashr i4 %a, %x
  ret i4 %b
}

define i4 @add.7(i4 %x) {
  %a = add i4 %x, undef
  ret i4 %a
}

define i4 @sub.3(i4 %x) {
  %a = sub i4 %x, undef
  ret i4 %a
}

define i4 @sub.4(i4 %x) {
  %a = sub i4 %x, %x
  ret i4 %a
}

define i1 @mul.6(i1 %x, i1 %y) {
  %a = mul nsw i1 %x, %y
  ret i1 %a
}

define i4 @divide.5(i4 %x) {
  %a = srem i4 %x, undef
  ret i4 %a
}

define i4 @divide.6(i4 %x) {
  %a = srem i4 0, %x
  ret i4 %a
}

define i4 @divide.7(i4 %x) {
  %a = sdiv i4 %x, %x
  ret i4 %a
}

define i1 @divide.8(i1 %x, i1 %y) {
  %a = sdiv i1 %x, %y
  ret i1 %a
}

define i16 @shift.9(i16 %x) {
  %a = ashr i16 %x, 64
  ret i16 %a
}

define i4 @shift.10(i4 noundef %x, i4 range(i4 -8, 0) %y) {
  %a = ashr i4 %x, %y
  ret i4 %a
}

define i1 @shift.11(i1 %x, i1 %y) {
  %a = lshr exact i1 %x, %y
  ret i1 %a
}

define i4 @shift.12(i4 %x) {
  %a = ashr i4 undef, %x
  ret i4 %a
}

define i4 @shift.13(i4 %x) {
  %a = shl nuw i4 -5, %x
  ret i4 %a
}

define i4 @shift.14(i4 %x) {
  %a = ashr i4 %x, %x
  ret i4 %a
}

define i32 @shift.15(i32 %x) {
  %a = lshr exact i32 2147483647, %x
  ret i32 %a
}

define <2 x i4> @shift.16(<2 x i4> range(i4 0, 1) %x, <2 x i4> noundef %y) {
  %a = ashr exact <2 x i4> %x, %y
  ret <2 x i4> %a
}

define i4 @divide.9(i4 %x) {
  %a = or disjoint i4 %x, 7
  call void (...) @use(i4 %a)
  %b = sdiv exact i4 %a, 2
  ret i4 %b
}

define i4 @divide.10(i4 %x) {
  %a = mul nsw i4 %x, -1
  %b = udiv exact i4 %a, -1
  ret i4 %b
}

define i4 @divide.11(i1 noundef %x) {
  %a = zext i1 %x to i4
  %b = or i4 6, 0
  %c = urem i4 %a, %b
  ret i4 %c
}

define i8 @shift.17(i8 noundef %x, i1 %y) {
  %a = select i1 %y, i8 -58, i8 40
  %b = lshr i8 %x, %a
  ret i8 %b
}
