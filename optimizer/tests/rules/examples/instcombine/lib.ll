target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @bits_of_infinity(half %f) {
  %a = bitcast half %f to i16
  %e = icmp eq i16 %a, 31744
  ret i1 %e
}

define i1 @sign_of_extended(half %f) {
  %a = fpext half %f to float
  %e = bitcast float %a to i32
  %k = icmp slt i32 %e, 0
  ret i1 %k
}

define <2 x i4> @same_shuffle(<2 x i4> %u, <2 x i4> %v) {
  %a = shufflevector <2 x i4> %u, <2 x i4> poison, <2 x i32> <i32 1, i32 0>
  %e = shufflevector <2 x i4> %v, <2 x i4> poison, <2 x i32> <i32 1, i32 0>
  %k = add <2 x i4> %a, %e
  ret <2 x i4> %k
}

define <2 x i4> @shuffle_and_constant(<2 x i4> %u) {
  %a = shufflevector <2 x i4> %u, <2 x i4> poison, <2 x i32> <i32 1, i32 0>
  %e = add <2 x i4> %a, <i4 1, i4 2>
  ret <2 x i4> %e
}

define <2 x i4> @select_on_constant(<2 x i4> %u, <2 x i4> %v) {
  %a = select <2 x i1> <i1 true, i1 false>, <2 x i4> %u, <2 x i4> %v
  ret <2 x i4> %a
}
