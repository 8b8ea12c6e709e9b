find_package(benchmark REQUIRED)

# One program for each file.
file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tilemf_library tilemf_io tilemf_parallel benchmark::benchmark_main)
endforeach()
