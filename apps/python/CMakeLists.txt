file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(tensoreval_python_calls OBJECT ${sources})
target_link_libraries(tensoreval_python_calls PUBLIC tensoreval_api)
target_compile_definitions(tensoreval_python_calls PRIVATE TENSOREVAL_VERSION="${PROJECT_VERSION}")

# Makes BUILD/FOLDER/tensoreval a package: the shared library, and links to the Python sources.
function(tensoreval_python_package target folder cuda)
  set(package ${PROJECT_BINARY_DIR}/${folder}/tensoreval)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE tensoreval_python_calls tensoreval_api ${cuda})
  target_link_options(${target} PRIVATE LINKER:--version-script=${here}/native/exports.map)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME tensoreval_python
                        LIBRARY_OUTPUT_DIRECTORY ${package})

  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS ${here}/tensoreval/*.py ${here}/tensoreval/py.typed)
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endfunction()

tensoreval_python_package(tensoreval_python python tensoreval_cuda)

if(SKBUILD)
  install(TARGETS tensoreval_python DESTINATION tensoreval COMPONENT python)
endif()
