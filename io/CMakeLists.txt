file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilemf_io STATIC ${sources})
target_link_libraries(tilemf_io
  PUBLIC tilemf_core
  PRIVATE TBB::tbb tsl::robin_map PkgConfig::xxhash nlohmann_json::nlohmann_json Iconv::Iconv
          LibArchive::LibArchive PkgConfig::isal BZip2::BZip2 LibLZMA::LibLZMA PkgConfig::zstd
          PkgConfig::hwy-contrib PkgConfig::hwy)
