; SHAPE(visit): inst @ op:cast(x)
; SHAPE(narrow): FPTrunc(wide)
target datalayout = "n8:16:32:64"

declare void @use(...)

define half @exact_conversion(i4 %x) {
  %a = sitofp i4 %x to float
  %e = fptrunc float %a to half
  ret half %e
}

define i4 @below_one(half nofpclass(pnorm) %f) {
  %a = fptoui half %f to i4
  ret i4 %a
}

define half @narrow_sum(half noundef %f, half noundef %g) {
  %a = fpext half %f to float
  %e = fpext half %g to float
  %k = fadd float %a, %e
  %l = fptrunc float %k to half
  ret half %l
}

define half @negation(float %f) {
  %a = fneg float %f
  %e = fptrunc float %a to half
  ret half %e
}

define half @select_first(float noundef %g, half noundef %f) {
  %a = fcmp olt float %g, 0.0
  %e = fpext half %f to float
  %k = select i1 %a, float %e, float %g
  %l = fptrunc float %k to half
  ret half %l
}

define half @select_second(float noundef %g, half noundef %f) {
  %a = fcmp olt float %g, 0.0
  %e = fpext half %f to float
  %k = select i1 %a, float %g, float %e
  %l = fptrunc float %k to half
  ret half %l
}

define half @magnitude(float %f) {
  %a = call float @llvm.fabs(float %f)
  %e = fptrunc float %a to half
  ret half %e
}

define half @visit.1(i2 %x) {
  %a = zext nneg i2 %x to i8
  call void (...) @use(i8 %a)
  %b = sitofp i8 %a to half
  ret half %b
}

define float @visit.2(i4 %x) {
  %a = sitofp i4 %x to half
  %b = fpext half %a to float
  ret float %b
}

define i4 @visit.3(i4 %x) {
  %a = sitofp i4 %x to half
  %b = fptoui half %a to i4
  ret i4 %b
}

define half @visit.4(i4 range(i4 0, -8) %x) {
  %a = uitofp i4 %x to half
  ret half %a
}
