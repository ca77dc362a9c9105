/* A counterexample comes from a sample; or from the solver, given the whole of both terms; or from
 * making true a comparison that no sample makes true, by changing one word of a sample. */
#include "compile/proof/goals.h"

#include <string.h>

enum { MOST_TERMS = 200000, MOST_COMPARISONS = 8, MOST_WORDS_TRIED = 3, WORK_OF_A_VISIT = 32 };

struct refuter {
    struct prover *prover;
    const struct replay *replay;
    struct arena *arena;
    uint32_t *input;
};

/* The words that the solver does not name are those of the first sample. */
static enum answer solve_and_replay(struct refuter *refuter, const struct problem *problem,
                                    enum effort effort)
{
    memcpy(refuter->input, refuter->prover->samples.inputs[0],
           refuter->replay->memory_words * sizeof *refuter->input);
    enum answer answer = prover_solve(refuter->prover, problem, effort, refuter->input);
    if (answer == ANSWER_DIFFERENT &&
        !refuter->replay->shows_difference(refuter->replay->user, refuter->input))
        return ANSWER_UNKNOWN;
    return answer;
}

static enum answer solve_whole(struct refuter *refuter, term left, term right,
                               bool has_every_assumption)
{
    struct cone_reach whole = {UINT32_MAX, UINT32_MAX, MOST_TERMS, true, has_every_assumption};
    if (!cone_find(&refuter->prover->cone, left, right, whole))
        return ANSWER_UNKNOWN;
    struct problem problem;
    cone_build(&refuter->prover->cone, refuter->arena, &problem);
    return solve_and_replay(refuter, &problem, EFFORT_GOAL);
}

/* ---- Changing one word, with every lookup held where the first sample has it */

/* The operands that matter on that sample's path. */
static const term *operands_on_path(struct prover *prover, term number, uint32_t *count)
{
    const struct term_node *node = term_at(&prover->terms, number);
    *count = node->kind == TERM_LOOKUP ? 1 : node->count;
    if (node->kind != TERM_LOOKUP)
        return node->operands;
    const struct term_node *array = term_at(&prover->terms, node->operands[0]);
    return &array->operands[samples_of(&prover->samples, node->operands[1])[0] % array->count];
}

typedef ARRAY(term) term_list;

/* The terms that a root depends on there, the nearest first. */
static term_list list_path(struct refuter *refuter, term root, struct map *seen)
{
    term_list path = {0};
    array_push(refuter->arena, &path, root);
    map_put(seen, root, true);
    for (size_t at = 0; at < path.count && at < MOST_TERMS; at++) {
        uint32_t count;
        const term *operands = operands_on_path(refuter->prover, path.items[at], &count);
        for (uint32_t i = 0; i < count; i++) {
            if (map_get(seen, operands[i]) == MAP_ABSENT)
                array_push(refuter->arena, &path, operands[i]);
            map_put(seen, operands[i], true);
        }
    }
    refuter->prover->terms.work += WORK_OF_A_VISIT * (int64_t)path.count;
    return path;
}

/* `sorted` is the comparison's path, in which it is the last. */
static bool flips_by_word(struct refuter *refuter, const term_list *sorted, term word)
{
    struct prover *prover = refuter->prover;
    struct problem problem = {0};
    struct map images = {refuter->arena};
    terms_start(&problem.terms, refuter->arena);
    array_each(number, sorted) {
        const struct term_node *node = term_at(&prover->terms, *number);
        uint32_t count;
        const term *operands = operands_on_path(prover, *number, &count);
        term *mapped = arena_array(refuter->arena, term, count);
        for (uint32_t i = 0; i < count; i++)
            mapped[i] = map_get(&images, operands[i]);
        problem.right = term_constant(&problem.terms, samples_of(&prover->samples, *number)[0]);
        if (*number == word)
            problem.left = term_input(&problem.terms, node->value);
        else
            problem.left = count == 0                  ? problem.right
                           : node->kind == TERM_LOOKUP ? mapped[0]
                                                       : term_rebuild(&problem.terms, node, mapped);
        map_put(&images, *number, problem.left);
    }
    return solve_and_replay(refuter, &problem, EFFORT_GUESS) == ANSWER_DIFFERENT;
}

static bool flips(struct refuter *refuter, term comparison)
{
    term_list path = list_path(refuter, comparison, &(struct map){refuter->arena}), sorted = path;
    if (path.count >= MOST_TERMS)
        return false;
    sorted.items = arena_copy(refuter->arena, path.items, path.count, sizeof *path.items);
    array_sort(&sorted, compare_uint32);
    for (size_t at = 0, tried = 0; at < path.count && tried < MOST_WORDS_TRIED; at++) {
        if (!term_is(&refuter->prover->terms, path.items[at], TERM_INPUT))
            continue;
        if (flips_by_word(refuter, &sorted, path.items[at]))
            return true;
        tried++;
    }
    return false;
}

static bool is_rare_comparison(struct prover *prover, term number)
{
    return samples_are_uniform(&prover->samples, number) &&
           (term_is(&prover->terms, number, TERM_EQUAL) ||
            term_is(&prover->terms, number, TERM_LESS));
}

/* Tries the comparisons that `own` makes and `other` does not, the earliest first. */
static bool flips_any(struct refuter *refuter, term own, term other)
{
    struct map seen = {refuter->arena};
    list_path(refuter, other, &seen);
    term_list apart = list_path(refuter, own, &seen);
    array_sort(&apart, compare_uint32);
    for (size_t at = 0, tried = 0; at < apart.count && tried < MOST_COMPARISONS; at++) {
        if (!is_rare_comparison(refuter->prover, apart.items[at]))
            continue;
        if (flips(refuter, apart.items[at]))
            return true;
        tried++;
    }
    return false;
}

enum answer goal_decide(struct prover *prover, const struct replay *replay, term left, term right)
{
    if (left == right)
        return ANSWER_EQUAL;
    int sample = samples_find_difference(&prover->samples, left, right);
    if (sample >= 0 && replay->shows_difference(replay->user, prover->samples.inputs[sample]))
        return ANSWER_DIFFERENT;
    if (prover_shows_by_cases(prover, left, right) ||
        prover_shows_equal(prover, left, right, EFFORT_GUESS))
        return ANSWER_EQUAL;
    struct arena *arena = arena_create();
    struct refuter refuter = {prover, replay, arena,
                              arena_array(arena, uint32_t, replay->memory_words)};
    enum answer answer = ANSWER_UNKNOWN;
    if (flips_any(&refuter, left, right) || flips_any(&refuter, right, left))
        answer = ANSWER_DIFFERENT;
    else if (prover_shows_equal(prover, left, right, EFFORT_GOAL))
        answer = ANSWER_EQUAL;
    if (answer == ANSWER_UNKNOWN)
        answer = solve_whole(&refuter, left, right, false);
    if (answer == ANSWER_UNKNOWN && prover->terms.assumed.count)
        answer = solve_whole(&refuter, left, right, true);
    arena_destroy(arena);
    return answer;
}
