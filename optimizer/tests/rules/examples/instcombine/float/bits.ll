; SHAPE(sign): op:logic(BitCast(_), K)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i32 @sign.1(float %x) {
  %a = bitcast float %x to i32
  call void (...) @use(i32 %a)
  %b = and i32 %a, 2147483647
  ret i32 %b
}

define i16 @sign.2(half %x) {
  %a = bitcast half %x to i16
  call void (...) @use(i16 %a)
  %b = xor i16 %a, -32768
  ret i16 %b
}

define i16 @sign.3(half %x) {
  %a = bitcast half %x to i16
  %b = or i16 %a, -32768
  ret i16 %b
}
