# Helpers for the folders of src/.

# Adds the C files of the current folder, and of the named subfolders, to the library.
function(makespan_add_sources)
  foreach(folder . ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.c)
    target_sources(makespan PRIVATE ${sources})
  endforeach()
endfunction()

# Links the library with a package that pkg-config knows.
function(makespan_link_package name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${name})
  target_link_libraries(makespan PUBLIC PkgConfig::${name})
endfunction()

# Builds files into the library as `const struct embedded_file <symbol>[]`: see base/embedded.h.
function(makespan_embed symbol)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${output} "-DFILES=${ARGN}" -P ${script}
    DEPENDS ${ARGN} ${script}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  add_library(${symbol} OBJECT ${output})
  target_include_directories(${symbol} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_sources(makespan PRIVATE $<TARGET_OBJECTS:${symbol}>)
endfunction()
