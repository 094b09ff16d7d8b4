; SHAPE: -value
; SHAPE: _ - value
; SHAPE(of_inst through): -inst
; SHAPE(of_inst through): _ - inst
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @negation_in_an_arm(i4 %y, i1 %b, i4 %x) {
  %a = sub i4 0, %x
  call void (...) @use(i4 %a)
  %e = select i1 %b, i4 %a, i4 2
  %k = sub i4 %y, %e
  ret i4 %k
}

define i4 @frozen(i4 %y, i4 %x, i4 %z) {
  %a = sub i4 %x, %z
  %e = freeze i4 %a
  %k = sub i4 %y, %e
  ret i4 %k
}

define i4 @select_of_negations(i4 %y, i1 %b, i4 %x) {
  %a = sub i4 0, %x
  call void (...) @use(i4 %a)
  %e = select i1 %b, i4 %a, i4 %x
  %k = sub i4 %y, %e
  ret i4 %k
}

define i4 @phi_of_differences(i4 %y, i4 %x, i4 %z, i1 %c) {
entry:
  %a = sub i4 %x, %z
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %e = phi i4 [ %a, %entry ], [ 3, %then ]
  %k = sub i4 %y, %e
  ret i4 %k
}

define i4 @lane(i4 %y, <2 x i4> %u, <2 x i4> %v, i64 %i) {
  %a = sub <2 x i4> %u, %v
  %e = extractelement <2 x i4> %a, i64 %i
  %k = sub i4 %y, %e
  ret i4 %k
}

define i4 @of_inst.1(i4 %x) {
  %a = xor i4 %x, -1
  %b = sub i4 0, %a
  ret i4 %b
}

define i4 @of_inst.2(i4 %x) {
  %a = ashr i4 %x, 3
  %b = sub i4 0, %a
  ret i4 %b
}

define i4 @of_inst.3(i4 %x) {
  %a = lshr i4 %x, 3
  %b = sub i4 0, %a
  ret i4 %b
}

define i4 @of_inst.4(i1 %x) {
  %a = sext i1 %x to i4
  %b = sub i4 0, %a
  ret i4 %b
}

define i4 @of_inst.5(i4 %x, i1 %y) {
  %a = zext i1 %y to i4
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_inst.6(i4 %x, i1 %y) {
  %a = select i1 %y, i4 -4, i4 -1
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @of_inst.7(i4 %x, i4 %y) {
  %a = call i4 @llvm.scmp(i4 %x, i4 %y)
  %b = sub i4 0, %a
  ret i4 %b
}

define i4 @of_inst.8(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %b = sub i4 0, %a
  ret i4 %b
}

define i4 @of_inst.9(i2 %x) {
  %a = lshr i2 %x, 1
  %b = zext i2 %a to i4
  %c = sub i4 0, %b
  ret i4 %c
}

define i4 @of_inst.10(i4 %x, i4 %y) {
  %a = lshr i4 %y, 1
  %b = and i4 %a, 1
  %c = sub i4 %x, %b
  ret i4 %c
}

define i4 @of_inst.11(i4 %x, i16 %y) {
  %a = lshr i16 %y, 1
  %b = trunc i16 %a to i4
  call void (...) @use(i4 %b)
  %c = and i4 %b, 1
  %d = sub i4 %x, %c
  ret i4 %d
}

define i4 @of_inst.12(i4 %x, i4 %y) {
  %a = sdiv i4 %y, 7
  %b = sub i4 %x, %a
  ret i4 %b
}

define i4 @through.1(i4 %x, i8 %y) {
  %a = xor i8 %y, -1
  %b = trunc i8 %a to i4
  %c = sub i4 %x, %b
  ret i4 %c
}

define i4 @through.2(i4 noundef %x, i4 %y, i4 %z) {
  %a = xor i4 %y, -1
  %b = shl i4 %a, %z
  %c = sub i4 %x, %b
  ret i4 %c
}

define i16 @through.3(i16 %x) {
  %a = shl nsw i16 %x, 1
  %b = sub i16 0, %a
  ret i16 %b
}

define i4 @through.4(i4 %x) {
  %a = or disjoint i4 %x, 1
  %b = sub i4 0, %a
  ret i4 %b
}

define i4 @through.5(i4 %x, i4 noundef %y) {
  %a = add i4 %y, -1
  %b = add i4 %x, %a
  %c = sub i4 0, %b
  ret i4 %c
}

define i16 @through.6(i16 noundef %x) {
  %a = xor i16 %x, -32768
  %b = sub nsw i16 0, %a
  ret i16 %b
}

define i4 @through.7(i4 noundef %x, i4 %y, i4 %z) {
  %a = xor i4 %y, -1
  %b = mul i4 %a, %z
  %c = sub i4 %x, %b
  ret i4 %c
}

define i32 @through.8(i1 %x, i1 noundef %y) {
  %a = select i1 %y, i32 1, i32 0
  call void (...) @use(i32 %a)
  %b = select i1 %x, i32 2147483647, i32 %a
  %c = sub nsw i32 0, %b
  ret i32 %c
}

define i8 @through.9(i1 noundef %x, i8 noundef %y) {
  %a = select i1 %x, i8 2, i8 15
  %b = mul nuw i8 %a, %y
  %c = sub nsw i8 0, %b
  ret i8 %c
}
