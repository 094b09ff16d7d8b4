target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i4> @only_lane_to_vector(<1 x i8> %u, i64 %i) {
  %a = extractelement <1 x i8> %u, i64 %i
  %e = bitcast i8 %a to <2 x i4>
  ret <2 x i4> %e
}

define half @only_lane_inserted(<1 x i16> %u, i16 %x, i64 %i) {
  %a = insertelement <1 x i16> %u, i16 %x, i64 %i
  %e = bitcast <1 x i16> %a to half
  ret half %e
}

define half @only_lane(<1 x i16> %u) {
  %a = bitcast <1 x i16> %u to half
  ret half %a
}

define i16 @reversed_bytes(<2 x i8> %u) {
  %a = shufflevector <2 x i8> %u, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %e = bitcast <2 x i8> %a to i16
  ret i16 %e
}

define i8 @slice(<4 x i4> %s) {
  %a = shufflevector <4 x i4> %s, <4 x i4> poison, <2 x i32> <i32 2, i32 3>
  %e = bitcast <2 x i4> %a to i8
  ret i8 %e
}

define half @lane(<2 x i16> %u) {
  %a = extractelement <2 x i16> %u, i64 1
  %e = bitcast i16 %a to half
  ret half %e
}

define <4 x i2> @logic_with_cast(<4 x i2> %x, <2 x i4> %u) {
  %a = bitcast <4 x i2> %x to <2 x i4>
  %e = and <2 x i4> %a, %u
  %k = bitcast <2 x i4> %e to <4 x i2>
  ret <4 x i2> %k
}

define <4 x i2> @logic_with_constant(<2 x i4> %u) {
  %a = xor <2 x i4> %u, <i4 1, i4 2>
  %e = bitcast <2 x i4> %a to <4 x i2>
  ret <4 x i2> %e
}

define half @select_first(i1 %b, half %f, i16 %x) {
  %a = bitcast half %f to i16
  %e = select i1 %b, i16 %a, i16 %x
  %k = bitcast i16 %e to half
  ret half %k
}

define half @select_second(i16 %x, half %f) {
  %a = icmp eq i16 %x, 3
  %e = bitcast half %f to i16
  %k = select i1 %a, i16 %x, i16 %e
  %l = bitcast i16 %k to half
  ret half %l
}
