# BUILD/python/tensoreval is the package: the shared library, and links to the Python sources.
set(package ${PROJECT_BINARY_DIR}/python/tensoreval)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(tensoreval_python MODULE ${sources})
target_link_libraries(tensoreval_python PRIVATE tensoreval_api tensoreval_cuda)
target_link_options(tensoreval_python PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
target_compile_definitions(tensoreval_python PRIVATE TENSOREVAL_VERSION="${PROJECT_VERSION}")
set_target_properties(tensoreval_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS tensoreval/*.py tensoreval/py.typed)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS tensoreval_python DESTINATION tensoreval COMPONENT python)
endif()
