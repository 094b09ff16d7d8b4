; SHAPE(factor_shift): inst
; SHAPE(clamp_to_saturation): SMin(SMax(exact, -128), 127)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i16 @clamped_sum(i8 %x, i8 %y) {
  %a = sext i8 %x to i16
  %e = sext i8 %y to i16
  %k = add i16 %a, %e
  %l = call i16 @llvm.smax(i16 %k, i16 -128)
  %m = call i16 @llvm.smin(i16 %l, i16 127)
  ret i16 %m
}

define i16 @clamped_difference(i8 %x, i8 %y) {
  %a = sext i8 %x to i16
  %e = sext i8 %y to i16
  %k = sub i16 %a, %e
  %l = call i16 @llvm.smin(i16 %k, i16 127)
  %m = call i16 @llvm.smax(i16 %l, i16 -128)
  ret i16 %m
}

define i4 @factor_shift.1(i4 %x, i4 %y, i4 %z) {
  %a = shl nsw i4 %x, %y
  %b = shl i4 %z, %y
  %c = sub i4 %a, %b
  ret i4 %c
}
