makespan_add_sources(ir scalar group plan machine search)
add_subdirectory(front)
