# Tests of the shared library, linked as a user links it.
add_test(NAME "library/the host example passes" COMMAND example_host)

if(TARGET example_device)
  add_executable(test_library_cudnn cudnn_test.cpp)
  target_include_directories(test_library_cudnn PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(test_library_cudnn SYSTEM PRIVATE
                             ${TENSOREVAL_CUDNN_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_features(test_library_cudnn PRIVATE cxx_std_20)
  target_link_libraries(test_library_cudnn PRIVATE
                        tensoreval::tensoreval Catch2::Catch2WithMain ${TENSOREVAL_CUDNN_LIBRARY})
  catch_discover_tests(test_library_cudnn TEST_PREFIX "library/")
endif()
