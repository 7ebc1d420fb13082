find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)

find_path(TENSOREVAL_HIGHWAY_INCLUDE hwy/highway.h REQUIRED)
find_path(TENSOREVAL_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
find_path(TENSOREVAL_TOML_INCLUDE toml++/toml.h REQUIRED)

# Header-only, fmt costs seconds in each source file, but leaves a package nothing to depend on.
if(TENSOREVAL_LINK_FMT OR NOT TENSOREVAL_UNITY)
  set(TENSOREVAL_FMT fmt::fmt)
else()
  set(TENSOREVAL_FMT fmt::fmt-header-only)
endif()
