; SHAPE(visit): inst @ op:shift(_, _)
; SHAPE(by_constant): op:shift(value, n @ C5)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @of_phis(i4 %x, i1 %c, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 3, %entry ], [ %x, %then ]
  %e = phi i4 [ 1, %entry ], [ %y, %then ]
  %k = shl i4 %a, %e
  ret i4 %k
}

define i4 @amount_is_a_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 1
  %e = shl i4 3, %a
  ret i4 %e
}

define i4 @negative_offset(i4 %n) {
  %a = add i4 %n, -1
  %e = shl nuw i4 4, %a
  ret i4 %e
}

define i4 @into_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 3
  %e = shl i4 %a, 1
  ret i4 %e
}

define i8 @visit.1(i4 %x) {
  %a = sext i4 %x to i8
  %b = lshr i8 102, %a
  ret i8 %b
}

define i4 @visit.2(i4 %x, i4 noundef %y) {
  %a = srem i4 %y, 4
  %b = shl nuw i4 %x, %a
  ret i4 %b
}

define i4 @visit.3(i4 %x, i4 %y) {
  %a = shl i4 %x, 1
  %b = add i4 %a, %y
  %c = shl i4 %b, 1
  ret i4 %c
}

define i4 @visit.4(i4 %x, i4 %y) {
  %a = shl i4 %x, 1
  %b = sub i4 %a, %y
  %c = shl i4 %b, 2
  ret i4 %c
}

define i32 @visit.5(i32 %x, i32 %y) {
  %a = shl i32 %y, 1
  %b = sub i32 %x, %a
  %c = shl i32 %b, 2
  ret i32 %c
}

define i4 @visit.6(i4 %x, i4 %y) {
  %a = or i4 %y, 3
  %b = lshr i4 %x, %a
  ret i4 %b
}

define i4 @visit.7(i4 range(i4 1, 0) %x, i4 %y) {
  %a = call i4 @llvm.ucmp(i4 %x, i4 %y)
  %b = lshr exact i4 %a, 3
  ret i4 %b
}

define i4 @by_constant.1(i1 %x, i4 %y) {
  %a = or i4 %y, 3
  %b = select i1 %x, i4 %a, i4 %y
  %c = shl i4 %b, 1
  ret i4 %c
}

define i16 @by_constant.2(i1 %x, i16 %y) {
  %a = or i16 %y, 12
  %b = select i1 %x, i16 %y, i16 %a
  %c = lshr i16 %b, 2
  ret i16 %c
}

define i16 @by_constant.3(i16 %x) {
  %a = sdiv i16 %x, 15
  %b = lshr i16 %a, 15
  ret i16 %b
}
