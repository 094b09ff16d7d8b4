; SHAPE: inst @ op:logic(_, _)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @of_phis(i4 %x, i1 %c, i4 %y) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 0, %entry ], [ %x, %then ]
  %e = phi i4 [ %y, %entry ], [ 0, %then ]
  %k = or i4 %a, %e
  ret i4 %k
}

define i4 @sign_and_test(i4 %x, i4 %y, i4 %z) {
  %a = lshr i4 %x, 3
  %e = icmp eq i4 %y, %z
  %k = zext i1 %e to i4
  %l = or i4 %a, %k
  ret i4 %l
}

define i8 @extension_and_constant(i4 %x) {
  %a = zext i4 %x to i8
  %e = xor i8 %a, 3
  ret i8 %e
}

define i8 @two_extensions(i2 %x, i4 %y) {
  %a = zext i2 %x to i8
  %e = zext i4 %y to i8
  %k = or i8 %a, %e
  ret i8 %k
}

define i4 @operand_is_known(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %x, %y
  %e = or i4 %a, %z
  %k = and i4 %e, %y
  ret i4 %k
}

define i32 @closing.1(i32 range(i32 1, 0) %x) {
  %a = add nuw i32 %x, 65536
  %b = and i32 %a, -65504
  ret i32 %b
}

define i8 @closing.2(i8 %x) {
  %a = lshr i8 127, %x
  %b = add i8 %x, 1
  %c = lshr i8 2, %b
  %d = and i8 %a, %c
  ret i8 %d
}

define i4 @closing.3(i4 %x, i4 %y) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = call i4 @llvm.bitreverse(i4 %y)
  %c = and i4 %a, %b
  ret i4 %c
}

define i16 @closing.4(i16 %x) {
  %a = call i16 @llvm.bswap(i16 %x)
  %b = and i16 %a, 4095
  ret i16 %b
}

define i4 @closing.5(i4 %x) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = and i4 %a, 1
  ret i4 %b
}

define i4 @closing.6(i4 %x, i4 %y, i4 %z, i4 %w, i4 %u) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %y, i4 %z)
  %b = call i4 @llvm.fshl(i4 %w, i4 %u, i4 %z)
  %c = and i4 %a, %b
  ret i4 %c
}

define i4 @of_nots.1(i4 %x, i4 %y) {
  %a = xor i4 %x, -1
  %b = xor i4 %y, -1
  %c = and i4 %a, %b
  ret i4 %c
}

define i4 @of_nots.2(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = xor i4 %z, -1
  %d = and i4 %b, %c
  ret i4 %d
}

define i32 @of_nots.3(i32 %x, i32 %y, i32 %z) {
  %a = or i32 %x, %y
  %b = xor i32 %a, -1
  %c = and i32 %b, %z
  %d = or i32 %x, %z
  %e = xor i32 %d, -1
  %f = and i32 %e, %y
  %g = or i32 %c, %f
  ret i32 %g
}

define i4 @of_nots.4(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = xor i4 %a, -1
  %c = or i4 %b, %z
  %d = and i4 %x, %z
  %e = xor i4 %d, -1
  %f = or i4 %e, %y
  %g = and i4 %c, %f
  ret i4 %g
}

define i4 @of_nots.5(i4 %x, i4 %y, i4 %z) {
  %a = or i4 %x, %y
  %b = xor i4 %a, -1
  %c = and i4 %b, %z
  %d = or i4 %x, %z
  %e = xor i4 %d, -1
  %f = or i4 %c, %e
  ret i4 %f
}

define i4 @of_nots.6(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = xor i4 %z, -1
  %c = and i4 %a, %b
  %d = or i4 %z, %x
  %e = or i4 %d, %y
  %f = xor i4 %e, -1
  %g = or i4 %c, %f
  ret i4 %g
}

define i4 @of_nots.7(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = and i4 %b, %z
  %d = or i4 %y, %z
  %e = or i4 %d, %x
  %f = xor i4 %e, -1
  %g = or i4 %c, %f
  ret i4 %g
}

define i4 @of_nots.8(i4 %x, i4 %y, i4 %z) {
  %a = and i4 %x, %y
  %b = xor i4 %z, -1
  %c = and i4 %a, %b
  %d = or i4 %z, %x
  %e = xor i4 %d, -1
  %f = or i4 %c, %e
  ret i4 %f
}

define i4 @of_nots.9(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = and i4 %b, %z
  %d = or i4 %y, %z
  %e = xor i4 %d, -1
  %f = or i4 %c, %e
  ret i4 %f
}

define i4 @of_nots.10(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %y, -1
  %b = and i4 %x, %a
  %c = and i4 %b, %z
  %d = or i4 %y, %x
  %e = xor i4 %d, -1
  %f = or i4 %c, %e
  ret i4 %f
}
