makespan_add_sources()
file(GLOB machines CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/machines/*.yaml)
makespan_embed(vliw_machine_files ${machines})
makespan_embed(vliw_templates ${CMAKE_CURRENT_SOURCE_DIR}/perf_takehome.py.in)
