; SHAPE: inst @ (_ | _)
; SHAPE(blend_condition): (mask & _) | (other & _)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @nand_or_xor(i4 %x, i4 %z, i4 %y) {
  %a = and i4 %x, %z
  %e = xor i4 %a, -1
  %k = xor i4 %x, %y
  %l = or i4 %e, %k
  ret i4 %l
}

define i4 @common_mask(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %e = and i4 %x, %z
  %k = or i4 %a, %e
  ret i4 %k
}

define i4 @into_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 6
  %e = or i4 %a, 3
  ret i4 %e
}

define i16 @byte_swap(i16 %x) {
  %a = and i16 %x, 255
  %e = shl i16 %a, 8
  %k = lshr i16 %x, 8
  %l = or i16 %e, %k
  ret i16 %l
}

define i4 @bit_reversal(i4 %x) {
  %a = shl i4 %x, 3
  %e = and i4 %x, 2
  %k = shl i4 %e, 1
  %l = or i4 %a, %k
  %m = and i4 %x, 4
  %o = lshr i4 %m, 1
  %r = or i4 %l, %o
  %t1 = lshr i4 %x, 3
  %t2 = or i4 %r, %t1
  ret i4 %t2
}

define i4 @disjoint_differences(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 %x, %y
  %e = sub i4 %z, %x
  %k = or disjoint i4 %a, %e
  ret i4 %k
}

define i4 @select_and_its_condition(i1 %b, i4 %x, i4 %y) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = zext i1 %b to i4
  %k = or i4 %a, %e
  ret i4 %k
}

define i8 @high_bits_extended(i8 %x, i8 %n) {
  %a = sub i8 8, %n
  %e = lshr i8 %x, %a
  %k = icmp slt i8 %x, 0
  %l = shl i8 -1, %n
  %m = select i1 %k, i8 %l, i8 0
  %o = or i8 %e, %m
  ret i8 %o
}

define i4 @not_sinks(i1 %b, i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = xor i1 %b, true
  %e = icmp eq i4 %x, %y
  %k = or i1 %a, %e
  %l = select i1 %k, i4 %z, i4 %w
  ret i4 %l
}

define i8 @two_fields(i8 %x) {
  %a = or i8 %x, 1
  call void (...) @use(i8 %a)
  %e = and i8 %a, 3
  %k = or i8 %x, 4
  call void (...) @use(i8 %k)
  %l = and i8 %k, 12
  %m = or i8 %e, %l
  ret i8 %m
}

define i8 @blend_of_narrow_lanes(<2 x i1> %b, i8 %x, i8 %y) {
  %a = sext <2 x i1> %b to <2 x i4>
  %e = bitcast <2 x i4> %a to i8
  %k = and i8 %e, %x
  %l = xor i8 %e, -1
  %m = and i8 %l, %y
  %o = or i8 %k, %m
  ret i8 %o
}

define <2 x i4> @constant_blend(<2 x i4> %u, <2 x i4> %v) {
  %a = and <2 x i4> %u, <i4 -1, i4 0>
  %e = and <2 x i4> %v, <i4 0, i4 -1>
  %k = or <2 x i4> %a, %e
  ret <2 x i4> %k
}

define i4 @and_or_xor(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  call void (...) @use(i4 %a)
  %e = xor i4 %x, %y
  call void (...) @use(i4 %e)
  %k = or i4 %a, %e
  ret i4 %k
}

define i1 @opposite_pairs(i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = icmp eq i4 %x, %y
  %e = icmp ult i4 %z, %w
  %k = and i1 %a, %e
  %l = icmp ne i4 %x, %y
  %m = icmp uge i4 %z, %w
  %o = and i1 %l, %m
  %r = or i1 %k, %o
  ret i1 %r
}

define i4 @not_or_xor(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %e = xor i4 %x, %y
  %k = or i4 %a, %e
  ret i4 %k
}

define i4 @not_or_other_or_xor(i4 %x, i4 %z, i4 %y) {
  %a = xor i4 %x, -1
  %e = or i4 %a, %z
  %k = xor i4 %x, %y
  %l = or i4 %e, %k
  ret i4 %l
}

define i4 @visit.1(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = or i4 %x, %y
  %c = xor i4 %b, -1
  %d = or i4 %a, %c
  ret i4 %d
}

define i4 @visit.2(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = or i4 %x, %y
  %c = xor i4 %b, -1
  %d = or i4 %a, %c
  ret i4 %d
}

define i4 @visit.3(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = xor i4 %x, -1
  %d = and i4 %c, %y
  %e = or i4 %b, %d
  ret i4 %e
}

define i4 @visit.4(i4 %x, i2 range(i2 0, -2) %y) {
  %a = xor i4 %x, -1
  %b = zext i2 %y to i4
  call void (...) @use(i4 %b)
  %c = and i4 %a, %b
  call void (...) @use(i4 %c)
  %d = xor i4 %b, -1
  call void (...) @use(i4 %d)
  %e = and i4 %x, %d
  %f = or disjoint i4 %c, %e
  ret i4 %f
}

define i4 @visit.5(i4 %x, i4 range(i4 0, -8) %y) {
  %a = xor i4 %x, -8
  %b = or i4 %a, %y
  ret i4 %b
}

define i4 @visit.6(i4 %x) {
  %a = mul i4 %x, -4
  %b = or disjoint i4 %a, %x
  ret i4 %b
}

define i4 @visit.7(i1 %x, i4 %y) {
  %a = sext i1 %x to i4
  %b = or i4 %a, %y
  ret i4 %b
}

define i4 @visit.8(i4 %x, i4 %y) {
  %a = or i4 %x, 5
  %b = or i4 %a, %y
  ret i4 %b
}

define i4 @visit.9(i4 noundef %x, i4 %y) {
  %a = sub nsw i4 %x, %y
  call void (...) @use(i4 %a)
  %b = ashr i4 %a, 3
  %c = or i4 %b, %y
  ret i4 %c
}

define i8 @of_masks.1(i8 %x, i8 noundef %y) {
  %a = or i8 %x, %y
  %b = and i8 %a, -128
  %c = and i8 %y, 127
  %d = or disjoint i8 %b, %c
  ret i8 %d
}

define i4 @of_masks.2(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = and i4 %a, 7
  %c = and i4 %y, -8
  %d = or i4 %b, %c
  ret i4 %d
}

define i1 @of_masks.3(i1 %x, i1 %y, i1 %z) {
  %a = and i1 %x, %y
  %b = or i1 %x, %z
  %c = xor i1 %b, true
  %d = or i1 %a, %c
  ret i1 %d
}

define i1 @blend_condition.1(i1 noundef %x, i1 %y, i1 %z) {
  %a = and i1 %x, %y
  %b = xor i1 %x, true
  %c = and i1 %b, %z
  call void (...) @use(i1 %c)
  %d = or i1 %a, %c
  ret i1 %d
}

define i4 @identities.1(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %x, %y
  %b = xor i4 %y, %z
  %c = xor i4 %b, %x
  %d = or i4 %a, %c
  ret i4 %d
}

define i4 @identities.2(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = xor i4 %a, %x
  %c = xor i4 %a, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @identities.3(i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = and i4 %x, %y
  %b = and i4 %x, %z
  %c = or i4 %b, %w
  %d = or i4 %a, %c
  ret i4 %d
}

define i4 @identities.4(i4 %x, i4 %y, i4 %z, i4 %w) {
  %a = and i4 %x, %y
  %b = and i4 %x, %w
  %c = or i4 %z, %b
  %d = or i4 %a, %c
  ret i4 %d
}

define i4 @identities.5(i4 %x) {
  %a = shl i4 1, %x
  %b = add i4 %a, -1
  %c = or i4 %a, %b
  ret i4 %c
}

define i32 @identities.6(i32 noundef %x, i32 noundef %y) {
  %a = shl nsw i32 %x, %y
  %b = sub i32 -33554432, %y
  call void (...) @use(i32 %b)
  %c = lshr i32 -33554432, %b
  %d = or i32 %a, %c
  ret i32 %d
}

define i4 @identities.7(i4 %x, i4 noundef %y, i4 %z) {
  %a = sub i4 -4, %y
  %b = shl i4 %x, %a
  %c = lshr i4 %z, %y
  %d = or i4 %b, %c
  ret i4 %d
}

define i4 @identities.8(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = or i4 %x, %a
  ret i4 %b
}

define i4 @identities.9(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = or i4 %a, %x
  ret i4 %b
}

define i4 @identities.10(i4 %x, i4 %y, i4 %z) {
  %a = or i4 %x, %y
  %b = xor i4 %x, %z
  %c = or i4 %a, %b
  ret i4 %c
}

define i4 @identities.11(i4 %x, i4 %y) {
  %a = xor i4 %x, %y
  %b = xor i4 %a, -1
  %c = or i4 %b, %x
  ret i4 %c
}

define i4 @identities.12(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  call void (...) @use(i4 %a)
  %b = xor i4 %a, %y
  %c = or i4 %b, %x
  ret i4 %c
}

define i4 @identities.13(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = xor i4 %a, %z
  %c = or i4 %b, %y
  ret i4 %c
}

define i4 @of_masks.4(i4 noundef range(i4 0, 2) %x, i4 noundef %y) {
  %a = or i4 %x, %y
  call void (...) @use(i4 %a)
  %b = and i4 %a, -7
  call void (...) @use(i4 %b)
  %c = and i4 %y, 4
  call void (...) @use(i4 %c)
  %d = or disjoint i4 %b, %c
  ret i4 %d
}
