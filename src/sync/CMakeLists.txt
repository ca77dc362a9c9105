makespan_add_sources(language check report repair)
