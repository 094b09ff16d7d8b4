; SHAPE: p:equality(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @field(i7 %x) {
  call void (...) @use(i7 %x)
  %a = lshr i7 %x, 1
  %e = trunc i7 %a to i4
  %k = icmp eq i4 %e, 3
  ret i1 %k
}

define <2 x i1> @within_a_mask(<2 x i4> %u) {
  %a = or <2 x i4> %u, <i4 3, i4 5>
  %e = icmp eq <2 x i4> %a, <i4 3, i4 5>
  ret <2 x i1> %e
}

define i1 @power_leaves_a_rest(i4 %x, i4 %y) {
  %a = and i4 %x, 4
  %e = or i4 %y, 3
  %k = urem i4 %a, %e
  %l = icmp eq i4 %k, 0
  ret i1 %l
}

define i1 @visit.1(i4 %x, i4 %y) {
  %a = xor i4 %x, -2
  %b = xor i4 %y, -1
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @visit.2(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = and i4 %z, %y
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @visit.3(i8 %x) {
  %a = and i8 -128, %x
  call void (...) @use(i8 %a)
  %b = and i8 8, %x
  %c = icmp eq i8 %a, %b
  ret i1 %c
}

define i1 @visit.4(i4 %x, i4 %y) {
  %a = or i4 %x, 3
  %b = or i4 %y, 3
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @visit.5(i4 %x, i4 %y) {
  %a = ashr i4 %x, 2
  %b = ashr i4 %y, 2
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @visit.6(i4 %x, i4 %y) {
  %a = shl i4 %x, 2
  %b = shl i4 %y, 2
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @visit.7(i4 %x, i4 %y) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = call i4 @llvm.bitreverse(i4 %y)
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @visit.8(i4 %x, i4 %y, i4 %z) {
  %a = call i4 @llvm.fshr(i4 %x, i4 %x, i4 %y)
  %b = call i4 @llvm.fshr(i4 %z, i4 %z, i4 %y)
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @visit.9(i4 noundef %x, i4 %y, i4 noundef %z, i4 %w) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %x, i4 %y)
  %b = call i4 @llvm.fshl(i4 %z, i4 %z, i4 %w)
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @either_way.1(i2 %x, i4 %y) {
  %a = zext i2 %x to i4
  %b = and i4 %y, 3
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @either_way.2(i4 %x) {
  %a = add i4 %x, -1
  %b = and i4 %a, %x
  %c = icmp ne i4 %b, 0
  ret i1 %c
}

define i1 @either_way.3(i8 noundef %x) {
  %a = sub i8 0, %x
  call void (...) @use(i8 %a)
  %b = and i8 %a, %x
  %c = icmp ne i8 %b, %x
  ret i1 %c
}

define i1 @either_way.4(i4 %x) {
  %a = shl i4 %x, 1
  %b = ashr i4 %a, 1
  %c = icmp eq i4 %b, %x
  ret i1 %c
}

define i1 @either_way.5(i4 %x, i1 %y) {
  %a = lshr i4 %x, 3
  %b = zext i1 %y to i4
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @either_way.6(i4 %x, i1 %y) {
  %a = ashr i4 %x, 3
  %b = sext i1 %y to i4
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @either_way.7(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = shl i4 1, %y
  %c = and i4 %a, %b
  %d = icmp eq i4 %c, 0
  ret i1 %d
}

define i1 @either_way.8(i4 %x, i4 %y) {
  %a = shl i4 1, %y
  %b = and i4 %x, %a
  %c = icmp eq i4 %b, %a
  ret i1 %c
}
