file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilemf_core STATIC ${sources})
target_include_directories(tilemf_core PUBLIC include)
target_link_libraries(tilemf_core PUBLIC fmt::fmt PRIVATE PkgConfig::hwy tsl::robin_map Eigen3::Eigen)

# Highway includes these into themselves, once for each instruction set.
list(FILTER sources INCLUDE REGEX "kernels\\.cpp$")
set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Left to itself, GCC gathers the SGD loop's scalars into vectors, and reorders its addresses until
# they spill from the registers. Without these two passes that loop is up to a tenth faster.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_property(SOURCE kernels/kernels.cpp kernels/int16/kernels.cpp
               APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize -fno-tree-ter)
endif()
# In unrolled vector code these checks take many minutes to compile. AddressSanitizer still checks
# every access there, and the rest of UBSan the arithmetic.
if(TILEMF_SANITIZE)
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS
    "-fno-sanitize=null,alignment,pointer-overflow,object-size;-fno-sanitize-address-use-after-scope")
endif()
