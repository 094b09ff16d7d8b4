; SHAPE: inst @ p:icmp(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @by_known_bits.1(i8 %x) {
  %a = icmp sle i8 %x, -128
  ret i1 %a
}

define i1 @by_known_bits.2(i4 range(i4 0, 4) %x) {
  %a = icmp sgt i4 %x, 2
  ret i1 %a
}

define i1 @by_known_bits.3(i8 %x) {
  %a = shl i8 1, %x
  call void (...) @use(i8 %a)
  %b = and i8 %a, 2
  %c = icmp sgt i8 %b, 0
  ret i1 %c
}

define i1 @by_known_bits.4(i4 noundef range(i4 0, 1) %x, i4 %y) {
  %a = icmp ule i4 %x, %y
  ret i1 %a
}

define i1 @by_known_bits.5(i8 noundef %x) {
  %a = shl nuw nsw i8 %x, 4
  %b = icmp ult i8 %a, 7
  ret i1 %b
}
