target datalayout = "n8:16:32:64"

declare void @use(...)
@hill = constant [8 x i8] c"\01\02\07\08\09\03\02\01"
@table = constant [8 x i8] c"\03\01\04\01\05\09\02\06"

define i1 @never(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @table, i64 %i
  %e = load i8, ptr %a
  %k = icmp eq i8 %e, 7
  ret i1 %k
}

define i1 @one_entry(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @table, i64 %i
  %e = load i8, ptr %a
  %k = icmp eq i8 %e, 4
  ret i1 %k
}

define i1 @two_entries(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @table, i64 %i
  %e = load i8, ptr %a
  %k = icmp eq i8 %e, 1
  ret i1 %k
}

define i1 @all_but_one(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @table, i64 %i
  %e = load i8, ptr %a
  %k = icmp ult i8 %e, 9
  ret i1 %k
}

define i1 @all_but_two(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @table, i64 %i
  %e = load i8, ptr %a
  %k = icmp ugt i8 %e, 1
  ret i1 %k
}

define i1 @run(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @hill, i64 %i
  %e = load i8, ptr %a
  %k = icmp ugt i8 %e, 5
  ret i1 %k
}

define i1 @all_but_a_run(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @hill, i64 %i
  %e = load i8, ptr %a
  %k = icmp ult i8 %e, 5
  ret i1 %k
}

define i1 @scattered(i64 noundef %i) {
  %a = getelementptr inbounds i8, ptr @table, i64 %i
  %e = load i8, ptr %a
  %k = and i8 %e, 1
  %l = icmp eq i8 %k, 0
  ret i1 %l
}

define i1 @wrapping_index(i64 noundef %i) {
  %a = getelementptr i16, ptr @table, i64 %i
  %e = load i16, ptr %a
  %k = icmp eq i16 %e, 260
  ret i1 %k
}

define i1 @floats(i64 noundef %i) {
  %a = getelementptr inbounds half, ptr @table, i64 %i
  %e = load half, ptr %a
  %k = fcmp oeq half %e, 0xH0104
  ret i1 %k
}
