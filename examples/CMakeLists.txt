# Part of the project's own build, and also a project by itself, against an installed library.
cmake_minimum_required(VERSION 3.17)
if(NOT TARGET tensoreval::tensoreval)
  project(tensoreval_examples CXX)
  find_package(tensoreval REQUIRED)
  find_package(CUDAToolkit QUIET)
  find_path(TENSOREVAL_CUDNN_INCLUDE cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(TENSOREVAL_CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(example_host host.cpp)
target_link_libraries(example_host PRIVATE tensoreval::tensoreval)

if(TARGET CUDA::cudart_static AND TENSOREVAL_CUDNN_INCLUDE AND TENSOREVAL_CUDNN_LIBRARY)
  add_executable(example_device device.cpp)
  target_include_directories(example_device SYSTEM PRIVATE ${TENSOREVAL_CUDNN_INCLUDE})
  target_link_libraries(example_device PRIVATE
                        tensoreval::tensoreval CUDA::cudart_static ${TENSOREVAL_CUDNN_LIBRARY})
endif()
