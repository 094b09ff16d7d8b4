target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i16> @of_two_bitcasts(<2 x half> %fv, <2 x half> %gv) {
  %a = bitcast <2 x half> %fv to <2 x i16>
  %e = bitcast <2 x half> %gv to <2 x i16>
  %k = shufflevector <2 x i16> %a, <2 x i16> %e, <2 x i32> <i32 1, i32 2>
  ret <2 x i16> %k
}

define <2 x i4> @narrow_select(<2 x i1> %b, <4 x i4> %s, <4 x i4> %t) {
  %a = shufflevector <2 x i1> %b, <2 x i1> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %e = select <4 x i1> %a, <4 x i4> %s, <4 x i4> %t
  %k = shufflevector <4 x i4> %e, <4 x i4> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i4> %k
}

define <2 x i4> @broadcast_of_sum(<2 x i4> %u, <2 x i4> %v) {
  %a = shufflevector <2 x i4> %u, <2 x i4> poison, <2 x i32> <i32 0, i32 0>
  call void (...) @use(<2 x i4> %a)
  %e = add <2 x i4> %a, %v
  %k = shufflevector <2 x i4> %e, <2 x i4> poison, <2 x i32> <i32 0, i32 0>
  ret <2 x i4> %k
}

define <2 x i4> @reordered_sum(i4 %x, i4 %y) {
  %a = insertelement <2 x i4> poison, i4 %x, i64 0
  %e = insertelement <2 x i4> %a, i4 %y, i64 1
  %k = add <2 x i4> %e, <i4 1, i4 2>
  %l = shufflevector <2 x i4> %k, <2 x i4> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i4> %l
}

define <2 x i8> @reordered_quotient(i4 %x) {
  %a = insertelement <2 x i4> <i4 1, i4 2>, i4 %x, i64 0
  %e = udiv <2 x i4> splat (i4 7), %a
  %k = zext <2 x i4> %e to <2 x i8>
  %l = shufflevector <2 x i8> %k, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %l
}

define <2 x i16> @of_bitcast(<2 x half> %fv) {
  %a = bitcast <2 x half> %fv to <2 x i16>
  %e = shufflevector <2 x i16> %a, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i16> %e
}

define <2 x i4> @same_operand(<2 x i4> %u) {
  %a = shufflevector <2 x i4> %u, <2 x i4> %u, <2 x i32> <i32 3, i32 0>
  ret <2 x i4> %a
}

define <2 x i4> @poison_goes_right(<2 x i4> %u) {
  %a = shufflevector <2 x i4> poison, <2 x i4> %u, <2 x i32> <i32 3, i32 2>
  ret <2 x i4> %a
}

define <4 x i4> @unused_insertion_first(<4 x i4> %s, i4 %x, <4 x i4> %t) {
  %a = insertelement <4 x i4> %s, i4 %x, i64 1
  call void (...) @use(<4 x i4> %a)
  %e = shufflevector <4 x i4> %a, <4 x i4> %t, <4 x i32> <i32 0, i32 4, i32 2, i32 5>
  ret <4 x i4> %e
}

define <4 x i4> @unused_insertion_second(<4 x i4> %t, <4 x i4> %s, i4 %x) {
  %a = insertelement <4 x i4> %s, i4 %x, i64 1
  call void (...) @use(<4 x i4> %a)
  %e = shufflevector <4 x i4> %t, <4 x i4> %a, <4 x i32> <i32 0, i32 4, i32 2, i32 6>
  ret <4 x i4> %e
}

define <2 x i4> @broadcast_of_other_lane(i4 %x) {
  %a = insertelement <2 x i4> poison, i4 %x, i64 1
  %e = shufflevector <2 x i4> %a, <2 x i4> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i4> %e
}

define <2 x i4> @blend_starts_left(<2 x i4> %u, <2 x i4> %v) {
  %a = shufflevector <2 x i4> %u, <2 x i4> %v, <2 x i32> <i32 2, i32 1>
  ret <2 x i4> %a
}

define <2 x i4> @blend_of_sums(<2 x i4> %u, <2 x i4> %v) {
  %a = add nsw <2 x i4> %u, <i4 1, i4 2>
  %e = add nsw <2 x i4> %v, <i4 3, i4 4>
  %k = shufflevector <2 x i4> %a, <2 x i4> %e, <2 x i32> <i32 0, i32 3>
  ret <2 x i4> %k
}

define <2 x i4> @blend_with_operand(<2 x i4> %u) {
  %a = mul nuw <2 x i4> %u, <i4 3, i4 5>
  %e = shufflevector <2 x i4> %a, <2 x i4> %u, <2 x i32> <i32 0, i32 3>
  ret <2 x i4> %e
}

define <2 x i4> @blend_of_shift_and_product(<2 x i4> %u) {
  %a = shl nsw <2 x i4> %u, <i4 1, i4 2>
  %e = mul nsw <2 x i4> %u, <i4 3, i4 5>
  %k = shufflevector <2 x i4> %a, <2 x i4> %e, <2 x i32> <i32 0, i32 3>
  ret <2 x i4> %k
}

define <2 x half> @both_negated(<2 x half> %fv, <2 x half> %gv) {
  %a = fneg <2 x half> %fv
  %e = fneg <2 x half> %gv
  %k = shufflevector <2 x half> %a, <2 x half> %e, <2 x i32> <i32 1, i32 2>
  ret <2 x half> %k
}

define <2 x half> @both_converted(<2 x i4> %u, <2 x i4> %v) {
  %a = sitofp <2 x i4> %u to <2 x half>
  %e = sitofp <2 x i4> %v to <2 x half>
  %k = shufflevector <2 x half> %a, <2 x half> %e, <2 x i32> <i32 1, i32 2>
  ret <2 x half> %k
}

define <3 x i4> @unused_lanes(<2 x i4> %u) {
  %a = add <2 x i4> %u, <i4 1, i4 2>
  %e = shufflevector <2 x i4> %a, <2 x i4> poison, <3 x i32> <i32 1, i32 1, i32 1>
  ret <3 x i4> %e
}

define <4 x i4> @as_insertion(<4 x i4> %s, i4 %x, <4 x i4> %t) {
  %a = insertelement <4 x i4> %s, i4 %x, i64 0
  %e = shufflevector <4 x i4> %a, <4 x i4> %t, <4 x i32> <i32 4, i32 5, i32 0, i32 7>
  ret <4 x i4> %e
}

define <2 x i4> @of_shuffle(<4 x i4> %s, <4 x i4> %t) {
  %a = shufflevector <4 x i4> %s, <4 x i4> %t, <4 x i32> <i32 5, i32 0, i32 6, i32 1>
  %e = shufflevector <4 x i4> %a, <4 x i4> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i4> %e
}
