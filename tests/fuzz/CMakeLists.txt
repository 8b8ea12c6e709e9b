add_library(tilemf_fuzz_support STATIC harness.cpp)
target_link_libraries(tilemf_fuzz_support PUBLIC tilemf_io TBB::tbb)
if(TILEMF_FUZZERS)
  target_sources(tilemf_fuzz_support PRIVATE ../support/forge.cpp ../support/soundness.cpp)
  target_link_options(tilemf_fuzz_support PUBLIC -fsanitize=fuzzer)
  # No reader calls the kernels, and instrumenting them takes minutes.
  file(GLOB_RECURSE kernels ${PROJECT_SOURCE_DIR}/core/*kernels.cpp)
  set_source_files_properties(${kernels} TARGET_DIRECTORY tilemf_core
                              PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
else()
  target_sources(tilemf_fuzz_support PRIVATE replay.cpp)
  target_link_libraries(tilemf_fuzz_support PUBLIC tilemf_test_support)
endif()

# Only libFuzzer can link this. Without it, it is still compiled and linted.
add_library(tilemf_container_mutator OBJECT container_mutator.cpp)
target_link_libraries(tilemf_container_mutator PRIVATE tilemf_fuzz_support)

# Gathers the files that match the patterns in seeds/NAME. Without libFuzzer, a test runs them.
function(tilemf_add_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE tilemf_fuzz_support)
  file(GLOB seeds CONFIGURE_DEPENDS ${ARGN})
  file(REMOVE_RECURSE ${CMAKE_CURRENT_BINARY_DIR}/seeds/${name})
  foreach(seed IN LISTS seeds)
    cmake_path(GET seed FILENAME file)
    configure_file(${seed} seeds/${name}/${file} COPYONLY)
  endforeach()
  if(NOT TILEMF_FUZZERS)
    add_test(NAME ${name}_seeds COMMAND ${name}_fuzzer seeds/${name})
  elseif(NOT name STREQUAL text)
    target_link_libraries(${name}_fuzzer PRIVATE tilemf_container_mutator)
  endif()
endfunction()

tilemf_add_fuzzer(text tables/*)
tilemf_add_fuzzer(store ../fixtures/*.store)
tilemf_add_fuzzer(model ../fixtures/*.model ../fixtures/*.checkpoint models/*)

# One table in each packed form. The fuzzer takes the last byte for its flags.
set(text_seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds/text)
foreach(packer GZip BZip2 XZ Zstd)
  file(ARCHIVE_CREATE OUTPUT ${text_seeds}/plain.${packer} PATHS ${text_seeds}/plain.csv
       FORMAT raw COMPRESSION ${packer})
  file(APPEND ${text_seeds}/plain.${packer} "\n")
endforeach()
execute_process(COMMAND ${CMAKE_COMMAND} -E tar cf plain.zip --format=zip plain.csv
                WORKING_DIRECTORY ${text_seeds} COMMAND_ERROR_IS_FATAL ANY)
file(APPEND ${text_seeds}/plain.zip "\n")
