# Compiles through ccache where it is installed, unless the build already has a launcher.
option(TILEMF_CCACHE "Compile through ccache, if it is installed" ON)
find_program(TILEMF_CCACHE_PROGRAM ccache)

# These two settings keep the checkout's path out of ccache's keys, so that clones share objects.
# The first makes __FILE__ relative, and the second the paths on the compiler's command line.
add_compile_options(-fmacro-prefix-map=${CMAKE_CURRENT_LIST_DIR}/=)
if(TILEMF_CCACHE AND TILEMF_CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${CMAKE_CURRENT_LIST_DIR} ${TILEMF_CCACHE_PROGRAM})
endif()
