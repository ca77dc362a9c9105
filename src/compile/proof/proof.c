/* Runs the reference, then the program, then compares their memories word by word. */
#include "compile/proof/proof.h"

#include "base/guard.h"

/* After this many undecided words the rest are not searched for a counterexample. */
enum { MOST_OPEN_WORDS = 4 };

#define EFFORT_TO_FIND_ACCESSES 0.25

static const char TOO_LARGE[] = "the proof ran out of its budget";

static struct wired_memory start_memory(struct circuit *circuit, size_t count,
                                        const uint32_t *words, const bool *is_fixed)
{
    struct wired_memory memory = wired_memory_create(circuit, (uint32_t)count);
    for (uint32_t word = 0; is_fixed && word < count; word++)
        if (is_fixed[word])
            wired_set(&memory, word, circuit_constant(circuit, words[word]));
    return memory;
}

static uint32_t bits_of(const struct proof_request *request, uint32_t word)
{
    return request->output_bits ? request->output_bits[word] : UINT32_MAX;
}

static wire output_at(const struct proof_request *request, struct wired_memory *memory,
                      uint32_t word)
{
    struct circuit *circuit = memory->circuit;
    uint32_t bits = bits_of(request, word);
    wire whole = wired_word(memory, word);
    return bits == UINT32_MAX
               ? whole
               : circuit_apply(circuit, WORD_AND, whole, circuit_constant(circuit, bits));
}

static void compare_memories(const struct proof_request *request, struct wired_memory *wanted,
                             struct wired_memory *got, struct proof *proof)
{
    struct circuit *circuit = wanted->circuit;
    int open_count = 0;
    for (uint32_t word = 0; word < wanted->count && open_count < MOST_OPEN_WORDS; word++) {
        if (!bits_of(request, word) || wanted->words[word] == got->words[word])
            continue;
        wire output = output_at(request, got, word);
        term right = circuit_term(circuit, output_at(request, wanted, word)),
             left = circuit_term(circuit, output);
        enum answer answer = left == NO_TERM || right == NO_TERM
                                 ? ANSWER_UNKNOWN
                                 : goal_decide(circuit->prover, &request->replay, left, right);
        if (answer == ANSWER_DIFFERENT) {
            proof->answer = answer;
            return;
        }
        if (answer == ANSWER_EQUAL)
            circuit_replace(circuit, output, right);
        else if (open_count++ == 0)
            proof->open_word = word;
    }
    proof->answer = open_count ? ANSWER_UNKNOWN : ANSWER_EQUAL;
    proof->obstacle = open_count && prover_is_spent(circuit->prover) ? TOO_LARGE : NULL;
}

static void prove(struct arena *arena, const struct proof_request *request, struct circuit *circuit,
                  struct proof *proof)
{
    size_t words = request->replay.memory_words;
    struct wired_memory wanted =
        start_memory(circuit, words, request->samples[0], request->is_fixed);
    struct wired_memory got = start_memory(circuit, words, request->samples[0], request->is_fixed);
    if (!request->run_reference(request->reference, &wanted, &proof->obstacle))
        return;
    for (uint32_t word = 0; word < words; word++)
        if (bits_of(request, word) && wanted.words[word] != NO_WIRE)
            circuit_term(circuit, output_at(request, &wanted, word));
    sweep_end_reference(&circuit->sweep);
    struct execution execution = {request->program, &got, request->cycle_limit, &request->replay};
    execute_program_on_wires(&execution);
    proof->answer = execution.answer;
    proof->obstacle = execution.obstacle ? execution.obstacle : TOO_LARGE;
    if (execution.answer != ANSWER_EQUAL)
        return;
    proof->accesses = arena_copy(arena, execution.accesses.items, execution.accesses.count,
                                 sizeof *proof->accesses);
    compare_memories(request, &wanted, &got, proof);
}

static void release_solver(void *solver)
{
    solver_destroy(solver);
}

struct proof proof_run(struct arena *arena, const struct proof_request *request)
{
    struct arena *own = arena_create();
    struct prover prover;
    struct circuit circuit;
    prover_start(&prover, own, request->effort);
    HOLD(release_solver, &prover.solver);
    prover.control = request->control;
    prover.samples.inputs = request->samples;
    prover.samples.count = request->sample_count;
    circuit_start(&circuit, &prover);
    struct proof proof = {ANSWER_UNKNOWN, .obstacle = TOO_LARGE};
    prove(arena, request, &circuit, &proof);
    proof.obstacle = proof.obstacle ? arena_string(arena, proof.obstacle) : NULL;
    proof.has_assumptions = prover.terms.assumed.count > 0;
    proof.solver_calls = prover.solver.calls;
    proof.lacks_solver = prover.solver.is_missing;
    solver_destroy(&prover.solver);
    arena_destroy(own);
    return proof;
}

static bool run_as_reference(struct execution *execution, const char **obstacle)
{
    execution->cycle_limit = MAKESPAN_MOST_CYCLES;
    execute_program_on_wires(execution);
    *obstacle = execution->obstacle ? execution->obstacle : TOO_LARGE;
    return execution->answer == ANSWER_EQUAL;
}

bool proof_run_program(const void *program, struct wired_memory *memory, const char **obstacle)
{
    return run_as_reference(&(struct execution){program, memory}, obstacle);
}

const struct address_range *proof_find_accesses(struct arena *arena,
                                                const struct vliw_program *program,
                                                const makespan_memory *memory, const bool *is_fixed,
                                                bool needs_bounds, const char **obstacle)
{
    struct arena *own = arena_create();
    struct prover prover;
    struct circuit circuit;
    prover_start(&prover, own, EFFORT_TO_FIND_ACCESSES);
    HOLD(release_solver, &prover.solver);
    circuit_start(&circuit, &prover);
    struct wired_memory wires = start_memory(&circuit, memory->count, memory->words, is_fixed);
    struct execution execution = {program, &wires, .needs_bounds = needs_bounds};
    const struct address_range *accesses =
        run_as_reference(&execution, obstacle)
            ? arena_copy(arena, execution.accesses.items, execution.accesses.count,
                         sizeof *accesses)
            : NULL;
    *obstacle = accesses ? NULL : arena_string(arena, *obstacle);
    solver_destroy(&prover.solver);
    arena_destroy(own);
    return accesses;
}
