; SHAPE(of_variables): op:logical(p:equality(x & m, first), p(x & n, second))
; SHAPE(of_constants): op:logical(p:equality(x & C1, C2), q:equality(x & C3, C4))
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @hidden_test_decides(i4 %x) {
  %a = and i4 %x, 3
  %e = icmp ne i4 %a, 1
  %k = and i4 %x, 7
  %l = icmp eq i4 %k, 2
  %m = select i1 %e, i1 %l, i1 false
  ret i1 %m
}

define i1 @hidden_test_with_flags(i4 %x) {
  %a = and i4 %x, 6
  %e = icmp ne i4 %a, 2
  %k = icmp samesign ult i4 %x, 2
  %l = select i1 %e, i1 %k, i1 false
  ret i1 %l
}

define i1 @neither_equal(i4 %x) {
  %a = and i4 %x, 7
  %e = icmp ne i4 %a, 5
  %k = and i4 %x, 3
  %l = icmp ne i4 %k, 1
  %m = and i1 %e, %l
  ret i1 %m
}

define i1 @of_variables.1(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = icmp ne i4 %a, 0
  %c = and i4 %x, %z
  %d = icmp ne i4 %c, 0
  %e = or i1 %b, %d
  ret i1 %e
}

define i1 @of_variables.2(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = icmp eq i4 %a, %y
  %c = and i4 %x, %z
  %d = icmp eq i4 %c, %z
  %e = and i1 %b, %d
  ret i1 %e
}

define i1 @of_variables.3(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = icmp ne i4 %a, %x
  %c = and i4 %x, %z
  %d = icmp ne i4 %c, %x
  %e = or i1 %b, %d
  ret i1 %e
}

define i1 @of_constants.1(i8 %x) {
  %a = and i8 %x, 2
  %b = icmp ne i8 %a, 2
  %c = and i8 %x, 2
  %d = icmp eq i8 %c, 2
  %e = select i1 %b, i1 %d, i1 false
  ret i1 %e
}

define i1 @of_constants.2(i8 %x) {
  %a = and i8 %x, 3
  %b = icmp ne i8 %a, 1
  %c = and i8 %x, 1
  %d = icmp ne i8 %c, 1
  %e = and i1 %b, %d
  ret i1 %e
}

define <2 x i1> @of_constants.3(<2 x i4> %x) {
  %a = and <2 x i4> %x, splat (i4 1)
  %b = icmp ne <2 x i4> %a, splat (i4 1)
  %c = and <2 x i4> %x, splat (i4 3)
  %d = icmp ne <2 x i4> %c, splat (i4 2)
  %e = and <2 x i1> %b, %d
  ret <2 x i1> %e
}

define i1 @of_constants.4(i4 noundef %x) {
  %a = and i4 %x, 1
  %b = icmp ne i4 %a, 0
  %c = and i4 %x, 7
  %d = icmp eq i4 %c, 1
  %e = select i1 %b, i1 %d, i1 false
  ret i1 %e
}

define i1 @of_constants.5(i8 %x) {
  %a = and i8 %x, 7
  %b = icmp ne i8 %a, 7
  %c = and i8 %x, 127
  %d = icmp eq i8 %c, 7
  %e = and i1 %b, %d
  ret i1 %e
}
