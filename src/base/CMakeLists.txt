makespan_add_sources()
makespan_link_package(json-c)
makespan_link_package(yaml-0.1)
makespan_link_package(zlib)
target_link_libraries(makespan PUBLIC Threads::Threads m)
set_source_files_properties(
  version.c TARGET_DIRECTORY makespan
  PROPERTIES COMPILE_DEFINITIONS MAKESPAN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(
  process.c TARGET_DIRECTORY makespan
  PROPERTIES COMPILE_DEFINITIONS MAKESPAN_HELPER_FOLDER="${CMAKE_INSTALL_FULL_LIBEXECDIR}/makespan")
