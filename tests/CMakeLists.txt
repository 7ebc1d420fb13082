find_package(Catch2 REQUIRED)
include(Catch)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# Optimising the test cases themselves would cost more time than it saves.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

tensoreval_module(test_support support tensoreval_jobs Catch2::Catch2WithMain)
target_compile_options(tensoreval_test_support PRIVATE -O1)
target_compile_definitions(tensoreval_test_support PRIVATE
                           TENSOREVAL_BINARY="$<TARGET_FILE:tensoreval_cli>"
                           TENSOREVAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A test program for each folder under unit/ and cli/.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES ON RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     unit/* cli/*)
foreach(folder IN LISTS folders)
  string(REPLACE / _ name test_${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE tensoreval_test_support tensoreval_cuda)
  if(folder MATCHES ^cli/)
    add_dependencies(${name} tensoreval_cli)
  endif()
  catch_discover_tests(${name} TEST_PREFIX "${folder}: " PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED:)
endforeach()
