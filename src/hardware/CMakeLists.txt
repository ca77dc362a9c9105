makespan_add_sources()
file(GLOB built_in CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hardware/*.yaml)
makespan_embed(hardware_files ${built_in})
