/* The order of the scratchpad's passes: see pipeline_run. */
#include "compile/scratchpad/pipeline.h"

#include "compile/scratchpad/scalar/scalar.h"

#include <string.h>

/* It starts with a copy of what has been logged and dumped so far. */
static struct variant *variant_create(const struct pass_context *context, size_t origins,
                                      enum shape shape)
{
    struct arena *arena = arena_create();
    struct variant *variant = arena_new(arena, struct variant);
    *variant = (struct variant){arena, *context, .verifier = *context->verifier, .shape = shape,
                                .end = SEARCH_EXHAUSTED};
    if (shape == NO_VECTORS)
        variant->context.disabled |= 1U << PASS_VECTORS | 1U << PASS_CONSTANTS;
    variant->verifier.dump = (struct text){arena};
    text_add(&variant->verifier.dump, text_string(&context->verifier->dump));
    variant->context.verifier = &variant->verifier;
    variant->context.log = arena_array(arena, struct pass_statistics, origins);
    if (context->log)
        memcpy(variant->context.log, context->log, origins * sizeof *context->log);
    variant->quiet =
        (struct pass_context){context->machine, variant->context.disabled, context->is_output};
    variant->engines = engines_describe(&variant->quiet);
    return variant;
}

void variant_destroy(struct variant *variant)
{
    if (!variant)
        return;
    solution_destroy(variant->solution);
    ir_destroy(variant->ir);
    arena_destroy(variant->arena);
}

/* Frees the other. `best` may be NULL, and `other` may have no solution. */
static struct variant *keep_shorter(struct variant *best, struct variant *other)
{
    bool is_shorter = other->solution && (!best || other->solution->scheduling.best.cycles <
                                                       best->solution->scheduling.best.cycles);
    variant_destroy(is_shorter ? best : other);
    return is_shorter ? other : best;
}

static bool may_help(const struct pass_context *context, enum shape shape,
                     const struct variant *best)
{
    bool has_vectors = pass_enabled(context, PASS_VECTORS) && context->machine->lanes > 1;
    switch (shape) {
    case SPLIT_REDUCTIONS:
        return has_vectors && pass_enabled(context, PASS_REDUCTIONS);
    case SHORT_RECURRENCES:
        return best && pass_enabled(context, PASS_RECURRENCES) &&
               (best->shape == SPLIT_REDUCTIONS || solution_waits_on_chain(best->solution));
    case NO_VECTORS: /* single words leave no gaps in scratch, so they may fit where vectors fail */
        return has_vectors && !best;
    default:
        return true;
    }
}

static bool fail_for_scratch(const struct pass_context *context, makespan_error *error)
{
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE,
              "the kernel's live values fit neither in %d words of scratch nor in the free words "
              "of its memory",
              context->machine->scratch_words);
    error_hint(error, "name fewer fields in --outputs, add an array that is not an output, or "
                      "raise --set scratch=N");
    return false;
}

/* Ends a stage of the variant's own graph. A pass that failed or had nothing to do gives NULL. */
static bool advance(struct variant *variant, const char *stage, struct ir *made)
{
    if (made)
        variant->ir = pass_end(&variant->context, stage, variant->ir, made);
    return made != NULL;
}

struct variant *pipeline_run(const struct pass_context *context, const struct ir *kernel,
                             bool one_at_a_time, const struct search_settings *search,
                             makespan_error *error)
{
    struct variant *scalar = variant_create(context, kernel->origins.count, AS_WRITTEN);
    context = &scalar->context;
    advance(scalar, "front", scalar_prune(context, kernel));
    advance(scalar, "simplify", scalar_simplify(context, scalar->ir));
    advance(scalar, "simplify", scalar_prune(context, scalar->ir));
    if (scalar_has_locals(scalar->ir)) {
        if (!advance(scalar, "locals", scalar_place_locals(context, scalar->ir, error))) {
            variant_destroy(scalar);
            return NULL;
        }
        advance(scalar, "locals", scalar_simplify(context, scalar->ir));
        advance(scalar, "locals", scalar_prune(context, scalar->ir));
    } else {
        pass_verify(context, "locals", scalar->ir);
    }

    struct variant *best = NULL;
    bool sound = true;
    for (enum shape shape = 0; shape < SHAPE_COUNT && sound; shape++) {
        if (!may_help(context, shape, best))
            continue;
        struct variant *own = variant_create(context, kernel->origins.count, shape);
        const struct pass_context *passes = &own->context;
        if (shape == SPLIT_REDUCTIONS)
            advance(own, "reductions", scalar_split_reductions(passes, scalar->ir));
        else if (shape != SHORT_RECURRENCES)
            pass_verify(passes, "reductions", scalar->ir);
        else if (advance(own, "reductions", scalar_shorten_recurrences(passes, scalar->ir)))
            advance(own, "reductions", scalar_simplify(passes, own->ir));
        if (own->ir) {
            advance(own, "reductions", scalar_prune(passes, own->ir));
        } else if (shape == SPLIT_REDUCTIONS || shape == SHORT_RECURRENCES) {
            variant_destroy(own);
            continue;
        }
        advance(
            own, "vectors",
            group_vectorise(passes, own->ir ? own->ir : scalar->ir, shape == SHORT_RECURRENCES));
        if (pass_enabled(passes, PASS_BIT_SUMS))
            advance(own, "vectors", group_steer_by_bits(passes, own->ir));
        advance(own, "affine",
                pass_enabled(passes, PASS_AFFINE) ? group_fold_affine(passes, own->ir) : own->ir);
        sound = pass_check(passes, error) &&
                model_create(&own->model, own->arena, &own->quiet, &own->engines, own->ir, error);
        own->solution = sound ? search_first_solution(&own->model, one_at_a_time,
                                                      best ? best->solution->scheduling.best.cycles
                                                           : NO_SCHEDULE)
                              : NULL;
        best = keep_shorter(best, own);
    }
    sound = sound && (best || fail_for_scratch(context, error));
    variant_destroy(scalar);

    if (sound && search && best->solution->scheduling.best.cycles > 0)
        best->solution = search_best_solution(&best->model, best->solution, search, &best->end);
    /* The search has put each of its candidates through the remaining passes, with no log and no
     * verifier. They are a pure function, so running them again for the winner checks its steps. */
    if (sound)
        code_destroy(candidate_lower(&best->model, &best->context, &best->solution->candidate,
                                     &(int64_t){0}));
    if (sound && pass_check(&best->context, error))
        return best;
    variant_destroy(best);
    return NULL;
}
