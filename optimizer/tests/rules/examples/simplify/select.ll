; SHAPE: Select(test, a, b)
; SHAPE(on_icmp): Select(Eq(x, y), equal, unequal)
; SHAPE(on_bit_test): Select(Eq(v & C5, 0), clear, set)
target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i4> @lanes_merge(i1 %b) {
  %a = select i1 %b, <2 x i4> <i4 1, i4 poison>, <2 x i4> <i4 poison, i4 2>
  ret <2 x i4> %a
}

define half @equal_floats(half %f) {
  %a = fcmp oeq half %f, 2.0
  %e = select i1 %a, half %f, half 2.0
  ret half %e
}

define i1 @and_is_implied(i4 %x) {
  %a = icmp ult i4 %x, 3
  %e = icmp ult i4 %x, 5
  %k = select i1 %a, i1 %e, i1 false
  ret i1 %k
}

define i1 @or_is_implied(i4 %x) {
  %a = icmp ult i4 %x, 5
  %e = icmp ult i4 %x, 3
  %k = select i1 %a, i1 true, i1 %e
  ret i1 %k
}

define i4 @select.1(i4 %x, i4 %y) {
  %a = select i1 true, i4 %x, i4 %y
  ret i4 %a
}

define i4 @select.2(i4 %x, i4 %y) {
  %a = select i1 false, i4 %x, i4 %y
  ret i4 %a
}

define i1 @booleans.1(i1 noundef %x) {
  %a = select i1 %x, i1 true, i1 false
  ret i1 %a
}

define i1 @booleans.2(i1 %x) {
  %a = select i1 %x, i1 %x, i1 false
  ret i1 %a
}

define i1 @booleans.3(i1 noundef %x) {
  %a = select i1 %x, i1 true, i1 %x
  ret i1 %a
}

define i1 @booleans.4(i1 %x) {
  %a = select i1 %x, i1 %x, i1 true
  ret i1 %a
}

define i1 @booleans.5(i1 %x) {
  %a = select i1 %x, i1 false, i1 %x
  ret i1 %a
}

define i1 @booleans.6(i1 %x, i1 noundef %y) {
  %a = and i1 %x, %y
  call void (...) @use(i1 %a)
  %b = select i1 %a, i1 %x, i1 %y
  ret i1 %b
}

define i1 @booleans.7(i1 %x, i1 noundef %y) {
  %a = or disjoint i1 %x, %y
  %b = xor i1 %a, true
  %c = select i1 %b, i1 %x, i1 false
  ret i1 %c
}

define i1 @booleans.8(i1 %x, i1 %y) {
  %a = select i1 %x, i1 true, i1 %y
  %b = xor i1 %a, true
  %c = select i1 %x, i1 %b, i1 false
  ret i1 %c
}

define i1 @booleans.9(i1 %x, i1 %y) {
  %a = select i1 %x, i1 true, i1 %y
  call void (...) @use(i1 %a)
  %b = select i1 %a, i1 %x, i1 false
  ret i1 %b
}

define i1 @booleans.10(i1 %x, i1 %y) {
  %a = or i1 %x, %y
  %b = select i1 %x, i1 %a, i1 false
  ret i1 %b
}

define i1 @booleans.11(i1 %x, i1 %y) {
  %a = or i1 %x, %y
  %b = xor i1 %y, true
  %c = or i1 %x, %b
  %d = select i1 %a, i1 %c, i1 false
  ret i1 %d
}

define i1 @booleans.12(i1 %x, i1 %y) {
  %a = xor i1 %y, true
  %b = select i1 %x, i1 true, i1 %a
  %c = select i1 %x, i1 true, i1 %y
  %d = select i1 %b, i1 %c, i1 false
  ret i1 %d
}

define i1 @booleans.13(i1 %x, i1 %y) {
  %a = and i1 %x, %y
  %b = xor i1 %a, true
  %c = select i1 %b, i1 true, i1 %x
  ret i1 %c
}

define i1 @booleans.14(i1 %x, i1 %y) {
  %a = select i1 %x, i1 %y, i1 false
  %b = xor i1 %a, true
  %c = select i1 %x, i1 true, i1 %b
  ret i1 %c
}

define i1 @booleans.15(i1 noundef %x, i1 %y) {
  %a = select i1 %x, i1 %y, i1 false
  call void (...) @use(i1 %a)
  %b = select i1 %a, i1 true, i1 %x
  ret i1 %b
}

define i1 @booleans.16(i1 %x, i1 %y) {
  %a = select i1 %x, i1 %y, i1 false
  %b = select i1 %x, i1 true, i1 %a
  ret i1 %b
}

define i4 @on_icmp.1(i4 %x, i4 %y, i4 %z) {
  %a = icmp eq i4 %x, 0
  %b = call i4 @llvm.fshl(i4 %y, i4 %z, i4 %x)
  %c = select i1 %a, i4 %b, i4 %y
  ret i4 %c
}

define i4 @on_icmp.2(i4 %x, i4 %y, i4 %z) {
  %a = icmp eq i4 %x, 0
  %b = call i4 @llvm.fshr(i4 %y, i4 %z, i4 %x)
  %c = select i1 %a, i4 %b, i4 %z
  ret i4 %c
}

define i4 @on_icmp.3(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, 0
  %b = call i4 @llvm.fshl(i4 %y, i4 %y, i4 %x)
  %c = select i1 %a, i4 %y, i4 %b
  ret i4 %c
}

define i4 @on_icmp.4(i4 %x) {
  %a = icmp eq i4 %x, 0
  %b = call i4 @llvm.abs(i4 %x, i1 true)
  %c = call i4 @llvm.abs(i4 %x, i1 false)
  %d = sub i4 0, %c
  %e = select i1 %a, i4 %b, i4 %d
  ret i4 %e
}

define i4 @on_icmp.5(i4 %x) {
  %a = icmp eq i4 %x, 0
  %b = call i4 @llvm.abs(i4 %x, i1 true)
  %c = sub i4 0, %b
  %d = call i4 @llvm.abs(i4 %x, i1 false)
  %e = select i1 %a, i4 %c, i4 %d
  ret i4 %e
}

define i8 @on_bit_test.1(i8 %x) {
  %a = and i8 %x, 127
  %b = icmp eq i8 %a, 0
  call void (...) @use(i1 %b)
  %c = and i8 %x, -128
  %d = select i1 %b, i8 %c, i8 %x
  ret i8 %d
}

define i8 @on_bit_test.2(i8 %x) {
  %a = and i8 %x, 3
  call void (...) @use(i8 %a)
  %b = icmp eq i8 %a, 0
  call void (...) @use(i1 %b)
  %c = and i8 %x, -4
  call void (...) @use(i8 %c)
  %d = select i1 %b, i8 %x, i8 %c
  ret i8 %d
}

define i4 @on_bit_test.3(i4 %x) {
  %a = and i4 %x, 2
  %b = icmp eq i4 %a, 0
  %c = or i4 %x, 2
  %d = select i1 %b, i4 %x, i4 %c
  ret i4 %d
}

define i4 @select.3(i4 %x, i4 %y) {
  %a = select i1 poison, i4 %x, i4 %y
  ret i4 %a
}

define i4 @select.4(i4 %x, i4 %y) {
  %a = select i1 undef, i4 %x, i4 %y
  ret i4 %a
}

define i4 @select.5(i1 %x, i4 %y) {
  %a = select i1 %x, i4 poison, i4 %y
  ret i4 %a
}

define i4 @select.6(i1 %x, i4 %y) {
  %a = select i1 %x, i4 %y, i4 poison
  ret i4 %a
}

define i4 @on_bit_test.4(i4 %x) {
  %a = and i4 %x, 1
  %b = icmp eq i4 %a, 0
  %c = or i4 %x, 1
  %d = select i1 %b, i4 %c, i4 %x
  ret i4 %d
}
