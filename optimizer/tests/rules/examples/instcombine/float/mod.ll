target datalayout = "n8:16:32:64"

declare void @use(...)

define half @of_phis(half %f, i1 %c, half %g) {
entry:
  br i1 %c, label %then, label %join

then:
  br label %join

join:
  %a = phi half [ -0.0, %entry ], [ %f, %then ]
  %e = phi half [ %g, %entry ], [ -0.0, %then ]
  %k = fadd half %a, %e
  ret half %k
}

define half @into_select(i1 %b) {
  %a = select i1 %b, half 3.0, half 1.0
  %e = fadd half %a, 2.0
  ret half %e
}
