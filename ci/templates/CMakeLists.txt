# A suite as CTest tests: shards that `ctest -j` runs side by side, and a test that joins their reports.
# Copy the part below `project` into your own, and set SUITE.
cmake_minimum_required(VERSION 3.18)
project(example NONE)

set(SUITE "${CMAKE_CURRENT_SOURCE_DIR}/tests" CACHE PATH "The suite to run")
set(SHARDS 4)
find_program(RIR_LIT rir-lit REQUIRED)
enable_testing()

set(folder "${CMAKE_CURRENT_BINARY_DIR}")
foreach(shard RANGE 1 ${SHARDS})
  set(report "${folder}/lit-${shard}.json")
  list(APPEND reports "${report}")
  list(APPEND shards lit-${shard})

  # Without this, a shard that broke down would be covered by its report of an earlier run.
  add_test(NAME lit-clean-${shard} COMMAND ${CMAKE_COMMAND} -E rm -f "${report}")
  set_tests_properties(lit-clean-${shard} PROPERTIES FIXTURES_SETUP lit-${shard})

  # To test a tool of this build, add for instance: --opt $<TARGET_FILE:opt>
  add_test(NAME lit-${shard}
    COMMAND ${RIR_LIT} -sv -j1 --num-shards ${SHARDS} --run-shard ${shard} -o "${report}" "${SUITE}")
  set_tests_properties(lit-${shard} PROPERTIES FIXTURES_REQUIRED lit-${shard})
endforeach()

# It joins the latest report of each shard. DEPENDS only orders tests, so `ctest -R` can run one shard alone, and
# `ctest --rerun-failed` keeps the reports of those that passed.
add_test(NAME lit-merge COMMAND ${RIR_LIT} merge ${reports} --html "${folder}/lit.html")
set_tests_properties(lit-merge PROPERTIES DEPENDS "${shards}")
