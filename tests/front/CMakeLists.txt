makespan_add_program(interpret-kernel tools/interpret.c)
set_target_properties(interpret-kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
