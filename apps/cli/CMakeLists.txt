file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tilemf_cli STATIC ${sources})
target_link_libraries(tilemf_cli PUBLIC tilemf_reports PRIVATE spdlog::spdlog CLI11::CLI11)

add_executable(tilemf main.cpp)
target_link_libraries(tilemf PRIVATE tilemf_cli)

if(SKBUILD)
  install(TARGETS tilemf DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

add_executable(tilemf_manual manual/main.cpp)
target_link_libraries(tilemf_manual PRIVATE tilemf_cli)
add_custom_command(OUTPUT tilemf.1 tilemf.1.gz tilemf.bash commands.md
  COMMAND tilemf_manual
  COMMAND gzip -9 --keep --force --no-name tilemf.1
  DEPENDS tilemf_manual)
add_custom_target(manual ALL DEPENDS tilemf.1)

install(TARGETS tilemf)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tilemf.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tilemf.bash RENAME tilemf
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
