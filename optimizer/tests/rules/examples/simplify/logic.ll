; SHAPE(and): a & b
; SHAPE(or): a | b
; SHAPE(xor): a ^ b
; SHAPE(and_or): op:and_or(p:icmp(x, K1), q:icmp(x, K2))
; SHAPE(and_or): op:and_or(op(x, _), x)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @under_casts(i4 %x) {
  %a = icmp ult i4 %x, 2
  %e = zext i1 %a to i4
  %k = icmp ugt i4 %x, 5
  %l = zext i1 %k to i4
  %m = and i4 %e, %l
  ret i4 %m
}

define i1 @with_equality(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  %e = sub i4 %x, %y
  %k = icmp eq i4 %e, 0
  %l = and i1 %a, %k
  ret i1 %l
}

define i4 @expands(i4 %x, i4 %y, i4 %z) {
  %a = shl i4 %x, 2
  %e = and i4 %y, 1
  %k = or i4 %a, %e
  %l = and i4 %z, 2
  %m = and i4 %k, %l
  ret i4 %m
}

define i4 @expands_to_a_part(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %e = xor i4 %y, -1
  %k = or i4 %x, %e
  %l = and i4 %a, %k
  %m = or i4 %l, %x
  ret i4 %m
}

define i4 @expands_over_and(i4 %x, i4 %y) {
  %a = and i4 %x, 1
  %e = and i4 %y, 2
  %k = or i4 %a, %e
  %l = and i4 %k, 3
  ret i4 %l
}

define i4 @threads(i1 %b, i4 %x) {
  %a = select i1 %b, i4 0, i4 %x
  %e = xor i4 %x, -1
  %k = and i4 %a, %e
  ret i4 %k
}

define i4 @and_of_equals(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  br i1 %a, label %then, label %else

then:
  %b = and i4 %x, %y
  ret i4 %b

else:
  ret i4 2
}

define i4 @and.1(i4 %x) {
  %a = shl i4 %x, 1
  %b = and i4 %a, -2
  ret i4 %b
}

define i4 @and.2(i4 %x) {
  %a = lshr i4 %x, 3
  %b = and i4 %a, 1
  ret i4 %b
}

define i4 @and.3(i4 noundef %x) {
  %a = shl nsw i4 1, %x
  call void (...) @use(i4 %a)
  %b = add i4 %a, -1
  call void (...) @use(i4 %b)
  %c = and i4 %b, -8
  ret i4 %c
}

define i4 @and.4(i4 %x) {
  %a = xor i4 %x, -1
  %b = and i4 %a, %x
  ret i4 %b
}

define i4 @and.5(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = and i4 %a, %x
  ret i4 %b
}

define i4 @and.6(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = or i4 %x, %a
  %c = or i4 %x, %y
  %d = and i4 %b, %c
  ret i4 %d
}

define i4 @and.7(i4 %x) {
  %a = shl i4 1, %x
  %b = sub i4 0, %a
  %c = and i4 %b, %a
  ret i4 %c
}

define i4 @and.8(i4 %x) {
  %a = shl i4 1, %x
  %b = add i4 %a, -1
  %c = and i4 %b, %a
  ret i4 %c
}

define i4 @and.9(i4 %x) {
  %a = shl i4 1, %x
  %b = shl i4 %a, 2
  %c = shl i4 %a, 2
  %d = add i4 %c, -1
  %e = and i4 %b, %d
  ret i4 %e
}

define i4 @and.10(i4 %x) {
  %a = shl i4 1, %x
  %b = shl i4 %a, 1
  %c = add i4 %b, -1
  %d = shl i4 %a, 3
  %e = and i4 %c, %d
  ret i4 %e
}

define i4 @and.11(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = xor i4 %a, %x
  %c = or i4 %x, %y
  %d = xor i4 %c, %y
  %e = and i4 %b, %d
  ret i4 %e
}

define i32 @and.12(i32 noundef %x) {
  %a = lshr i32 %x, 30
  %b = xor i32 %a, 31
  call void (...) @use(i32 %b)
  %c = xor i32 %a, -32
  %d = and i32 %b, %c
  ret i32 %d
}

define i4 @and.13(i4 %x) {
  %a = add i4 %x, 7
  %b = sub i4 -8, %x
  %c = and i4 %a, %b
  ret i4 %c
}

define i4 @or.1(i4 %x) {
  %a = or i4 %x, 0
  ret i4 %a
}

define i4 @or.2(i4 %x) {
  %a = xor i4 %x, -1
  %b = or i4 %x, %a
  ret i4 %b
}

define i4 @or.3(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = xor i4 %a, -1
  %c = or i4 %x, %b
  ret i4 %c
}

define i4 @or.4(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = or i4 %x, %a
  ret i4 %b
}

define i4 @or.5(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = or i4 %x, %y
  %c = or i4 %a, %b
  ret i4 %c
}

define i4 @or.6(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = xor i4 %a, -1
  %c = or i4 %x, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @or.7(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = xor i4 %x, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @or.8(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = xor i4 %a, %y
  %c = and i4 %x, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @or.9(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = or i4 %a, %y
  %c = xor i4 %x, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @or.10(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = and i4 %a, %y
  %c = or i4 %x, %y
  %d = xor i4 %c, -1
  %e = or i4 %b, %d
  ret i4 %e
}

define i1 @or.11(i1 %x, i1 %y) {
  %a = xor i1 %x, true
  %b = select i1 %a, i1 %y, i1 false
  %c = select i1 %x, i1 true, i1 %y
  %d = xor i1 %c, true
  %e = or i1 %b, %d
  ret i1 %e
}

define i4 @or.12(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = xor i4 %a, -1
  %c = and i4 %x, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @or.13(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = xor i4 %a, -1
  %c = xor i4 %x, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @or.14(i4 %x) {
  %a = add i4 %x, 1
  %b = sub i4 -2, %x
  %c = or i4 %a, %b
  ret i4 %c
}

define i4 @or.15(i4 %x) {
  %a = xor i4 %x, 2
  %b = xor i4 %x, -3
  %c = or i4 %a, %b
  ret i4 %c
}

define i4 @or.16(i4 %x) {
  %a = sub i4 2, %x
  %b = shl i4 -1, %a
  %c = lshr i4 -1, %x
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @or.17(i4 %x) {
  %a = shl i4 -1, %x
  %b = sub i4 4, %x
  %c = lshr i4 -1, %b
  %d = or i4 %a, %c
  ret i4 %d
}

define i4 @or.18(i4 %x, i4 %y, i4 %z) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %y, i4 %z)
  %b = shl i4 %x, %z
  %c = or i4 %a, %b
  ret i4 %c
}

define i4 @or.19(i4 %x, i4 %y, i4 %z) {
  %a = call i4 @llvm.fshr(i4 %x, i4 %y, i4 %z)
  %b = lshr i4 %y, %z
  %c = or i4 %a, %b
  ret i4 %c
}

define i4 @xor.1(i4 %x) {
  %a = sub nuw i4 7, %x
  %b = xor i4 %a, 7
  ret i4 %b
}

define i4 @xor.2(i4 %x) {
  %a = xor i4 %x, -1
  %b = xor i4 %x, %a
  ret i4 %b
}

define i4 @xor.3(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = and i4 %a, %y
  %c = or i4 %x, %y
  %d = xor i4 %b, %c
  ret i4 %d
}

define i8 @xor.4(i8 %x, i8 %y) {
  %a = xor i8 %x, -1
  %b = or i8 %a, %y
  %c = and i8 %x, %y
  %d = xor i8 %b, %c
  ret i8 %d
}

define i8 @xor.5(i8 %x) {
  %a = add nuw i8 %x, 7
  call void (...) @use(i8 %a)
  %b = sub nuw i8 -8, %x
  %c = xor i8 %a, %b
  ret i8 %c
}

define i4 @and.14(i4 %x) {
  %a = and i4 %x, undef
  ret i4 %a
}

define i4 @and.15(i4 %x) {
  %a = and i4 %x, %x
  ret i4 %a
}

define i4 @or.20(i4 %x) {
  %a = or i4 %x, undef
  ret i4 %a
}

define i4 @or.21(i4 %x) {
  %a = or i4 %x, %x
  ret i4 %a
}

define i1 @and_or.1(i4 %x) {
  %a = icmp eq i4 %x, 3
  %b = icmp ult i4 %x, -3
  %c = or i1 %a, %b
  ret i1 %c
}

define i1 @and_or.2(i1 noundef %x, i1 noundef %y) {
  %a = select i1 %x, i1 %y, i1 false
  %b = and i1 %a, %x
  ret i1 %b
}

define i4 @xor.6(i4 %x) {
  %a = xor i4 %x, undef
  ret i4 %a
}

define i4 @xor.7(i4 %x) {
  %a = xor i4 %x, %x
  ret i4 %a
}

define i4 @and.16(i2 %x, i2 %y) {
  %a = zext i2 %x to i4
  %b = shl nuw i4 %a, 3
  %c = zext i2 %y to i4
  %d = or i4 %b, %c
  %e = and i4 %d, 3
  ret i4 %e
}

define <2 x i8> @or.22(<2 x i8> noundef %x) {
  %a = add nsw <2 x i8> %x, splat (i8 -4)
  %b = and <2 x i8> %a, splat (i8 -2)
  %c = and <2 x i8> %x, splat (i8 1)
  %d = or <2 x i8> %b, %c
  ret <2 x i8> %d
}
