# The real sources of kernels/cuda, compiled for the CPU against the headers in include/.
get_property(kernel_sources GLOBAL PROPERTY tensoreval_cuda_kernel_sources)
get_property(host_sources GLOBAL PROPERTY tensoreval_cuda_host_sources)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)

add_library(tensoreval_cuda_sim OBJECT
            fiber.cpp grid.cpp memory.cpp runtime.cpp ${kernel_sources} ${host_sources})
target_include_directories(tensoreval_cuda_sim BEFORE PUBLIC include)
target_link_libraries(tensoreval_cuda_sim PUBLIC tensoreval_tensor)
target_compile_options(tensoreval_cuda_sim PRIVATE -O1 PUBLIC -Wno-unknown-pragmas)
# ThreadSanitizer cannot follow the fibers, which run under one lock anyway. Only a source file's
# options come after the project's -fsanitize.
if(TENSOREVAL_SANITIZE MATCHES thread)
  get_target_property(sources tensoreval_cuda_sim SOURCES)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
