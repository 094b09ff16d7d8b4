; SHAPE: inst @ op:URem_SRem(_, _)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i8 @multiple_of_divisor(i8 %x) {
  %a = mul nuw i8 %x, 6
  %e = mul i8 %x, 3
  %k = urem i8 %a, %e
  ret i8 %k
}

define i8 @multiples_leave_a_rest(i8 %x) {
  %a = mul nsw i8 %x, 7
  %e = mul nsw i8 %x, 3
  %k = srem i8 %a, %e
  ret i8 %k
}

define i8 @smaller_multiple(i8 %x) {
  %a = mul i8 %x, 3
  %e = mul nuw i8 %x, 5
  %k = urem i8 %a, %e
  ret i8 %k
}

define i4 @visit.1(i4 %x) {
  %a = urem i4 1, %x
  ret i4 %a
}

define i4 @visit.2(i4 %x) {
  %a = urem i4 %x, -1
  ret i4 %a
}

define i4 @visit.3(i4 %x, i1 %y) {
  %a = sext i1 %y to i4
  %b = urem i4 %x, %a
  ret i4 %b
}

define i4 @visit.4(i4 %x) {
  %a = srem i4 %x, -3
  ret i4 %a
}

define i4 @visit.5(i4 %x, i4 %y) {
  %a = sub nsw i4 0, %x
  %b = srem i4 %a, %y
  ret i4 %b
}

define i4 @visit.6(i4 range(i4 0, -8) %x, i4 range(i4 0, -8) %y) {
  %a = srem i4 %x, %y
  ret i4 %a
}

define i16 @visit.7(i16 range(i16 0, 4) %x, i16 noundef range(i16 -32768, 0) %y) {
  %a = add nsw i16 %x, 1
  call void (...) @use(i16 %a)
  %b = urem i16 %a, %y
  ret i16 %b
}

define i16 @visit.8(i1 %x) {
  %a = select i1 %x, i16 12, i16 6912
  call void (...) @use(i16 %a)
  %b = srem i16 15, %a
  ret i16 %b
}
