/* The names that runtimes go by. */
#include "profile/binary/runtimes.h"

#include "base/text.h"
#include "profile/binary/names.h"

#include <string.h>

/* By the start of a library's name; for a runtime that is linked in, of a function's. */
static const char *const libraries[RUNTIME_KINDS][16] = {
    [RUNTIME_OPENMP] = {"libgomp.", "libgomp-", "libomp.", "libomp-", "libomp5.", "libiomp5."},
    [RUNTIME_MPI] = {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal", "libopen-rte",
                     "mca_", "libmca_", "libpmi", "libucp.", "libucs.", "libuct", "libfabric",
                     "libpsm"},
};
static const char *const functions[RUNTIME_KINDS][8] = {
    [RUNTIME_OPENMP] = {"GOMP_", "gomp_", "__kmp"},
    [RUNTIME_MPI] = {"MPI_", "PMPI_", "MPID", "MPIR_", "ompi_", "opal_"},
};
static const char *const system_libraries[] = {
    "libc.",   "libc-",    "ld-",      "libm.",   "libpthread", "libdl.", "librt.",     "libgcc_s",
    "libnuma", "libevent", "libhwloc", "libudev", "libxml2",    "libnl-", "libibverbs", NULL};
static const char *const language_libraries[] = {"libstdc++", "libc++", "libgfortran", "libstd-",
                                                 NULL};
static const char *const team_starters[] = {"GOMP_parallel", "__kmpc_fork_call", NULL};

static const struct {
    const char *symbol;
    enum allocator allocator;
} allocators[] = {
    {"malloc", ALLOCATOR_FIRST},       {"valloc", ALLOCATOR_FIRST},
    {"calloc", ALLOCATOR_PRODUCT},     {"realloc", ALLOCATOR_SECOND},
    {"memalign", ALLOCATOR_SECOND},    {"aligned_alloc", ALLOCATOR_SECOND},
    {"mmap", ALLOCATOR_SECOND},        {"posix_memalign", ALLOCATOR_THROUGH_FIRST},
    {"__rust_alloc", ALLOCATOR_FIRST}, {"__rust_alloc_zeroed", ALLOCATOR_FIRST},
};

enum runtime profile_runtime_of_library(const char *path)
{
    for (enum runtime kind = RUNTIME_OPENMP; kind < RUNTIME_KINDS; kind++)
        if (profile_name_starts_with(basename(path), libraries[kind]))
            return kind;
    return RUNTIME_NONE;
}

enum runtime profile_runtime_of_function(const char *symbol)
{
    for (enum runtime kind = RUNTIME_OPENMP; kind < RUNTIME_KINDS; kind++)
        if (profile_name_starts_with(symbol, functions[kind]))
            return kind;
    return RUNTIME_NONE;
}

bool profile_library_serves_caller(const char *path)
{
    return profile_name_starts_with(basename(path), system_libraries);
}

bool profile_library_is_of_language(const char *path)
{
    return profile_name_starts_with(basename(path), language_libraries);
}

bool profile_function_starts_team(const char *symbol)
{
    return profile_name_starts_with(symbol, team_starters);
}

enum allocator profile_allocator_of(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(allocators); i++)
        if (text_equal(symbol, allocators[i].symbol))
            return allocators[i].allocator;
    /* C++'s `new` and `new[]`, in each form but the one that is given a place. */
    bool is_new = text_starts_with(symbol, "_Znwm") || text_starts_with(symbol, "_Znam");
    return is_new && !strstr(symbol, "Pv") && !strchr(symbol, '.') ? ALLOCATOR_FIRST
                                                                   : ALLOCATOR_NONE;
}

bool module_is_library(const char *path)
{
    return text_ends_with(path, ".so") || strstr(basename(path), ".so.");
}
