tensoreval_module(cpu cpu tensoreval_tensor)
target_include_directories(tensoreval_cpu SYSTEM PRIVATE ${TENSOREVAL_HIGHWAY_INCLUDE})
# Highway compiles a file once per target by including it again, so each must stand alone.
set_target_properties(tensoreval_cpu PROPERTIES UNITY_BUILD OFF)
# Unoptimised vector code is too slow even to test.
if(TENSOREVAL_SANITIZE)
  target_compile_options(tensoreval_cpu PRIVATE -O1)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  target_compile_options(tensoreval_cpu PRIVATE -O3)
endif()

add_subdirectory(cuda)
