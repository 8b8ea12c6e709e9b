file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
Python_add_library(tilemf_python MODULE ${sources})
target_link_libraries(tilemf_python PRIVATE tilemf_reports)
target_compile_definitions(tilemf_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_options(tilemf_python PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set(package ${PROJECT_BINARY_DIR}/python/tilemf)
set_target_properties(tilemf_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS tilemf_python DESTINATION tilemf)
  return()
endif()

# With these links, the package can be imported from the folder `python` of the build.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilemf tilemf/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilemf/${module} ${package}/${module} SYMBOLIC)
endforeach()
