; SHAPE(visit): inst
; SHAPE(lazy): op:logical(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @second_of_left_is_decided(i1 %b, i4 %x) {
  %a = icmp ugt i4 %x, 5
  %e = select i1 %b, i1 true, i1 %a
  %k = icmp ult i4 %x, 3
  %l = select i1 %e, i1 %k, i1 false
  ret i1 %l
}

define i1 @or_with_a_test(i1 %b, i4 %x, i4 %y, i1 %c) {
  %a = icmp eq i4 %x, %y
  %e = or i1 %b, %a
  %k = select i1 %e, i1 %b, i1 %c
  ret i1 %k
}

define i1 @and_with_a_test(i4 %x, i4 %y, i1 %c, i1 %b) {
  %a = icmp eq i4 %x, %y
  %e = and i1 %a, %c
  %k = select i1 %e, i1 %b, i1 %c
  ret i1 %k
}

define i1 @opposite_arms(i1 %b, i1 %c) {
  %a = xor i1 %c, true
  call void (...) @use(i1 %a)
  %e = select i1 %b, i1 %a, i1 %c
  ret i1 %e
}

define i4 @not_sinks(i1 %b, i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = xor i1 %b, true
  %e = icmp eq i4 %x, %y
  %k = select i1 %a, i1 %e, i1 false
  %l = select i1 %k, i4 %z, i4 %w
  ret i4 %l
}

define i1 @poison_is_shared(i1 %b, i4 %x, i4 %y) {
  %a = icmp ult i4 %x, %y
  %e = select i1 %b, i1 %a, i1 false
  %k = icmp slt i4 %x, %y
  %l = select i1 %e, i1 %k, i1 false
  ret i1 %l
}

define i1 @right_is_decided(i4 %x, i1 %b) {
  %a = icmp ult i4 %x, 3
  %e = icmp ugt i4 %x, 5
  %k = select i1 %e, i1 true, i1 %b
  %l = select i1 %a, i1 %k, i1 false
  ret i1 %l
}

define i1 @left_is_decided(i4 %x, i1 %b, i1 %c) {
  %a = icmp ugt i4 %x, 5
  %e = or i1 %a, %b
  %k = icmp ult i4 %x, 3
  %l = and i1 %k, %c
  %m = select i1 %e, i1 %l, i1 false
  ret i1 %m
}

define i1 @as_select(i1 %b, i1 %c, i1 %d) {
  %a = select i1 %b, i1 %c, i1 false
  %e = xor i1 %b, true
  %k = select i1 %e, i1 %d, i1 false
  %l = select i1 %a, i1 true, i1 %k
  ret i1 %l
}

define i1 @visit.1(i1 noundef %x, i1 %y) {
  %a = select i1 %x, i1 false, i1 %y
  ret i1 %a
}

define i1 @visit.2(i1 %x, i1 %y) {
  %a = select i1 %x, i1 %y, i1 true
  ret i1 %a
}

define i1 @visit.3(i1 noundef %x, i1 %y) {
  %a = xor i1 %x, true
  call void (...) @use(i1 %a)
  %b = select i1 %x, i1 %a, i1 %y
  ret i1 %b
}

define i1 @visit.4(i1 %x, i1 %y) {
  %a = xor i1 %x, true
  %b = select i1 %x, i1 %y, i1 %a
  ret i1 %b
}

define <2 x i1> @visit.5(<2 x i1> %x, <2 x i1> %y, <2 x i1> noundef %z) {
  %a = xor <2 x i1> %x, splat (i1 true)
  %b = or <2 x i1> %a, %y
  %c = select <2 x i1> %b, <2 x i1> %x, <2 x i1> %z
  ret <2 x i1> %c
}

define i1 @visit.6(i1 %x, i1 noundef %y, i1 %z) {
  %a = xor i1 %x, true
  call void (...) @use(i1 %a)
  %b = and i1 %a, %y
  %c = select i1 %b, i1 %z, i1 %y
  ret i1 %c
}

define <2 x i1> @visit.7(<2 x i1> %x, <2 x i1> %y, <2 x i1> %z) {
  %a = xor <2 x i1> %y, splat (i1 true)
  call void (...) @use(<2 x i1> %a)
  %b = and <2 x i1> %x, %a
  %c = select <2 x i1> %b, <2 x i1> %z, <2 x i1> %y
  ret <2 x i1> %c
}

define i1 @visit.8(i1 %x, i1 %y, i1 %z) {
  %a = xor i1 %y, true
  %b = or i1 %x, %a
  %c = select i1 %b, i1 %x, i1 %z
  ret i1 %c
}

define i1 @lazy.1(i1 %x, i1 %y) {
  %a = xor i1 %x, true
  %b = xor i1 %y, true
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @lazy.2(i1 %x, i1 %y, i1 %z) {
  %a = and i1 %x, %y
  %b = select i1 %x, i1 %z, i1 false
  %c = select i1 %a, i1 true, i1 %b
  ret i1 %c
}

define i1 @lazy.3(i1 %x, i1 %y, i1 %z) {
  %a = or i1 %x, %y
  %b = or i1 %z, %x
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @lazy.4(i1 %x, i1 %y, i1 %z) {
  %a = or i1 %x, %y
  %b = select i1 %y, i1 true, i1 %z
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @lazy.5(i1 %x, i1 %y, i1 %z) {
  %a = select i1 %x, i1 true, i1 %y
  %b = select i1 %z, i1 true, i1 %y
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @lazy.6(i1 %x, i1 %y, i1 %z) {
  %a = or i1 %x, %y
  %b = select i1 %z, i1 true, i1 %y
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @lazy.7(i1 %x, i1 %y) {
  %a = and i1 %x, %y
  %b = select i1 %x, i1 %a, i1 false
  ret i1 %b
}

define i1 @lazy.8(i1 %x, i1 %y) {
  %a = select i1 %x, i1 %y, i1 false
  %b = xor i1 %a, true
  %c = or i1 %x, %y
  %d = select i1 %b, i1 %c, i1 false
  ret i1 %d
}

define <2 x i1> @lazy.9(<2 x i1> noundef %x, <2 x i1> %y) {
  %a = select <2 x i1> %x, <2 x i1> splat (i1 true), <2 x i1> %y
  %b = select <2 x i1> %x, <2 x i1> %y, <2 x i1> splat (i1 false)
  %c = xor <2 x i1> %b, splat (i1 true)
  %d = select <2 x i1> %a, <2 x i1> %c, <2 x i1> splat (i1 false)
  ret <2 x i1> %d
}

define i1 @lazy.10(i1 noundef %x, i1 %y) {
  %a = select i1 %x, i1 true, i1 %y
  call void (...) @use(i1 %a)
  %b = select i1 %a, i1 true, i1 %y
  ret i1 %b
}
