; SHAPE(visit): p:fcmp(left, right)
; SHAPE(visit): p:fcmp(left, right @ 0)
; SHAPE(narrowed): p:fcmp(FPExt(x), K)
; SHAPE(select): Select(test, on_true, on_false)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @number_is_ordered(i4 %x, half %f, half %g) {
  %a = sitofp i4 %x to half
  %e = fadd half %a, 1.0
  %k = fadd half %f, %g
  %l = fcmp ord half %e, %k
  ret i1 %l
}

define i1 @known_number_is_ordered(half nofpclass(nan) %f, half %g) {
  %a = fcmp ord half %f, %g
  ret i1 %a
}

define i1 @negation_and_itself(half %f) {
  %a = fpext half %f to float
  %e = fneg float %a
  %k = fcmp olt float %e, %a
  ret i1 %k
}

define i1 @into_select(i1 %b, half %f) {
  %a = select i1 %b, half %f, half 1.0
  %e = fcmp olt half %a, 2.0
  ret i1 %e
}

define i1 @canonical_and_itself(half %f) {
  %a = call half @llvm.canonicalize(half %f)
  %e = fcmp oeq half %a, %f
  ret i1 %e
}

define i1 @no_narrow_constant(half %f) {
  %a = fpext half %f to float
  %e = fcmp oeq float %a, 0x3FB99999A0000000
  ret i1 %e
}

define half @scaled_zero(half %f) {
  %a = fcmp oeq half %f, 0.0
  %e = fmul half %f, 2.0
  %k = select i1 %a, half %e, half %f
  ret half %k
}

define half @scaled_zero_second(half %f) {
  %a = fcmp une half %f, 0.0
  call void (...) @use(i1 %a)
  %e = fmul half %f, 2.0
  %k = select i1 %a, half %f, half %e
  ret half %k
}

define half @known_factor(half %f, half %g, half %h) {
  %a = fcmp oeq half %f, 1.0
  %e = fmul half %g, %f
  %k = select i1 %a, half %e, half %h
  ret half %k
}

define half @known_factor_second(half %f, half %h, half %g) {
  %a = fcmp une half %f, 1.0
  %e = fmul half %g, %f
  %k = select i1 %a, half %h, half %e
  ret half %k
}

define half @into_sum(i1 noundef %b, half noundef %f, half noundef %g) {
  %a = fadd half %f, %g
  %e = select nnan i1 %b, half %a, half %f
  ret half %e
}

define half @sign_chooses_negation(half %f) {
  %a = bitcast half %f to i16
  %e = icmp slt i16 %a, 0
  %k = fneg half %f
  %l = select i1 %e, half %k, half %f
  ret half %l
}

define half @sign_chooses_constant(half %f) {
  %a = bitcast half %f to i16
  %e = icmp slt i16 %a, 0
  %k = select i1 %e, half -2.0, half 2.0
  ret half %k
}

define i1 @of_integer(i4 %x) {
  %a = sitofp i4 %x to half
  %e = fcmp olt half %a, 2.5
  ret i1 %e
}

define i1 @visit.1(half %x, half %y) {
  %a = fneg half %x
  %b = fneg half %y
  %c = fcmp ugt half %a, %b
  ret i1 %c
}

define i1 @visit.2(half %x) {
  %a = fneg half %x
  %b = fcmp uge half %x, %a
  ret i1 %b
}

define i1 @visit.3(half %x) {
  %a = fcmp olt half %x, -0.0
  ret i1 %a
}

define i1 @visit.4(half %x) {
  %a = fcmp nsz olt half %x, 0x7FF0000000000000
  ret i1 %a
}

define i1 @visit.5(half noundef %x) {
  %a = fcmp nnan nsz afn ogt half %x, 0xFFF0000000000000
  ret i1 %a
}

define i1 @visit.6(half %x) {
  %a = fcmp reassoc ninf nsz arcp afn ole half %x, 0x7FF0000000000000
  ret i1 %a
}

define i1 @visit.7(i1 %x, half %y) {
  %a = fneg half %y
  %b = select i1 %x, half %y, half %a
  %c = fcmp one half %b, 0.0
  ret i1 %c
}

define i1 @visit.8(i1 %x, half %y) {
  %a = fneg half %y
  %b = select i1 %x, half %a, half %y
  %c = fcmp oeq half %b, 0.0
  ret i1 %c
}

define i1 @visit.9(half %x, half %y) {
  %a = fsub half %x, %y
  %b = fcmp ogt half %a, 0.0
  ret i1 %b
}

define i1 @visit.10(i4 %x) {
  %a = sitofp i4 %x to half
  %b = fcmp ult half %a, 0.5
  ret i1 %b
}

define <2 x i1> @visit.11(<2 x half> noundef %x) {
  %a = fdiv ninf <2 x half> splat (half 3.0), %x
  call void (...) @use(<2 x half> %a)
  %b = fcmp ninf oge <2 x half> %a, splat (half 0.0)
  ret <2 x i1> %b
}

define i1 @visit.12(half %x) {
  %a = call half @llvm.fabs(half %x)
  %b = fcmp ult half %a, 0.0
  ret i1 %b
}

define i1 @visit.13(half %x) {
  %a = call half @llvm.sqrt(half %x)
  %b = fcmp ueq half %a, 0.0
  ret i1 %b
}

define i1 @visit.14(i16 %x) {
  %a = bitcast i16 %x to half
  %b = fcmp une half %a, 0.0
  ret i1 %b
}

define i1 @visit.15(half %x) {
  %a = fneg half %x
  %b = fcmp uno half %a, -1.0
  ret i1 %b
}

define i1 @visit.16(half %x, half %y) {
  %a = fadd half %x, 0.0
  %b = fcmp ord half %a, %y
  ret i1 %b
}

define i1 @visit.17(half %x, half %y) {
  %a = fadd half %y, 0.0
  %b = fcmp olt half %x, %a
  ret i1 %b
}

define i1 @visit.18(half %x, half %y) {
  %a = fpext half %x to float
  %b = fpext half %y to float
  %c = fcmp uno float %a, %b
  ret i1 %c
}

define i1 @visit.19(half %x) {
  %a = fpext half %x to float
  %b = fcmp ord float %a, -0.0
  ret i1 %b
}

define i1 @visit.20(half %x) {
  %a = call half @llvm.canonicalize(half %x)
  %b = fcmp ule half %x, %a
  ret i1 %b
}

define i1 @visit.21(half %x) {
  %a = call reassoc nnan ninf nsz arcp afn half @llvm.copysign(half -1.0, half %x)
  %b = fcmp reassoc nnan ninf nsz arcp afn olt half %a, 0.0
  ret i1 %b
}

define half @select.1(half %x) {
  %a = fcmp reassoc nnan ninf ole half %x, 0.0
  %b = fsub reassoc nnan ninf half 0.0, %x
  call void (...) @use(half %b)
  %c = select reassoc nnan ninf i1 %a, half %b, half %x
  ret half %c
}

define half @select.2(half %x) {
  %a = fcmp reassoc nnan ninf afn ogt half %x, -0.0
  %b = fsub reassoc nnan ninf afn half 0.0, %x
  %c = select reassoc nnan ninf afn i1 %a, half %x, half %b
  ret half %c
}

define half @select.3(half %x) {
  %a = fcmp nnan ninf nsz arcp afn ule half %x, 0.0
  %b = fneg nnan ninf nsz arcp afn half %x
  call void (...) @use(half %b)
  %c = select nnan ninf nsz arcp afn i1 %a, half %b, half %x
  ret half %c
}

define <2 x half> @select.4(<2 x half> noundef %x) {
  %a = fcmp reassoc nnan ninf nsz afn ogt <2 x half> %x, splat (half 0.0)
  %b = fneg reassoc nnan ninf nsz afn <2 x half> %x
  call void (...) @use(<2 x half> %b)
  %c = select reassoc nnan ninf nsz afn <2 x i1> %a, <2 x half> %x, <2 x half> %b
  ret <2 x half> %c
}

define half @select.5(half %x) {
  %a = fcmp reassoc nnan nsz afn ugt half %x, -0.0
  %b = fneg reassoc nnan nsz afn half %x
  call void (...) @use(half %b)
  %c = select reassoc nnan nsz afn i1 %a, half %b, half %x
  ret half %c
}

define half @select.6(half %x) {
  %a = fcmp reassoc nnan nsz arcp ule half %x, 0.0
  %b = fneg reassoc nnan nsz arcp half %x
  call void (...) @use(half %b)
  %c = select reassoc nnan nsz arcp i1 %a, half %x, half %b
  ret half %c
}

define half @select.7(half noundef %x, half noundef %y) {
  %a = fcmp reassoc nnan ninf nsz afn ule half %x, %y
  %b = select reassoc nnan ninf nsz afn i1 %a, half %x, half %y
  ret half %b
}

define i1 @visit.22(half %x) {
  %a = fcmp reassoc ninf nsz arcp afn ord half 0.0, %x
  ret i1 %a
}

define i1 @visit.23(half %x) {
  %a = fcmp oge half %x, %x
  ret i1 %a
}
