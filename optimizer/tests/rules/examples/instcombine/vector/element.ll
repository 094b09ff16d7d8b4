target datalayout = "n8:16:32:64"

declare void @use(...)

define <3 x i4> @from_two_vectors(<2 x i4> %u, <2 x i4> %v) {
  %a = extractelement <2 x i4> %u, i64 1
  %e = insertelement <3 x i4> poison, i4 %a, i64 0
  %k = extractelement <2 x i4> %v, i64 0
  %l = insertelement <3 x i4> %e, i4 %k, i64 1
  %m = extractelement <2 x i4> %u, i64 0
  %o = insertelement <3 x i4> %l, i4 %m, i64 2
  ret <3 x i4> %o
}

define i4 @narrow_index(<2 x i4> %u) {
  %a = extractelement <2 x i4> %u, i32 1
  ret i4 %a
}

define i4 @lane_of_integer(i8 %x) {
  %a = bitcast i8 %x to <2 x i4>
  %e = extractelement <2 x i4> %a, i64 1
  ret i4 %e
}

define half @lane_of_negation(<2 x half> %fv, half %f) {
  %a = insertelement <2 x half> %fv, half %f, i64 0
  %e = fneg <2 x half> %a
  %k = extractelement <2 x half> %e, i64 0
  ret half %k
}

define i4 @lane_of_sum(<2 x i4> %u) {
  %a = add <2 x i4> %u, <i4 1, i4 2>
  %e = extractelement <2 x i4> %a, i64 1
  ret i4 %e
}

define i1 @lane_of_icmp(<2 x i4> %u) {
  %a = icmp ult <2 x i4> %u, <i4 1, i4 2>
  %e = extractelement <2 x i1> %a, i64 1
  ret i1 %e
}

define i1 @lane_of_fcmp(<2 x half> %fv) {
  %a = fcmp olt <2 x half> %fv, <half 1.0, half 2.0>
  %e = extractelement <2 x i1> %a, i64 1
  ret i1 %e
}

define i4 @other_lane(<2 x i4> %u, i4 %x) {
  %a = insertelement <2 x i4> %u, i4 %x, i64 0
  %e = extractelement <2 x i4> %a, i64 1
  ret i4 %e
}

define i4 @lane_of_select(i1 %b, <2 x i4> %u) {
  %a = select i1 %b, <2 x i4> %u, <2 x i4> <i4 1, i4 2>
  %e = extractelement <2 x i4> %a, i64 1
  ret i4 %e
}

define i8 @lane_of_cast(<2 x i4> %u) {
  %a = zext <2 x i4> %u to <2 x i8>
  %e = extractelement <2 x i8> %a, i64 1
  ret i8 %e
}

define i4 @lane_of_shuffle(<2 x i4> %u, <2 x i4> %v) {
  %a = shufflevector <2 x i4> %u, <2 x i4> %v, <2 x i32> <i32 3, i32 0>
  %e = extractelement <2 x i4> %a, i64 0
  ret i4 %e
}

define <2 x i4> @inserts_at_narrow_index(<2 x i4> %u, i4 %x) {
  %a = insertelement <2 x i4> %u, i4 %x, i32 1
  ret <2 x i4> %a
}

define <4 x i4> @insertions_in_order(<4 x i4> %s, i4 %x, i4 %y) {
  %a = insertelement <4 x i4> %s, i4 %x, i64 2
  %e = insertelement <4 x i4> %a, i4 %y, i64 0
  ret <4 x i4> %e
}

define <2 x i16> @both_cast(<2 x half> %fv, half %f) {
  %a = bitcast <2 x half> %fv to <2 x i16>
  %e = bitcast half %f to i16
  %k = insertelement <2 x i16> %a, i16 %e, i64 1
  ret <2 x i16> %k
}

define <2 x i4> @as_shuffle(<2 x i4> %u, <2 x i4> %v) {
  %a = extractelement <2 x i4> %v, i64 0
  %e = insertelement <2 x i4> %u, i4 %a, i64 1
  ret <2 x i4> %e
}

define <4 x i4> @overwritten_lane(<4 x i4> %s, i4 %x, i4 %y, i4 %z) {
  %a = insertelement <4 x i4> %s, i4 %x, i64 0
  %e = insertelement <4 x i4> %a, i4 %y, i64 1
  %k = insertelement <4 x i4> %e, i4 %z, i64 1
  ret <4 x i4> %k
}

define <2 x i4> @constant_lane_overwritten(i4 %x) {
  %a = insertelement <2 x i4> <i4 1, i4 2>, i4 %x, i64 0
  ret <2 x i4> %a
}

define <4 x i4> @constant_goes_first(<4 x i4> %s, i4 %x) {
  %a = insertelement <4 x i4> %s, i4 %x, i64 0
  %e = insertelement <4 x i4> %a, i4 3, i64 2
  ret <4 x i4> %e
}

define <2 x i4> @as_broadcast(i4 %x) {
  %a = insertelement <2 x i4> poison, i4 %x, i64 0
  %e = insertelement <2 x i4> %a, i4 %x, i64 1
  ret <2 x i4> %e
}

define <2 x i8> @both_extended(<2 x i4> %u, i4 %x) {
  %a = zext <2 x i4> %u to <2 x i8>
  %e = zext i4 %x to i8
  %k = insertelement <2 x i8> %a, i8 %e, i64 1
  ret <2 x i8> %k
}
