; SHAPE(with_zeros): ZExt(value)
; SHAPE(of_test): ZExt(test)
; SHAPE(with_sign): SExt(value)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @with_zeros.1(i4 %x) {
  %a = trunc nuw i4 %x to i2
  %b = zext i2 %a to i4
  ret i4 %b
}

define i8 @with_zeros.2(i4 noundef %x) {
  %a = trunc i4 %x to i2
  call void (...) @use(i2 %a)
  %b = zext nneg i2 %a to i8
  ret i8 %b
}

define i4 @with_zeros.3(i4 %x) {
  %a = trunc i4 %x to i2
  %b = zext i2 %a to i4
  ret i4 %b
}

define i4 @with_zeros.4(i4 %x) {
  %a = trunc i4 %x to i2
  %b = and i2 %a, 1
  %c = xor i2 %b, 1
  %d = zext i2 %c to i4
  ret i4 %d
}

define i4 @with_zeros.5(i4 %x) {
  %a = trunc i4 %x to i2
  %b = and i2 %a, 1
  %c = zext i2 %b to i4
  ret i4 %c
}

define i4 @of_test.1(i4 %x) {
  %a = icmp slt i4 %x, 0
  %b = zext i1 %a to i4
  ret i4 %b
}

define i4 @of_test.2(i4 range(i4 0, 2) %x) {
  %a = icmp eq i4 %x, 0
  %b = zext i1 %a to i4
  ret i4 %b
}

define i4 @of_test.3(i4 %x, i4 %y) {
  %a = shl i4 1, %x
  %b = and i4 %a, %y
  %c = icmp ne i4 %b, 0
  %d = zext i1 %c to i4
  ret i4 %d
}

define i4 @with_sign.1(i4 %x) {
  %a = trunc nsw i4 %x to i2
  %b = sext i2 %a to i4
  ret i4 %b
}

define i4 @with_sign.2(i4 %x) {
  %a = trunc i4 %x to i2
  %b = sext i2 %a to i4
  ret i4 %b
}

define i4 @with_sign.3(i4 %x) {
  %a = icmp slt i4 %x, 0
  %b = sext i1 %a to i4
  ret i4 %b
}

define i4 @with_sign.4(i4 range(i4 0, 2) %x) {
  %a = icmp eq i4 %x, 0
  %b = sext i1 %a to i4
  ret i4 %b
}

define i4 @with_sign.5(i4 %x) {
  %a = trunc i4 %x to i2
  %b = shl i2 %a, 1
  call void (...) @use(i2 %b)
  %c = ashr i2 %b, 1
  %d = sext i2 %c to i4
  ret i4 %d
}

define i4 @with_sign.6(i4 %x) {
  %a = trunc i4 %x to i2
  %b = ashr i2 %a, 1
  %c = sext i2 %b to i4
  ret i4 %c
}

define i4 @with_sign.7(i4 %x, i4 %y) {
  %a = call i2 @llvm.scmp(i4 %x, i4 %y)
  %b = sext i2 %a to i4
  ret i4 %b
}

define i4 @with_zeros.6(i1 %x) {
  %a = zext nneg i1 %x to i4
  ret i4 %a
}

define i4 @with_sign.8(i2 range(i2 0, -2) %x) {
  %a = sext i2 %x to i4
  ret i4 %a
}

define i4 @with_sign.9(i8 %x) {
  %a = lshr i8 %x, 6
  %b = trunc nuw i8 %a to i2
  %c = sext i2 %b to i4
  ret i4 %c
}

define i16 @with_sign.10(i4 %x) {
  %a = zext i4 %x to i8
  %b = xor i8 %a, -1
  %c = sext i8 %b to i16
  ret i16 %c
}
