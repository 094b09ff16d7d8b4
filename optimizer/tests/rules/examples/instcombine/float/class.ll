; SHAPE(combine): op:logical(left, right)
target datalayout = "n8:16:32:64"

declare void @use(...)

define i1 @of_negation(half %f) {
  %a = fneg half %f
  %e = call i1 @llvm.is.fpclass(half %a, i32 264)
  ret i1 %e
}

define i1 @of_magnitude(half %f) {
  %a = call half @llvm.fabs(half %f)
  %e = call i1 @llvm.is.fpclass(half %a, i32 264)
  ret i1 %e
}

define i1 @as_comparison(half %f) {
  %a = call i1 @llvm.is.fpclass(half %f, i32 516)
  ret i1 %a
}

define i1 @impossible_classes(half nofpclass(inf) %f) {
  %a = call i1 @llvm.is.fpclass(half %f, i32 772)
  ret i1 %a
}

define i1 @all_that_are_possible(half nofpclass(inf sub zero nan nnorm) %f) {
  %a = call i1 @llvm.is.fpclass(half %f, i32 256)
  ret i1 %a
}

define i1 @ordered_and_not_infinite(half %f) {
  %a = fcmp ord half %f, 0.0
  %e = call half @llvm.fabs(half %f)
  %k = fcmp une half %e, 0x7FF0000000000000
  %l = and i1 %a, %k
  ret i1 %l
}

define i1 @not_infinite_and_ordered(half %f) {
  %a = call half @llvm.fabs(half %f)
  %e = fcmp une half %a, 0x7FF0000000000000
  %k = fcmp ord half %f, 0.0
  %l = and i1 %e, %k
  ret i1 %l
}

define i1 @two_classes(half %f) {
  %a = call i1 @llvm.is.fpclass(half %f, i32 256)
  %e = call i1 @llvm.is.fpclass(half %f, i32 16)
  %k = or i1 %a, %e
  ret i1 %k
}

define i1 @other_classes(half %f) {
  %a = call i1 @llvm.is.fpclass(half %f, i32 272)
  %e = xor i1 %a, true
  ret i1 %e
}

define i1 @combine.1(half %x, half %y) {
  %a = fcmp ugt half %x, %y
  %b = fcmp ord half %x, %y
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @combine.2(half %x, half %y) {
  %a = fcmp nsz uno half %x, 0.0
  %b = fcmp nsz uno half %y, 1.0
  %c = or i1 %a, %b
  ret i1 %c
}

define i1 @combine.3(half noundef %x) {
  %a = fcmp reassoc nnan ninf nsz arcp afn ole half %x, -2.0
  %b = fcmp reassoc nnan ninf nsz arcp afn oge half %x, 2.0
  %c = or disjoint i1 %a, %b
  ret i1 %c
}
