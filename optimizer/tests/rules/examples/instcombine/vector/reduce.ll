target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x i4> @part(<4 x i4> %s) {
  %a = call <2 x i4> @llvm.vector.extract(<4 x i4> %s, i64 2)
  ret <2 x i4> %a
}

define <4 x i4> @with_part(<4 x i4> %s, <2 x i4> %u) {
  %a = call <4 x i4> @llvm.vector.insert(<4 x i4> %s, <2 x i4> %u, i64 2)
  ret <4 x i4> %a
}

define i1 @any(<4 x i1> %b) {
  %a = call i1 @llvm.vector.reduce.or(<4 x i1> %b)
  ret i1 %a
}

define i4 @count(<4 x i1> %b) {
  %a = sext <4 x i1> %b to <4 x i4>
  %e = call i4 @llvm.vector.reduce.add(<4 x i4> %a)
  ret i4 %e
}

define i4 @permuted(<2 x i4> %u) {
  %a = shufflevector <2 x i4> %u, <2 x i4> poison, <2 x i32> <i32 1, i32 0>
  %e = call i4 @llvm.vector.reduce.umax(<2 x i4> %a)
  ret i4 %e
}
