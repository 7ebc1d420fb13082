# The programs that scripts/bench runs beside tensoreval.
foreach(program IN ITEMS measure read_floor)
  add_executable(bench_${program} ${program}.cpp)
  target_link_libraries(bench_${program} PRIVATE tensoreval_settings)
  set_target_properties(bench_${program} PROPERTIES
                        OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endforeach()
target_compile_options(bench_read_floor PRIVATE -O3)
