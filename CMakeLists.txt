cmake_minimum_required(VERSION 3.25)
project(tensoreval VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Compare tensors in files: are they the same, does it matter, and why not?")

option(TENSOREVAL_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TENSOREVAL_INSTALL "Make the rules to install and package" ${PROJECT_IS_TOP_LEVEL})
option(TENSOREVAL_CUDA "Build the CUDA kernels if nvcc is found" ON)
option(TENSOREVAL_WERROR "Treat compiler warnings as errors" OFF)
option(TENSOREVAL_UNITY "Compile each folder as one file, which is much quicker" ON)
option(TENSOREVAL_LINK_FMT "Link the fmt library instead of compiling it in" OFF)
set(TENSOREVAL_SANITIZE "" CACHE STRING "Sanitizers to build with, as in address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Targets.cmake)

add_subdirectory(kernels)
add_subdirectory(lib)
if(PROJECT_IS_TOP_LEVEL OR TENSOREVAL_INSTALL)
  add_subdirectory(apps/tensoreval)
else()
  # A project that only links the library need not wait for the program.
  add_subdirectory(apps/tensoreval EXCLUDE_FROM_ALL)
endif()

if(SKBUILD OR TENSOREVAL_TESTS)
  add_subdirectory(apps/python)
endif()

if(TENSOREVAL_INSTALL)
  include(cmake/Install.cmake)
endif()

if(TENSOREVAL_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(scripts/benchmark)
endif()
