# A suite as CTest tests: shards that `ctest -j` runs side by side, and a test that joins their reports.
# Copy the part below `project` into your own, and set SUITE.
cmake_minimum_required(VERSION 3.18)
project(example NONE)

set(SUITE "${CMAKE_CURRENT_SOURCE_DIR}/tests" CACHE PATH "The suite to run")
set(SHARDS 4)
find_program(RIR_LIT rir-lit REQUIRED)
enable_testing()

# Without this, a shard that broke down would be covered by the report of an earlier run.
set(folder "${CMAKE_CURRENT_BINARY_DIR}")
foreach(shard RANGE 1 ${SHARDS})
  list(APPEND reports "${folder}/lit-${shard}.json")
endforeach()
add_test(NAME lit-clean COMMAND ${CMAKE_COMMAND} -E rm -f ${reports})
set_tests_properties(lit-clean PROPERTIES FIXTURES_SETUP lit)

# To test a tool of this build, add for instance: --opt $<TARGET_FILE:opt>
foreach(shard RANGE 1 ${SHARDS})
  add_test(NAME lit-${shard}
    COMMAND ${RIR_LIT} -sv -j1 --num-shards ${SHARDS} --run-shard ${shard} -o "${folder}/lit-${shard}.json" "${SUITE}")
  set_tests_properties(lit-${shard} PROPERTIES FIXTURES_REQUIRED lit)
endforeach()

add_test(NAME lit-merge COMMAND ${RIR_LIT} merge ${reports} --html "${folder}/lit.html")
set_tests_properties(lit-merge PROPERTIES FIXTURES_CLEANUP lit)
