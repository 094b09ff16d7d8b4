; SHAPE: pred:icmp(a, b)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @between_bounds(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %e = or i4 %x, %z
  %k = icmp ule i4 %a, %e
  ret i1 %k
}

define i1 @with_operand.1(i4 %x) {
  %a = add i4 %x, -8
  %b = icmp eq i4 %a, %x
  ret i1 %b
}

define i1 @with_operand.2(i4 range(i4 0, -8) %x, i4 range(i4 -8, 0) %y) {
  %a = or i4 %x, %y
  %b = icmp slt i4 %a, %x
  ret i1 %b
}

define i1 @with_operand.3(i4 range(i4 -8, 0) %x, i4 range(i4 0, -8) %y) {
  %a = or i4 %x, %y
  %b = icmp sge i4 %a, %x
  ret i1 %b
}

define i1 @with_operand.4(i4 %x, i4 range(i4 0, -8) %y) {
  %a = urem i4 %x, %y
  %b = icmp ult i4 %a, %y
  ret i1 %b
}

define i1 @with_operand.5(i4 range(i4 1, 0) %x) {
  %a = udiv i4 %x, -2
  %b = icmp ugt i4 %a, %x
  ret i1 %b
}

define i1 @with_operand.6(i4 %x) {
  %a = mul i4 %x, -8
  %b = udiv i4 %a, -8
  %c = icmp ule i4 %b, %x
  ret i1 %c
}

define i1 @with_operand.7(i4 %x) {
  %a = mul i4 %x, 3
  %b = lshr i4 %a, 3
  %c = icmp ule i4 %b, %x
  ret i1 %c
}

define i1 @with_operand.8(i8 %x) {
  %a = sub i8 0, %x
  %b = add i8 %a, 0
  call void (...) @use(i8 %b)
  %c = shl nuw i8 %b, 2
  %d = udiv exact i8 %c, -71
  call void (...) @use(i8 %d)
  %e = icmp ule i8 %d, %b
  ret i1 %e
}

define <2 x i1> @with_operand.9(<2 x i4> %x) {
  %a = and <2 x i4> %x, splat (i4 -8)
  call void (...) @use(<2 x i4> %a)
  %b = sub nsw <2 x i4> splat (i4 7), %a
  %c = icmp eq <2 x i4> %b, %a
  ret <2 x i1> %c
}

define i1 @with_operand.10(i2 %x) {
  %a = zext i2 %x to i4
  %b = sub i4 0, %a
  %c = icmp sle i4 %b, 1
  ret i1 %c
}

define i1 @with_operand.11(i4 %x, i4 %y) {
  %a = call i4 @llvm.uadd.sat(i4 %x, i4 %y)
  %b = add i4 %x, %y
  %c = icmp uge i4 %a, %b
  ret i1 %c
}

define i1 @with_operand.12(i4 %x, i4 %y) {
  %a = call i4 @llvm.usub.sat(i4 %x, i4 %y)
  %b = sub i4 %x, %y
  %c = icmp ule i4 %a, %b
  ret i1 %c
}
