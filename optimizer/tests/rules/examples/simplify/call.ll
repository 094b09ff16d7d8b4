; SHAPE(unary): outer:intrinsic(a)
; SHAPE(min_max): op:min_max(a, b)
; SHAPE(float_min_max): intrinsic:MinNum_MaxNum_Minimum_Maximum(a, b)
; SHAPE(ternary): op:Fshl_Fshr(a, b, c)
target datalayout = "n8:16:32:64"

declare void @use(...)

define half @logarithm_of_power(half noundef %f) {
  %a = call reassoc half @llvm.pow(half 2.0, half %f)
  %e = call reassoc half @llvm.log2(half %a)
  ret half %e
}

define half @unary.1(half %x) {
  %a = call half @llvm.fabs(half %x)
  %b = call half @llvm.fabs(half %a)
  ret half %b
}

define i4 @unary.2(i4 %x) {
  %a = call i4 @llvm.bitreverse(i4 %x)
  %b = call i4 @llvm.bitreverse(i4 %a)
  ret i4 %b
}

define half @unary.3(half %x) {
  %a = call half @llvm.ceil(half %x)
  %b = call half @llvm.floor(half %a)
  ret half %b
}

define half @unary.4(i4 %x) {
  %a = uitofp i4 %x to half
  %b = call half @llvm.ceil(half %a)
  ret half %b
}

define half @float_min_max.1(half %x, half %y) {
  %a = call half @llvm.maximum(half %x, half %y)
  %b = call half @llvm.maximum(half %a, half %x)
  ret half %b
}

define half @float_min_max.2(half %x, half %y) {
  %a = call half @llvm.minnum(half %x, half %y)
  %b = call half @llvm.minnum(half %x, half %y)
  %c = call half @llvm.minnum(half %a, half %b)
  ret half %c
}

define i4 @ternary.1(i4 %x, i4 %y) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %y, i4 0)
  ret i4 %a
}

define i4 @ternary.2(i4 %x) {
  %a = call i4 @llvm.fshl(i4 0, i4 0, i4 %x)
  ret i4 %a
}

define i4 @ternary.3(i4 %x) {
  %a = call i4 @llvm.fshl(i4 -1, i4 -1, i4 %x)
  ret i4 %a
}

define i4 @min_max.1(i4 %x) {
  %a = call i4 @llvm.smin(i4 %x, i4 %x)
  ret i4 %a
}

define i4 @min_max.2(i4 %x) {
  %a = call i4 @llvm.smax(i4 %x, i4 undef)
  ret i4 %a
}

define i4 @min_max.3(i4 %x) {
  %a = call i4 @llvm.smin(i4 %x, i4 7)
  ret i4 %a
}

define half @float_min_max.3(half %x) {
  %a = call half @llvm.maximum(half %x, half undef)
  ret half %a
}

define half @float_min_max.4(half %x) {
  %a = call half @llvm.maxnum(half %x, half 0x7FF8000000000000)
  ret half %a
}

define half @float_min_max.5(half %x) {
  %a = call nnan ninf arcp half @llvm.minnum(half %x, half 0xFFF0000000000000)
  ret half %a
}

define half @float_min_max.6(half %x) {
  %a = call half @llvm.maximum(half %x, half 0xFFF0000000000000)
  ret half %a
}

define i4 @ternary.4(i4 %x) {
  %a = call i4 @llvm.fshr(i4 undef, i4 undef, i4 %x)
  ret i4 %a
}

define i4 @ternary.5(i4 %x, i4 %y) {
  %a = call i4 @llvm.fshl(i4 %x, i4 %y, i4 undef)
  ret i4 %a
}

define half @unary.5(half %x) {
  %a = call reassoc nnan afn half @llvm.exp2(half %x)
  %b = call reassoc nnan afn half @llvm.log2(half %a)
  ret half %b
}
