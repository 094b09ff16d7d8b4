; SHAPE: p:icmp(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @minimum_and_operand(i4 %x, i4 %y) {
  %a = call i4 @llvm.smin(i4 %x, i4 %y)
  %e = icmp eq i4 %a, %x
  ret i1 %e
}

define i1 @operand_and_maximum(i4 %x, i4 %z, i4 %y) {
  %a = add i4 %x, %z
  call void (...) @use(i4 %a)
  %e = call i4 @llvm.umax(i4 %a, i4 %y)
  %k = icmp eq i4 %a, %e
  ret i1 %k
}

define i1 @within_a_low_mask(i4 %x, i4 %n) {
  %a = lshr i4 -1, %n
  %e = or i4 %x, %a
  %k = icmp eq i4 %e, %a
  ret i1 %k
}

define i1 @outside_a_high_mask(i4 %x, i4 %n) {
  %a = lshr i4 -1, %n
  %e = xor i4 %a, -1
  %k = and i4 %x, %e
  %l = icmp eq i4 %k, 0
  ret i1 %l
}

define i1 @outside_a_chosen_mask(i4 %x, i1 %b) {
  %a = select i1 %b, i4 12, i4 8
  %e = and i4 %x, %a
  %k = icmp eq i4 %e, 0
  ret i1 %k
}

define i1 @one_side.1(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %b = icmp eq i4 %a, %x
  ret i1 %b
}

define i1 @one_side.2(i4 %x) {
  %a = add i4 %x, 2
  %b = icmp ugt i4 %a, %x
  ret i1 %b
}

define i1 @one_side.3(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %b = icmp ult i4 %a, %x
  ret i1 %b
}

define i1 @one_side.4(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %b = icmp ne i4 %a, %x
  ret i1 %b
}

define i1 @one_side.5(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %b = icmp ugt i4 %a, %x
  ret i1 %b
}

define i1 @one_side.6(i4 %x, i4 range(i4 1, 0) %y) {
  %a = sub i4 %x, %y
  %b = icmp ult i4 %a, %x
  ret i1 %b
}

define i1 @one_side.7(i4 %x, i4 %y) {
  %a = add nsw i4 %x, -1
  %b = icmp sge i4 %a, %y
  ret i1 %b
}

define i1 @one_side.8(i4 %x, i4 %y) {
  %a = add nsw i4 %x, 1
  %b = icmp sgt i4 %a, %y
  ret i1 %b
}

define i1 @one_side.9(i4 %x, i4 %y) {
  %a = add nuw i4 %x, 1
  %b = icmp ule i4 %a, %y
  ret i1 %b
}

define i1 @one_side.10(i4 %x) {
  %a = sub nsw i4 0, %x
  %b = icmp sge i4 %a, %x
  ret i1 %b
}

define i1 @one_side.11(i4 %x) {
  %a = sub i4 0, %x
  %b = icmp eq i4 %a, %x
  ret i1 %b
}

define i1 @one_side.12(i4 %x, i4 range(i4 1, 0) %y) {
  %a = xor i4 %x, %y
  %b = icmp sge i4 %a, %x
  ret i1 %b
}

define i1 @one_side.13(i4 %x, i4 range(i4 -8, 0) %y) {
  %a = xor i4 %x, %y
  %b = icmp ule i4 %a, %x
  ret i1 %b
}

define i1 @one_side.14(i4 %x) {
  %a = udiv i4 %x, 7
  %b = icmp eq i4 %a, %x
  ret i1 %b
}

define i1 @one_side.15(i4 %x) {
  %a = lshr i4 %x, 2
  %b = icmp eq i4 %a, %x
  ret i1 %b
}

define i1 @one_side.16(i4 %x) {
  %a = ashr i4 %x, 1
  %b = icmp sge i4 %a, %x
  ret i1 %b
}

define i1 @one_side.17(i4 %x, i4 %y) {
  %a = shl i4 1, %x
  %b = icmp ugt i4 %a, %y
  ret i1 %b
}

define i1 @one_side.18(i4 %x, i4 %y) {
  %a = shl i4 -1, %x
  %b = xor i4 %a, -1
  %c = icmp uge i4 %b, %y
  ret i1 %c
}

define i1 @one_side.19(i32 %x, i32 noundef %y) {
  %a = shl nuw nsw i32 1, %x
  call void (...) @use(i32 %a)
  %b = add i32 %a, -1
  %c = icmp ult i32 %b, %y
  ret i1 %c
}

define i1 @one_side.20(i4 %x, i4 %y) {
  %a = udiv i4 -1, %x
  %b = icmp ult i4 %a, %y
  ret i1 %b
}

define i1 @one_side.21(i4 %x, i4 %y) {
  %a = mul i4 %x, %y
  %b = udiv i4 %a, %x
  %c = icmp eq i4 %b, %y
  ret i1 %c
}

define i1 @one_side.22(i4 %x, i4 %y) {
  %a = mul i4 %x, %y
  %b = sdiv i4 %a, %x
  %c = icmp ne i4 %b, %y
  ret i1 %c
}

define i1 @one_side.23(i1 %x, i4 %y) {
  %a = zext i1 %x to i4
  %b = icmp ugt i4 %a, %y
  ret i1 %b
}

define i1 @one_side.24(i1 %x, i4 %y) {
  %a = sext i1 %x to i4
  %b = icmp uge i4 %a, %y
  ret i1 %b
}

define i1 @one_side.25(i4 %x) {
  %a = icmp eq i4 %x, 4
  %b = zext i1 %a to i4
  %c = icmp ne i4 %b, %x
  ret i1 %c
}

define i1 @one_side.26(i8 %x) {
  %a = trunc i8 %x to i4
  %b = ashr i4 %a, 3
  %c = lshr i8 %x, 4
  %d = trunc i8 %c to i4
  %e = icmp eq i4 %b, %d
  ret i1 %e
}

define i1 @one_side.27(i4 %x, i4 %y) {
  %a = srem i4 %x, %y
  %b = icmp slt i4 %a, %y
  ret i1 %b
}

define i1 @one_side.28(i4 %x, i4 %y) {
  %a = add i4 %y, -1
  %b = and i4 %x, %a
  %c = icmp ult i4 %b, %y
  ret i1 %c
}

define i1 @one_side.29(i16 %x) {
  %a = lshr i16 %x, 2
  %b = icmp sle i16 %a, %x
  ret i1 %b
}

define i1 @one_side.30(i4 %x) {
  %a = sdiv i4 %x, 3
  %b = icmp sgt i4 %a, %x
  ret i1 %b
}

define i1 @one_side.31(i4 %x) {
  %a = add i4 %x, -1
  %b = xor i4 %x, %a
  %c = icmp uge i4 %b, %x
  ret i1 %c
}

define i1 @one_side.32(i4 %x) {
  %a = call i4 @llvm.abs(i4 %x, i1 true)
  %b = icmp eq i4 %a, %x
  ret i1 %b
}

define i1 @of_masks.1(i4 noundef %x) {
  %a = and i4 %x, 1
  call void (...) @use(i4 %a)
  %b = icmp ult i4 %a, %x
  ret i1 %b
}

define i1 @of_masks.2(i16 %x) {
  %a = and i16 %x, 127
  %b = icmp sge i16 %a, %x
  ret i1 %b
}

define i1 @of_masks.3(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %b = icmp uge i4 %a, %x
  ret i1 %b
}

define i1 @of_masks.4(i4 %x, i4 %y) {
  %a = or i4 %x, %y
  %b = icmp ugt i4 %a, %x
  ret i1 %b
}

define i1 @of_masks.5(i8 %x, i8 %y) {
  %a = xor i8 %x, -1
  call void (...) @use(i8 %a)
  %b = and i8 %a, %y
  %c = icmp ne i8 %b, %a
  ret i1 %c
}

define i1 @of_masks.6(i8 %x) {
  %a = and i8 %x, -77
  %b = icmp eq i8 %a, %x
  ret i1 %b
}

define i1 @of_masks.7(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %b = or i4 %x, %a
  %c = icmp ule i4 %b, %x
  ret i1 %c
}

define i1 @of_masks.8(i4 %x, i4 range(i4 -8, 0) %y) {
  %a = and i4 %x, %y
  %b = icmp slt i4 %a, %x
  ret i1 %b
}

define i1 @of_masks.9(i4 %x, i4 range(i4 0, -8) %y) {
  %a = and i4 %x, %y
  %b = icmp sle i4 %a, %x
  ret i1 %b
}

define i1 @of_masks.10(i4 range(i4 -8, 0) %x, i4 %y) {
  %a = and i4 %x, %y
  %b = icmp sgt i4 %a, %x
  ret i1 %b
}

define i1 @both_sides.1(i4 %x, i4 %y) {
  %a = or disjoint i4 %x, 4
  %b = or disjoint i4 %y, -4
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.2(i4 noundef %x, i4 %y) {
  %a = or disjoint i4 %x, 7
  %b = or disjoint i4 %y, 2
  call void (...) @use(i4 %b)
  %c = icmp ne i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.3(i4 %x, i4 %y, i4 %z) {
  %a = add i4 %x, %y
  %b = add i4 %x, %z
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.4(i4 %x, i4 %y) {
  %a = add i4 %x, 2
  %b = add i4 %y, 1
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.5(i4 noundef %x, i4 %y) {
  %a = add i4 %x, 3
  call void (...) @use(i4 %a)
  %b = add i4 %y, 4
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.6(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 %x, %y
  %b = sub i4 %z, %y
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.7(i4 %x, i4 %y, i4 %z) {
  %a = sub i4 %x, %y
  %b = sub i4 %x, %z
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.8(i4 %x) {
  %a = sub nsw i4 0, %x
  %b = icmp sge i4 %a, 0
  ret i1 %b
}

define i1 @both_sides.9(i4 noundef %x, i4 range(i4 1, 0) %y, i4 noundef range(i4 -8, 0) %z) {
  %a = mul nsw i4 %x, %y
  %b = mul nuw nsw i4 %z, %y
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.10(i4 %x, i4 range(i4 1, 0) %y, i4 %z) {
  %a = mul nuw i4 %x, %y
  %b = mul nuw i4 %z, %y
  %c = icmp ult i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.11(i4 %x, i4 range(i4 -8, 0) %y, i4 %z) {
  %a = mul nsw i4 %x, %y
  %b = mul nsw i4 %z, %y
  %c = icmp sgt i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.12(i8 %x, i8 %y) {
  %a = mul i8 %x, -16
  %b = mul i8 %y, -16
  %c = icmp ne i8 %a, %b
  ret i1 %c
}

define i1 @both_sides.13(i4 %x, i4 %y, i4 %z) {
  %a = xor i4 %x, %y
  %b = xor i4 %z, %y
  %c = icmp eq i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.14(i4 %x, i4 %y) {
  %a = xor i4 %x, -8
  %b = xor i4 %y, -8
  %c = icmp ugt i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.15(i4 noundef %x, i4 %y) {
  %a = xor i4 %x, 7
  %b = xor i4 %y, 7
  %c = icmp slt i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.16(i4 %x, i4 %y, i4 %z) {
  %a = lshr exact i4 %x, %y
  %b = lshr exact i4 %z, %y
  %c = icmp ult i4 %a, %b
  ret i1 %c
}

define i1 @both_sides.17(i4 %x, i4 %y, i4 %z) {
  %a = shl nsw i4 %x, %y
  %b = shl nsw i4 %z, %y
  %c = icmp sle i4 %a, %b
  ret i1 %c
}

define i1 @of_masks.11(i4 %x, i4 range(i4 -4, 4) %y) {
  %a = xor i4 %x, -1
  %b = or i4 %a, %y
  %c = icmp ugt i4 %b, %a
  ret i1 %c
}

define i1 @both_sides.18(i4 %x, i4 noundef %y) {
  %a = mul nsw i4 %x, 6
  %b = mul nsw i4 %y, 6
  call void (...) @use(i4 %b)
  %c = icmp slt i4 %a, %b
  ret i1 %c
}
