target datalayout = "n8:16:32:64"

define half @even_power_of_negation(half noundef %f) {
  %a = fneg half %f
  %e = call half @llvm.pow(half %a, half 4.0)
  ret half %e
}

define half @even_power_of_magnitude(half noundef %f) {
  %a = call half @llvm.fabs(half %f)
  %e = call half @llvm.pow(half %a, half 4.0)
  ret half %e
}

define double @power_of_exponential(double %f, double %g) {
  %a = call fast double @llvm.exp(double %f)
  %e = call fast double @llvm.pow(double %a, double %g)
  ret double %e
}
