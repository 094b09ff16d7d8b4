; SHAPE: inst @ (_ & _)
; SHAPE(masked): value & K
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @into_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 6
  %e = and i4 %a, 3
  ret i4 %e
}

define i4 @select_and_its_condition(i1 %b, i4 %x, i4 %y) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = zext i1 %b to i4
  call void (...) @use(i4 %e)
  %k = and i4 %a, %e
  ret i4 %k
}

define i4 @not_sinks(i1 %b, i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = xor i1 %b, true
  %e = icmp eq i4 %x, %y
  %k = and i1 %a, %e
  %l = select i1 %k, i4 %z, i4 %w
  ret i4 %l
}

define i8 @narrow_difference(i4 %x, i8 %y) {
  %a = zext i4 %x to i8
  %e = sub i8 %a, %y
  %k = and i8 %e, 15
  ret i8 %k
}

define i4 @visit.1(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = and i4 %x, %y
  %c = xor i4 %b, -1
  %d = and i4 %a, %c
  ret i4 %d
}

define i4 @visit.2(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = or i4 %x, %a
  %c = xor i4 %x, -1
  %d = or i4 %c, %y
  %e = and i4 %b, %d
  ret i4 %e
}

define i4 @visit.3(i4 noundef %x, i2 range(i2 0, -2) %y) {
  %a = xor i4 %x, -1
  %b = zext nneg i2 %y to i4
  call void (...) @use(i4 %b)
  %c = or i4 %a, %b
  call void (...) @use(i4 %c)
  %d = xor i4 %b, -1
  call void (...) @use(i4 %d)
  %e = or disjoint i4 %d, %x
  %f = and i4 %c, %e
  ret i4 %f
}

define i4 @visit.4(i4 %x) {
  %a = shl i4 -1, %x
  %b = and i4 %a, 1
  ret i4 %b
}

define i4 @visit.5(i4 %x, i4 %y) {
  %a = and i4 %x, 1
  %b = sub i4 0, %a
  %c = and i4 %b, %y
  ret i4 %c
}

define i4 @visit.6(i2 %x) {
  %a = zext i2 %x to i4
  %b = shl i4 %a, 2
  %c = and i4 %b, -8
  ret i4 %c
}

define i4 @visit.7(i2 %x) {
  %a = zext i2 %x to i4
  %b = lshr i4 %a, 1
  %c = and i4 %b, %a
  ret i4 %c
}

define i4 @visit.8(i2 %x) {
  %a = zext i2 %x to i4
  %b = sub i4 4, %a
  %c = and i4 %b, %a
  ret i4 %c
}

define i16 @visit.9(i1 %x, i16 %y) {
  %a = sext i1 %x to i16
  call void (...) @use(i16 %a)
  %b = xor i16 %a, -1
  %c = and i16 %b, %y
  ret i16 %c
}

define i4 @visit.10(i1 %x, i4 %y) {
  %a = zext i1 %x to i4
  %b = and i4 %a, %y
  ret i4 %b
}

define i4 @visit.11(i4 %x, i4 %y) {
  %a = ashr i4 %x, 3
  %b = and i4 %a, %y
  ret i4 %b
}

define i4 @visit.12(i2 %x, i4 %y) {
  %a = ashr i2 %x, 1
  %b = sext i2 %a to i4
  %c = and i4 %b, %y
  ret i4 %c
}

define <2 x i16> @visit.13(<2 x i16> noundef %x, <2 x i16> %y) {
  %a = ashr exact <2 x i16> %x, splat (i16 15)
  call void (...) @use(<2 x i16> %a)
  %b = xor <2 x i16> %a, splat (i16 -1)
  %c = and <2 x i16> %b, %y
  ret <2 x i16> %c
}

define i4 @visit.14(i2 %x, i4 %y) {
  %a = ashr exact i2 %x, 1
  call void (...) @use(i2 %a)
  %b = xor i2 %a, -1
  %c = sext i2 %b to i4
  %d = and i4 %c, %y
  ret i4 %d
}

define i8 @visit.15(i4 noundef %x, i8 noundef %y) {
  %a = ashr exact i4 %x, 3
  call void (...) @use(i4 %a)
  %b = sext i4 %a to i8
  call void (...) @use(i8 %b)
  %c = xor i8 %b, -1
  %d = and i8 %c, %y
  ret i8 %d
}

define i4 @masked.1(i4 %x) {
  %a = or i4 %x, 5
  %b = and i4 %a, 7
  ret i4 %b
}

define i32 @masked.2(i16 noundef %x) {
  %a = ashr i16 %x, 1
  %b = sext i16 %a to i32
  %c = and i32 %b, 2147483647
  ret i32 %c
}

define i8 @masked.3(i8 %x) {
  %a = ashr exact i8 %x, 1
  call void (...) @use(i8 %a)
  %b = and i8 %a, 127
  ret i8 %b
}

define i16 @masked.4(i16 %x) {
  %a = add i16 %x, -512
  %b = and i16 %a, 528
  ret i16 %b
}

define i16 @masked.5(i4 %x) {
  %a = zext nneg i4 %x to i16
  %b = sub i16 %a, 1
  %c = and i16 %b, 2
  ret i16 %c
}

define i8 @masked.6(i4 %x) {
  %a = zext nneg i4 %x to i8
  %b = sub i8 64, %a
  %c = and i8 %b, 10
  ret i8 %c
}

define i4 @masked.7(i4 noundef %x, i2 %y) {
  %a = zext i2 %y to i4
  %b = sub i4 %x, %a
  %c = and i4 %b, 3
  ret i4 %c
}

define <2 x i4> @masked.8(<2 x i4> %x, <2 x i4> noundef range(i4 0, 4) %y) {
  %a = xor <2 x i4> %x, %y
  %b = and <2 x i4> %a, splat (i4 7)
  ret <2 x i4> %b
}

define i8 @masked.9(i8 noundef %x) {
  %a = lshr i8 -128, %x
  %b = and i8 %a, 1
  ret i8 %b
}

define i4 @masked.10(i4 %x) {
  %a = lshr i4 -8, %x
  %b = shl i4 %a, 1
  %c = and i4 %b, 2
  ret i4 %c
}

define i32 @identities.1(i32 %x, i32 %y) {
  %a = xor i32 %x, %y
  call void (...) @use(i32 %a)
  %b = xor i32 %a, -1
  %c = and i32 %x, %b
  ret i32 %c
}

define i4 @identities.2(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %x, %y
  %b = xor i4 %y, %z
  %c = xor i4 %b, %x
  %d = and i4 %a, %c
  ret i4 %d
}

define i4 @identities.3(i4 noundef %x, i4 %y) {
  %a = and i4 %y, 2
  %b = or i4 %x, %a
  %c = xor i4 %x, -1
  call void (...) @use(i4 %c)
  %d = xor i4 %c, %a
  call void (...) @use(i4 %d)
  %e = and i4 %b, %d
  ret i4 %e
}

define i4 @identities.4(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = or i4 %a, %y
  %c = xor i4 %x, %y
  %d = and i4 %b, %c
  ret i4 %d
}

define i4 @identities.5(i4 %x, i4 %y) {
  %a = shl i4 1, %y
  %b = add i4 %x, %a
  %c = and i4 %b, %a
  ret i4 %c
}

define i4 @identities.6(i4 %x, i4 %y) {
  %a = shl i4 1, %y
  %b = sub i4 %x, %a
  %c = and i4 %b, %a
  ret i4 %c
}

define i4 @masked.11(i4 range(i4 0, 2) %x, i4 noundef %y) {
  %a = or i4 %x, %y
  %b = and i4 %a, 3
  ret i4 %b
}

define i4 @masked.12(i4 %x) {
  %a = shl i4 1, %x
  %b = lshr i4 %a, 1
  %c = and i4 %b, 4
  ret i4 %c
}
