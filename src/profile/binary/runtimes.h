/* Telling the code of the OpenMP and MPI runtimes, which may poll, from the program's own work. */
#ifndef PROFILE_BINARY_RUNTIMES_H
#define PROFILE_BINARY_RUNTIMES_H

#include "profile/record/record.h"

/* As against a program. */
bool module_is_library(const char *path);

enum runtime profile_runtime_of_library(const char *path);

/* For a runtime that is linked into the program. */
enum runtime profile_runtime_of_function(const char *symbol);

/* Whether a library's work is that of its caller, be that a runtime or the program. */
bool profile_library_serves_caller(const char *path);

/* Whether it is the standard library of C++, Fortran or Rust. */
bool profile_library_is_of_language(const char *path);

/* Whether a function starts a team of OpenMP threads. */
bool profile_function_starts_team(const char *symbol);

/* Which arguments give the size of the block. The last kind has it third, and stores the block's
 * address where its first points. */
enum allocator {
    ALLOCATOR_NONE,
    ALLOCATOR_FIRST,
    ALLOCATOR_SECOND,
    ALLOCATOR_PRODUCT,
    ALLOCATOR_THROUGH_FIRST
};

enum allocator profile_allocator_of(const char *symbol);

#endif
