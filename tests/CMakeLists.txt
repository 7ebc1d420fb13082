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

add_subdirectory(cuda_sim)
if(TENSOREVAL_HAS_CUDA)
  add_custom_target(gpu_tests)
endif()

# A test program for each folder under unit/ and cli/. Their CUDA is the simulation; the target
# gpu_tests builds each unit test again as gpu_unit_AREA, with real CUDA, for scripts/gpu-check.sh.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES ON RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     unit/* cli/*)
foreach(folder IN LISTS folders)
  string(REPLACE / _ name test_${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name}_cases OBJECT ${sources})
  target_link_libraries(${name}_cases PUBLIC tensoreval_test_support)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}_cases tensoreval_cuda_sim)
  if(folder MATCHES "^unit/(api|cuda)")
    target_link_libraries(${name} PRIVATE tensoreval_api)
  endif()
  if(folder MATCHES ^unit/cuda)  # These include CUDA's headers themselves.
    target_link_libraries(${name}_cases PRIVATE tensoreval_cuda_sim)
  endif()
  if(TENSOREVAL_HAS_CUDA AND folder MATCHES ^unit/ AND NOT folder MATCHES "/(api|cuda_sim)$")
    string(REPLACE / _ on_gpu gpu_${folder})
    add_executable(${on_gpu} EXCLUDE_FROM_ALL)
    target_link_libraries(${on_gpu} PRIVATE tensoreval_test_support tensoreval_cuda)
    if(folder STREQUAL unit/cuda)
      target_sources(${on_gpu} PRIVATE ${sources})
      target_link_libraries(${on_gpu} PRIVATE tensoreval_api)
    else()
      target_link_libraries(${on_gpu} PRIVATE ${name}_cases)
    endif()
    add_dependencies(gpu_tests ${on_gpu})
  endif()
  if(folder MATCHES ^cli/)
    add_dependencies(${name} tensoreval_cli)
  endif()
  catch_discover_tests(${name} TEST_PREFIX "${folder}: " PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED:)
endforeach()

add_subdirectory(gpu)
add_subdirectory(library)

add_subdirectory(fuzz)
