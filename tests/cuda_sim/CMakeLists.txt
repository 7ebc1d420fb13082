# The real sources of kernels/cuda, compiled for the CPU against the headers in include/.
get_property(kernel_sources GLOBAL PROPERTY tensoreval_cuda_kernel_sources)
get_property(host_sources GLOBAL PROPERTY tensoreval_cuda_host_sources)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)

add_library(tensoreval_cuda_sim OBJECT
            fiber.cpp grid.cpp memory.cpp runtime.cpp ${kernel_sources} ${host_sources})
target_include_directories(tensoreval_cuda_sim BEFORE PUBLIC include)
target_link_libraries(tensoreval_cuda_sim PUBLIC tensoreval_tensor)
# ThreadSanitizer cannot follow the fibers, which run under one lock anyway.
target_compile_options(tensoreval_cuda_sim PRIVATE -O1 -fno-sanitize=thread
                       PUBLIC -Wno-unknown-pragmas)
