; SHAPE(binary): op:FAdd_FSub(_, b)
; SHAPE(add): FAdd(a, b)
; SHAPE(sub): FSub(a, b)
; SHAPE(mul): FMul(a, b)
; SHAPE(div): FDiv(a, b)
target datalayout = "n8:16:32:64"

declare void @use(...)

define half @twice_negated(half %f) {
  %a = fneg half %f
  %e = fsub half -0.0, %a
  ret half %e
}

define half @sum_with_negation(half %f) {
  %a = fneg half %f
  %e = fadd nnan half %a, %f
  ret half %e
}

define half @square_of_root(half noundef %f) {
  %a = call reassoc nnan nsz half @llvm.sqrt(half %f)
  %e = fmul reassoc nnan nsz half %a, %a
  ret half %e
}

define half @over_negation(half %f) {
  %a = fneg half %f
  %e = fdiv nnan half %a, %f
  ret half %e
}

define half @add.1(half %x, half %y) {
  %a = fsub reassoc nnan ninf nsz arcp afn half %x, %y
  %b = fadd reassoc nnan ninf nsz arcp afn half %a, %y
  ret half %b
}

define half @sub.1(half %x, half %y) {
  %a = fsub reassoc nnan ninf nsz arcp afn half %x, %y
  %b = fsub reassoc nnan ninf nsz arcp afn half %x, %a
  ret half %b
}

define half @sub.2(half %x, half %y) {
  %a = fadd reassoc ninf nsz arcp afn half %x, %y
  %b = fsub reassoc ninf nsz arcp afn half %a, %y
  ret half %b
}

define half @div.1(half %x, half %y) {
  %a = fmul reassoc nnan ninf nsz arcp afn half %x, %y
  %b = fdiv reassoc nnan ninf nsz arcp afn half %a, %y
  ret half %b
}

define <2 x half> @binary.1(<2 x half> %x) {
  %a = fsub reassoc nnan ninf arcp <2 x half> %x, splat (half 0.0)
  ret <2 x half> %a
}

define half @add.2(half %x) {
  %a = fadd nnan arcp half %x, 0x7FF0000000000000
  ret half %a
}

define half @sub.3(half %x) {
  %a = fsub reassoc nnan ninf arcp afn half %x, %x
  ret half %a
}

define half @sub.4(half %x) {
  %a = fsub reassoc nnan nsz arcp afn half 0x7FF0000000000000, %x
  ret half %a
}

define half @sub.5(half noundef %x) {
  %a = fsub nnan nsz half %x, 0x7FF0000000000000
  ret half %a
}

define half @div.2(half %x) {
  %a = fdiv half %x, 1.0
  ret half %a
}

define <2 x half> @div.3(<2 x half> %x) {
  %a = fdiv reassoc nnan ninf nsz arcp afn <2 x half> splat (half 0.0), %x
  ret <2 x half> %a
}

define <2 x half> @div.4(<2 x half> noundef %x) {
  %a = fdiv reassoc nnan ninf nsz arcp afn <2 x half> %x, %x
  ret <2 x half> %a
}

define half @div.5(half %x) {
  %a = fdiv reassoc nnan ninf nsz afn half %x, 0.0
  ret half %a
}
