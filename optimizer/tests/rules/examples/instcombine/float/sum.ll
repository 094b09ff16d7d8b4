; SHAPE(negate): FNeg(operand)
; SHAPE(add): inst @ FAdd(_, _)
; SHAPE(sub): FSub(left, right)
; SHAPE(factor): inst @ op:FAdd_FSub(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define <2 x half> @negated_shuffle(<2 x half> %fv) {
  %a = shufflevector <2 x half> %fv, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %e = fneg <2 x half> %a
  ret <2 x half> %e
}

define <2 x half> @negated_reversal(<2 x half> %fv) {
  %a = call <2 x half> @llvm.vector.reverse(<2 x half> %fv)
  %e = fneg <2 x half> %a
  ret <2 x half> %e
}

define half @sum_of_integers(i4 range(i4 -2, 2) %x, i4 range(i4 -2, 2) %y) {
  %a = sitofp i4 %x to half
  %e = sitofp i4 %y to half
  %k = fadd half %a, %e
  ret half %k
}

define half @sum_of_selects(i1 %b, half %f, half %g) {
  %a = select i1 %b, half %f, half -0.0
  %e = select i1 %b, half -0.0, half %g
  %k = fadd half %a, %e
  ret half %k
}

define half @difference_of_integers(i4 range(i4 -2, 2) %x, i4 range(i4 -2, 2) %y) {
  %a = sitofp i4 %x to half
  %e = sitofp i4 %y to half
  %k = fsub half %a, %e
  ret half %k
}

define half @into_select(i1 %b) {
  %a = select i1 %b, half 4.0, half 2.0
  %e = fsub half 3.0, %a
  ret half %e
}

define half @difference_of_selects(i1 noundef %b, half noundef %f, half noundef %g, half noundef %h) {
  %a = select i1 %b, half %f, half %g
  %e = select i1 %b, half 0.0, half %h
  %k = fsub half %a, %e
  ret half %k
}

define half @common_factor(half noundef %f, half noundef %h, half noundef %g) {
  %a = fmul reassoc nsz half %f, %h
  %e = fmul reassoc nsz half %g, %h
  %k = fsub reassoc nsz half %a, %e
  ret half %k
}

define half @negate.1(half %x) {
  %a = fmul half %x, 2.0
  %b = fneg half %a
  ret half %b
}

define half @negate.2(half %x) {
  %a = fdiv half %x, 0.0
  %b = fneg half %a
  ret half %b
}

define half @negate.3(half %x) {
  %a = fdiv half 0.0, %x
  %b = fneg half %a
  ret half %b
}

define half @negate.4(half %x) {
  %a = fadd reassoc nnan ninf nsz afn half %x, 3.0
  %b = fneg reassoc nnan ninf nsz afn half %a
  ret half %b
}

define half @negate.5(half %x) {
  %a = fadd nsz arcp afn half %x, 0xFFF0000000000000
  %b = fneg nsz arcp afn half %a
  ret half %b
}

define half @negate.6(half %x, half %y) {
  %a = fsub reassoc nnan ninf nsz arcp half %x, %y
  %b = fneg reassoc nnan ninf nsz arcp half %a
  ret half %b
}

define half @negate.7(half %x, half %y) {
  %a = fmul half %x, %y
  %b = fneg half %a
  ret half %b
}

define half @negate.8(half %x, half %y) {
  %a = fdiv half %x, %y
  %b = fneg half %a
  ret half %b
}

define half @negate.9(half %x, i32 %y) {
  %a = call half @llvm.ldexp(half %x, i32 %y)
  %b = fneg half %a
  ret half %b
}

define half @negate.10(i1 %x, half %y, half %z) {
  %a = fneg half %y
  %b = select i1 %x, half %a, half %z
  %c = fneg half %b
  ret half %c
}

define half @negate.11(i1 %x, half %y, half %z) {
  %a = fneg half %z
  %b = select i1 %x, half %y, half %a
  %c = fneg half %b
  ret half %c
}

define half @negate.12(i1 noundef %x, half %y) {
  %a = select reassoc nnan nsz arcp afn i1 %x, half %y, half -0.0
  %b = fneg reassoc nnan nsz arcp afn half %a
  ret half %b
}

define half @negate.13(half %x, half %y) {
  %a = call half @llvm.copysign(half %x, half %y)
  %b = fneg half %a
  ret half %b
}

define half @add.1(half %x, half %y) {
  %a = fneg half %x
  %b = fadd half %a, %y
  ret half %b
}

define half @add.2(half %x, half %y, half %z) {
  %a = fneg half %x
  %b = fmul half %a, %y
  %c = fadd half %b, %z
  ret half %c
}

define half @add.3(half %x, half %y, half %z) {
  %a = fneg half %x
  %b = fdiv half %a, %y
  %c = fadd half %b, %z
  ret half %c
}

define half @add.4(half %x, half %y, half %z) {
  %a = fneg half %y
  %b = fdiv half %x, %a
  %c = fadd half %b, %z
  ret half %c
}

define half @add.5(half %x, half %y) {
  %a = call half @llvm.maximum(half %x, half %y)
  %b = call half @llvm.minimum(half %x, half %y)
  %c = fadd half %a, %b
  ret half %c
}

define half @add.6(half noundef %x) {
  %a = fmul reassoc nnan ninf nsz arcp afn half %x, 3.0
  call void (...) @use(half %a)
  %b = fadd reassoc nnan ninf nsz arcp afn half %a, %x
  ret half %b
}

define half @add.7(half %x, half %y, half %z) {
  %a = fneg reassoc nnan ninf nsz afn half %x
  call void (...) @use(half %a)
  %b = fsub reassoc nnan ninf nsz afn half %a, %y
  call void (...) @use(half %b)
  %c = fadd reassoc nnan ninf nsz afn half %x, %z
  %d = fadd reassoc nnan ninf nsz afn half %b, %c
  ret half %d
}

define half @add.8(half noundef %x) {
  %a = fmul reassoc nsz arcp afn half %x, -2.0
  call void (...) @use(half %a)
  %b = fmul reassoc nsz arcp afn half %x, 0xFFF0000000000000
  %c = fadd reassoc nsz arcp afn half %a, %b
  ret half %c
}

define half @add.9(half noundef %x) {
  %a = fadd reassoc nnan ninf nsz arcp half %x, %x
  %b = fadd reassoc nnan ninf nsz arcp half %a, %x
  ret half %b
}

define half @add.10(half %x) {
  %a = fsub reassoc nnan ninf nsz arcp afn half 0.5, %x
  %b = fadd reassoc nnan ninf nsz arcp afn half %a, 3.0
  ret half %b
}

define half @sub.1(half noundef %x, half noundef %y, half noundef %z) {
  %a = fsub reassoc nnan ninf nsz arcp afn half %y, %z
  %b = fsub reassoc nnan ninf nsz arcp afn half %x, %a
  ret half %b
}

define half @sub.2(half %x, half %y) {
  %a = fneg reassoc nnan ninf nsz arcp half %x
  %b = fsub reassoc nnan ninf nsz arcp half %a, %y
  ret half %b
}

define half @sub.3(half %x) {
  %a = fsub half %x, 1.0
  ret half %a
}

define half @sub.4(half %x, half %y) {
  %a = fneg half %y
  %b = fsub half %x, %a
  ret half %b
}

define float @sub.5(float %x, half %y) {
  %a = fneg half %y
  %b = fpext half %a to float
  %c = fsub float %x, %b
  ret float %c
}

define half @sub.6(half %x, half %y, half %z) {
  %a = fneg half %y
  %b = fmul half %a, %z
  %c = fsub half %x, %b
  ret half %c
}

define half @sub.7(half %x, half %y, half %z) {
  %a = fneg half %y
  %b = fdiv half %a, %z
  %c = fsub half %x, %b
  ret half %c
}

define half @sub.8(half %x, half %y, half %z) {
  %a = fneg half %z
  %b = fdiv half %y, %a
  %c = fsub half %x, %b
  ret half %c
}

define half @sub.9(half %x, half %y) {
  %a = fsub reassoc nnan ninf nsz half %x, %y
  %b = fsub reassoc nnan ninf nsz half %a, %x
  ret half %b
}

define half @sub.10(half %x, half %y) {
  %a = fadd reassoc nnan ninf nsz half %x, %y
  %b = fsub reassoc nnan ninf nsz half %x, %a
  ret half %b
}

define half @sub.11(half noundef %x) {
  %a = fmul reassoc nnan nsz half %x, 3.0
  %b = fsub reassoc nnan nsz half %a, %x
  ret half %b
}

define half @sub.12(half %x) {
  %a = fmul reassoc nnan ninf nsz arcp afn half %x, 3.0
  %b = fsub reassoc nnan ninf nsz arcp afn half %x, %a
  ret half %b
}

define half @sub.13(half %x, half %y, half %z, half %w) {
  %a = fsub reassoc nnan nsz half %x, %y
  %b = fadd reassoc nnan nsz half %a, %z
  %c = fsub reassoc nnan nsz half %b, %w
  ret half %c
}

define half @sub.14(half noundef %x) {
  %a = fmul reassoc nnan nsz arcp afn half %x, 2.0
  call void (...) @use(half %a)
  %b = fmul reassoc nnan nsz arcp afn half %x, 2.0
  %c = fsub reassoc nnan nsz arcp afn half %a, %b
  ret half %c
}

define half @sub.15(half %x, half %y, half %z) {
  %a = fsub reassoc ninf nsz half %x, %y
  %b = fsub reassoc ninf nsz half %a, %z
  ret half %b
}

define half @factor.1(half noundef %x, half %y, half %z) {
  %a = fsub reassoc nnan ninf nsz arcp afn half 1.0, %y
  %b = fmul reassoc nnan ninf nsz arcp afn half %x, %a
  %c = fmul reassoc nnan ninf nsz arcp afn half %z, %y
  %d = fadd reassoc nnan ninf nsz arcp afn half %b, %c
  ret half %d
}

define half @factor.2(half %x, half %y, half %z) {
  %a = fmul reassoc nnan ninf nsz arcp afn half %x, %y
  %b = fmul reassoc nnan ninf nsz arcp afn half %z, %y
  %c = fadd reassoc nnan ninf nsz arcp afn half %a, %b
  ret half %c
}

define half @factor.3(half noundef %x, half %y, half noundef %z) {
  %a = fdiv reassoc nnan ninf nsz arcp afn half %x, %y
  %b = fdiv reassoc nnan ninf nsz arcp afn half %z, %y
  %c = fadd reassoc nnan ninf nsz arcp afn half %a, %b
  ret half %c
}

define half @sub.16(half noundef %x) {
  %a = fsub reassoc nnan ninf nsz arcp afn half 0.0, %x
  ret half %a
}
