target datalayout = "n8:16:32:64"

declare void @use(...)

define i8 @loads(i1 %b, ptr %p, ptr %q) {
  br i1 %b, label %then, label %else

then:
  %x = load i8, ptr %p
  br label %join

else:
  %y = load i8, ptr %q
  br label %join

join:
  %a = phi i8 [ %x, %then ], [ %y, %else ]
  ret i8 %a
}

define i8 @of_extensions(i4 %x, i4 %y, i1 %b, i1 %c) {
entry:
  br i1 %b, label %more, label %join

more:
  %a = zext i4 %x to i8
  br i1 %c, label %last, label %join

last:
  %d = zext i4 %y to i8
  br label %join

join:
  %e = phi i8 [ 3, %entry ], [ %a, %more ], [ %d, %last ]
  ret i8 %e
}

define i4 @like_operations(i4 %x, i4 %z, i4 %y, i1 %c) {
entry:
  %a = add nsw i4 %x, %z
  %e = add i4 %y, %z
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %k = phi i4 [ %a, %entry ], [ %e, %then ]
  ret i4 %k
}

define void @dead_cycle(i1 %b) {
entry:
  br label %loop

loop:
  %i = phi i4 [ 0, %entry ], [ %next, %loop ]
  %next = add i4 %i, 1
  br i1 %b, label %loop, label %exit

exit:
  ret void
}

define i4 @one_value(i4 %x, i1 %b, i1 %c) {
entry:
  br label %loop

loop:
  %i = phi i4 [ %x, %entry ], [ %j, %latch ]
  br i1 %b, label %then, label %latch

then:
  br label %latch

latch:
  %j = phi i4 [ %i, %loop ], [ %x, %then ]
  br i1 %c, label %loop, label %exit

exit:
  ret i4 %j
}

define i4 @same_in_another_order(i4 %x, i4 %y, i1 %b) {
entry:
  br i1 %b, label %then, label %join

then:
  br label %join

join:
  %i = phi i4 [ %x, %entry ], [ %y, %then ]
  %j = phi i4 [ %y, %then ], [ %x, %entry ]
  call void (...) @use(i4 %i)
  ret i4 %j
}

define void @dependent_induction(i4 %x) {
entry:
  br label %loop

loop:
  %i = phi i4 [ 0, %entry ], [ %next, %loop ]
  %j = phi i4 [ %x, %entry ], [ %a, %loop ]
  call void (...) @use(i4 %j)
  %next = add i4 %i, 1
  %a = add i4 %next, %x
  %b = icmp eq i4 %next, 2
  br i1 %b, label %exit, label %loop

exit:
  ret void
}

define i1 @condition(i1 %c) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi i1 [ false, %entry ], [ true, %then ]
  ret i1 %a
}
