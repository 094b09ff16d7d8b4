; SHAPE: inst @ (_ * _)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @of_phis(i4 %x, i1 %c, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 1, %entry ], [ %x, %then ]
  %e = phi i4 [ %y, %entry ], [ 1, %then ]
  %k = mul i4 %a, %e
  ret i4 %k
}

define i4 @quotient_by_negation(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 %y, %z
  call void (...) @use(i4 %a)
  %e = sdiv i4 %x, %a
  %k = sub i4 %z, %y
  call void (...) @use(i4 %k)
  %l = mul i4 %e, %k
  ret i4 %l
}

define i8 @narrow(i4 range(i4 0, 4) %x, i4 range(i4 0, 4) %y) {
  %a = zext i4 %x to i8
  %e = zext i4 %y to i8
  %k = mul i8 %a, %e
  ret i8 %k
}

define i4 @select_and_its_condition(i1 %b, i4 %x, i4 %y) {
  %a = select i1 %b, i4 %x, i4 %y
  %e = sext i1 %b to i4
  call void (...) @use(i4 %e)
  %k = mul i4 %a, %e
  ret i4 %k
}

define i4 @into_select(i1 %b, i4 %x) {
  %a = select i1 %b, i4 %x, i4 2
  %e = mul i4 %a, 3
  ret i4 %e
}

define i4 @visit.1(i4 %x) {
  %a = mul i4 %x, -1
  ret i4 %a
}

define i4 @visit.2(i4 %x, i4 %y) {
  %a = udiv i4 %x, %y
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @visit.3(i4 %x, i4 %y) {
  %a = shl i4 1, %y
  %b = mul i4 %x, %a
  ret i4 %b
}

define i4 @visit.4(i4 %x, i4 %y) {
  %a = shl nuw i4 1, %y
  %b = add nuw i4 %a, 1
  %c = mul nuw i4 %x, %b
  ret i4 %c
}

define i4 @visit.5(i4 %x, i4 %y) {
  %a = shl i4 -1, %y
  %b = xor i4 %a, -1
  %c = mul i4 %x, %b
  ret i4 %c
}

define i4 @by_constant.1(i4 %x) {
  %a = shl i4 %x, 2
  %b = mul i4 %a, 4
  ret i4 %b
}

define i16 @by_constant.2(i8 %x) {
  %a = zext i8 %x to i16
  %b = mul i16 %a, -8192
  ret i16 %b
}

define i4 @by_constant.3(i4 %x) {
  %a = add i4 %x, -5
  %b = mul nuw i4 %a, -6
  ret i4 %b
}

define i4 @by_constant.4(i4 noundef %x) {
  %a = sub i4 0, %x
  %b = mul nuw i4 %a, 3
  ret i4 %b
}

define i4 @by_constant.5(i1 %x) {
  %a = sext i1 %x to i4
  %b = mul i4 %a, 5
  ret i4 %b
}

define i4 @by_constant.6(i4 %x) {
  %a = ashr i4 %x, 3
  %b = mul i4 %a, 3
  ret i4 %b
}

define i4 @of_signs.1(i4 noundef %x) {
  %a = call i4 @llvm.abs(i4 %x, i1 true)
  %b = mul i4 %a, %a
  ret i4 %b
}

define i4 @of_signs.2(i4 %x, i4 %y) {
  %a = call i4 @llvm.abs(i4 %x, i1 true)
  %b = call i4 @llvm.abs(i4 %y, i1 true)
  %c = mul nsw i4 %a, %b
  ret i4 %c
}

define i4 @of_signs.3(i4 %x, i4 %y) {
  %a = sub i4 0, %x
  %b = sub i4 0, %y
  %c = mul i4 %a, %b
  ret i4 %c
}

define i4 @of_signs.4(i4 %x, i4 %y) {
  %a = sub i4 0, %x
  %b = add nuw i4 %y, 1
  %c = mul i4 %a, %b
  ret i4 %c
}

define i4 @of_signs.5(i4 %x, i4 %y) {
  %a = sub i4 0, %x
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @of_signs.6(i1 %x, i4 %y) {
  %a = select i1 %x, i4 1, i4 -1
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @of_signs.7(i1 %x, i4 %y) {
  %a = select i1 %x, i4 -1, i4 1
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @of_signs.8(i4 %x) {
  %a = ashr i4 %x, 3
  %b = or i4 %a, 1
  %c = mul i4 %b, %x
  ret i4 %c
}

define i1 @of_booleans.1(i1 %x, i1 %y) {
  %a = mul i1 %x, %y
  ret i1 %a
}

define i4 @of_booleans.2(i4 %x, i4 %y) {
  %a = and i4 %x, 1
  %b = and i4 %y, 1
  %c = mul i4 %a, %b
  ret i4 %c
}

define i4 @of_booleans.3(i1 %x, i1 %y) {
  %a = sext i1 %x to i4
  %b = zext i1 %y to i4
  %c = mul i4 %a, %b
  ret i4 %c
}

define i4 @of_booleans.4(i1 %x, i4 %y) {
  %a = zext i1 %x to i4
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @of_booleans.5(i1 %x, i4 %y) {
  %a = sext i1 %x to i4
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @of_booleans.6(i4 %x, i4 %y) {
  %a = lshr i4 %x, 3
  %b = mul i4 %a, %y
  ret i4 %b
}

define i4 @of_booleans.7(i4 %x, i4 %y) {
  %a = and i4 %x, 1
  %b = mul i4 %a, %y
  ret i4 %b
}

define i8 @by_constant.7(i8 %x) {
  %a = xor i8 %x, -1
  %b = mul nuw i8 %a, -8
  ret i8 %b
}

define <2 x i8> @by_constant.8(<2 x i8> noundef %x) {
  %a = sdiv exact <2 x i8> %x, splat (i8 82)
  %b = mul <2 x i8> %a, splat (i8 41)
  ret <2 x i8> %b
}

define i4 @by_constant.9(i4 %x) {
  %a = sdiv i4 %x, 3
  %b = mul i4 %a, -3
  ret i4 %b
}

define <2 x i8> @visit.6(<2 x i1> noundef %x) {
  %a = select <2 x i1> %x, <2 x i8> splat (i8 53), <2 x i8> splat (i8 0)
  %b = mul nuw nsw <2 x i8> %a, splat (i8 53)
  ret <2 x i8> %b
}
