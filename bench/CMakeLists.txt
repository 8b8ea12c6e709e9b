find_package(benchmark REQUIRED)

# One program for each file.
file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tilemf_library tilemf_io tilemf_parallel benchmark::benchmark_main)
endforeach()

# The C++ side of wide.py. It links the shared library, as a user's program does.
add_executable(wide_driver wide_driver.cpp)
target_link_libraries(wide_driver PRIVATE tilemf_shared)
target_include_directories(wide_driver PRIVATE ../apps/library/include ../core/include)
