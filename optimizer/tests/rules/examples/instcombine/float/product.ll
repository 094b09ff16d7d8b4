; SHAPE(signs): op:FMul_FDiv(left, right)
; SHAPE(mul): inst @ FMul(left, K5)
; SHAPE(div): FDiv(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define half @signs(half %f, half %g) {
  %a = fneg half %f
  %e = fneg half %g
  %k = fmul half %a, %e
  ret half %k
}

define half @of_integers(i4 range(i4 0, 4) %x, i4 range(i4 0, 4) %y) {
  %a = uitofp i4 %x to half
  %e = uitofp i4 %y to half
  %k = fmul half %a, %e
  ret half %k
}

define half @of_selects(i1 %b, half %f, half %g) {
  %a = select i1 %b, half %f, half 1.0
  %e = select i1 %b, half 1.0, half %g
  %k = fmul half %a, %e
  ret half %k
}

define half @quotient_by_small_constant(half noundef %f) {
  %a = fdiv reassoc half %f, 49152.0
  %e = fmul reassoc half %a, 2.5
  ret half %e
}

define half @square_of_quotient_by_root(half noundef %f, half noundef %g) {
  %a = call fast half @llvm.sqrt(half %g)
  %e = fdiv fast half %f, %a
  %k = fmul fast half %e, %e
  ret half %k
}

define half @square_of_root_over(half noundef %g, half noundef %f) {
  %a = call fast half @llvm.sqrt(half %g)
  %e = fdiv fast half %a, %f
  %k = fmul fast half %e, %e
  ret half %k
}

define half @constant_over_quotient(half noundef %f) {
  %a = fdiv reassoc half %f, 3.0
  %e = fdiv reassoc arcp half 3.0, %a
  ret half %e
}

define half @into_select(i1 %b) {
  %a = select i1 %b, half 4.0, half 2.0
  %e = fdiv half 3.0, %a
  ret half %e
}

define half @signs.1(half %x) {
  %a = fneg half %x
  %b = fdiv half %a, 0.5
  ret half %b
}

define half @signs.2(half %x) {
  %a = fneg half %x
  %b = fdiv half 2.0, %a
  ret half %b
}

define half @signs.3(half %x, half %y) {
  %a = fneg half %x
  %b = fneg half %y
  %c = fdiv half %a, %b
  ret half %c
}

define half @signs.4(half noundef %x) {
  %a = call half @llvm.fabs(half %x)
  %b = call half @llvm.fabs(half %x)
  %c = fdiv half %a, %b
  ret half %c
}

define half @signs.5(half %x, half %y) {
  %a = call half @llvm.fabs(half %x)
  %b = call half @llvm.fabs(half %y)
  %c = fdiv half %a, %b
  ret half %c
}

define half @mul.1(i1 %x, half noundef %y) {
  %a = select nnan ninf i1 %x, half -1.0, half 1.0
  %b = fmul nnan ninf half %a, %y
  ret half %b
}

define half @mul.2(half noundef %x) {
  %a = fmul arcp afn half %x, -1.0
  ret half %a
}

define half @mul.3(half noundef %x) {
  %a = fmul reassoc nnan ninf arcp afn half %x, 0.0
  ret half %a
}

define half @mul.4(half %x) {
  %a = fmul reassoc nnan arcp afn half %x, -0.0
  ret half %a
}

define half @mul.5(i1 noundef %x, half %y) {
  %a = uitofp i1 %x to half
  call void (...) @use(half %a)
  %b = fmul reassoc nnan ninf nsz arcp afn half %a, %y
  ret half %b
}

define half @mul.6(half %x, half %y) {
  %a = call half @llvm.maximum(half %x, half %y)
  %b = call half @llvm.minimum(half %x, half %y)
  %c = fmul half %a, %b
  ret half %c
}

define half @mul.7(half %x) {
  %a = fdiv reassoc half -2.0, %x
  %b = fmul reassoc half %a, 0.5
  ret half %b
}

define half @mul.8(half %x) {
  %a = fdiv reassoc nsz half %x, 3.0
  %b = fmul reassoc nsz half %a, -2.0
  ret half %b
}

define half @mul.9(half %x) {
  %a = fadd reassoc ninf nsz half %x, 3.0
  %b = fmul reassoc ninf nsz half %a, 3.0
  ret half %b
}

define half @mul.10(half noundef %x) {
  %a = fsub reassoc nnan ninf nsz arcp half -1.0, %x
  %b = fmul reassoc nnan ninf nsz arcp half %a, 2.0
  ret half %b
}

define half @mul.11(half %x, half %y, half %z) {
  %a = fdiv reassoc nnan arcp afn half %x, %y
  %b = fmul reassoc nnan arcp afn half %a, %z
  ret half %b
}

define <2 x half> @mul.12(<2 x half> noundef %x, <2 x half> noundef %y) {
  %a = call reassoc nnan ninf nsz arcp afn <2 x half> @llvm.sqrt(<2 x half> %x)
  %b = call reassoc nnan ninf nsz arcp afn <2 x half> @llvm.sqrt(<2 x half> %y)
  %c = fmul reassoc nnan ninf nsz arcp afn <2 x half> %a, %b
  ret <2 x half> %c
}

define half @mul.13(half %x, half %y) {
  %a = call reassoc nsz half @llvm.pow(half %x, half %y)
  %b = fmul reassoc nsz half %a, %x
  ret half %b
}

define half @mul.14(half noundef %x, half noundef %y, half %z) {
  %a = call reassoc nsz afn half @llvm.pow(half %x, half %y)
  %b = call reassoc nsz afn half @llvm.pow(half %x, half %z)
  call void (...) @use(half %b)
  %c = fmul reassoc nsz afn half %a, %b
  ret half %c
}

define half @mul.15(half %x, half %y) {
  %a = call reassoc nnan ninf arcp afn half @llvm.pow(half %x, half %y)
  %b = call reassoc nnan ninf arcp afn half @llvm.pow(half 0xFFF0000000000000, half %y)
  %c = fmul reassoc nnan ninf arcp afn half %a, %b
  ret half %c
}

define half @mul.16(half %x) {
  %a = call reassoc nnan ninf nsz arcp afn half @llvm.exp(half %x)
  call void (...) @use(half %a)
  %b = call reassoc nnan ninf nsz arcp afn half @llvm.exp(half 0x7FF0000000000000)
  %c = fmul reassoc nnan ninf nsz arcp afn half %a, %b
  ret half %c
}

define half @mul.17(half %x, half %y) {
  %a = call reassoc nnan ninf nsz arcp afn half @llvm.exp2(half %x)
  %b = call reassoc nnan ninf nsz arcp afn half @llvm.exp2(half %y)
  %c = fmul reassoc nnan ninf nsz arcp afn half %a, %b
  ret half %c
}

define half @mul.18(half noundef %x, half noundef %y) {
  %a = fmul reassoc nnan ninf nsz arcp afn half %x, %y
  %b = fmul reassoc nnan ninf nsz arcp afn half %a, %x
  ret half %b
}

define half @div.1(half %x) {
  %a = fdiv nnan half %x, 0.0
  ret half %a
}

define half @div.2(half %x) {
  %a = fmul reassoc nsz arcp half %x, 2.0
  call void (...) @use(half %a)
  %b = fdiv reassoc nsz arcp half 0.5, %a
  ret half %b
}

define <2 x half> @div.3(<2 x half> %x) {
  %a = fmul reassoc nnan ninf nsz arcp afn <2 x half> %x, splat (half 0.5)
  call void (...) @use(<2 x half> %a)
  %b = fdiv reassoc nnan ninf nsz arcp afn <2 x half> %x, %a
  ret <2 x half> %b
}

define half @div.4(half noundef %x) {
  %a = call reassoc nnan ninf afn half @llvm.fabs(half %x)
  %b = fdiv reassoc nnan ninf afn half %x, %a
  ret half %b
}

define half @div.5(half %x) {
  %a = call reassoc nnan ninf nsz arcp afn half @llvm.fabs(half %x)
  call void (...) @use(half %a)
  %b = fdiv reassoc nnan ninf nsz arcp afn half %a, %x
  ret half %b
}

define half @div.6(half %x, half %y) {
  %a = call reassoc nnan ninf nsz arcp afn half @llvm.pow(half %x, half %y)
  %b = fdiv reassoc nnan ninf nsz arcp afn half %a, %x
  ret half %b
}

define half @div.7(half noundef %x, half %y, half noundef %z) {
  %a = fdiv reassoc nnan ninf nsz arcp afn half %x, %y
  %b = fdiv reassoc nnan ninf nsz arcp afn half %a, %z
  ret half %b
}

define half @div.8(half %x, half %y, half %z) {
  %a = fdiv reassoc nnan ninf nsz arcp afn half %y, %z
  %b = fdiv reassoc nnan ninf nsz arcp afn half %x, %a
  ret half %b
}

define half @div.9(half %x, half noundef %y) {
  %a = call reassoc nnan ninf nsz arcp half @llvm.pow(half %y, half 0x7FF8000000000000)
  %b = fdiv reassoc nnan ninf nsz arcp half %x, %a
  ret half %b
}

define half @div.10(half noundef %x, half noundef %y, i32 %z) {
  %a = call reassoc nnan ninf nsz arcp afn half @llvm.powi(half %y, i32 %z)
  %b = fdiv reassoc nnan ninf nsz arcp afn half %x, %a
  ret half %b
}

define half @div.11(half %x, half %y) {
  %a = call reassoc nnan nsz arcp afn half @llvm.exp(half %y)
  %b = fdiv reassoc nnan nsz arcp afn half %x, %a
  ret half %b
}

define <2 x half> @div.12(<2 x half> %x) {
  %a = call reassoc nnan ninf nsz arcp afn <2 x half> @llvm.exp2(<2 x half> splat (half 0x7FF8000000000000))
  %b = fdiv reassoc nnan ninf nsz arcp afn <2 x half> %x, %a
  ret <2 x half> %b
}

define half @div.13(half noundef %x, half noundef %y, half noundef %z) {
  %a = fdiv reassoc nnan arcp half %y, %z
  %b = call reassoc nnan arcp half @llvm.sqrt(half %a)
  %c = fdiv reassoc nnan arcp half %x, %b
  ret half %c
}

define half @mul.19(i1 %x, half %y) {
  %a = select reassoc nnan ninf arcp afn i1 %x, half 1.0, half -1.0
  %b = fmul reassoc nnan ninf arcp afn half %a, %y
  ret half %b
}

define half @mul.20(half noundef %x) {
  %a = call reassoc nnan ninf nsz arcp afn half @llvm.sqrt(half %x)
  %b = fdiv reassoc nnan ninf nsz arcp afn half 1.0, %a
  call void (...) @use(half %b)
  %c = fmul reassoc nnan ninf nsz arcp afn half %b, %x
  ret half %c
}

define <2 x half> @div.14(<2 x half> %x, <2 x half> %y) {
  %a = fdiv reassoc ninf nsz arcp afn <2 x half> splat (half 1.0), %y
  call void (...) @use(<2 x half> %a)
  %b = fdiv reassoc ninf nsz arcp afn <2 x half> %x, %a
  ret <2 x half> %b
}
