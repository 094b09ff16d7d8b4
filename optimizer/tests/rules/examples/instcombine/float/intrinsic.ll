; SHAPE(visit): call
; SHAPE(min_max): call @ op:MinNum_MaxNum_Minimum_Maximum(left, right)
; SHAPE(fused): op:Fma_FMulAdd(a, b, addend)
target datalayout = "n8:16:32:64"

declare void @use(...)

define half @magnitude_of_negation(half %f) {
  %a = fneg half %f
  %e = call half @llvm.fabs(half %a)
  ret half %e
}

define half @root_of_square(half noundef %f) {
  %a = fmul fast half %f, %f
  %e = call fast half @llvm.sqrt(half %a)
  ret half %e
}

define half @even_power(half noundef %f) {
  %a = fneg half %f
  %e = call half @llvm.powi(half %a, i32 4)
  ret half %e
}

define half @visit.1(i1 %x, half %y) {
  %a = fneg half %y
  %b = select i1 %x, half %a, half %y
  %c = call half @llvm.fabs(half %b)
  ret half %c
}

define half @visit.2(i1 %x, half %y) {
  %a = fneg half %y
  %b = select i1 %x, half %y, half %a
  %c = call half @llvm.fabs(half %b)
  ret half %c
}

define half @visit.3(i1 noundef %x, half %y) {
  %a = select reassoc nnan ninf nsz arcp afn i1 %x, half 2.0, half %y
  %b = call reassoc nnan ninf nsz arcp afn half @llvm.fabs(half %a)
  ret half %b
}

define float @visit.4(half noundef %x) {
  %a = fpext half %x to float
  %b = call float @llvm.fabs(float %a)
  ret float %b
}

define half @visit.5(half %x) {
  %a = fneg half %x
  %b = call half @llvm.sin(half %a)
  ret half %b
}

define half @visit.6(half noundef %x) {
  %a = call reassoc nnan nsz arcp half @llvm.copysign(half %x, half 2.0)
  ret half %a
}

define half @visit.7(half noundef %x) {
  %a = call nnan ninf arcp afn half @llvm.copysign(half %x, half -1.0)
  ret half %a
}

define half @visit.8(half %x, half %y, half %z) {
  %a = call half @llvm.copysign(half %y, half %z)
  %b = call half @llvm.copysign(half %x, half %a)
  ret half %b
}

define half @visit.9(half %x) {
  %a = call half @llvm.powi(half %x, i32 -1)
  ret half %a
}

define half @visit.10(half noundef %x) {
  %a = call half @llvm.powi(half %x, i32 2)
  ret half %a
}

define half @visit.11(half %x) {
  %a = call half @llvm.ldexp(half %x, i32 -1)
  ret half %a
}

define half @visit.12(half noundef %x, i1 noundef %y, i32 noundef %z) {
  %a = select i1 %y, i32 %z, i32 0
  %b = call half @llvm.ldexp(half %x, i32 %a)
  ret half %b
}

define half @visit.13(half noundef %x, i1 noundef %y, i32 noundef %z) {
  %a = select i1 %y, i32 0, i32 %z
  %b = call half @llvm.ldexp(half %x, i32 %a)
  ret half %b
}

define half @visit.16(half %x, i32 %y, i32 %z) {
  %a = call reassoc ninf nsz half @llvm.ldexp(half %x, i32 %y)
  %b = call reassoc ninf nsz half @llvm.ldexp(half %a, i32 %z)
  ret half %b
}

define half @visit.17(half noundef %x, i1 noundef %y) {
  %a = zext i1 %y to i32
  %b = call half @llvm.ldexp(half %x, i32 %a)
  ret half %b
}

define half @visit.18(half noundef %x, i1 noundef %y) {
  %a = sext i1 %y to i32
  %b = call half @llvm.ldexp(half %x, i32 %a)
  ret half %b
}

define half @min_max.1(half %x, half %y) {
  %a = fneg half %x
  %b = fneg half %y
  %c = call half @llvm.minnum(half %a, half %b)
  ret half %c
}

define half @min_max.2(half %x) {
  %a = call half @llvm.maximum(half %x, half 0.0)
  %b = call half @llvm.maximum(half %a, half -2.0)
  ret half %b
}

define float @min_max.3(half noundef %x, half noundef %y) {
  %a = fpext half %x to float
  %b = fpext half %y to float
  %c = call float @llvm.minimum(float %a, float %b)
  ret float %c
}

define half @min_max.4(half %x) {
  %a = fneg half %x
  %b = call half @llvm.maxnum(half %a, half %x)
  ret half %b
}

define half @min_max.5(half %x) {
  %a = fneg half %x
  %b = call half @llvm.minimum(half %a, half %x)
  ret half %b
}

define half @fused.1(half %x, half %y, half %z) {
  %a = fneg half %x
  %b = fneg half %y
  %c = call half @llvm.fma(half %a, half %b, half %z)
  ret half %c
}

define half @fused.2(half noundef %x, half %y) {
  %a = call half @llvm.fabs(half %x)
  %b = call half @llvm.fabs(half %x)
  %c = call half @llvm.fmuladd(half %a, half %b, half %y)
  ret half %c
}

define half @fused.3(half noundef %x, half noundef %y) {
  %a = call reassoc nnan nsz half @llvm.fmuladd(half 1.0, half %x, half %y)
  ret half %a
}

define half @fused.4(half noundef %x, half noundef %y) {
  %a = call half @llvm.fma(half %x, half %y, half -0.0)
  ret half %a
}

define half @fused.5(half noundef %x, half noundef %y) {
  %a = call nsz arcp afn half @llvm.fma(half %x, half -1.0, half %y)
  ret half %a
}
