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

# Without unity builds, fmt's shared library saves a second per source file.
if(TENSOREVAL_UNITY)
  set(TENSOREVAL_FMT fmt::fmt-header-only)
else()
  set(TENSOREVAL_FMT fmt::fmt)
endif()
