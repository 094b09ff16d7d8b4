; SHAPE: Trunc(value)
; SHAPE(funnel_amount): Trunc((x @ ZExt(_) << amount) | LShr(x, rest))
target datalayout = "n8:16:32:64"

declare void @use(...)

define i8 @whole_expression(i8 %x, i8 %y) {
  %a = zext i8 %x to i16
  %e = zext i8 %y to i16
  %k = mul i16 %e, 3
  %l = add i16 %a, %k
  %m = trunc i16 %l to i8
  ret i8 %m
}

define i4 @lane(<2 x i4> %u) {
  %a = bitcast <2 x i4> %u to i8
  %e = trunc i8 %a to i4
  ret i4 %e
}

define i8 @narrow_rotation(i8 %x, i16 %n) {
  %a = zext i8 %x to i16
  %e = shl i16 %a, %n
  %k = sub i16 8, %n
  %l = lshr i16 %a, %k
  %m = or i16 %e, %l
  %o = trunc i16 %m to i8
  ret i8 %o
}

define i8 @masked_rotation(i8 %x, i16 %n) {
  %a = zext i8 %x to i16
  %e = and i16 %n, 7
  %k = shl i16 %a, %e
  %l = sub i16 0, %n
  %m = and i16 %l, 7
  %o = lshr i16 %a, %m
  %r = or i16 %k, %o
  %t1 = trunc i16 %r to i8
  ret i8 %t1
}

define i4 @visit.1(i4 %x) {
  %a = sext i4 %x to i8
  %b = lshr i8 %a, 2
  %c = trunc i8 %b to i4
  ret i4 %c
}

define i16 @visit.2(half %x) {
  %a = fptoui half %x to i32
  %b = trunc nsw i32 %a to i16
  ret i16 %b
}

define i16 @visit.3(i64 noundef %x) {
  %a = shl nuw i64 %x, 1
  %b = trunc i64 %a to i16
  ret i16 %b
}

define i4 @visit.4(i4 %x) {
  %a = zext i4 %x to i8
  %b = call i8 @llvm.ctlz(i8 %a, i1 true)
  %c = trunc i8 %b to i4
  ret i4 %c
}

define i1 @to_bool.1(i4 noundef %x) {
  %a = shl nsw i4 3, %x
  %b = trunc nuw i4 %a to i1
  ret i1 %b
}

define i1 @to_bool.2(i8 range(i8 -1, 1) %x) {
  %a = lshr i8 1, %x
  %b = trunc nuw i8 %a to i1
  ret i1 %b
}

define <2 x i1> @to_bool.3(<2 x i32> noundef %x) {
  %a = lshr <2 x i32> %x, splat (i32 21)
  %b = trunc nsw <2 x i32> %a to <2 x i1>
  ret <2 x i1> %b
}

define <2 x i1> @to_bool.4(<2 x i4> %x) {
  %a = lshr <2 x i4> %x, splat (i4 3)
  call void (...) @use(<2 x i4> %a)
  %b = or disjoint <2 x i4> %a, %x
  %c = trunc <2 x i4> %b to <2 x i1>
  ret <2 x i1> %c
}

define i1 @to_bool.5(i1 %x, i8 noundef %y) {
  %a = select i1 %x, i8 -4, i8 1
  %b = xor i8 %a, %y
  call void (...) @use(i8 %b)
  %c = trunc nuw i8 %b to i1
  ret i1 %c
}

define <2 x i16> @of_operation.1(<2 x i32> %x) {
  %a = sub <2 x i32> splat (i32 0), %x
  %b = trunc nuw <2 x i32> %a to <2 x i16>
  ret <2 x i16> %b
}

define i8 @of_operation.2(i16 %x) {
  %a = or i16 %x, -697
  %b = trunc i16 %a to i8
  ret i8 %b
}

define i8 @of_operation.3(i8 %x, i16 %y) {
  %a = sext i8 %x to i16
  %b = sub i16 %a, %y
  %c = trunc i16 %b to i8
  ret i8 %c
}

define i8 @of_operation.4(i16 %x, i8 %y) {
  %a = add nsw i8 %y, -67
  %b = zext nneg i8 %a to i16
  %c = sub nuw i16 %x, %b
  %d = trunc i16 %c to i8
  ret i8 %d
}

define i8 @of_operation.5(i32 %x) {
  %a = trunc i32 %x to i16
  %b = lshr i16 %a, 2
  %c = trunc nuw i16 %b to i8
  ret i8 %c
}

define i8 @funnel_amount.1(i4 noundef %x, i8 noundef range(i8 0, 32) %y) {
  %a = zext nneg i4 %x to i16
  call void (...) @use(i16 %a)
  %b = and i8 %y, 7
  %c = zext nneg i8 %b to i16
  %d = shl nsw i16 %a, %c
  %e = sub nsw i8 0, %y
  %f = and i8 %e, 7
  call void (...) @use(i8 %f)
  %g = zext i8 %f to i16
  call void (...) @use(i16 %g)
  %h = lshr i16 %a, %g
  %i = or i16 %d, %h
  %j = trunc nuw i16 %i to i8
  ret i8 %j
}
