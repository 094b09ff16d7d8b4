target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @into_phi(i4 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i4 [ 3, %entry ], [ %x, %then ]
  %e = freeze i4 %a
  ret i4 %e
}

define <2 x i4> @undef_lane() {
  %a = freeze <2 x i4> <i4 1, i4 undef>
  ret <2 x i4> %a
}

define i4 @undef_suits_or(i4 %x) {
  %a = freeze i4 undef
  %e = or i4 %x, %a
  ret i4 %e
}

define i4 @recurrence(i4 %x, i1 noundef %b) {
entry:
  br label %loop

loop:
  %i = phi i4 [ %x, %entry ], [ %next, %loop ]
  %a = freeze i4 %i
  %next = add nsw i4 %i, 1
  br i1 %b, label %loop, label %exit

exit:
  ret i4 %a
}
