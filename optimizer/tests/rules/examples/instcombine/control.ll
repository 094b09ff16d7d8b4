target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @inverted_branch(i1 %b) {
  %a = xor i1 %b, true
  br i1 %a, label %then, label %else

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @branch_on_and_not(i1 %b, i1 %c) {
  %a = xor i1 %c, true
  %d = select i1 %b, i1 %a, i1 false
  br i1 %d, label %then, label %else

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @one_target(i1 %b) {
  br i1 %b, label %next, label %next

next:
  ret i4 1
}

define i4 @float_branch(half %f, half %g) {
  %a = fcmp one half %f, %g
  br i1 %a, label %then, label %else

then:
  ret i4 1

else:
  ret i4 2
}

define i1 @condition_is_known(i1 %b) {
  br i1 %b, label %then, label %else

then:
  ret i1 %b

else:
  ret i1 true
}

define nonnull ptr @never_null_first(i1 noundef %b, ptr noundef %p) {
  %a = select i1 %b, ptr null, ptr %p
  ret ptr %a
}

define nonnull ptr @never_null_second(i1 noundef %b, ptr noundef %p) {
  %a = select i1 %b, ptr %p, ptr null
  ret ptr %a
}

define void @before_unreachable(ptr %p) {
  store i8 1, ptr %p
  unreachable
}

define i4 @switch_on_sum(i4 %x) {
  %a = add i4 %x, 3
  switch i4 %a, label %else [ i4 -4, label %then i4 1, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @switch_on_difference(i4 %x) {
  %a = sub i4 3, %x
  switch i4 %a, label %else [ i4 -4, label %then i4 1, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @switch_on_xor(i4 %x) {
  %a = xor i4 %x, 3
  switch i4 %a, label %else [ i4 -4, label %then i4 1, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @switch_on_shift(i4 %x) {
  %a = shl i4 %x, 1
  switch i4 %a, label %else [ i4 -4, label %then i4 2, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @switch_on_zext(i4 %x) {
  %a = zext i4 %x to i8
  switch i8 %a, label %else [ i8 9, label %then i8 1, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @switch_on_sext(i4 %x) {
  %a = sext i4 %x to i8
  switch i8 %a, label %else [ i8 -4, label %then i8 1, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @switch_on_select_first(i4 %x) {
  %a = icmp ugt i4 %x, 3
  %b = select i1 %a, i4 7, i4 %x
  switch i4 %b, label %else [ i4 2, label %then i4 1, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}

define i4 @switch_on_select_second(i4 %x) {
  %a = icmp ult i4 %x, 4
  %b = select i1 %a, i4 %x, i4 7
  switch i4 %b, label %else [ i4 2, label %then i4 1, label %then ]

then:
  ret i4 1

else:
  ret i4 2
}
