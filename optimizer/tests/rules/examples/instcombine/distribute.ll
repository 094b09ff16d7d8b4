; SHAPE(factor): inst @ top:binary(op:binary(x, _), op(x, _))
; SHAPE(factor): inst @ top:binary(op:binary(x, _), x)
; SHAPE(factor): inst @ top:binary(x, op:binary(x, _))
; SHAPE(shifts): top:logic(plain, masked)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i8 @shifts.1(i8 noundef %x, i8 %y, i8 noundef range(i8 0, -128) %z) {
  %a = shl nuw nsw i8 %x, %y
  %b = shl nuw i8 %z, %y
  %c = xor i8 %b, 7
  %d = xor i8 %a, %c
  ret i8 %d
}

define i8 @factor.1(i8 noundef range(i8 1, 0) %x, i8 %y) {
  %a = or i8 %x, -3
  %b = or disjoint i8 %x, %y
  call void (...) @use(i8 %b)
  %c = and i8 %a, %b
  ret i8 %c
}

define i8 @factor.2(i8 %x, i8 range(i8 -128, 0) %y) {
  %a = mul i8 %x, %y
  %b = add nuw nsw i8 %x, %a
  ret i8 %b
}

define i4 @factor.3(i4 %x, i4 range(i4 0, 4) %y) {
  %a = mul i4 %x, %y
  %b = add nuw i4 %a, %x
  ret i4 %b
}
