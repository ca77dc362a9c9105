makespan_add_sources(ir scalar group plan machine search)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/front/CMakeLists.txt)
  add_subdirectory(front)
endif()
