set(target_sources targets.cpp format_targets.cpp syntax_targets.cpp job_targets.cpp
                   list_targets.cpp checkpoint_target.cpp seeds.cpp)

add_executable(test_fuzz replay_test.cpp ${target_sources})
target_link_libraries(test_fuzz PRIVATE tensoreval_test_support tensoreval_cuda_sim)
catch_discover_tests(test_fuzz TEST_PREFIX "fuzz/")

# scripts/checks/fuzz.sh builds this with clang, with all the code instrumented for libFuzzer.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  file(GLOB builders CONFIGURE_DEPENDS ../support/containers/*.cpp)
  add_executable(tensoreval_fuzz main.cpp ${target_sources} ${builders} ../support/tensors.cpp)
  target_compile_options(tensoreval_fuzz PRIVATE -O1)
  target_compile_definitions(tensoreval_fuzz PRIVATE TENSOREVAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_options(tensoreval_fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(tensoreval_fuzz PRIVATE tensoreval_modules tensoreval_cuda)
  # The kernels parse nothing, and take minutes to compile with instrumentation.
  target_compile_options(tensoreval_cpu PRIVATE -fno-sanitize=fuzzer-no-link,address,undefined)
else()
  # Compiled here too, so that it stays in step and clang-tidy knows its flags.
  add_library(tensoreval_fuzz_entry OBJECT main.cpp)
  target_link_libraries(tensoreval_fuzz_entry PRIVATE tensoreval_settings)
endif()
