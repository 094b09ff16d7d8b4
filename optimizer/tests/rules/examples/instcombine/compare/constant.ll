; SHAPE: p:icmp(value, K)
; SHAPE(add): p:icmp(value @ (x + C), K)
; SHAPE(left_shift): p:icmp(value @ (x << C), K)
; SHAPE(left_shift): p:icmp(value @ (C << _), K)
; SHAPE(right_shift): p:icmp(value @ op:shr(x, C1), K)
; SHAPE(right_shift): p:icmp(op:shr(x, _), K)
; SHAPE(truncation): p:icmp(value @ Trunc(x), K)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @high_bits_set(i4 %x) {
  %a = and i4 %x, 12
  %e = icmp eq i4 %a, 12
  ret i1 %e
}

define i1 @opposite_shifts(i4 %x, i4 %n, i4 %y) {
  %a = lshr i4 %x, %n
  %e = sub i4 3, %n
  %k = shl i4 %y, %e
  %l = and i4 %a, %k
  %m = icmp eq i4 %l, 0
  ret i1 %m
}

define i1 @opposite_shifts_shared(i4 %x, i4 %n, i4 %y) {
  %a = lshr i4 %x, %n
  call void (...) @use(i4 %a)
  %e = sub i4 3, %n
  %k = shl i4 %y, %e
  %l = and i4 %a, %k
  %m = icmp eq i4 %l, 0
  ret i1 %m
}

define i1 @both_null(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i64
  %e = ptrtoint ptr %q to i64
  %k = or i64 %a, %e
  %l = icmp eq i64 %k, 0
  ret i1 %l
}

define <2 x i1> @low_bits_flipped(<2 x i4> %u) {
  %a = xor <2 x i4> %u, <i4 3, i4 3>
  call void (...) @use(<2 x i4> %a)
  %e = icmp ugt <2 x i4> %a, <i4 3, i4 poison>
  ret <2 x i1> %e
}

define i1 @sum_with_negation(i4 %x, i4 %y) {
  %a = sub i4 0, %y
  call void (...) @use(i4 %a)
  %e = add i4 %x, %a
  %k = icmp eq i4 %e, 0
  ret i1 %k
}

define i1 @unsigned_test_of_signed_sum(i8 range(i8 -3, 50) %x) {
  %a = add nsw i8 %x, 3
  %e = icmp ult i8 %a, 20
  ret i1 %e
}

define i1 @sum_of_smax(i8 %x) {
  %a = call i8 @llvm.smax(i8 %x, i8 -3)
  %e = add nsw i8 %a, 3
  %k = icmp ult i8 %e, 20
  ret i1 %k
}

define i1 @truncated_high_half(i8 %x) {
  %a = lshr i8 %x, 4
  call void (...) @use(i8 %a)
  %e = trunc i8 %a to i4
  call void (...) @use(i4 %e)
  %k = icmp slt i4 %e, 0
  ret i1 %k
}

define i1 @three_cases.1(i4 %x, i4 %y) {
  %a = icmp eq i4 %x, %y
  %b = icmp ugt i4 %x, %y
  %c = select i1 %b, i4 3, i4 1
  %d = select i1 %a, i4 -1, i4 %c
  %e = icmp ne i4 %d, 3
  ret i1 %e
}

define <2 x i1> @and.1(<2 x i4> %x) {
  %a = and <2 x i4> %x, splat (i4 1)
  %b = icmp ugt <2 x i4> %a, splat (i4 0)
  ret <2 x i1> %b
}

define i1 @and.2(i32 noundef %x) {
  %a = and i32 %x, -2147483648
  %b = icmp sgt i32 %a, -2147483648
  ret i1 %b
}

define i1 @and.3(i32 noundef range(i32 0, 8192) %x) {
  %a = and i32 %x, -64
  %b = icmp sgt i32 %a, 32
  ret i1 %b
}

define i1 @and.4(i8 %x) {
  %a = trunc i8 %x to i4
  %b = and i4 %a, 7
  %c = icmp ugt i4 %b, 4
  ret i1 %c
}

define i1 @and.5(i4 %x) {
  %a = shl i4 %x, 2
  call void (...) @use(i4 %a)
  %b = and i4 %a, 4
  %c = icmp ult i4 %b, 4
  ret i1 %c
}

define i1 @and.6(i4 %x, i4 %y) {
  %a = shl i4 %x, %y
  %b = and i4 %a, 7
  %c = icmp ult i4 %b, 4
  ret i1 %c
}

define i1 @and.7(i4 %x, i4 %y) {
  %a = lshr i4 %x, %y
  %b = or i4 %a, %x
  %c = and i4 %b, 1
  %d = icmp sge i4 %c, 1
  ret i1 %d
}

define i1 @and.8(i4 %x) {
  %a = add i4 %x, 3
  %b = and i4 %a, 7
  %c = icmp eq i4 %b, 2
  ret i1 %c
}

define i1 @and.9(i8 noundef %x) {
  %a = sub nsw i8 0, %x
  call void (...) @use(i8 %a)
  %b = and i8 %a, %x
  %c = icmp uge i8 %b, -128
  ret i1 %c
}

define <2 x i1> @and.10(<2 x i4> %x) {
  %a = add <2 x i4> %x, splat (i4 -1)
  %b = xor <2 x i4> %x, splat (i4 -1)
  %c = and <2 x i4> %a, %b
  call void (...) @use(<2 x i4> %c)
  %d = icmp sgt <2 x i4> %c, splat (i4 -1)
  ret <2 x i1> %d
}

define i1 @and.11(i8 noundef range(i8 1, 0) %x) {
  %a = and i8 %x, -64
  call void (...) @use(i8 %a)
  %b = icmp sgt i8 %a, -65
  ret i1 %b
}

define i1 @and.12(i4 %x, i4 %y) {
  %a = shl i4 -1, %x
  %b = and i4 %a, %y
  %c = icmp ne i4 %b, 0
  ret i1 %c
}

define i1 @or.1(i4 %x) {
  %a = ashr i4 %x, 3
  %b = sub i4 0, %x
  %c = lshr i4 %b, 3
  %d = or i4 %a, %c
  %e = icmp slt i4 %d, 1
  ret i1 %e
}

define i1 @or.2(i4 %x) {
  %a = or disjoint i4 %x, 1
  %b = icmp ne i4 %a, 3
  ret i1 %b
}

define i1 @or.3(i4 %x) {
  %a = or i4 %x, 1
  %b = icmp ne i4 %a, 1
  ret i1 %b
}

define i1 @or.4(i4 %x) {
  %a = or i4 %x, 2
  %b = icmp ugt i4 %a, 2
  ret i1 %b
}

define i1 @or.5(i4 %x) {
  %a = add i4 %x, -1
  %b = or i4 %a, %x
  %c = icmp sle i4 %b, -1
  ret i1 %c
}

define i1 @or.6(i8 %x) {
  %a = or i8 %x, 32
  %b = icmp slt i8 %a, 4
  ret i1 %b
}

define i1 @or.7(i4 %x) {
  %a = or i4 %x, 1
  %b = icmp sgt i4 %a, 0
  ret i1 %b
}

define i1 @or.8(i32 %x, i32 %y, i32 %z) {
  %a = sub nsw i32 0, 0
  %b = sub i32 %a, %x
  %c = add nsw i32 %z, 18
  call void (...) @use(i32 %c)
  %d = sub nuw i32 %y, %c
  %e = or disjoint i32 %b, %d
  %f = icmp ne i32 %e, 0
  ret i1 %f
}

define i1 @xor.1(i32 %x) {
  %a = xor i32 %x, 32
  %b = icmp ne i32 %a, 31
  ret i1 %b
}

define i1 @xor.2(i4 noundef %x, i4 noundef %y) {
  %a = xor i4 %x, %y
  %b = icmp ugt i4 %a, 0
  ret i1 %b
}

define i1 @xor.3(i4 noundef %x) {
  %a = xor i4 %x, -1
  call void (...) @use(i4 %a)
  %b = icmp sgt i4 %a, -1
  ret i1 %b
}

define i1 @xor.4(i8 %x) {
  %a = xor i8 %x, -127
  %b = icmp ule i8 %a, 65
  ret i1 %b
}

define i1 @xor.5(i32 noundef %x) {
  %a = xor i32 %x, 2147483647
  %b = icmp sge i32 %a, 268435456
  ret i1 %b
}

define i1 @xor.6(i4 %x) {
  %a = ashr i4 %x, 2
  %b = xor i4 %x, %a
  %c = icmp ugt i4 %b, 3
  ret i1 %c
}

define i1 @add.1(i4 %x) {
  %a = add i4 %x, 1
  %b = icmp uge i4 %a, 1
  ret i1 %b
}

define i1 @add.2(i8 %x) {
  %a = add i8 %x, 127
  call void (...) @use(i8 %a)
  %b = icmp ne i8 %a, -1
  ret i1 %b
}

define i1 @add.3(i8 %x, i8 %y) {
  %a = add i8 %x, 1
  %b = add nuw i8 %a, %y
  %c = icmp ult i8 %b, 1
  ret i1 %c
}

define i1 @add.4(i4 %x, i4 %y) {
  %a = add i4 %x, %y
  %b = icmp ugt i4 %a, 0
  ret i1 %b
}

define i1 @sub.1(i4 %x) {
  %a = sub i4 -2, %x
  %b = icmp ule i4 %a, -2
  ret i1 %b
}

define <2 x i1> @sub.2(<2 x i16> %x) {
  %a = sub nsw <2 x i16> splat (i16 -17681), %x
  %b = icmp sle <2 x i16> %a, splat (i16 -1)
  ret <2 x i1> %b
}

define i1 @sub.3(i4 %x, i4 %y) {
  %a = sub i4 %x, %y
  %b = icmp ult i4 %a, 1
  ret i1 %b
}

define i1 @sub.4(i4 %x, i4 %y) {
  %a = sub nsw i4 %x, %y
  %b = icmp sgt i4 %a, -1
  ret i1 %b
}

define i1 @sub.5(i4 noundef %x, i4 noundef %y) {
  %a = sub nuw nsw i4 %x, %y
  %b = icmp uge i4 %a, -8
  ret i1 %b
}

define i1 @sub.6(i8 %x, i8 %y) {
  %a = sub nsw i8 %x, %y
  %b = icmp slt i8 %a, 1
  ret i1 %b
}

define i1 @sub.7(i4 %x) {
  %a = sub i4 1, %x
  %b = icmp ult i4 %a, 2
  ret i1 %b
}

define i1 @sub.8(i8 %x) {
  %a = sub i8 7, %x
  %b = icmp ugt i8 %a, 1
  ret i1 %b
}

define i1 @sub.9(i4 %x) {
  %a = sub i4 -8, %x
  %b = icmp ule i4 %a, 7
  ret i1 %b
}

define i1 @mul.1(i32 noundef %x) {
  %a = mul nuw nsw i32 %x, %x
  %b = icmp sgt i32 %a, 0
  ret i1 %b
}

define i1 @mul.2(i8 noundef %x) {
  %a = mul nsw i8 %x, 127
  %b = icmp slt i8 %a, 127
  ret i1 %b
}

define i1 @mul.3(i4 noundef %x) {
  %a = mul nuw i4 %x, 3
  %b = icmp ult i4 %a, 1
  ret i1 %b
}

define i1 @mul.4(i32 %x) {
  %a = mul nsw i32 %x, 2147483647
  call void (...) @use(i32 %a)
  %b = icmp slt i32 %a, -2147483615
  ret i1 %b
}

define i1 @mul.5(i4 %x, i4 range(i4 1, 0) %y) {
  %a = mul nsw i4 %x, %y
  call void (...) @use(i4 %a)
  %b = icmp ne i4 %a, 0
  ret i1 %b
}

define i1 @right_shift.1(i4 %x) {
  %a = lshr i4 -8, %x
  %b = icmp ule i4 %a, 7
  ret i1 %b
}

define i1 @division.1(i4 %x) {
  %a = udiv i4 -2, %x
  %b = icmp ugt i4 %a, -5
  ret i1 %b
}

define i1 @division.2(i4 %x) {
  %a = udiv i4 -4, %x
  %b = icmp ult i4 %a, 3
  ret i1 %b
}

define i1 @division.3(i32 noundef %x) {
  %a = udiv i32 %x, 2049
  %b = icmp sge i32 %a, 129
  ret i1 %b
}

define i1 @division.4(i4 %x, i4 %y) {
  %a = sdiv exact i4 %x, %y
  %b = icmp ugt i4 %a, 0
  ret i1 %b
}

define i1 @division.5(i4 %x, i4 %y) {
  %a = udiv i4 %x, %y
  %b = icmp uge i4 %a, 1
  ret i1 %b
}

define i1 @division.6(i8 %x, i8 noundef %y) {
  %a = lshr i8 %x, 2
  call void (...) @use(i8 %a)
  %b = xor i8 %a, -1
  %c = udiv exact i8 %b, %y
  %d = icmp eq i8 %c, -1
  ret i1 %d
}

define i1 @division.7(i4 %x, i4 %y) {
  %a = sdiv i4 %x, %y
  %b = icmp sle i4 %a, -8
  ret i1 %b
}

define i1 @division.8(i4 %x) {
  %a = srem i4 %x, 2
  %b = icmp ne i4 %a, 0
  ret i1 %b
}

define i1 @division.9(i4 %x, i4 noundef range(i4 -2, 2) %y) {
  %a = shl i4 1, %y
  %b = srem i4 %x, %a
  %c = icmp ugt i4 %b, 0
  ret i1 %c
}

define i1 @division.10(i32 %x) {
  %a = srem i32 %x, -2147483648
  %b = icmp eq i32 %a, 6
  ret i1 %b
}

define i1 @truncation.1(i8 %x) {
  %a = trunc nsw i8 %x to i4
  %b = icmp eq i4 %a, 3
  ret i1 %b
}

define i1 @truncation.2(i8 %x) {
  %a = trunc nuw i8 %x to i4
  %b = icmp sle i4 %a, -8
  ret i1 %b
}

define i1 @truncation.3(i8 %x) {
  %a = shl i8 1, %x
  %b = trunc i8 %a to i4
  %c = icmp eq i4 %b, 0
  ret i1 %c
}

define i1 @truncation.4(i8 %x) {
  %a = shl i8 1, %x
  %b = trunc i8 %a to i4
  call void (...) @use(i4 %b)
  %c = icmp eq i4 %b, 2
  ret i1 %c
}

define i1 @call.1(i4 %x, i4 %y) {
  %a = call i4 @llvm.scmp(i4 %x, i4 %y)
  %b = icmp ult i4 %a, 2
  ret i1 %b
}

define i1 @call.2(i4 %x) {
  %a = call i4 @llvm.usub.sat(i4 %x, i4 -8)
  %b = icmp uge i4 %a, 3
  ret i1 %b
}

define i1 @call.3(i4 %x) {
  %a = call i4 @llvm.uadd.sat(i4 %x, i4 4)
  %b = icmp ule i4 %a, 5
  ret i1 %b
}

define i1 @call.4(i8 %x) {
  %a = call i8 @llvm.abs(i8 %x, i1 true)
  %b = icmp eq i8 %a, 0
  ret i1 %b
}

define i1 @call.5(i16 %x) {
  %a = call i16 @llvm.bswap(i16 %x)
  %b = icmp uge i16 %a, 1
  ret i1 %b
}

define i1 @call.6(i4 %x) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = icmp eq i4 %a, -8
  ret i1 %b
}

define i1 @call.7(i4 %x) {
  %a = call i4 @llvm.cttz(i4 %x, i1 true)
  %b = icmp ule i4 %a, 2
  ret i1 %b
}

define i1 @call.8(i4 %x) {
  %a = call i4 @llvm.ctlz(i4 %x, i1 false)
  %b = icmp sle i4 %a, 0
  ret i1 %b
}

define i1 @call.9(i4 %x) {
  %a = call i4 @llvm.ctpop(i4 %x)
  %b = icmp ule i4 %a, 0
  ret i1 %b
}

define i1 @call.10(i4 %x, i4 %y) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %x, i4 %y)
  %b = icmp uge i4 %a, -1
  ret i1 %b
}

define i1 @call.11(i4 %x) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %x, i4 3)
  %b = icmp eq i4 %a, 4
  ret i1 %b
}

define i1 @call.12(i4 %x, i4 %y) {
  %a = call i4 @llvm.uadd.sat(i4 %x, i4 %y)
  %b = icmp ugt i4 %a, 0
  ret i1 %b
}

define i1 @call.13(i4 %x, i4 %y) {
  %a = call i4 @llvm.ssub.sat(i4 %x, i4 %y)
  %b = icmp uge i4 %a, 1
  ret i1 %b
}

define i1 @call.14(i8 %x, i8 %y) {
  %a = call i8 @llvm.usub.sat(i8 %x, i8 %y)
  %b = icmp uge i8 %a, 1
  ret i1 %b
}

define i1 @call.15(i8 %x) {
  %a = call i8 @llvm.ctpop(i8 %x)
  %b = icmp ugt i8 %a, 7
  ret i1 %b
}

define i1 @call.16(i32 %x) {
  %a = call i32 @llvm.ctlz(i32 %x, i1 true)
  %b = icmp ugt i32 %a, 2
  ret i1 %b
}

define i1 @call.17(i4 %x) {
  %a = call i4 @llvm.ctlz(i4 %x, i1 true)
  %b = icmp slt i4 %a, 2
  ret i1 %b
}

define i1 @call.18(i4 %x) {
  %a = call i4 @llvm.cttz(i4 %x, i1 true)
  %b = icmp ugt i4 %a, 1
  ret i1 %b
}

define i1 @call.19(i4 %x) {
  %a = call i4 @llvm.cttz(i4 %x, i1 false)
  %b = icmp ult i4 %a, 2
  ret i1 %b
}

define i1 @call.20(i16 noundef %x, i16 %y) {
  %a = or disjoint i16 %y, 13
  %b = call i16 @llvm.ssub.sat(i16 %x, i16 %a)
  %c = icmp uge i16 %b, -32768
  ret i1 %c
}

define i1 @call.21(i4 %x, i4 %y) {
  %a = call i4 @llvm.ssub.sat(i4 %x, i4 %y)
  %b = icmp slt i4 %a, 1
  ret i1 %b
}

define i1 @add.5(i4 noundef %x) {
  %a = add nsw i4 %x, -4
  %b = icmp sle i4 %a, 0
  ret i1 %b
}

define i1 @add.6(i8 %x) {
  %a = add i8 %x, 3
  %b = icmp uge i8 %a, 3
  ret i1 %b
}

define i1 @add.7(i4 %x) {
  %a = add i4 %x, 1
  %b = icmp sge i4 %a, 1
  ret i1 %b
}

define i1 @add.8(i8 %x) {
  %a = add i8 %x, 1
  %b = icmp slt i8 %a, 1
  ret i1 %b
}

define i1 @add.9(i8 range(i8 1, 0) %x) {
  %a = add i8 %x, -1
  %b = icmp ult i8 %a, 2
  ret i1 %b
}

define i1 @add.10(i4 %x) {
  %a = add i4 %x, 4
  %b = icmp ult i4 %a, 2
  ret i1 %b
}

define i1 @add.11(i8 %x) {
  %a = add i8 %x, 8
  %b = icmp ult i8 %a, -8
  ret i1 %b
}

define i1 @add.12(i8 %x) {
  %a = add nsw i8 %x, 6
  %b = icmp ugt i8 %a, 1
  ret i1 %b
}

define i1 @add.13(i16 noundef %x) {
  %a = add nsw i16 %x, 17
  %b = icmp ugt i16 %a, -32768
  ret i1 %b
}

define i1 @left_shift.1(i4 %x) {
  %a = shl i4 1, %x
  call void (...) @use(i4 %a)
  %b = icmp uge i4 %a, 2
  ret i1 %b
}

define i1 @left_shift.2(i4 %x) {
  %a = shl nsw i4 %x, 3
  %b = icmp ugt i4 %a, 3
  ret i1 %b
}

define i1 @left_shift.3(i8 %x) {
  %a = shl nsw i8 %x, 1
  %b = icmp sgt i8 %a, -2
  ret i1 %b
}

define i1 @left_shift.4(i4 %x) {
  %a = shl nsw i4 %x, 2
  %b = icmp slt i4 %a, 3
  ret i1 %b
}

define i1 @left_shift.5(i4 %x) {
  %a = shl nuw i4 %x, 1
  %b = icmp ult i4 %a, -2
  ret i1 %b
}

define i1 @left_shift.6(i4 %x) {
  %a = shl nuw i4 %x, 1
  %b = icmp ult i4 %a, -5
  ret i1 %b
}

define i1 @left_shift.7(i8 %x) {
  %a = shl i8 %x, 5
  %b = icmp ne i8 %a, 32
  ret i1 %b
}

define i1 @left_shift.8(i4 %x) {
  %a = shl i4 %x, 1
  %b = icmp ugt i4 %a, 3
  ret i1 %b
}

define i1 @right_shift.2(i4 %x, i4 %y) {
  %a = lshr exact i4 %x, %y
  %b = icmp uge i4 %a, 1
  ret i1 %b
}

define i1 @right_shift.3(i8 range(i8 0, 64) %x) {
  %a = ashr i8 2, %x
  call void (...) @use(i8 %a)
  %b = icmp ugt i8 %a, 0
  ret i1 %b
}

define i1 @right_shift.4(i4 %x) {
  %a = lshr exact i4 %x, 2
  %b = icmp slt i4 %a, 2
  ret i1 %b
}

define i1 @right_shift.5(i8 noundef %x) {
  %a = ashr i8 %x, 1
  %b = icmp sgt i8 %a, -2
  ret i1 %b
}

define i1 @right_shift.6(i8 %x) {
  %a = ashr i8 %x, 2
  %b = icmp ugt i8 %a, -4
  ret i1 %b
}

define i1 @right_shift.7(i4 %x) {
  %a = ashr i4 %x, 2
  %b = icmp ult i4 %a, 2
  ret i1 %b
}

define i1 @right_shift.8(i8 %x) {
  %a = ashr i8 %x, 2
  %b = icmp ne i8 %a, 3
  ret i1 %b
}

define i1 @truncation.5(i8 %x) {
  %a = trunc i8 %x to i4
  %b = icmp ne i4 %a, 0
  ret i1 %b
}

define i1 @truncation.6(i8 %x) {
  %a = trunc i8 %x to i4
  %b = icmp sge i4 %a, 0
  ret i1 %b
}

define i1 @and.13(i32 %x) {
  %a = shl i32 2, %x
  %b = and i32 %a, 30
  %c = icmp ule i32 %b, 1
  ret i1 %c
}

define <2 x i1> @and.14(<2 x i4> %x) {
  %a = and <2 x i4> %x, splat (i4 -4)
  %b = icmp sle <2 x i4> %a, splat (i4 -8)
  ret <2 x i1> %b
}

define i1 @xor.7(i8 %x) {
  %a = xor i8 %x, -2
  call void (...) @use(i8 %a)
  %b = icmp ugt i8 %a, 1
  ret i1 %b
}

define i1 @xor.8(i4 %x) {
  %a = xor i4 %x, -2
  call void (...) @use(i4 %a)
  %b = icmp ult i4 %a, -2
  ret i1 %b
}

define i1 @mul.6(i2 %x, i2 noundef %y) {
  %a = zext i2 %x to i4
  %b = zext i2 %y to i4
  %c = mul i4 %a, %b
  %d = icmp ult i4 %c, 4
  ret i1 %d
}

define i1 @division.11(i4 %x, i4 %y) {
  %a = sdiv exact i4 %x, %y
  call void (...) @use(i4 %a)
  %b = icmp ne i4 %a, 1
  ret i1 %b
}

define <2 x i1> @call.22(<2 x i4> noundef %x) {
  %a = and <2 x i4> %x, splat (i4 2)
  %b = call <2 x i4> @llvm.cttz(<2 x i4> %a, i1 false)
  %c = icmp eq <2 x i4> %b, splat (i4 4)
  ret <2 x i1> %c
}

define i1 @add.14(i4 noundef %x) {
  %a = add i4 %x, 4
  call void (...) @use(i4 %a)
  %b = icmp slt i4 %a, -4
  ret i1 %b
}

define i1 @left_shift.9(i4 %x) {
  %a = shl i4 %x, 1
  %b = icmp slt i4 %a, 0
  ret i1 %b
}

define i1 @left_shift.10(i4 %x) {
  %a = shl i4 %x, 1
  %b = icmp ult i4 %a, 4
  ret i1 %b
}

define i1 @left_shift.11(i4 %x) {
  %a = shl i4 %x, 1
  %b = icmp ugt i4 %a, 2
  ret i1 %b
}

define i1 @left_shift.12(i4 range(i4 -8, 0) %x) {
  %a = shl i4 %x, 1
  %b = icmp slt i4 %a, 3
  ret i1 %b
}

define i1 @right_shift.9(i16 %x) {
  %a = ashr exact i16 %x, 3
  %b = icmp ult i16 %a, 3
  ret i1 %b
}

define i1 @right_shift.10(i16 %x) {
  %a = lshr exact i16 %x, 2
  %b = icmp ne i16 %a, 1
  ret i1 %b
}

define <2 x i1> @truncation.7(<2 x i16> noundef range(i16 0, 128) %x) {
  %a = trunc nsw <2 x i16> %x to <2 x i8>
  %b = icmp eq <2 x i8> %a, splat (i8 127)
  ret <2 x i1> %b
}
