# Builds the example against an installed Makespan.
cmake_minimum_required(VERSION 3.20)
project(example LANGUAGES C)

find_package(makespan 0.1 REQUIRED)
add_executable(example example.c)
target_link_libraries(example PRIVATE makespan::makespan)
