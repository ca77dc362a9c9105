option(MAKESPAN_WITH_PROFILE "Build `profile`, which needs libdw, libiberty and Zydis" ON)

# Never built: this only tells clang-tidy how to read what no other target compiles.
if(MAKESPAN_TESTS)
  file(GLOB subjects CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/profiled/*.c
       ${PROJECT_SOURCE_DIR}/examples/profile/*.c)
  add_library(makespan-profile-linted OBJECT EXCLUDE_FROM_ALL absent/profile.c ${subjects})
  target_include_directories(makespan-profile-linted PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
endif()

if(NOT MAKESPAN_WITH_PROFILE)
  target_sources(makespan PRIVATE absent/profile.c)
  return()
endif()

makespan_add_sources(binary record report run)
target_sources(makespan PRIVATE decode/isa.c)
makespan_link_package(libdw)
makespan_link_package(libelf)
find_library(IBERTY_LIBRARY iberty REQUIRED)
target_link_libraries(makespan PUBLIC ${IBERTY_LIBRARY})

# The decoders and models run in the tracer and in QEMU, so the library does not link them.
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
file(GLOB engine_sources CONFIGURE_DEPENDS decode/*.c model/*.c)
list(FILTER engine_sources EXCLUDE REGEX "/isa\\.c$")

# Packing a pair of counts into a vector makes the next load of one of them stall.
set_source_files_properties(model/engine.c plugin/accesses.c plugin/plugin.c tracer/replay.c
                            PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

function(add_engine target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -Wno-psabi) # no wide vector crosses a call
  # Left to chance, where the replay loops start changes their speed by a tenth.
  target_compile_options(${target} PUBLIC -falign-functions=64 -falign-loops=64)
  target_link_libraries(${target} PUBLIC ${ZYDIS_LIBRARY} m)
endfunction()

# QEMU is not sanitized, so it cannot load what is; and a sanitized tracer would take many times as
# long over each test. The tests run the sanitized engine and copier directly.
function(leave_unsanitized target)
  if(MAKESPAN_SANITIZE)
    target_compile_options(${target} PRIVATE -fno-sanitize=all -O2)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endif()
endfunction()

add_engine(makespan-engine ${engine_sources})

# What the tracer and the plugin have of the library.
file(GLOB helper_sources CONFIGURE_DEPENDS binary/*.c record/*.c)
foreach(name arena array control guard map text)
  list(APPEND helper_sources ../base/${name}.c)
endforeach()
if(MAKESPAN_SANITIZE)
  list(APPEND helper_sources ${engine_sources})
endif()
add_engine(makespan-helper-base decode/isa.c ${helper_sources})
leave_unsanitized(makespan-helper-base)
target_link_libraries(makespan-helper-base PUBLIC PkgConfig::libdw PkgConfig::libelf
                      ${IBERTY_LIBRARY} Threads::Threads)

function(add_helper target name)
  leave_unsanitized(${target})
  target_link_libraries(${target} PRIVATE $<$<NOT:$<BOOL:${MAKESPAN_SANITIZE}>>:makespan-engine>
                        makespan-helper-base)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(makespan ${target})
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/makespan)
endfunction()

file(GLOB plugin_sources CONFIGURE_DEPENDS plugin/*.c)
add_library(makespan-plugin MODULE ${plugin_sources})
add_helper(makespan-plugin makespan-qemu-plugin)
target_link_libraries(makespan-plugin PRIVATE ${CMAKE_DL_LIBS})
target_link_options(makespan-plugin PRIVATE -Wl,--wrap=abort) # see plugin/plugin.c

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  file(GLOB tracer_sources CONFIGURE_DEPENDS tracer/*.c)
  add_executable(makespan-tracer ${tracer_sources})
  add_helper(makespan-tracer makespan-tracer)
endif()
