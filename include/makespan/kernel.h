/* Kernels in plain C: reading one, the layout of its memory, and holding a program against it. */
#ifndef MAKESPAN_KERNEL_H
#define MAKESPAN_KERNEL_H

#include <makespan/vliw.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct makespan_kernel makespan_kernel;

/* Each list ends with NULL, and any member may be NULL. */
typedef struct makespan_kernel_options {
    /* How the C is read: */
    const char *const *defines; /* "NAME" or "NAME=VALUE" */
    const char *const *include_folders;
    const char *const *more_sources; /* paths of further C files, which are linked with the first */
    const char *standard;            /* as clang's -std= takes it */
    /* What the kernel is: */
    const char *const *outputs;   /* the fields that must end as the C leaves them; else all */
    const char *entry;            /* "kernel" by default */
    const char *const *arguments; /* "NAME=VALUE": a scalar parameter that is a constant */
    const char *const *arrays;    /* "NAME=COUNT": the elements that a parameter points to */
    const makespan_control *control;
} makespan_kernel_options;

/* Runs clang and Makespan's C reader. `options` may be NULL. */
MAKESPAN_API makespan_kernel *makespan_kernel_load(const char *path,
                                                   const makespan_kernel_options *options,
                                                   makespan_error *error);
MAKESPAN_API void makespan_kernel_free(makespan_kernel *kernel);

/* The path of a file that the kernel includes; NULL beyond the last. */
MAKESPAN_API const char *makespan_kernel_header(const makespan_kernel *kernel, size_t index);

/* A member of the kernel's struct, a parameter of an ordinary function, or its "return". */
typedef struct makespan_field {
    const char *name, *type;
    uint32_t first_byte, bytes;
    bool is_output; /* some or all of it */
} makespan_field;

MAKESPAN_API size_t makespan_kernel_memory_words(const makespan_kernel *kernel);
/* NULL beyond the last. It lasts as long as the kernel. */
MAKESPAN_API const makespan_field *makespan_kernel_field(const makespan_kernel *kernel,
                                                         size_t index);

#define MAKESPAN_DEFAULT_DRAWN_INPUTS 12

typedef struct makespan_comparison_options {
    const makespan_memory *memory; /* an input to try first, or NULL */
    int drawn_inputs;              /* 0 for the default, which is none where there is a `memory` */
    uint64_t seed;
    int64_t cycle_limit; /* 0 for the default */
    /* Words that every input has, then NULL: "FIELD=N" for each word of a field, or "FIELD[WORD]=N"
     * for one. Without "=N" they are those of `memory`, or else of the challenge's problem. */
    const char *const *fixed;
    double proof_effort; /* times the proof's default budget; 0 for 1, and less for no proof */
    const makespan_control *control;
} makespan_comparison_options;

typedef enum makespan_proof {
    MAKESPAN_TESTED, /* no input that was tried shows a difference */
    MAKESPAN_PROVED, /* no valid input does, and none makes the program fault */
    MAKESPAN_DIFFERS /* `input` does */
} makespan_proof;

typedef struct makespan_comparison {
    /* OK; FAULT where the program differs or faults; UNDECIDED where no valid input was found, or
     * the program reached the cycle limit. */
    makespan_status status;
    makespan_proof proof;
    int inputs;      /* on which the program was run */
    int host_inputs; /* on which this computer ran the C, and agreed with how it was read */
    int64_t solver_calls;
    bool has_invalid_inputs; /* which the proof leaves out */
    char tried[1536];        /* in sentences */
    char difference[2560];   /* the first wrong element, or the fault; else empty */
    char obstacle[1024];     /* why it is only tested; else empty */
    /* An index or a divisor that drawn inputs take out of range. Its status is FAULT where that is
     * the kernel's own mistake, UNDECIDED where the caller may rule it out, and OK where there is
     * none. */
    makespan_error assumption;
    /* The input that failed, or else the first; empty where none was valid. The caller frees it. */
    makespan_memory input;
} makespan_comparison;

/* Runs the program, on its own machine, and the C on the same inputs, and then tries to prove them
 * equal. Returns false where the options are wrong, the call is cancelled, or the C is refused once
 * it has been run on this computer, which a child process does. `options` may be NULL. */
MAKESPAN_API bool makespan_kernel_compare(const makespan_kernel *kernel,
                                          const makespan_program *program,
                                          const makespan_comparison_options *options,
                                          makespan_comparison *comparison, makespan_error *error);

#ifdef __cplusplus
}
#endif

#endif
