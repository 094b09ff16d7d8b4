; SHAPE: inst & K
; SHAPE: inst | K
; SHAPE: Trunc(inst)
; SHAPE: LShr(inst, K)
; SHAPE: inst << K
; SHAPE(and or xor sum product): (inst @ op:binary(x, y)) & K
; SHAPE(and or xor sum product): (inst @ op:binary(x, C)) & K
; SHAPE(left_shift): (x << C1) & K
; SHAPE(left_shift): LShr(x << C1, K)
; SHAPE(right_shift): (inst @ op:shr(x, C1)) & K
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @idle_minuend(i4 %x, i4 %y, i4 %z) {
  %a = shl i4 %x, 2
  call void (...) @use(i4 %a)
  %e = mul i4 %y, %z
  %k = sub i4 %a, %e
  %l = trunc i4 %k to i1
  ret i1 %l
}

define i4 @right_of_and(i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = add i4 %x, %y
  %e = or i4 %z, 12
  call void (...) @use(i4 %e)
  %k = and i4 %a, %e
  %l = and i4 %k, %w
  %m = and i4 %l, 3
  ret i4 %m
}

define i4 @right_of_and_under_shift(i4 %x, i4 %y, i4 %z) {
  %a = add i4 %x, %y
  %e = or i4 %z, 8
  %k = and i4 %a, %e
  %l = shl i4 %k, 1
  ret i4 %l
}

define i4 @right_of_or(i4 %x, i4 %y, i4 %z) {
  %a = add i4 %x, %y
  %e = xor i4 %z, 8
  %k = or i4 %a, %e
  %l = shl i4 %k, 1
  ret i4 %l
}

define i4 @right_of_xor(i4 %x, i4 %y, i4 %z) {
  %a = add i4 %x, %y
  %e = or i4 %z, 8
  %k = xor i4 %a, %e
  %l = shl i4 %k, 1
  ret i4 %l
}

define i4 @left_of_xor(i4 %z, i4 %x, i4 %y) {
  %a = or i4 %z, 8
  %e = add i4 %x, %y
  %k = xor i4 %a, %e
  %l = shl i4 %k, 1
  ret i4 %l
}

define i4 @xor_of_distinct_bits(i4 %x, i4 %y) {
  %a = and i4 %x, 3
  %e = and i4 %y, 12
  %k = xor i4 %a, %e
  ret i4 %k
}

define i4 @idle_left_addend(i4 %x, i4 %y, i4 %z) {
  %a = shl i4 %x, 2
  call void (...) @use(i4 %a)
  %e = mul i4 %y, %z
  %k = add i4 %a, %e
  %l = shl i4 %k, 2
  ret i4 %l
}

define i8 @sign_copies(i8 %x, i8 %y) {
  %a = ashr i8 %x, 5
  %e = lshr i8 %a, 1
  %k = and i8 %e, %y
  %l = and i8 %k, 48
  ret i8 %l
}

define i4 @sign_copies_of_a_range(i8 %x) {
  %a = ashr i8 %x, 6
  call void (...) @use(i8 %a)
  %e = lshr i8 %a, 1
  %k = trunc i8 %e to i4
  ret i4 %k
}

define i8 @sign_copies_masked(i8 %x) {
  %a = ashr i8 %x, 5
  call void (...) @use(i8 %a)
  %e = lshr i8 %a, 1
  %k = and i8 %e, 48
  ret i8 %k
}

define i4 @shared.1(i4 noundef %x, i4 noundef %y) {
  %a = add i4 %x, 6
  %b = add nuw nsw i4 %a, 6
  call void (...) @use(i4 %b)
  %c = add nsw i4 %b, %y
  %d = and i4 %c, 2
  ret i4 %d
}

define i4 @shared.2(i4 %x, i4 noundef range(i4 0, 1) %y) {
  %a = xor i4 %x, -1
  %b = sub nuw i4 %a, %y
  call void (...) @use(i4 %b)
  %c = and i4 %b, -7
  ret i4 %c
}

define i4 @shared.3(i4 %x) {
  %a = shl i4 %x, 2
  call void (...) @use(i4 %a)
  %b = ashr i4 %a, 2
  call void (...) @use(i4 %b)
  %c = and i4 %b, 3
  ret i4 %c
}

define i4 @xor.1(i4 %x, i4 %y) {
  %a = call i4 @llvm.ctpop(i4 %x)
  %b = call i4 @llvm.ctpop(i4 %y)
  %c = xor i4 %a, %b
  %d = and i4 %c, 1
  ret i4 %d
}

define i4 @xor.2(i4 %x) {
  %a = xor i4 %x, -5
  %b = and i4 %a, -8
  ret i4 %b
}

define i16 @xor.3(i16 noundef %x) {
  %a = or disjoint i16 %x, 31779
  call void (...) @use(i16 %a)
  %b = and i16 %a, 32767
  %c = xor i16 %b, 255
  call void (...) @use(i16 %c)
  %d = and i16 %c, 11
  ret i16 %d
}

define i16 @cast.1(i32 %x) {
  %a = lshr i32 %x, 1
  %b = trunc i32 %a to i16
  %c = or i16 %b, -2
  ret i16 %c
}

define i4 @sum.1(i1 %x, i1 %y) {
  %a = zext i1 %x to i4
  %b = sext i1 %y to i4
  %c = add i4 %a, %b
  %d = and i4 %c, 2
  ret i4 %d
}

define i4 @sum.2(i1 %x, i1 %y) {
  %a = sext i1 %x to i4
  %b = sext i1 %y to i4
  %c = add i4 %a, %b
  %d = and i4 %c, 2
  ret i4 %d
}

define i4 @sum.3(i4 %x) {
  %a = add i4 %x, 2
  %b = and i4 %a, 2
  ret i4 %b
}

define i4 @product.1(i4 %x) {
  %a = mul i4 %x, %x
  %b = and i4 %a, 3
  ret i4 %b
}

define i8 @left_shift.1(i8 %x) {
  %a = lshr i8 4, %x
  %b = shl i8 %a, 2
  %c = lshr i8 %b, 4
  ret i8 %c
}

define i4 @right_shift.1(i4 %x) {
  %a = shl i4 2, %x
  %b = lshr i4 %a, 1
  %c = and i4 %b, 2
  ret i4 %c
}

define i16 @division.1(i16 %x) {
  %a = srem i16 %x, 2
  %b = or i16 %a, -2
  ret i16 %b
}

define i4 @call.1(i4 %x) {
  %a = call i4 @llvm.abs(i4 %x, i1 true)
  %b = and i4 %a, 1
  ret i4 %b
}

define i8 @call.2(i8 %x) {
  %a = xor i8 %x, -1
  %b = call i8 @llvm.ctpop(i8 %a)
  %c = and i8 %b, 1
  ret i8 %c
}

define i8 @call.3(i16 %x) {
  %a = call i16 @llvm.bswap(i16 %x)
  %b = trunc nuw i16 %a to i8
  ret i8 %b
}

define i16 @call.4(i16 %x) {
  %a = call i16 @llvm.bswap(i16 %x)
  %b = lshr i16 %a, 12
  ret i16 %b
}

define i4 @call.5(i4 %x) {
  %a = call i4 @llvm.umax(i4 %x, i4 3)
  %b = and i4 %a, -8
  ret i4 %b
}

define i32 @call.6(i32 noundef %x) {
  %a = xor i32 %x, -1
  call void (...) @use(i32 %a)
  %b = call i32 @llvm.umin(i32 %a, i32 -2)
  %c = lshr i32 %b, 24
  ret i32 %c
}

define i4 @call.7(i4 %x, i4 %y) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %y, i4 1)
  %b = lshr i4 %a, 3
  ret i4 %b
}

define i8 @shared.4(i8 range(i8 -128, 0) %x) {
  %a = add nuw i8 %x, -127
  call void (...) @use(i8 %a)
  %b = and i8 %a, 7
  ret i8 %b
}

define i8 @xor.4(i8 noundef %x) {
  %a = xor i8 %x, 3
  %b = and i8 %a, 4
  ret i8 %b
}

define i4 @sum.4(i4 %x, i4 range(i4 0, 1) %y) {
  %a = sub i4 %x, %y
  %b = and i4 %a, 7
  ret i4 %b
}

define i8 @right_shift.2(i8 %x) {
  %a = ashr exact i8 %x, 7
  %b = and i8 %a, -128
  ret i8 %b
}

define i8 @right_shift.3(i8 %x) {
  %a = ashr i8 %x, 7
  %b = and i8 %a, 1
  ret i8 %b
}

define i8 @cast.2(i4 noundef %x) {
  %a = or i4 %x, 3
  %b = sext i4 %a to i8
  %c = or i8 %b, 5
  ret i8 %c
}

define i8 @right_shift.4(i8 noundef %x) {
  %a = mul nsw i8 %x, -16
  call void (...) @use(i8 %a)
  %b = lshr exact i8 %a, 3
  %c = and i8 %b, 4
  ret i8 %c
}

define i4 @division.2(i8 range(i8 -128, 0) %x) {
  %a = shl nsw i8 %x, 1
  call void (...) @use(i8 %a)
  %b = udiv i8 %a, -128
  call void (...) @use(i8 %b)
  %c = trunc i8 %b to i4
  ret i4 %c
}

define i8 @division.3(i8 noundef %x) {
  %a = or disjoint i8 %x, 8
  call void (...) @use(i8 %a)
  %b = srem i8 %a, 4
  call void (...) @use(i8 %b)
  %c = shl nsw i8 %b, -5
  ret i8 %c
}

define i4 @and.1(i4 range(i4 0, 2) %x, i4 noundef %y) {
  %a = lshr exact i4 %x, %y
  %b = and i4 %a, 1
  ret i4 %b
}

define i4 @or.1(i4 range(i4 0, 1) %x) {
  %a = add i4 %x, -4
  %b = and i4 %a, -2
  ret i4 %b
}

define i8 @xor.5(i8 noundef range(i8 0, 1) %x) {
  %a = sub nuw i8 %x, -128
  %b = and i8 %a, -128
  ret i8 %b
}

define i8 @left_shift.2(i1 %x) {
  %a = select i1 %x, i8 0, i8 -1
  call void (...) @use(i8 %a)
  %b = shl i8 %a, 5
  %c = lshr exact i8 %b, 6
  ret i8 %c
}
