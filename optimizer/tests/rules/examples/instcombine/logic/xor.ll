; SHAPE: inst @ (_ ^ _)
; SHAPE(not): !value
; SHAPE(with_constant): value ^ k
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @select_and_its_condition(i1 %b, i4 %x, i4 %y) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = zext i1 %b to i4
  %k = xor i4 %a, %e
  ret i4 %k
}

define i1 @not_of_test(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  %e = xor i1 %a, true
  ret i1 %e
}

define i1 @not_of_select_of_tests(i1 %b, i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  %e = select i1 %b, i1 %a, i1 false
  %k = xor i1 %e, true
  ret i1 %k
}

define i1 @not_of_joined_tests(i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = icmp eq i4 %x, %y
  %e = icmp ult i4 %z, %w
  %k = and i1 %a, %e
  %l = xor i1 %k, true
  ret i1 %l
}

define i4 @visit.1(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = or i4 %x, %y
  %c = xor i4 %a, %b
  ret i4 %c
}

define i4 @visit.2(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = or i4 %x, %a
  %c = xor i4 %x, -1
  %d = or i4 %c, %y
  %e = xor i4 %b, %d
  ret i4 %e
}

define i4 @visit.3(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = xor i4 %x, -1
  %d = and i4 %c, %y
  %e = xor i4 %b, %d
  ret i4 %e
}

define i32 @visit.4(i32 %x, i16 %y) {
  %a = xor i32 %x, -1
  %b = zext i16 %y to i32
  %c = or disjoint i32 %a, %b
  %d = xor i32 %b, -1
  %e = or disjoint i32 %x, %d
  %f = xor i32 %c, %e
  ret i32 %f
}

define i8 @visit.5(i8 %x, i1 %y) {
  %a = xor i8 %x, -1
  call void (...) @use(i8 %a)
  %b = select i1 %y, i4 -8, i4 1
  call void (...) @use(i4 %b)
  %c = xor i4 %b, -1
  %d = zext i4 %c to i8
  %e = and i8 %a, %d
  call void (...) @use(i8 %e)
  %f = xor i8 %d, -1
  call void (...) @use(i8 %f)
  %g = and i8 %x, %f
  %h = xor i8 %e, %g
  ret i8 %h
}

define i4 @visit.6(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = and i4 %x, %y
  %c = xor i4 %b, -1
  %d = xor i4 %a, %c
  ret i4 %d
}

define i4 @visit.7(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = or i4 %x, %y
  %c = xor i4 %b, -1
  %d = xor i4 %a, %c
  ret i4 %d
}

define i4 @visit.8(i4 %x, i4 noundef %y, i4 %z) {
  %a = and i4 %x, %y
  %b = xor i4 %y, -1
  %c = and i4 %z, %b
  %d = xor i4 %a, %c
  ret i4 %d
}

define i4 @visit.9(i4 %x, i4 noundef %y, i4 %z) {
  %a = xor i4 %y, %x
  %b = xor i4 %z, -1
  %c = and i4 %a, %b
  %d = xor i4 %x, %c
  ret i4 %d
}

define i4 @visit.10(i4 %x, i4 %y) {
  %a = xor i4 %y, %x
  %b = and i4 %a, 3
  %c = xor i4 %x, %b
  ret i4 %c
}

define i4 @visit.11(i4 %x) {
  %a = ashr i4 %x, 3
  %b = add i4 %x, %a
  %c = xor i4 %b, %a
  ret i4 %c
}

define i4 @visit.12(i4 %x, i4 %y) {
  %a = xor i4 %x, 7
  %b = xor i4 %a, %y
  ret i4 %b
}

define i4 @visit.13(i4 %x, i1 %y) {
  %a = sext i1 %y to i4
  %b = add i4 %x, %a
  %c = sext i1 %y to i4
  %d = xor i4 %b, %c
  ret i4 %d
}

define i4 @not.1(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = and i4 %a, %y
  %c = xor i4 %b, -1
  ret i4 %c
}

define i1 @not.2(i1 %x, i1 %y) {
  %a = xor i1 %x, true
  %b = select i1 %a, i1 %y, i1 false
  %c = xor i1 %b, true
  ret i1 %c
}

define i1 @not.3(i1 %x, i1 %y) {
  %a = xor i1 %x, true
  %b = select i1 %a, i1 true, i1 %y
  %c = xor i1 %b, true
  ret i1 %c
}

define i4 @not.4(i4 %x, i4 %y) {
  %a = sub i4 0, %x
  %b = or i4 %a, %y
  %c = xor i4 %b, -1
  ret i4 %c
}

define i4 @not.5(i2 %x, i4 range(i4 1, 0) %y) {
  %a = zext nneg i2 %x to i4
  call void (...) @use(i4 %a)
  %b = xor i4 %a, -1
  call void (...) @use(i4 %b)
  %c = ashr exact i4 %b, %y
  %d = xor i4 %c, -1
  ret i4 %d
}

define i4 @not.6(i4 %x) {
  %a = ashr i4 %x, 3
  %b = xor i4 %a, -1
  ret i4 %b
}

define i4 @not.7(i4 %x) {
  %a = ashr i4 -8, %x
  %b = xor i4 %a, -1
  ret i4 %b
}

define i4 @not.8(i4 %x) {
  %a = lshr i4 2, %x
  %b = xor i4 %a, -1
  ret i4 %b
}

define i4 @not.9(i4 %x) {
  %a = add i4 %x, 1
  %b = xor i4 %a, -1
  ret i4 %b
}

define i4 @not.10(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %b = xor i4 %a, -1
  ret i4 %b
}

define i4 @not.11(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = add i4 %a, %y
  %c = xor i4 %b, -1
  ret i4 %c
}

define i4 @not.12(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = call i4 @llvm.umin(i4 %a, i4 %y)
  %c = xor i4 %b, -1
  ret i4 %c
}

define i4 @not.13(i4 %x, i4 noundef %y, i4 %z) {
  %a = and i4 %x, %y
  %b = or i4 %z, %y
  %c = xor i4 %a, %b
  %d = xor i4 %c, -1
  ret i4 %d
}

define i4 @with_constant.1(i4 %x) {
  %a = xor i4 %x, -1
  %b = or i4 %a, 5
  %c = xor i4 %b, 2
  ret i4 %c
}

define i4 @with_constant.2(i4 %x) {
  %a = xor i4 %x, -1
  call void (...) @use(i4 %a)
  %b = and i4 %a, 5
  %c = xor i4 %b, 4
  ret i4 %c
}

define i4 @with_constant.3(i4 %x) {
  %a = or i4 %x, 3
  %b = xor i4 %a, -2
  ret i4 %b
}

define i4 @with_constant.4(i4 %x) {
  %a = ashr i4 %x, 3
  %b = xor i4 %a, -6
  ret i4 %b
}

define i4 @with_constant.5(i8 %x) {
  %a = ashr i8 %x, 7
  %b = trunc i8 %a to i4
  %c = xor i4 %b, 4
  ret i4 %c
}

define i4 @with_constant.6(i4 %x) {
  %a = sub i4 7, %x
  %b = xor i4 %a, -8
  ret i4 %b
}

define i4 @with_constant.7(i4 %x) {
  %a = add i4 %x, 7
  %b = xor i4 %a, -8
  ret i4 %b
}

define i8 @with_constant.8(i8 noundef range(i8 0, -128) %x) {
  %a = sub i8 0, %x
  call void (...) @use(i8 %a)
  %b = or disjoint i8 %a, 1
  %c = shl i8 1, %b
  call void (...) @use(i8 %c)
  %d = call i8 @llvm.ctlz(i8 %c, i1 true)
  %e = xor i8 %d, 7
  ret i8 %e
}

define i4 @with_constant.9(i4 %x) {
  %a = shl i4 %x, 3
  %b = xor i4 %a, -8
  ret i4 %b
}

define i4 @with_constant.10(i4 %x) {
  %a = lshr i4 %x, 3
  %b = xor i4 %a, 1
  ret i4 %b
}

define i16 @with_constant.11(i16 noundef %x) {
  %a = xor i16 %x, 8646
  call void (...) @use(i16 %a)
  %b = lshr i16 %a, 1
  %c = xor i16 %b, 8647
  ret i16 %c
}

define i1 @identities.1(i1 %x, i1 %y, i1 %z) {
  %a = select i1 %x, i1 %y, i1 false
  %b = or i1 %x, %z
  %c = xor i1 %a, %b
  ret i1 %c
}

define i4 @identities.2(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = xor i4 %a, %y
  ret i4 %b
}

define i4 @identities.3(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %x, %y
  %b = or i4 %x, %z
  %c = xor i4 %a, %b
  ret i4 %c
}

define i4 @identities.4(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = xor i4 %x, %y
  %c = xor i4 %a, %b
  ret i4 %c
}

define i4 @identities.5(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = xor i4 %x, -1
  %d = xor i4 %b, %c
  ret i4 %d
}

define i4 @identities.6(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = and i4 %a, %y
  %c = xor i4 %b, %x
  ret i4 %c
}

define i4 @identities.7(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = or i4 %a, %y
  %c = xor i4 %b, %x
  ret i4 %c
}

define i4 @identities.8(i4 %x, i4 %y, i4 %z) {
  %a = or i4 %x, %y
  %b = or i4 %x, %z
  %c = xor i4 %a, %b
  ret i4 %c
}

define i4 @identities.9(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = xor i4 %a, %y
  ret i4 %b
}

define i4 @with_constant.12(i4 %x) {
  %a = shl nsw i4 %x, 1
  call void (...) @use(i4 %a)
  %b = or disjoint i4 %a, 1
  call void (...) @use(i4 %b)
  %c = xor i4 %b, -8
  ret i4 %c
}

define i16 @visit.14(i4 %x, i16 %y) {
  %a = and i4 %x, 1
  %b = zext i4 %a to i16
  %c = xor i16 %b, -1
  call void (...) @use(i16 %c)
  %d = xor i16 %c, %y
  ret i16 %d
}
