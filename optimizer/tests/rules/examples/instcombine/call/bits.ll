; SHAPE(count_zeros): call @ op:Ctlz_Cttz(x, flag)
; SHAPE(count_ones): Ctpop(x)
; SHAPE(reverse): op:Bswap_BitReverse(x)
; SHAPE(funnel): op:Fshl_Fshr(high, low, by)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @count_of_lowest_bit(i4 noundef %x) {
  %a = sub i4 0, %x
  %e = and i4 %x, %a
  %k = call i4 @llvm.ctpop(i4 %e)
  ret i4 %k
}

define i16 @swap_of_left_shift(i16 %x, i16 %y) {
  %a = and i16 %y, 8
  %e = shl i16 %x, %a
  %k = call i16 @llvm.bswap(i16 %e)
  ret i16 %k
}

define i16 @swap_of_right_shift(i16 %x, i16 %y) {
  %a = and i16 %y, 8
  %e = lshr i16 %x, %a
  %k = call i16 @llvm.bswap(i16 %e)
  ret i16 %k
}

define i4 @count_zeros.1(i4 %x) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = call i4 @llvm.ctlz(i4 %a, i1 true)
  ret i4 %b
}

define i4 @count_zeros.2(i4 %x) {
  %a = sub i4 0, %x
  %b = call i4 @llvm.cttz(i4 %a, i1 true)
  ret i4 %b
}

define i4 @count_zeros.3(i4 %x) {
  %a = sub i4 0, %x
  %b = and i4 %a, %x
  %c = call i4 @llvm.cttz(i4 %b, i1 true)
  ret i4 %c
}

define i4 @count_zeros.4(i2 %x) {
  %a = sext i2 %x to i4
  %b = call i4 @llvm.cttz(i4 %a, i1 true)
  ret i4 %b
}

define i4 @count_zeros.5(i4 %x) {
  %a = call i4 @llvm.abs(i4 %x, i1 true)
  %b = call i4 @llvm.cttz(i4 %a, i1 true)
  ret i4 %b
}

define i4 @count_zeros.6(i4 %x) {
  %a = shl i4 -7, %x
  %b = call i4 @llvm.cttz(i4 %a, i1 true)
  ret i4 %b
}

define i4 @count_zeros.7(i4 %x) {
  %a = lshr exact i4 2, %x
  %b = call i4 @llvm.cttz(i4 %a, i1 false)
  ret i4 %b
}

define i4 @count_zeros.8(i4 %x) {
  %a = lshr i4 -1, %x
  %b = add i4 %a, 1
  %c = call i4 @llvm.cttz(i4 %b, i1 true)
  ret i4 %c
}

define i4 @count_zeros.9(i4 %x) {
  %a = lshr i4 3, %x
  %b = call i4 @llvm.ctlz(i4 %a, i1 true)
  ret i4 %b
}

define i4 @count_zeros.10(i4 %x) {
  %a = shl nuw i4 5, %x
  %b = call i4 @llvm.ctlz(i4 %a, i1 true)
  ret i4 %b
}

define i4 @count_zeros.11(i4 %x) {
  %a = xor i4 %x, -1
  %b = add i4 %x, -1
  %c = and i4 %a, %b
  %d = call i4 @llvm.ctlz(i4 %c, i1 false)
  ret i4 %d
}

define i4 @count_ones.1(i4 %x) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = call i4 @llvm.ctpop(i4 %a)
  ret i4 %b
}

define i4 @count_ones.2(i4 %x, i4 %y) {
  %a = call i4 @llvm.fshr(i4 %x, i4 %x, i4 %y)
  %b = call i4 @llvm.ctpop(i4 %a)
  ret i4 %b
}

define i4 @count_ones.3(i4 %x) {
  %a = sub i4 0, %x
  %b = or i4 %x, %a
  %c = call i4 @llvm.ctpop(i4 %b)
  ret i4 %c
}

define i4 @count_ones.4(i4 %x) {
  %a = xor i4 %x, -1
  %b = add i4 %x, -1
  %c = and i4 %a, %b
  %d = call i4 @llvm.ctpop(i4 %c)
  ret i4 %d
}

define i4 @count_ones.5(i2 %x) {
  %a = zext i2 %x to i4
  %b = call i4 @llvm.ctpop(i4 %a)
  ret i4 %b
}

define i4 @reverse.1(i1 %x) {
  %a = zext i1 %x to i4
  %b = call i4 @llvm.bitreverse(i4 %a)
  ret i4 %b
}

define i16 @reverse.2(i32 %x) {
  %a = call i32 @llvm.bswap(i32 %x)
  %b = trunc nsw i32 %a to i16
  call void (...) @use(i16 %b)
  %c = call i16 @llvm.bswap(i16 %b)
  ret i16 %c
}

define i16 @reverse.3(i16 noundef %x, i16 noundef %y) {
  %a = call i16 @llvm.bitreverse(i16 %x)
  call void (...) @use(i16 %a)
  %b = xor i16 %y, -1
  call void (...) @use(i16 %b)
  %c = call i16 @llvm.bitreverse(i16 %b)
  %d = and i16 %a, %c
  %e = call i16 @llvm.bitreverse(i16 %d)
  ret i16 %e
}

define i4 @reverse.4(i4 %x, i4 %y) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = or i4 %a, %y
  %c = call i4 @llvm.bitreverse(i4 %b)
  ret i4 %c
}

define i4 @reverse.5(i4 %x, i4 %y) {
  %a = call i4 @llvm.bitreverse(i4 %y)
  %b = xor i4 %x, %a
  %c = call i4 @llvm.bitreverse(i4 %b)
  ret i4 %c
}

define i4 @funnel.1(i4 %x, i4 %y) {
  %a = call i4 @llvm.fshr(i4 %x, i4 %y, i4 -1)
  ret i4 %a
}

define i4 @funnel.2(i4 noundef %x, i4 range(i4 0, 1) %y) {
  %a = and i4 %y, 2
  %b = call i4 @llvm.fshl(i4 %x, i4 %a, i4 1)
  ret i4 %b
}

define i4 @funnel.3(i4 noundef %x, i4 noundef %y) {
  %a = sub nuw i4 0, %x
  %b = lshr exact i4 %y, 1
  %c = call i4 @llvm.fshl(i4 %a, i4 %b, i4 3)
  ret i4 %c
}

define i16 @funnel.4(i16 %x) {
  %a = call i16 @llvm.fshr(i16 %x, i16 %x, i16 8)
  ret i16 %a
}

define i32 @funnel.5(i32 %x, i32 range(i32 0, -2147483648) %y) {
  %a = call i32 @llvm.fshl(i32 %x, i32 %y, i32 1)
  ret i32 %a
}

define i4 @funnel.6(i4 range(i4 0, 1) %x, i4 %y) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %y, i4 3)
  ret i4 %a
}

define i4 @funnel.7(i4 %x, i4 %y) {
  %a = call i4 @llvm.fshl(i4 %x, i4 0, i4 %y)
  ret i4 %a
}

define i1 @count_zeros.12(i1 %x) {
  %a = call i1 @llvm.cttz(i1 %x, i1 true)
  ret i1 %a
}

define i1 @count_zeros.13(i1 noundef %x) {
  %a = call i1 @llvm.cttz(i1 %x, i1 false)
  ret i1 %a
}

define i4 @count_zeros.14(i1 %x) {
  %a = select i1 %x, i4 3, i4 2
  %b = call i4 @llvm.ctlz(i4 %a, i1 false)
  ret i4 %b
}

define i16 @reverse.6(i16 range(i16 0, 32) %x) {
  %a = call i16 @llvm.bswap(i16 %x)
  ret i16 %a
}

define i32 @count_ones.6(i32 %x) {
  %a = and i32 %x, 2
  %b = call i32 @llvm.ctpop(i32 %a)
  ret i32 %b
}

define i32 @reverse.7(i32 %x) {
  %a = and i32 %x, 134217728
  %b = call i32 @llvm.bswap(i32 %a)
  ret i32 %b
}
