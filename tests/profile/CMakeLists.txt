foreach(name copier graph timing decoders lanes windows)
  if(MAKESPAN_WITH_PROFILE)
    target_link_libraries(test_profile_${name} PRIVATE makespan-engine makespan)
  else()
    set_target_properties(test_profile_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

set(tracer ${PROJECT_SOURCE_DIR}/src/profile/tracer)
target_sources(test_profile_copier PRIVATE ${tracer}/copier.c ${tracer}/emitter.c
  ${tracer}/loop_copier.c ${tracer}/probes.c ${tracer}/writer.c)
target_sources(test_profile_windows PRIVATE ${tracer}/choice.c)
