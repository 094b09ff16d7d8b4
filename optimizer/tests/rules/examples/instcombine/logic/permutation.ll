; SHAPE(complementary): (x << amount) | LShr(x, rest)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @right_funnel(i4 %x, i4 range(i4 0, 4) %n, i4 %y) {
  %a = sub i4 4, %n
  %e = shl i4 %x, %a
  %k = lshr i4 %y, %n
  %l = or i4 %e, %k
  ret i4 %l
}

define i8 @rotation_by_two_extensions(i8 %x, i4 %n) {
  %a = and i4 %n, 7
  %e = zext i4 %a to i8
  %k = shl i8 %x, %e
  %l = sub i4 0, %n
  %m = and i4 %l, 7
  %o = zext i4 %m to i8
  %r = lshr i8 %x, %o
  %t1 = or i8 %k, %r
  ret i8 %t1
}

define i4 @complementary.1(i4 %x) {
  %a = shl i4 %x, 2
  %b = lshr i4 %x, 2
  %c = or i4 %a, %b
  ret i4 %c
}

define i4 @complementary.2(i4 %x, i4 range(i4 0, 4) %y) {
  %a = shl i4 %x, %y
  %b = sub i4 4, %y
  %c = lshr i4 %x, %b
  %d = or i4 %a, %c
  ret i4 %d
}

define i4 @complementary.3(i4 %x, i4 %y) {
  %a = and i4 %y, 3
  %b = shl i4 %x, %a
  %c = sub i4 0, %y
  %d = and i4 %c, 3
  %e = lshr i4 %x, %d
  %f = or i4 %b, %e
  ret i4 %f
}

define i4 @complementary.4(i4 %x, i4 %y) {
  %a = shl i4 %x, %y
  %b = sub i4 0, %y
  %c = and i4 %b, 3
  %d = lshr i4 %x, %c
  %e = or i4 %a, %d
  ret i4 %e
}

define i4 @concatenation.1(i2 %x, i2 %y) {
  %a = call i2 @llvm.bitreverse(i2 %x)
  %b = zext i2 %a to i4
  %c = call i2 @llvm.bitreverse(i2 %y)
  %d = zext i2 %c to i4
  %e = shl i4 %d, 2
  %f = or i4 %b, %e
  ret i4 %f
}
