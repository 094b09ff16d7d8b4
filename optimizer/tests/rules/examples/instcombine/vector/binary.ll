target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i4> @select_on_a_lane(<2 x i1> %b, <2 x i4> %u, <2 x i4> %v) {
  %a = extractelement <2 x i1> %b, i64 1
  %e = select i1 %a, <2 x i4> %u, <2 x i4> %v
  ret <2 x i4> %e
}

define <2 x i8> @masked_load_first(<2 x i1> %b, ptr %p, <2 x i8> %u) {
  %a = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %b, <2 x i8> %u)
  %e = select <2 x i1> %b, <2 x i8> %a, <2 x i8> splat (i8 0)
  ret <2 x i8> %e
}

define <2 x i8> @masked_load_second(<2 x i1> %b, ptr %p, <2 x i8> %u) {
  %a = xor <2 x i1> %b, splat (i1 true)
  %e = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %a, <2 x i8> %u)
  %k = select <2 x i1> %b, <2 x i8> splat (i8 0), <2 x i8> %e
  ret <2 x i8> %k
}

define <2 x i4> @both_reversed(<2 x i4> %u, <2 x i4> %v) {
  %a = call <2 x i4> @llvm.vector.reverse(<2 x i4> %u)
  %e = call <2 x i4> @llvm.vector.reverse(<2 x i4> %v)
  %k = add <2 x i4> %a, %e
  ret <2 x i4> %k
}

define <2 x i4> @left_reversed(<2 x i4> %u) {
  %a = call <2 x i4> @llvm.vector.reverse(<2 x i4> %u)
  %e = add <2 x i4> %a, splat (i4 3)
  ret <2 x i4> %e
}

define <2 x i4> @right_reversed(<2 x i4> %u) {
  %a = call <2 x i4> @llvm.vector.reverse(<2 x i4> %u)
  %e = sub <2 x i4> splat (i4 3), %a
  ret <2 x i4> %e
}

define <2 x i4> @broadcasts(<2 x i4> %u, <2 x i4> %w, <2 x i4> %v) {
  %a = shufflevector <2 x i4> %u, <2 x i4> poison, <2 x i32> <i32 0, i32 0>
  %e = shufflevector <2 x i4> %v, <2 x i4> poison, <2 x i32> <i32 0, i32 0>
  %k = add <2 x i4> %w, %e
  %l = add <2 x i4> %a, %k
  ret <2 x i4> %l
}

define <4 x i4> @joined_halves(<2 x i4> %u, <2 x i4> %v) {
  %a = shufflevector <2 x i4> %u, <2 x i4> %v, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %e = shufflevector <2 x i4> %v, <2 x i4> %u, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %k = add <4 x i4> %a, %e
  ret <4 x i4> %k
}

define <2 x i4> @select_of_reversed(<2 x i1> %b, <2 x i4> %u, <2 x i4> %v) {
  %a = call <2 x i1> @llvm.vector.reverse(<2 x i1> %b)
  %e = call <2 x i4> @llvm.vector.reverse(<2 x i4> %u)
  %k = call <2 x i4> @llvm.vector.reverse(<2 x i4> %v)
  %l = select <2 x i1> %a, <2 x i4> %e, <2 x i4> %k
  ret <2 x i4> %l
}
