; SHAPE(combine of_zero_tests): op:logical(left, right)
; SHAPE(of_pair): op:logical(p:icmp(a, b), right)
; SHAPE(one_way): op:logical(first, second)
; SHAPE(exclusive): p:icmp(a, b) ^ right
; SHAPE(exclusive): p:icmp(a, K) ^ right
; SHAPE(as_select): op:logical(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @weaker_test_has_users(i4 %x, i4 %y, i4 %z) {
  %a = icmp sgt i4 %x, 5
  %e = select i1 %a, i4 %y, i4 %z
  call void (...) @use(i4 %e)
  %k = icmp sgt i4 %x, -3
  call void (...) @use(i1 %k)
  %l = xor i1 %k, %a
  ret i1 %l
}

define i1 @decides_a_select(i4 %x, i1 %b, i1 %c) {
  %a = icmp ult i4 %x, 3
  %e = icmp ult i4 %x, 5
  %k = select i1 %e, i1 %b, i1 %c
  %l = and i1 %a, %k
  ret i1 %l
}

define i1 @decided_select(i4 %x, i1 %b, i1 %c) {
  %a = icmp ult i4 %x, 5
  %e = select i1 %a, i1 %b, i1 %c
  %k = icmp ult i4 %x, 3
  %l = and i1 %e, %k
  ret i1 %l
}

define i1 @overflows_or_is_large(i4 %x) {
  %a = call { i4, i1 } @llvm.uadd.with.overflow(i4 %x, i4 3)
  %e = extractvalue { i4, i1 } %a, 1
  %k = extractvalue { i4, i1 } %a, 0
  %l = icmp ugt i4 %k, 9
  %m = or i1 %e, %l
  ret i1 %m
}

define i1 @overflows_or_is_not_zero(i4 %x, i4 %y) {
  %a = call { i4, i1 } @llvm.umul.with.overflow(i4 %x, i4 %y)
  %e = extractvalue { i4, i1 } %a, 1
  %k = extractvalue { i4, i1 } %a, 0
  %l = icmp ne i4 %k, 0
  %m = or i1 %e, %l
  ret i1 %m
}

define i1 @first_of_the_right(i4 %x, i4 noundef %y, i1 %b) {
  %a = icmp eq i4 %x, 0
  %e = icmp eq i4 %y, 0
  %k = select i1 %e, i1 %b, i1 false
  %l = and i1 %a, %k
  ret i1 %l
}

define i1 @second_of_the_right(i4 %x, i1 %b, i4 %y) {
  %a = icmp eq i4 %x, 0
  %e = icmp eq i4 %y, 0
  %k = select i1 %b, i1 %e, i1 false
  %l = and i1 %a, %k
  ret i1 %l
}

define i1 @first_of_the_left(i4 %y, i1 %b, i4 %x) {
  %a = icmp eq i4 %y, 0
  %e = select i1 %a, i1 %b, i1 false
  %k = icmp eq i4 %x, 0
  %l = and i1 %e, %k
  ret i1 %l
}

define i1 @second_of_the_left(i1 %b, i4 %y, i4 %x) {
  %a = icmp eq i4 %y, 0
  %e = select i1 %b, i1 %a, i1 false
  %k = icmp eq i4 %x, 0
  %l = and i1 %e, %k
  ret i1 %l
}

define i1 @other_way(i4 %y, i4 %x) {
  %a = icmp uge i4 %y, %x
  %e = icmp ne i4 %x, 0
  %k = and i1 %a, %e
  ret i1 %k
}

define i1 @ranges(i4 %x) {
  %a = icmp ugt i4 %x, 2
  %e = icmp ult i4 %x, 7
  %k = and i1 %a, %e
  ret i1 %k
}

define i1 @mirrored_ranges(i8 %x) {
  %a = add i8 %x, -3
  %e = icmp ult i8 %a, 3
  %k = add i8 %x, -19
  %l = icmp ult i8 %k, 3
  %m = or i1 %e, %l
  ret i1 %m
}

define i1 @adjacent_parts(i8 %x, i8 %y) {
  %a = trunc i8 %x to i2
  %e = trunc i8 %y to i2
  %k = icmp eq i2 %a, %e
  %l = lshr i8 %x, 2
  %m = trunc i8 %l to i2
  %o = lshr i8 %y, 2
  %r = trunc i8 %o to i2
  %t1 = icmp eq i2 %m, %r
  %t2 = and i1 %k, %t1
  ret i1 %t2
}

define i1 @up_to_a_bound(i4 %x, i4 range(i4 0, -8) %n) {
  %a = icmp sgt i4 %x, -1
  %e = icmp sle i4 %x, %n
  %k = and i1 %a, %e
  ret i1 %k
}

define i1 @below_a_wide_bound(i4 %x, i8 range(i8 0, -128) %n) {
  %a = icmp sgt i4 %x, -1
  %e = sext i4 %x to i8
  %k = icmp slt i8 %e, %n
  %l = and i1 %a, %k
  ret i1 %l
}

define i1 @fits_and_not_negative(i8 %x) {
  %a = icmp sgt i8 %x, -1
  %e = add i8 %x, 8
  %k = icmp ult i8 %e, 16
  %l = and i1 %a, %k
  ret i1 %l
}

define i1 @low_half_then_high(i7 %x) {
  %a = trunc i7 %x to i3
  %e = icmp eq i3 %a, 2
  %k = and i7 %x, 56
  %l = icmp eq i7 %k, 16
  %m = and i1 %e, %l
  ret i1 %m
}

define i1 @high_half_then_low(i7 %x) {
  %a = and i7 %x, 56
  %e = icmp eq i7 %a, 16
  %k = trunc i7 %x to i3
  %l = icmp eq i3 %k, 2
  %m = and i1 %e, %l
  ret i1 %m
}

define i1 @signs_differ(i4 %x, i4 %y) {
  %a = icmp slt i4 %x, 0
  %e = icmp slt i4 %y, 0
  %k = xor i1 %a, %e
  ret i1 %k
}

define i1 @of_pair.1(i4 %x, i4 %y) {
  %a = icmp slt i4 %x, %y
  %b = icmp eq i4 %x, %y
  %c = select i1 %a, i1 true, i1 %b
  ret i1 %c
}

define i1 @of_pair.2(i4 %x, i4 %y) {
  %a = icmp uge i4 %x, %y
  %b = icmp uge i4 %y, %x
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @one_way.1(i4 %x, i4 %y) {
  %a = icmp ne i4 %x, 0
  %b = icmp uge i4 %y, %x
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @one_way.2(i4 %x, i4 %y) {
  %a = icmp ne i4 %x, -1
  %b = add i4 %x, 1
  %c = icmp uge i4 %y, %b
  %d = and i1 %a, %c
  ret i1 %d
}

define i1 @one_way.3(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, 0
  %b = icmp ne i4 %y, %x
  %c = and i1 %a, %b
  ret i1 %c
}

define i1 @one_way.4(i4 %x) {
  %a = icmp ne i4 %x, 0
  %b = call i4 @llvm.ctpop(i4 %x)
  %c = icmp sle i4 %b, 1
  %d = and i1 %a, %c
  ret i1 %d
}

define i1 @one_way.5(i4 %x) {
  %a = icmp ult i4 %x, 4
  %b = and i4 %x, 3
  %c = icmp ne i4 %b, 3
  %d = select i1 %a, i1 %c, i1 false
  ret i1 %d
}

define i1 @one_way.6(i4 %x) {
  %a = icmp ne i4 %x, 0
  %b = call i4 @llvm.ctpop(i4 %x)
  %c = icmp ne i4 %b, 1
  %d = select i1 %a, i1 %c, i1 false
  ret i1 %d
}

define i1 @one_way.7(i4 %x, i4 range(i4 1, 0) %y) {
  %a = add i4 %x, %y
  %b = icmp ne i4 %a, 0
  %c = icmp ult i4 %a, %x
  %d = and i1 %b, %c
  ret i1 %d
}

define i1 @one_way.8(i4 range(i4 1, 0) %x, i4 %y) {
  %a = add i4 %x, %y
  %b = icmp ne i4 %a, 0
  %c = icmp ult i4 %a, %x
  %d = select i1 %b, i1 %c, i1 false
  ret i1 %d
}

define i1 @one_way.9(i4 %x, i4 %y) {
  %a = icmp ne i4 %x, 0
  %b = shl i4 1, %y
  %c = icmp ne i4 %x, %b
  %d = and i1 %a, %c
  ret i1 %d
}

define i1 @of_zero_tests.1(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, 0
  %b = icmp eq i4 %y, 0
  %c = and i1 %a, %b
  ret i1 %c
}

define i1 @of_zero_tests.2(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, -1
  %b = icmp eq i4 %y, -1
  %c = and i1 %a, %b
  ret i1 %c
}

define i1 @of_zero_tests.3(i32 noundef %x, i32 %y) {
  %a = shl nuw i32 1, %x
  %b = and i32 1686702304, %a
  %c = icmp sgt i32 %b, 0
  call void (...) @use(i1 %c)
  %d = shl nsw i32 1, %y
  %e = and i32 1686702304, %d
  %f = icmp sgt i32 %e, 0
  %g = select i1 %c, i1 %f, i1 false
  ret i1 %g
}

define i1 @of_zero_tests.4(i8 %x, i8 %y) {
  %a = icmp ult i8 %x, 2
  %b = icmp ult i8 %y, 2
  %c = and i1 %a, %b
  ret i1 %c
}

define i1 @exclusive.1(i4 %x, i4 %y) {
  %a = icmp ult i4 %x, %y
  %b = icmp eq i4 %x, %y
  %c = xor i1 %a, %b
  ret i1 %c
}

define i1 @exclusive.2(i4 %x) {
  %a = icmp ne i4 %x, 0
  %b = icmp ule i4 %x, 4
  %c = xor i1 %a, %b
  ret i1 %c
}

define i1 @as_select.1(i1 %x, i1 %y, i1 %z) {
  %a = select i1 %x, i1 %y, i1 false
  %b = xor i1 %x, true
  %c = select i1 %b, i1 %z, i1 false
  %d = or i1 %a, %c
  ret i1 %d
}

define i1 @as_select.2(i1 %x, i1 %y, i1 %z) {
  %a = xor i1 %x, true
  %b = and i1 %a, %y
  %c = select i1 %x, i1 %z, i1 false
  %d = or i1 %b, %c
  ret i1 %d
}

define i1 @one_way.10(i8 %x, i8 noundef range(i8 0, -128) %y) {
  %a = icmp ule i8 %x, 127
  call void (...) @use(i1 %a)
  %b = icmp slt i8 %x, %y
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}
