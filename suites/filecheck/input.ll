; RUN: opt -S %s -o %t.ll
; RUN: FileCheck %s --input-file %t.ll
; RUN: opt -disable-output %s | FileCheck %s --check-prefix=SILENT --allow-empty
; RUN: opt -disable-output %s | not FileCheck %s --check-prefix=SILENT

; CHECK: declare void @external()
; SILENT-NOT: {{.}}
declare void @external()
