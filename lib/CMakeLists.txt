# Each module lists the ones below it, and includes point the same way. The engine leaves the
# functions of kernels/cuda/device.h open: a program links tensoreval_cuda, or a test its simulation.
tensoreval_module(base base)
tensoreval_module(tensor tensor tensoreval_base)
tensoreval_module(io io tensoreval_cpu nlohmann_json::nlohmann_json
                  ZLIB::ZLIB PNG::PNG JPEG::JPEG ${CMAKE_DL_LIBS})
target_include_directories(tensoreval_io SYSTEM PRIVATE
                           ${TENSOREVAL_PROTOZERO_INCLUDE} ${TENSOREVAL_HDF5_INCLUDE}
                           ${TENSOREVAL_HIGHWAY_INCLUDE})
# Highway compiles it once per target by including it again.
set_source_files_properties(io/formats/gguf/types.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(tensoreval_io PRIVATE TENSOREVAL_HDF5_SONAME="${TENSOREVAL_HDF5_SONAME}")
tensoreval_module(result result tensoreval_tensor)
tensoreval_module(report report tensoreval_result PNG::PNG)
include(report/html/Embed.cmake)
tensoreval_module(engine engine tensoreval_io)
tensoreval_module(metrics metrics tensoreval_engine tensoreval_result)
tensoreval_module(inputs inputs tensoreval_io tensoreval_result nlohmann_json::nlohmann_json
                  ${TENSOREVAL_PCRE2_LIBRARY})
target_include_directories(tensoreval_inputs SYSTEM PRIVATE
                           ${TENSOREVAL_TOML_INCLUDE} ${TENSOREVAL_PCRE2_INCLUDE})
tensoreval_module(diagnose diagnose tensoreval_metrics tensoreval_inputs)
tensoreval_module(evaluate evaluate tensoreval_diagnose)
tensoreval_module(tools tools tensoreval_inputs tensoreval_engine tensoreval_report)

add_library(tensoreval_modules INTERFACE)
target_link_libraries(tensoreval_modules INTERFACE tensoreval_evaluate tensoreval_tools)

# The installed library. It holds every module and cudart, and exports only include/tensoreval, so
# its users need none of the packages that it was built with.
file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)
add_library(tensoreval_api OBJECT ${api_sources})
target_link_libraries(tensoreval_api PUBLIC tensoreval_modules)
add_library(tensoreval SHARED)
add_library(tensoreval::tensoreval ALIAS tensoreval)
target_link_libraries(tensoreval PRIVATE tensoreval_api tensoreval_cuda)
target_link_options(tensoreval PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_compile_features(tensoreval INTERFACE cxx_std_17)
target_include_directories(tensoreval INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set_target_properties(tensoreval PROPERTIES LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(TENSOREVAL_SANITIZE)
  target_link_options(tensoreval INTERFACE -fsanitize=${TENSOREVAL_SANITIZE})
endif()
