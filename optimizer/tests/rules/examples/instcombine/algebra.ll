; SHAPE(regroup): inst
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @left_pair_simplifies(i4 %y, i4 %x, i4 %z) {
  %a = xor i4 %y, %x
  call void (...) @use(i4 %a)
  %e = xor i4 %x, %z
  call void (...) @use(i4 %e)
  %k = xor i4 %x, %e
  %l = mul i4 %x, %z
  call void (...) @use(i4 %l)
  %m = mul i4 %y, %l
  %o = sub i4 0, %x
  call void (...) @use(i4 %o)
  %r = add i4 %x, %y
  call void (...) @use(i4 %r)
  %t1 = add i4 %o, %r
  %t2 = sub i4 %x, %y
  call void (...) @use(i4 %t2)
  %t3 = add i4 %y, %z
  call void (...) @use(i4 %t3)
  %t4 = add i4 %t2, %t3
  ret i4 %t4
}

define i4 @outer_pair_simplifies(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 %x, %y
  %e = add i4 %a, %z
  call void (...) @use(i4 %e)
  %k = add i4 %e, %y
  ret i4 %k
}

define i4 @outer_pair_on_the_right(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 %x, %y
  call void (...) @use(i4 %a)
  %e = add i4 %z, %y
  call void (...) @use(i4 %e)
  %k = add i4 %a, %e
  ret i4 %k
}

define i4 @regroup.1(i4 %x) {
  %a = mul i4 7, %x
  %b = mul i4 %a, -8
  ret i4 %b
}

define i4 @regroup.2(i2 %x) {
  %a = add i2 %x, -2
  %b = zext i2 %a to i4
  %c = add i4 %b, -8
  ret i4 %c
}

define i4 @regroup.3(i4 %x, i4 %y) {
  %a = add nuw i4 %x, 2
  %b = add nuw i4 %y, 2
  %c = add nuw i4 %a, %b
  ret i4 %c
}
