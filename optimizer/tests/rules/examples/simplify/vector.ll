target datalayout = "n8:16:32:64"

declare void @use(...)

define i4 @past_the_end(<2 x i4> %u) {
  %a = extractelement <2 x i4> %u, i64 2
  ret i4 %a
}

define i4 @lane_of_undef(i64 %i) {
  %a = extractelement <2 x i4> undef, i64 %i
  ret i4 %a
}

define i4 @lane_just_inserted(<2 x i4> %u, i4 %x, i64 %i) {
  %a = insertelement <2 x i4> %u, i4 %x, i64 %i
  %e = extractelement <2 x i4> %a, i64 %i
  ret i4 %e
}

define i4 @known_lane(<2 x i4> %u, i4 %x, i4 %y) {
  %a = insertelement <2 x i4> %u, i4 %x, i64 0
  %e = insertelement <2 x i4> %a, i4 %y, i64 1
  %k = extractelement <2 x i4> %e, i64 0
  ret i4 %k
}

define <2 x i4> @inserts_past_the_end(<2 x i4> %u, i4 %x) {
  %a = insertelement <2 x i4> %u, i4 %x, i64 2
  ret <2 x i4> %a
}

define <2 x i4> @inserts_poison(<2 x i4> %u, i64 %i) {
  %a = insertelement <2 x i4> %u, i4 poison, i64 %i
  ret <2 x i4> %a
}

define <2 x i4> @inserts_the_same(i64 %i) {
  %a = insertelement <2 x i4> splat (i4 3), i4 3, i64 %i
  ret <2 x i4> %a
}

define <2 x i4> @inserts_own_lane(<2 x i4> %u, i64 %i) {
  %a = extractelement <2 x i4> %u, i64 %i
  %e = insertelement <2 x i4> %u, i4 %a, i64 %i
  ret <2 x i4> %e
}

define { i4, i4 } @poison_member({ i4, i4 } %x) {
  %a = insertvalue { i4, i4 } %x, i4 poison, 0
  ret { i4, i4 } %a
}

define { i4, i4 } @own_member({ i4, i4 } %x) {
  %a = extractvalue { i4, i4 } %x, 0
  %e = insertvalue { i4, i4 } %x, i4 %a, 0
  ret { i4, i4 } %e
}
