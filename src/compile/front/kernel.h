/* A kernel as the front end hands it over: its unoptimised graph or routine, and the layout of its
 * memory. */
#ifndef COMPILE_FRONT_KERNEL_H
#define COMPILE_FRONT_KERNEL_H

#include "base/process.h"
#include "base/text.h"
#include "compile/ir/ir.h"

#include <makespan/kernel.h>
#include <makespan/verdict.h>

#define DEFAULT_ENTRY "kernel"

enum { MOST_UNROLLED_OPERATIONS = 2000000, MOST_UNROLLED_STEPS = 100000000 };

struct kernel_dimension {
    uint32_t count, stride_bytes;
};

/* The integers of a field that differ only in their indices, such as `image[].a`. */
struct kernel_element {
    const char *pattern;
    uint32_t field;
    uint32_t first_byte, bytes;
    bool is_signed, is_bit_field, is_output;
    ARRAY(struct kernel_dimension) dimensions;
};

struct makespan_kernel {
    struct arena *arena;
    const char *path;
    const char *source; /* the text of the file at `path` */
    /* It has either or both of these. The graph is scalar and flushed, and its origins name that
     * file as `path` does. The routine is there where the kernel is better left with its loops. */
    struct ir *ir;
    const struct c_routine *loops;
    double fixed_operations; /* about as many as that routine does whatever its counts are */
    const makespan_error *not_unrolled; /* why it has no graph */
    makespan_kernel_options options;    /* a copy, with no NULL list and no control */
    ARRAY(const char *) headers;
    bool is_for_hexagon; /* so that clang reads it for that target, and not for the host */
    bool is_laid_out_from_parameters;
    ARRAY(makespan_field) fields;
    ARRAY(struct kernel_element) elements;
    const bool *is_output; /* for each word of memory: whether it must end as the C leaves it */
    const uint32_t *output_bits; /* for each word: those that are compared */
    const uint32_t *value_bits;  /* those of them that are neither padding nor of a bit-field */
    /* To run it on this computer; the bitcode is empty where that must not be done. */
    struct text bitcode;
    const char *const *reader_arguments;
};

/* The text of a place's file, for an excerpt; NULL unless that is the kernel's own. */
static inline const char *kernel_source_at(const makespan_kernel *kernel, struct place place)
{
    return place.file && text_equal(place.file, kernel->path) ? kernel->source : NULL;
}

/* ---- load.c */

/* Runs the C reader, as process_run does. */
typedef bool kernel_reader(struct arena *arena, const struct process_request *request,
                           struct process_result *result, makespan_error *error);

/* makespan_kernel_load, for a caller that has the reader linked in. Such a kernel is never run. */
makespan_kernel *kernel_load(const char *path, const makespan_kernel_options *options,
                             kernel_reader *reader, makespan_error *error);

/* The first step of loading: it has bitcode, and no graph yet. It belongs to the arena. */
makespan_kernel *kernel_open(struct arena *arena, const char *path,
                             const makespan_kernel_options *options, bool is_for_hexagon,
                             makespan_error *error);

struct reading {
    kernel_reader *reader;
    const makespan_control *control;
    const char *form;         /* asks for a routine: see reader/regions/entry.h */
    uint32_t most_operations; /* of a graph; 0 for the reader's own limit */
    bool is_too_large;        /* is set where unrolling met a limit, or a loop with no bound */
};

/* The C reader's output, or NULL. */
const char *kernel_read(const makespan_kernel *kernel, struct arena *arena, struct reading *reading,
                        makespan_error *error);

/* Runs the C on this computer, in a child process: see reader/llvm/native.h for the images and the
 * output. That is empty where the C cannot be run here. */
bool kernel_run_on_host(const makespan_kernel *kernel, struct arena *arena,
                        const struct text *images, const makespan_control *control,
                        struct process_result *result, makespan_error *error);

/* ---- routine.c */

/* Reads an open kernel's entry with its memory as the one parameter, into the kernel's arena. It
 * has only the two routines. */
bool routine_of_kernel(makespan_kernel *kernel, kernel_reader *reader,
                       const makespan_control *control, struct c_routine *loaded,
                       makespan_error *error);

/* ---- unrolling.c */

/* Gives an open kernel its layout, and its graph or its routine. */
bool kernel_unroll_or_roll(makespan_kernel *kernel, kernel_reader *reader,
                           const makespan_control *control, makespan_error *error);

/* ---- layout.c */

/* Reads the layout that starts the C reader's output, unless the kernel has it already, and moves
 * `text` past it. */
bool kernel_parse_layout(makespan_kernel *kernel, const char **text);
bool kernel_mark_outputs(makespan_kernel *kernel, makespan_error *error);

/* ---- report.c */

void kernel_report_options(makespan_verdict *verdict, const makespan_kernel_options *options);
/* Adds the kernel's options, and the table of its layout. */
void kernel_report(makespan_verdict *verdict, const makespan_kernel *kernel);

#endif
