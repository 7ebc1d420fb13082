# Looks for CUDA. Sets TENSOREVAL_HAS_CUDA, and TENSOREVAL_CUDA_CODE to nvcc's options for the
# default architectures unless CMAKE_CUDA_ARCHITECTURES or CUDAARCHS names others.
set(TENSOREVAL_HAS_CUDA OFF)
if(NOT TENSOREVAL_CUDA)
  return()
endif()

if(CMAKE_CUDA_COMPILER)
  set(nvcc ${CMAKE_CUDA_COMPILER})
elseif(DEFINED ENV{CUDACXX})
  set(nvcc $ENV{CUDACXX})
else()
  find_program(nvcc nvcc PATHS $ENV{CUDA_HOME}/bin /usr/local/cuda/bin NO_CACHE)
endif()
if(NOT nvcc)
  message(STATUS "CUDA: off, since nvcc was not found")
  return()
endif()

# An nvcc that is too old, or that refuses the host compiler, must not stop a CPU build.
set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/cuda_probe.cu)
if(NOT TENSOREVAL_WORKING_NVCC STREQUAL nvcc)
  file(WRITE ${probe} "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  execute_process(COMMAND ${nvcc} ${host_compiler} -std=c++20 -ptx ${probe} -o ${probe}.ptx
                  RESULT_VARIABLE failed ERROR_VARIABLE complaint OUTPUT_QUIET)
  if(failed)
    message(WARNING "CUDA: off, since ${nvcc} cannot compile C++20 (CUDA 12 can):\n${complaint}")
    return()
  endif()
  set(TENSOREVAL_WORKING_NVCC ${nvcc} CACHE INTERNAL "")
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "CUDA architectures; OFF for the project's choice")
endif()
set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler")
# cudart is linked by name, and only into what needs it.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake before 3.25.2 does not know it.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
find_package(CUDAToolkit REQUIRED)
set(TENSOREVAL_HAS_CUDA ON)

if(CMAKE_CUDA_ARCHITECTURES)
  message(STATUS "CUDA: on, for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  # Code for sm_80 runs on every 8.x, and so on. The kernels use nothing newer than sm_75, so one
  # PTX serves all families, and later GPUs too.
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  set(codes compute_75)
  foreach(code sm_75 sm_80 sm_90 sm_100 sm_110 sm_120)
    if(known MATCHES "${code}\n")
      string(APPEND codes ,${code})
    endif()
  endforeach()
  set(TENSOREVAL_CUDA_CODE -arch=compute_75 -code=${codes})
  message(STATUS "CUDA: on, for ${codes}")
endif()

find_path(TENSOREVAL_CUDNN_INCLUDE cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(TENSOREVAL_CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
