# tests/cuda_sim compiles the same two lists for the CPU.
set(kernel_sources binary_loss.cu column_error.cu diff.cu gather.cu moments.cu rank.cu
                   softmax.cu squared_error.cu ssim.cu)
set(host_sources backend.cpp device.cpp runtime.cpp)
foreach(list kernel_sources host_sources)
  list(TRANSFORM ${list} PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set_property(GLOBAL PROPERTY tensoreval_cuda_${list} ${${list}})
endforeach()

# An object library, so that it settles the engine's open functions wherever it stands in a link.
if(NOT TENSOREVAL_HAS_CUDA)
  add_library(tensoreval_cuda OBJECT no_device.cpp)
  target_link_libraries(tensoreval_cuda PUBLIC tensoreval_settings)
  return()
endif()

add_library(tensoreval_cuda_kernels OBJECT ${kernel_sources})
set_target_properties(tensoreval_cuda_kernels PROPERTIES CUDA_STANDARD 20)
target_include_directories(tensoreval_cuda_kernels PRIVATE
                           ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib/include)
# With IEEE arithmetic, and no fused multiply-add that the source does not spell out, verdicts equal
# the CPU's. The first four also undo a parent project's --use_fast_math.
target_compile_options(tensoreval_cuda_kernels PRIVATE
                       -fmad=false -ftz=false -prec-div=true -prec-sqrt=true -Xcompiler=-fno-fast-math
                       -Xfatbin=-compress-all -Xcompiler=-fvisibility=hidden
                       ${TENSOREVAL_CUDA_CODE} $<$<BOOL:${TENSOREVAL_WERROR}>:-Werror=all-warnings>)
if(TENSOREVAL_CUDA_CODE)
  set_target_properties(tensoreval_cuda_kernels PROPERTIES CUDA_ARCHITECTURES OFF)
endif()

add_library(tensoreval_cuda OBJECT ${host_sources})
target_sources(tensoreval_cuda INTERFACE $<TARGET_OBJECTS:tensoreval_cuda_kernels>)
target_link_libraries(tensoreval_cuda PUBLIC tensoreval_tensor CUDA::cudart_static ${CMAKE_DL_LIBS})
