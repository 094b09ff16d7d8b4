; SHAPE(binary_of_selects): Select(t, x, 0) + y
; SHAPE(binary_of_selects): x + Select(t, y, 0)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @one_arm_simplifies(i1 %b, i4 %x, i4 %y, i4 %z) {
  %a = select i1 %b, i4 %x, i4 0
  %e = select i1 %b, i4 %y, i4 %z
  %k = add i4 %a, %e
  ret i4 %k
}

define i4 @binary_of_selects.1(i1 %x, i4 %y, i4 %z) {
  %a = sub i4 0, %y
  %b = select i1 %x, i4 %a, i4 0
  %c = add i4 %b, %z
  ret i4 %c
}

define i4 @binary_of_selects.2(i4 %x, i1 %y, i4 %z) {
  %a = sub i4 0, %z
  %b = select i1 %y, i4 %a, i4 0
  %c = add i4 %x, %b
  ret i4 %c
}
