; SHAPE(visit): inst @ (_ << _)
; SHAPE(by_constant): value << n @ C5
target datalayout = "n8:16:32:64"

declare void @use(...)

define i8 @mask_is_shifted_out(i8 %x, i8 %n) {
  %a = shl i8 1, %n
  %e = add i8 %a, -1
  %k = and i8 %x, %e
  %l = sub i8 8, %n
  %m = shl i8 %k, %l
  ret i8 %m
}

define i4 @visit.1(i4 %x, i4 %y) {
  %a = lshr i4 %x, %y
  %b = shl i4 %a, %y
  ret i4 %b
}

define i4 @visit.2(i4 %x) {
  %a = lshr i4 -1, %x
  call void (...) @use(i4 %a)
  %b = shl i4 %a, %x
  ret i4 %b
}

define i4 @visit.3(i4 %x) {
  %a = mul i4 %x, 3
  %b = shl i4 %a, 1
  ret i4 %b
}

define i4 @visit.4(i1 %x) {
  %a = zext i1 %x to i4
  %b = shl i4 %a, 1
  ret i4 %b
}

define i4 @visit.5(i4 %x) {
  %a = sub i4 3, %x
  %b = shl i4 1, %a
  ret i4 %b
}

define i4 @visit.6(i4 noundef %x) {
  %a = call i4 @llvm.cttz(i4 %x, i1 false)
  %b = shl i4 1, %a
  ret i4 %b
}

define i16 @by_constant.1(i8 noundef range(i8 0, 4) %x) {
  %a = zext i8 %x to i16
  %b = shl i16 %a, 1
  ret i16 %b
}

define i4 @by_constant.2(i4 %x) {
  %a = ashr exact i4 %x, 1
  %b = shl i4 %a, 2
  ret i4 %b
}

define i4 @by_constant.3(i4 %x) {
  %a = lshr exact i4 %x, 3
  %b = shl i4 %a, 1
  ret i4 %b
}

define i4 @by_constant.4(i4 %x) {
  %a = lshr i4 %x, 1
  %b = shl i4 %a, 2
  ret i4 %b
}

define i4 @by_constant.5(i4 %x) {
  %a = ashr i4 %x, 2
  %b = shl i4 %a, 1
  ret i4 %b
}

define i4 @by_constant.6(i16 %x) {
  %a = lshr exact i16 %x, 15
  %b = trunc i16 %a to i4
  %c = shl i4 %b, 1
  ret i4 %c
}

define <2 x i4> @by_constant.7(<2 x i4> %x, <2 x i4> %y) {
  %a = ashr <2 x i4> %x, splat (i4 1)
  %b = add nsw <2 x i4> %a, %y
  %c = shl nsw <2 x i4> %b, splat (i4 1)
  ret <2 x i4> %c
}

define i4 @by_constant.8(i4 %x, i1 %y, i4 %z) {
  %a = select i1 %y, i4 3, i4 3
  %b = lshr i4 %x, %a
  %c = add i4 %z, 3
  call void (...) @use(i4 %c)
  %d = sub i4 %b, %c
  %e = shl i4 %d, %a
  ret i4 %e
}

define i4 @by_constant.9(i4 range(i4 -4, 4) %x, i4 %y) {
  %a = select i1 false, i4 2, i4 1
  %b = ashr i4 %x, %a
  %c = and i4 %b, 4
  %d = add nsw i4 %y, 2
  %e = add i4 %c, %d
  %f = shl i4 %e, %a
  ret i4 %f
}

define i4 @by_constant.10(i4 %x) {
  %a = sub i4 1, %x
  %b = shl i4 %a, 3
  ret i4 %b
}

define i4 @by_constant.11(i4 %x) {
  %a = lshr i4 %x, 3
  %b = shl i4 %a, 3
  ret i4 %b
}

define i4 @by_constant.12(i4 %x, i4 %y) {
  %a = ashr i4 %x, 1
  %b = and i4 %a, 3
  %c = sub i4 %b, %y
  %d = shl i4 %c, 1
  ret i4 %d
}
