target datalayout = "n8:16:32:64"

declare void @use(...)

define void @repeated(i1 %b) {
  call void @llvm.assume(i1 %b)
  call void @llvm.assume(i1 %b)
  ret void
}

define void @both(i1 %b, i1 %c) {
  %a = and i1 %b, %c
  call void @llvm.assume(i1 %a)
  ret void
}

define void @neither(i1 %b, i1 %c) {
  %a = select i1 %b, i1 true, i1 %c
  %e = xor i1 %a, true
  call void @llvm.assume(i1 %e)
  ret void
}

define void @never() {
  call void @llvm.assume(i1 false)
  ret void
}
