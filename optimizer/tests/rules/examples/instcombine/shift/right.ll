; SHAPE(logical): LShr(value, amount)
; SHAPE(logical_by): LShr(value, n @ C5)
; SHAPE(arithmetic): AShr(value, amount)
; SHAPE(arithmetic): AShr(value, n @ C5)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @halves_repeat(i4 %x) {
  %a = mul nuw i4 %x, 5
  %e = lshr i4 %a, 2
  ret i4 %e
}

define i8 @high_bits_extended(i8 %x, i8 %n) {
  %a = sub i8 8, %n
  %e = lshr i8 %x, %a
  call void (...) @use(i8 %e)
  %k = shl i8 %e, %a
  %l = ashr i8 %k, %a
  ret i8 %l
}

define i4 @logical.1(i4 %x, i4 %y, i4 %z) {
  %a = shl nuw i4 %x, %y
  %b = sub nuw i4 %a, %z
  %c = lshr exact i4 %b, %y
  ret i4 %c
}

define i4 @logical.2(i4 %x, i4 %y, i4 %z) {
  %a = shl nuw i4 %y, %z
  %b = sub nuw i4 %x, %a
  %c = lshr exact i4 %b, %z
  ret i4 %c
}

define i4 @logical.3(i4 %x, i4 %y, i4 %z) {
  %a = shl nuw i4 %x, %y
  %b = add nuw i4 %a, %z
  %c = lshr i4 %b, %y
  ret i4 %c
}

define i4 @logical.4(i4 %x, i4 %y) {
  %a = shl i4 %x, %y
  %b = lshr i4 %a, %y
  ret i4 %b
}

define i4 @logical.5(i4 %x) {
  %a = shl i4 -1, %x
  call void (...) @use(i4 %a)
  %b = lshr i4 %a, %x
  ret i4 %b
}

define i4 @logical_by.1(i4 %x) {
  %a = call i4 @llvm.ctpop(i4 %x)
  %b = lshr i4 %a, 2
  ret i4 %b
}

define <2 x i4> @logical_by.2(<2 x i4> %x) {
  %a = call <2 x i4> @llvm.cttz(<2 x i4> %x, i1 false)
  %b = lshr <2 x i4> %a, splat (i4 2)
  ret <2 x i4> %b
}

define i4 @logical_by.3(i4 noundef %x) {
  %a = shl i4 %x, 1
  call void (...) @use(i4 %a)
  %b = lshr i4 %a, 1
  ret i4 %b
}

define i8 @logical_by.4(i8 %x) {
  %a = shl nuw i8 %x, 1
  %b = lshr i8 %a, 2
  ret i8 %b
}

define i4 @logical_by.5(i4 %x) {
  %a = shl nuw i4 %x, 3
  %b = lshr i4 %a, 2
  ret i4 %b
}

define i4 @logical_by.6(i4 %x) {
  %a = shl i4 %x, 2
  %b = lshr i4 %a, 1
  ret i4 %b
}

define i16 @logical_by.7(i16 range(i16 0, -32768) %x, i16 %y) {
  %a = shl nsw i16 %x, 5
  %b = add i16 %a, %y
  %c = lshr i16 %b, 5
  ret i16 %c
}

define i4 @logical_by.8(i2 %x) {
  %a = zext i2 %x to i4
  %b = lshr i4 %a, 1
  ret i4 %b
}

define i4 @logical_by.9(i1 %x) {
  %a = sext i1 %x to i4
  %b = lshr i4 %a, 2
  ret i4 %b
}

define i4 @logical_by.10(i2 %x) {
  %a = sext i2 %x to i4
  %b = lshr i4 %a, 3
  ret i4 %b
}

define i4 @logical_by.11(i2 %x) {
  %a = sext i2 %x to i4
  %b = lshr exact i4 %a, 2
  ret i4 %b
}

define i4 @logical_by.12(i4 %x) {
  %a = sub i4 0, %x
  %b = or i4 %a, %x
  %c = lshr i4 %b, 3
  ret i4 %c
}

define i4 @logical_by.13(i4 %x, i4 %y) {
  %a = sub nsw i4 %x, %y
  %b = lshr i4 %a, 3
  ret i4 %b
}

define i4 @logical_by.14(i4 noundef %x) {
  %a = srem i4 %x, 2
  %b = lshr i4 %a, 3
  ret i4 %b
}

define i4 @logical_by.15(i4 %x) {
  %a = add i4 %x, -1
  %b = xor i4 %x, -1
  %c = and i4 %a, %b
  %d = lshr i4 %c, 3
  ret i4 %d
}

define i4 @logical_by.16(i8 %x) {
  %a = lshr i8 %x, 1
  %b = trunc i8 %a to i4
  %c = lshr i4 %b, 3
  ret i4 %c
}

define i4 @logical_by.17(i4 noundef %x) {
  %a = mul nuw i4 %x, -7
  %b = lshr i4 %a, 3
  ret i4 %b
}

define i4 @logical_by.18(i4 noundef %x) {
  %a = mul nuw i4 %x, -4
  %b = lshr exact i4 %a, 1
  ret i4 %b
}

define i32 @logical_by.19(i16 %x) {
  %a = zext i16 %x to i32
  %b = call i32 @llvm.bswap(i32 %a)
  %c = lshr i32 %b, 1
  ret i32 %c
}

define i4 @logical_by.20(i1 %x, i1 %y) {
  %a = zext i1 %x to i4
  %b = zext i1 %y to i4
  %c = add i4 %a, %b
  %d = lshr i4 %c, 1
  ret i4 %d
}

define i4 @logical_by.21(i2 %x, i2 %y) {
  %a = zext i2 %x to i4
  %b = zext i2 %y to i4
  %c = add i4 %a, %b
  %d = lshr i4 %c, 2
  ret i4 %d
}

define i4 @arithmetic.1(i4 %x) {
  %a = shl nsw i4 %x, 1
  %b = ashr i4 %a, 2
  ret i4 %b
}

define i16 @arithmetic.2(i16 %x) {
  %a = ashr i16 %x, 2
  %b = ashr i16 %a, 14
  ret i16 %b
}

define i4 @arithmetic.3(i2 %x) {
  %a = sext i2 %x to i4
  %b = ashr i4 %a, 1
  ret i4 %b
}

define i4 @arithmetic.4(i4 %x) {
  %a = sub i4 0, %x
  %b = or i4 %a, %x
  %c = ashr i4 %b, 3
  ret i4 %c
}

define i4 @arithmetic.5(i4 %x, i4 %y) {
  %a = sub nsw i4 %x, %y
  %b = ashr i4 %a, 3
  ret i4 %b
}

define i8 @arithmetic.6(i8 %x) {
  %a = add i8 %x, -1
  call void (...) @use(i8 %a)
  %b = xor i8 %x, -1
  %c = and i8 %a, %b
  %d = ashr i8 %c, 7
  ret i8 %d
}

define i4 @arithmetic.7(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = ashr i4 %a, %y
  ret i4 %b
}

define i4 @logical_by.22(i4 noundef %x) {
  %a = mul nsw i4 %x, 3
  %b = lshr i4 %a, 1
  ret i4 %b
}

define i32 @logical_by.23(i16 %x) {
  %a = zext i16 %x to i32
  %b = call i32 @llvm.bswap(i32 %a)
  %c = lshr i32 %b, 17
  ret i32 %c
}

define i4 @arithmetic.8(i2 %x) {
  %a = zext i2 %x to i4
  %b = shl i4 %a, 2
  %c = ashr exact i4 %b, 2
  ret i4 %c
}

define i32 @arithmetic.9(i32 %x) {
  %a = add nuw i32 %x, 131073
  call void (...) @use(i32 %a)
  %b = shl nsw i32 %a, 31
  %c = ashr i32 %b, 24
  ret i32 %c
}

define i4 @arithmetic.10(i4 noundef %x) {
  %a = mul nsw i4 %x, 3
  %b = ashr i4 %a, 1
  ret i4 %b
}
