; SHAPE: Select(Eq(x, K), _, op:binary(x, y))
; SHAPE: Select(Eq(x, K), y, op:binary(a @ x, b @ y))
; SHAPE: Select(Eq(x, y), K, op:binary(x, y))
; SHAPE: Select(Eq(x, y), x, op:binary(x, y))
; SHAPE: Select(Eq(x, K), y, op:binary(y, x))
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @absorbs_on_the_left(i4 %x) {
  %a = icmp eq i4 %x, 0
  %e = add i4 %x, 3
  %k = mul i4 %x, %e
  %l = select i1 %a, i4 0, i4 %k
  ret i4 %l
}

define i4 @absorbs_on_the_right(i4 %x) {
  %a = icmp eq i4 %x, 0
  %e = add i4 %x, 3
  %k = mul i4 %e, %x
  %l = select i1 %a, i4 0, i4 %k
  ret i4 %l
}

define i4 @exactly.1(i4 noundef %x) {
  %a = icmp eq i4 %x, 0
  %b = sub nsw i4 0, %x
  %c = select i1 %a, i4 0, i4 %b
  ret i4 %c
}

define i4 @exactly.2(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  %b = or i4 %x, %y
  %c = select i1 %a, i4 %x, i4 %b
  ret i4 %c
}

define i4 @exactly.3(i4 %x, i4 %y) {
  %a = shl i4 %y, 1
  call void (...) @use(i4 %a)
  %b = icmp eq i4 %x, %a
  %c = xor i4 %x, %a
  %d = select i1 %b, i4 0, i4 %c
  ret i4 %d
}

define i4 @exactly.4(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, 0
  %b = add i4 %x, %y
  %c = select i1 %a, i4 %y, i4 %b
  ret i4 %c
}
