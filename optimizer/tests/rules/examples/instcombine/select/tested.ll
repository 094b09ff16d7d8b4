; SHAPE(of_equal): Select(Eq(x, y), equal, other)
; SHAPE(of_equal): Select(Eq(x, y @ K8), equal, other)
; SHAPE(of_equal): Select(Eq(x, y @ 0), equal, other)
; SHAPE(of_bit): Select(Eq(_ & C5, 0), clear, set)
target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i4> @difference_of_equals(<2 x i4> %u, <2 x i4> %v) {
  %a = icmp eq <2 x i4> %u, %v
  %e = sub <2 x i4> %u, %v
  %k = select <2 x i1> %a, <2 x i4> %e, <2 x i4> splat (i4 3)
  ret <2 x i4> %k
}

define i4 @known_value(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, 3
  %e = select i1 %a, i4 %x, i4 %y
  ret i4 %e
}

define i4 @substituted(i4 %x, i4 %y, i4 %z) {
  %a = icmp eq i4 %x, 3
  %e = mul i4 %x, %y
  %k = select i1 %a, i4 %e, i4 %z
  ret i4 %k
}

define i4 @same_but_for_flags(i4 %x) {
  %a = icmp eq i4 %x, 7
  %e = add nsw i4 %x, 1
  %k = select i1 %a, i4 -8, i4 %e
  ret i4 %k
}

define i4 @both_zero(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %e = icmp eq i4 %a, 0
  %k = and i4 %x, %y
  %l = xor i4 %x, %y
  %m = select i1 %e, i4 %k, i4 %l
  ret i4 %m
}

define i4 @count_of_zero(i4 %x) {
  %a = icmp eq i4 %x, 0
  %e = call i4 @llvm.cttz(i4 %x, i1 true)
  %k = select i1 %a, i4 4, i4 %e
  ret i4 %k
}

define i4 @of_equal.1(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, 0
  %b = and i4 %x, %y
  %c = select i1 %a, i4 0, i4 %b
  ret i4 %c
}

define i4 @of_bit.1(i4 %x) {
  %a = and i4 %x, -8
  %b = icmp eq i4 %a, 0
  %c = select i1 %b, i4 -8, i4 0
  ret i4 %c
}

define i4 @of_bit.2(i4 %x) {
  %a = and i4 %x, 2
  %b = icmp eq i4 %a, 0
  %c = select i1 %b, i4 3, i4 1
  ret i4 %c
}

define i4 @of_bit.3(i4 %x, i4 %y) {
  %a = and i4 %x, 4
  %b = icmp eq i4 %a, 0
  %c = lshr i4 %y, 1
  %d = select i1 %b, i4 %y, i4 %c
  ret i4 %d
}

define i4 @of_bit.4(i4 %x, i4 %y) {
  %a = and i4 %x, 1
  %b = icmp eq i4 %a, 0
  %c = lshr exact i4 %y, 1
  %d = select i1 %b, i4 %c, i4 %y
  ret i4 %d
}

define i8 @of_equal.2(i8 %x, i8 %y, i8 noundef %z) {
  %a = icmp eq i8 %x, 0
  %b = add nuw i8 %y, %x
  call void (...) @use(i8 %b)
  %c = select i1 %a, i8 %b, i8 %z
  ret i8 %c
}
