set(commands "")
foreach(command compile run memory schedule check sync profile triage calibrate report)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/command_${command}.c)
    string(APPEND commands "COMMAND(${command})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(makespan-command ${sources})
target_include_directories(makespan-command PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(makespan-command PRIVATE makespan)
set_target_properties(makespan-command PROPERTIES OUTPUT_NAME makespan
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
