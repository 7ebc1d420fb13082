# The programs that scripts/gpu-check.sh runs, on a GPU or on the simulation, and the Python package
# on the simulation.
set(sources losses.cpp main.cpp timing.cpp ../support/tensors.cpp)

add_executable(simulated_check ${sources} no_cudnn.cpp)
target_link_libraries(simulated_check PRIVATE tensoreval_api tensoreval_modules tensoreval_cuda_sim)

add_executable(simulated_tensoreval)
target_link_libraries(simulated_tensoreval PRIVATE
                      tensoreval_commands tensoreval_modules tensoreval_cuda_sim)
target_compile_definitions(test_cli_cuda_cases PRIVATE
                           TENSOREVAL_SIMULATED_BINARY="$<TARGET_FILE:simulated_tensoreval>")
add_dependencies(test_cli_cuda simulated_tensoreval)

tensoreval_python_package(simulated_python python-simulated tensoreval_cuda_sim python_hooks.cpp)

if(NOT TENSOREVAL_HAS_CUDA)
  return()
endif()

add_executable(gpu_check EXCLUDE_FROM_ALL ${sources})
target_link_libraries(gpu_check PRIVATE
                      tensoreval_api tensoreval_modules tensoreval_cuda ${CMAKE_DL_LIBS})
if(TENSOREVAL_CUDNN_INCLUDE)
  target_sources(gpu_check PRIVATE cudnn_softmax.cpp)
  target_include_directories(gpu_check SYSTEM PRIVATE ${TENSOREVAL_CUDNN_INCLUDE})
else()
  target_sources(gpu_check PRIVATE no_cudnn.cpp)
endif()
add_dependencies(gpu_tests gpu_check)

# A pack rebuilds the kernels with the build's own options, but for the architecture of its host.
get_target_property(options tensoreval_cuda_kernels COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "-(arch|code|Werror)=")
list(JOIN options "\n" options)
file(GENERATE OUTPUT nvcc-options.txt CONTENT "${options}\n")
file(GENERATE OUTPUT cuda-version.txt CONTENT "${CUDAToolkit_VERSION_MAJOR}\n")
