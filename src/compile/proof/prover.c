/* Tries ever deeper cuts, and remembers the answer for each shape of cone. */
#include "compile/proof/prover.h"

#include "base/control.h"
#include "compile/proof/cases.h"

#include <string.h>
#include <sys/param.h>

/* The first is in operands visited, roughly. The others are in the solver's steps. */
#define DEFAULT_WORK 2e9
#define DEFAULT_SOLVER_WORK 1.2e7
enum { SOLVER_WORK_OF_A_GUESS = 400000, SOLVER_WORK_OF_A_GOAL = 4000000 };

enum {
    MOST_NESTING = 400,
    MOST_TERMS_FOR_CASES = 20000,
    ROUNDS_BEFORE_THE_SOLVER = 32,
    PROVED = EFFORT_GOAL + 1
};

struct shape_answer {
    enum answer answer;
    enum effort effort;
};

/* The cuts that are tried, in order, each with the least effort that is worth it. */
static const struct {
    struct cone_reach reach;
    enum effort effort;
} CUTS[] = {
    {{3, 0, 5000}, EFFORT_GUESS}, {{8, 0, 5000}, EFFORT_GUESS},   {{200, 0, 5000}, EFFORT_GUESS},
    {{3, 1, 1000}, EFFORT_GUESS}, {{5, 3, 1000}, EFFORT_GUESS},   {{5000, 0, 20000}, EFFORT_GOAL},
    {{12, 6, 5000}, EFFORT_GOAL}, {{200, 2, 20000}, EFFORT_GOAL},
};

void prover_start(struct prover *prover, struct arena *arena, double effort)
{
    *prover = (struct prover){.samples = {&prover->terms},
                              .cone = {&prover->terms, NO_TERM},
                              .solver = {arena},
                              .shapes = {arena},
                              .tried = {arena},
                              .most_work = (int64_t)(DEFAULT_WORK * effort),
                              .most_solver_work = (int64_t)(DEFAULT_SOLVER_WORK * effort)};
    terms_start(&prover->terms, arena);
}

bool prover_is_spent(struct prover *prover)
{
    if (control_cancelled(prover->control))
        prover->most_work = prover->most_solver_work = 0;
    return prover->terms.work > prover->most_work;
}

/* Guesses leave a third of the budget to the goals, and get less as more of them are wasted. */
enum answer prover_solve(struct prover *prover, const struct problem *problem, enum effort effort,
                         uint32_t *input)
{
    int64_t most = prover->most_solver_work,
            left = (effort == EFFORT_GOAL ? most : most - most / 3) - prover->solver.work;
    int64_t share =
        (int64_t)((effort == EFFORT_GOAL ? SOLVER_WORK_OF_A_GOAL : SOLVER_WORK_OF_A_GUESS) *
                  ((double)most / DEFAULT_SOLVER_WORK));
    if (effort == EFFORT_GUESS)
        share /= 1 + prover->wasted_guesses / 4;
    int64_t calls = prover->solver.calls;
    enum answer answer =
        solver_decide(&prover->solver, problem, MIN(MIN(left, share), INT32_MAX), input);
    prover->wasted_guesses +=
        effort == EFFORT_GUESS && answer == ANSWER_UNKNOWN && prover->solver.calls > calls;
    return answer;
}

static enum answer decide_last_cone(struct prover *prover, enum effort effort)
{
    struct arena *arena = arena_create();
    struct problem problem;
    cone_build(&prover->cone, arena, &problem);
    enum answer answer = samples_refute(&problem.terms, problem.left, problem.right, 1)
                             ? ANSWER_DIFFERENT
                             : cases_decide(&problem);
    if (answer == ANSWER_UNKNOWN && effort > EFFORT_CASES &&
        samples_refute(&problem.terms, problem.left, problem.right, ROUNDS_BEFORE_THE_SOLVER))
        answer = ANSWER_DIFFERENT;
    if (answer == ANSWER_UNKNOWN && effort > EFFORT_CASES)
        answer = prover_solve(prover, &problem, effort, NULL);
    prover->terms.work += problem.terms.work / 2;
    arena_destroy(arena);
    return answer;
}

static enum answer decide_cone(struct prover *prover, term left, term right,
                               struct cone_reach reach, enum effort effort)
{
    if (!cone_find(&prover->cone, left, right, reach))
        return ANSWER_UNKNOWN;
    uint32_t shape =
        interner_add(&prover->shapes, prover->cone.shape.items, prover->cone.shape.count);
    if (shape == prover->answers.count) {
        array_push(prover->terms.arena, &prover->answers, (struct shape_answer){ANSWER_UNKNOWN});
        prover->terms.work += WORK_TO_KEEP_A_WORD * (int64_t)prover->cone.shape.count;
    }
    struct shape_answer *known = &prover->answers.items[shape];
    if (known->answer == ANSWER_UNKNOWN && known->effort < effort)
        *known = (struct shape_answer){decide_last_cone(prover, effort), effort};
    return known->answer;
}

/* Whether operand `i` of one node can stand for operand `j` of another. */
static bool are_alike(struct prover *prover, const struct term_node *left, uint32_t i,
                      const struct term_node *right, uint32_t j)
{
    prover->terms.work += 4;
    return (left->kind != TERM_SUM || term_coefficients(left)[i] == term_coefficients(right)[j]) &&
           samples_agree(&prover->samples, left->operands[i], right->operands[j]);
}

/* Gives each operand of `left` an operand of `right` that agrees with it on the samples. */
static bool pair_operands(struct prover *prover, const struct term_node *left,
                          const struct term_node *right, struct arena *arena, term *partners)
{
    bool commutes = left->kind == TERM_SUM || term_kind_is_set(left->kind);
    bool *is_taken = arena_array(arena, bool, right->count);
    for (uint32_t i = 0, first = 0; i < left->count; i++) {
        uint32_t j = commutes ? first : i, end = commutes ? right->count : i + 1;
        while (j < end && (is_taken[j] || !are_alike(prover, left, i, right, j)))
            j++;
        if (j == end)
            return false;
        is_taken[j] = true;
        partners[i] = right->operands[j];
        while (first < right->count && is_taken[first])
            first++;
    }
    return true;
}

/* One operation on equal operands. A solver is slow to see that of a product or a lookup. */
static bool proves_by_operands(struct prover *prover, term left, term right, enum effort effort)
{
    const struct term_node *first = term_at(&prover->terms, left),
                           *second = term_at(&prover->terms, right);
    if (memcmp(first, second, sizeof *first) != 0 || first->count == 0 ||
        prover->nesting == MOST_NESTING)
        return false;
    struct arena *arena = arena_create();
    term *partners = arena_array(arena, term, first->count);
    bool holds = pair_operands(prover, first, second, arena, partners);
    prover->nesting++;
    for (uint32_t i = 0; holds && i < first->count; i++)
        holds = prover_shows_equal(prover, first->operands[i], partners[i], effort);
    prover->nesting--;
    arena_destroy(arena);
    return holds;
}

static bool proves_by_cones(struct prover *prover, term left, term right, enum effort effort)
{
    bool holds = false;
    for (size_t i = 0;
         !holds && i < COUNT_OF(CUTS) && CUTS[i].effort <= effort && !prover_is_spent(prover); i++)
        holds = decide_cone(prover, left, right, CUTS[i].reach, effort) == ANSWER_EQUAL;
    return holds;
}

bool prover_shows_by_cases(struct prover *prover, term left, term right)
{
    struct cone_reach reach = {UINT32_MAX, 0, MOST_TERMS_FOR_CASES, .opens_conditions = true};
    return !prover_is_spent(prover) &&
           decide_cone(prover, left, right, reach, EFFORT_CASES) == ANSWER_EQUAL;
}

bool prover_shows_equal(struct prover *prover, term left, term right, enum effort effort)
{
    uint64_t pair = (uint64_t)left << 32 | right;
    uint32_t tried = left == right ? PROVED : map_get(&prover->tried, pair);
    if ((tried != MAP_ABSENT && tried >= effort) || prover_is_spent(prover))
        return tried == PROVED;
    struct terms *terms = &prover->terms;
    bool holds;
    if (term_is(terms, left, TERM_ARRAY) || term_is(terms, right, TERM_ARRAY)) {
        holds = proves_by_operands(prover, left, right, effort);
    } else {
        term_take_shared_sum(terms, &left, &right);
        if (term_is(terms, left, TERM_XOR) && term_is(terms, right, TERM_XOR))
            term_take_shared_set(terms, TERM_XOR, &left, &right);
        holds = left == right || proves_by_operands(prover, left, right, effort) ||
                proves_by_cones(prover, left, right, effort);
    }
    map_put(&prover->tried, pair, holds ? PROVED : effort);
    return holds;
}
