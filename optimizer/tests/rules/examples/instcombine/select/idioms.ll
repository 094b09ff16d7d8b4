; SHAPE(visit): inst
; SHAPE(spelled saturation): Select(p:icmp(x, y), a, b)
; SHAPE(spelled saturation): Select(p:icmp(x, y @ K8), a, b)
; SHAPE(spelled saturation): Select(p:icmp(x, y @ 0), a, b)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @magnitude_by_negation(i4 %x) {
  %a = sub i4 0, %x
  %e = icmp slt i4 %a, 0
  %k = select i1 %e, i4 %x, i4 %a
  ret i4 %k
}

define i4 @negated_magnitude_by_negation(i4 %x) {
  %a = sub i4 0, %x
  %e = icmp slt i4 %a, 0
  %k = select i1 %e, i4 %a, i4 %x
  ret i4 %k
}

define i4 @magnitude_of_difference(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %e = icmp slt i4 %a, 0
  %k = sub i4 %y, %x
  %l = select i1 %e, i4 %k, i4 %a
  ret i4 %l
}

define i4 @negated_magnitude_of_difference(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %e = icmp slt i4 %a, 0
  %k = sub i4 %y, %x
  %l = select i1 %e, i4 %a, i4 %k
  ret i4 %l
}

define i8 @clamp_to_constants(i8 %x) {
  %a = add i8 %x, 8
  %e = icmp ult i8 %a, 16
  %k = icmp slt i8 %x, 0
  %l = select i1 %k, i8 -8, i8 7
  %m = select i1 %e, i8 %x, i8 %l
  ret i8 %m
}

define i8 @next_power_of_two(i8 %x) {
  %a = icmp ugt i8 %x, 1
  %e = add i8 %x, -1
  %k = call i8 @llvm.ctlz(i8 %e, i1 false)
  %l = sub i8 8, %k
  %m = shl i8 1, %l
  %o = select i1 %a, i8 %m, i8 1
  ret i8 %o
}

define i8 @clamp_to_values(i8 noundef %x, i8 %y, i8 %z) {
  %a = add i8 %x, 8
  %e = icmp ult i8 %a, 16
  %k = icmp slt i8 %x, 0
  %l = select i1 %k, i8 %y, i8 %z
  %m = select i1 %e, i8 %x, i8 %l
  ret i8 %m
}

define i8 @round_up_after_masking(i8 %x) {
  %a = and i8 %x, 3
  %e = icmp eq i8 %a, 0
  %k = and i8 %x, -4
  %l = add i8 %k, 4
  %m = select i1 %e, i8 %x, i8 %l
  ret i8 %m
}

define i8 @round_up_before_masking(i8 %x) {
  %a = and i8 %x, 3
  %e = icmp eq i8 %a, 0
  %k = add i8 %x, 3
  %l = and i8 %k, -4
  %m = select i1 %e, i8 %x, i8 %l
  ret i8 %m
}

define i4 @shift_of_masked(i4 %x) {
  %a = and i4 %x, 3
  %e = icmp eq i4 %a, 0
  %k = shl i4 %x, 2
  %l = select i1 %e, i4 0, i4 %k
  ret i4 %l
}

define i4 @high_bit_or_mask(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %e = icmp eq i4 %a, 0
  %k = lshr i4 %x, 2
  %l = and i4 %k, 1
  %m = select i1 %e, i4 %l, i4 1
  ret i4 %m
}

define i4 @low_bit_or_mask(i4 %x, i4 %y) {
  %a = and i4 %x, %y
  %e = icmp eq i4 %a, 0
  %k = and i4 %x, 1
  %l = select i1 %e, i4 %k, i4 1
  ret i4 %l
}

define i8 @extended_minimum(i4 %x) {
  %a = icmp slt i4 %x, 3
  %e = sext i4 %x to i8
  call void (...) @use(i8 %e)
  %k = select i1 %a, i8 %e, i8 3
  ret i8 %k
}

define i8 @extended_minimum_shared(i4 %x) {
  %a = icmp ult i4 %x, 3
  %e = zext i4 %x to i8
  call void (...) @use(i8 %e)
  %k = select i1 %a, i8 %e, i8 3
  ret i8 %k
}

define i4 @left_funnel(i4 %n, i4 %x, i4 %y) {
  %a = icmp eq i4 %n, 0
  %e = shl i4 %x, %n
  %k = sub i4 4, %n
  %l = lshr i4 %y, %k
  %m = or i4 %e, %l
  %o = select i1 %a, i4 %x, i4 %m
  ret i4 %o
}

define i4 @right_funnel(i4 %n, i4 %y, i4 %x) {
  %a = icmp eq i4 %n, 0
  %e = sub i4 4, %n
  %k = shl i4 %x, %e
  %l = lshr i4 %y, %n
  %m = or i4 %k, %l
  %o = select i1 %a, i4 %y, i4 %m
  ret i4 %o
}

define <2 x i4> @saturates_from_lanes(<2 x i4> %u) {
  %a = icmp uge <2 x i4> %u, <i4 13, i4 poison>
  %e = add <2 x i4> %u, splat (i4 3)
  %k = select <2 x i1> %a, <2 x i4> splat (i4 -1), <2 x i4> %e
  ret <2 x i4> %k
}

define i4 @saturates_past_not(i4 %x, i4 %y) {
  %a = xor i4 %y, -1
  %e = icmp ugt i4 %x, %a
  %k = add i4 %x, %y
  %l = select i1 %e, i4 -1, i4 %k
  ret i4 %l
}

define i4 @saturates_with_not(i4 %x, i4 %y) {
  %a = icmp ugt i4 %x, %y
  %e = xor i4 %y, -1
  %k = add i4 %x, %e
  %l = select i1 %a, i4 -1, i4 %k
  ret i4 %l
}

define i4 @saturates_on_wrap(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %e = icmp ugt i4 %x, %a
  %k = select i1 %e, i4 -1, i4 %a
  ret i4 %k
}

define i4 @visit.1(i4 %x, i4 %y, i4 %z) {
  %a = icmp sgt i4 %x, -1
  %b = select i1 %a, i4 %y, i4 %z
  ret i4 %b
}

define i4 @visit.2(i4 %x, i4 range(i4 -8, 0) %y) {
  %a = icmp slt i4 %x, 5
  %b = select i1 %a, i4 %y, i4 4
  ret i4 %b
}

define i32 @spelled.1(i32 %x) {
  %a = icmp sge i32 %x, 0
  %b = xor i32 %x, -1
  call void (...) @use(i32 %b)
  %c = select i1 %a, i32 %b, i32 -1
  ret i32 %c
}

define i4 @spelled.2(i4 %x, i4 %y) {
  %a = icmp uge i4 %x, %y
  %b = xor i4 %x, -1
  %c = xor i4 %y, -1
  %d = select i1 %a, i4 %b, i4 %c
  ret i4 %d
}

define i4 @spelled.3(i4 %x) {
  %a = icmp sge i4 %x, 1
  %b = select i1 %a, i4 %x, i4 1
  ret i4 %b
}

define i4 @spelled.4(i4 %x, i4 %y) {
  %a = icmp sgt i4 %x, %y
  %b = sub nsw i4 %x, %y
  %c = sub nsw i4 %y, %x
  %d = select i1 %a, i4 %b, i4 %c
  ret i4 %d
}

define i1 @spelled.5(i16 %x) {
  %a = icmp ult i16 %x, 15
  %b = trunc nsw i16 %x to i1
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i8 @spelled.6(i8 noundef %x) {
  %a = icmp ugt i8 %x, 1
  %b = sub i8 0, %x
  %c = select i1 %a, i8 -1, i8 %b
  ret i8 %c
}

define i4 @spelled.7(i4 %x, i4 %y) {
  %a = icmp sge i4 %x, 4
  %b = lshr i4 %x, %y
  %c = ashr i4 %x, %y
  %d = select i1 %a, i4 %b, i4 %c
  ret i4 %d
}

define i4 @spelled.8(i4 %x) {
  %a = icmp sle i4 %x, 0
  %b = sub i4 %x, 1
  %c = select i1 %a, i4 %b, i4 0
  ret i4 %c
}

define i4 @spelled.9(i4 %x, i4 %y) {
  %a = icmp ugt i4 %x, %y
  %b = icmp ne i4 %x, %y
  %c = zext i1 %b to i4
  %d = select i1 %a, i4 -1, i4 %c
  ret i4 %d
}

define i8 @spelled.10(i8 noundef %x) {
  %a = icmp sgt i8 %x, 112
  %b = icmp ne i8 %x, 112
  %c = sext i1 %b to i8
  %d = select i1 %a, i8 1, i8 %c
  ret i8 %d
}

define i4 @spelled.11(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  %b = icmp sgt i4 %x, %y
  %c = select i1 %b, i4 -1, i4 1
  %d = select i1 %a, i4 0, i4 %c
  ret i4 %d
}

define <2 x i4> @spelled.12(<2 x i4> %x) {
  %a = icmp eq <2 x i4> %x, splat (i4 0)
  %b = icmp sgt <2 x i4> %x, splat (i4 0)
  call void (...) @use(<2 x i1> %b)
  %c = select <2 x i1> %b, <2 x i4> splat (i4 1), <2 x i4> splat (i4 -1)
  call void (...) @use(<2 x i4> %c)
  %d = select <2 x i1> %a, <2 x i4> splat (i4 0), <2 x i4> %c
  ret <2 x i4> %d
}

define <2 x i8> @saturation.1(<2 x i8> %x, <2 x i8> noundef range(i8 0, 4) %y) {
  %a = icmp ugt <2 x i8> %x, %y
  call void (...) @use(<2 x i1> %a)
  %b = sub <2 x i8> %x, %y
  call void (...) @use(<2 x i8> %b)
  %c = select <2 x i1> %a, <2 x i8> %b, <2 x i8> splat (i8 0)
  ret <2 x i8> %c
}

define i32 @saturation.2(i32 %x, i32 %y) {
  %a = and i32 %y, -1147310250
  %b = icmp uge i32 %x, %a
  %c = sub nuw i32 %a, %x
  %d = select i1 %b, i32 %c, i32 0
  ret i32 %d
}

define i4 @saturation.3(i4 %x) {
  %a = icmp ne i4 %x, 0
  %b = add nsw i4 %x, -1
  call void (...) @use(i4 %b)
  %c = select i1 %a, i4 %b, i4 0
  ret i4 %c
}

define i8 @saturation.4(i8 %x) {
  %a = icmp uge i8 %x, 8
  %b = add i8 %x, -8
  %c = select i1 %a, i8 -1, i8 %b
  ret i8 %c
}

define i8 @saturation.5(i8 %x) {
  %a = icmp eq i8 %x, -1
  %b = add i8 %x, 1
  %c = select i1 %a, i8 -1, i8 %b
  ret i8 %c
}

define i4 @spelled.13(i4 %x, i4 %y) {
  %a = icmp sle i4 %x, %y
  %b = select i1 %a, i4 %x, i4 %y
  ret i4 %b
}

define i32 @spelled.14(i32 %x) {
  %a = icmp sgt i32 %x, 0
  %b = call i32 @llvm.smin(i32 %x, i32 1)
  %c = select i1 %a, i32 %b, i32 1
  ret i32 %c
}

define i4 @saturation.6(i4 %x) {
  %a = icmp ugt i4 %x, 1
  %b = add i4 %x, -1
  %c = select i1 %a, i4 %b, i4 0
  ret i4 %c
}
