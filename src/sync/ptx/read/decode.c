/* The instruction set, as one table, and the order in which each family's operands are kept. */
#include "sync/ptx/read/decode.h"

#include "base/ascii.h"
#include "sync/ptx/read/module.h"

#include <stdlib.h>

enum { MOST_WORDS = 24, MOST_MNEMONIC_BYTES = 256, MOST_MATRIX_SIDE = 256 };

#define SPACES \
    " global const local param param::entry param::func shared shared::cta shared::cluster "
#define SHARED " shared shared::cta shared::cluster "
#define SCOPES " cta cluster gpu sys "
#define ACCESS \
    SPACES SCOPES " weak volatile relaxed acquire release ca cg cs lu cv wb wt nc v2 v4 v8 "
#define UPDATE ACCESS " acq_rel and or xor cas exch add inc dec min max noftz "
#define TILE SPACES " a b c d sync aligned row col "
#define ARRIVAL SHARED SCOPES " release relaxed expect_tx noComplete "
#define BULK                                                               \
    SHARED                                                                 \
    " global tensor 1d 2d 3d 4d 5d tile im2col im2col_no_offs bulk_group " \
    " mbarrier::complete_tx::bytes multicast::cluster and or xor add inc dec min max noftz "
#define ASYNC_STORE \
    SHARED          \
    " weak relaxed cluster mbarrier::complete_tx::bytes v2 v4 and or xor add inc dec min max "

struct row {
    const char *name; /* the start of the mnemonic */
    enum ptx_opcode opcode;
    int inputs;            /* at least */
    const char *modifiers; /* beside types, shapes and cache hints; NULL for any */
    enum ptx_unit unit;
};

/* The first that matches counts. */
static const struct row rows[] = {
    {"mov", PTX_MOVE, 1, ""},
    {"add", PTX_ADD, 2, " cc "},
    {"sub", PTX_SUBTRACT, 2, " cc "},
    {"mul", PTX_MULTIPLY, 2, " lo hi wide "},
    {"mad", PTX_MULTIPLY, 3, " lo hi wide cc "},
    {"div", PTX_DIVIDE, 2, ""},
    {"rem", PTX_REMAINDER, 2, ""},
    {"abs", PTX_ABSOLUTE, 1, ""},
    {"neg", PTX_NEGATE, 1, ""},
    {"min", PTX_MINIMUM, 2, ""},
    {"max", PTX_MAXIMUM, 2, ""},
    {"and", PTX_AND, 2, ""},
    {"or", PTX_OR, 2, ""},
    {"xor", PTX_XOR, 2, ""},
    {"not", PTX_NOT, 1, ""},
    {"lop3", PTX_LOOKUP, 4, ""},
    {"shl", PTX_SHIFT_LEFT, 2, ""},
    {"shr", PTX_SHIFT_RIGHT, 2, ""},
    {"shf", PTX_FUNNEL, 3, " l r wrap clamp "},
    {"bfe", PTX_EXTRACT, 3, ""},
    {"bfi", PTX_INSERT, 4, ""},
    {"popc", PTX_COUNT_ONES, 1, ""},
    {"clz", PTX_COUNT_ZEROS, 1, ""},
    {"bfind", PTX_FIND_BIT, 1, " shiftamt "},
    {"brev", PTX_REVERSE, 1, ""},
    {"prmt", PTX_PERMUTE, 3, ""},
    {"setp", PTX_COMPARE, 2, " eq ne lt le gt ge lo ls hi hs and or xor "},
    {"selp", PTX_SELECT, 3, ""},
    {"cvt", PTX_CONVERT, 1, ""},
    {"cvta.to", PTX_FROM_GENERIC, 1, SPACES},
    {"cvta", PTX_TO_GENERIC, 1, SPACES},
    {"isspacep", PTX_IS_IN_SPACE, 1, " global local shared shared::cta shared::cluster "},
    {"mapa", PTX_MAP_TO_BLOCK, 2, SHARED},
    {"shfl.sync", PTX_SHUFFLE, 4, " up down bfly idx "},
    {"vote.sync", PTX_VOTE, 2, " all any uni ballot "},
    {"match", PTX_MATCH, 2, " sync any all "},
    {"redux.sync", PTX_REDUCE, 2, " add min max and or xor "},
    {"elect.sync", PTX_ELECT, 1, ""},
    {"ld", PTX_LOAD, 1, ACCESS},
    {"ldu", PTX_LOAD, 1, ACCESS},
    {"st.async", PTX_STORE_ASYNC, 3, ASYNC_STORE, UNIT_ASYNC_STORE},
    {"red.async", PTX_STORE_ASYNC, 3, ASYNC_STORE, UNIT_ASYNC_STORE},
    {"st", PTX_STORE, 2, ACCESS},
    {"atom", PTX_ATOMIC, 2, UPDATE},
    {"red", PTX_ATOMIC, 2, UPDATE},
    {"ldmatrix.sync.aligned", PTX_MATRIX_LOAD, 1, SHARED " x1 x2 x4 trans "},
    {"stmatrix.sync.aligned", PTX_MATRIX_STORE, 2, SHARED " x1 x2 x4 trans "},
    {"wmma.load", PTX_TILE_LOAD, 1, TILE},
    {"wmma.store", PTX_TILE_STORE, 2, TILE},
    {"bar.warp.sync", PTX_WARP_BARRIER, 1, ""},
    {"barrier.cluster.arrive", PTX_CLUSTER_ARRIVE, 0, " release relaxed aligned "},
    {"barrier.cluster.wait", PTX_CLUSTER_WAIT, 0, " acquire aligned "},
    {"bar", PTX_BARRIER, 1, " cta sync arrive red popc and or "},
    {"barrier", PTX_BARRIER, 1, " cta sync arrive red popc and or aligned "},
    {"mbarrier.init", PTX_MBARRIER_INIT, 2, SHARED},
    {"mbarrier.inval", PTX_MBARRIER_INVALIDATE, 1, SHARED},
    {"mbarrier.expect_tx", PTX_MBARRIER_EXPECT, 2, SHARED SCOPES " relaxed "},
    {"mbarrier.arrive", PTX_MBARRIER_ARRIVE, 1, ARRIVAL},
    {"mbarrier.arrive_drop", PTX_MBARRIER_ARRIVE, 1, ARRIVAL},
    {"mbarrier.try_wait", PTX_MBARRIER_WAIT, 2, SHARED SCOPES " parity acquire "},
    {"mbarrier.test_wait", PTX_MBARRIER_WAIT, 2, SHARED SCOPES " parity acquire "},
    {"cp.async.commit_group", PTX_COMMIT, 0, "", UNIT_COPY},
    {"cp.async.wait_group", PTX_GROUP_WAIT, 1, "", UNIT_COPY},
    {"cp.async.wait_all", PTX_GROUP_WAIT, 0, "", UNIT_COPY},
    {"cp.async.mbarrier.arrive", PTX_COPY_ARRIVE, 1, SHARED " noinc "},
    {"cp.async.bulk.commit_group", PTX_COMMIT, 0, "", UNIT_BULK_STORE},
    {"cp.async.bulk.wait_group", PTX_GROUP_WAIT, 1, " read ", UNIT_BULK_STORE},
    {"cp.async.bulk.prefetch", PTX_NOTHING},
    {"cp.async.bulk", PTX_BULK_COPY, 2, BULK},
    {"cp.reduce.async.bulk", PTX_BULK_COPY, 2, BULK},
    {"cp.async", PTX_COPY, 3, SHARED " global ca cg "},
    {"wgmma.mma_async", PTX_MULTIPLY_ASYNC, 3, " sp sync aligned satfinite "},
    {"wgmma.commit_group", PTX_COMMIT, 0, " sync aligned ", UNIT_WGMMA},
    {"wgmma.wait_group", PTX_GROUP_WAIT, 1, " sync aligned ", UNIT_WGMMA},
    {"wgmma.fence", PTX_REGISTER_FENCE, 0, " sync aligned "},
    {"fence.proxy.async.global", PTX_NOTHING},
    {"fence.proxy.async", PTX_PROXY_FENCE, 0, SHARED},
    {"fence.proxy.tensormap::generic", PTX_NOTHING},
    {"fence", PTX_MEMORY_FENCE, 0,
     SCOPES " sc acq_rel acquire release mbarrier_init sync_restrict::shared::cta "
            "sync_restrict::shared::cluster "},
    {"membar", PTX_MEMORY_FENCE, 0, " cta gl sys "},
    {"trap", PTX_TRAP, 0, ""},
    {"wmma.mma", PTX_VARYING},
    {"mbarrier.pending_count", PTX_VARYING},
};

/* These touch nothing but their registers, or global memory. */
static const char opaque[] =
    " fma rcp sqrt rsqrt sin cos lg2 ex2 tanh copysign testp set slct cnot addc subc madc mul24 "
    " mad24 sad dp4a dp2a fns bmsk szext getctarank createpolicy vadd vsub vabsdiff vmin vmax vshl "
    " vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 "
    " vmin4 vmax4 vset4 ";
static const char varying[] = " mma movmatrix activemask shfl vote tex tld4 txq suld suq ";
static const char idle[] = " nanosleep prefetch prefetchu setmaxnreg griddepcontrol pmevent "
                           " applypriority discard sust sured ";

static const struct {
    const char *word;
    enum ptx_mode mode;
} modes[] = {{"hi", MODE_HIGH},
             {"wide", MODE_WIDE},
             {"eq", MODE_EQUAL},
             {"ne", MODE_UNEQUAL},
             {"lt", MODE_LESS},
             {"le", MODE_AT_MOST},
             {"ls", MODE_AT_MOST},
             {"gt", MODE_GREATER},
             {"ge", MODE_AT_LEAST},
             {"hs", MODE_AT_LEAST},
             {"up", MODE_UP},
             {"down", MODE_DOWN},
             {"bfly", MODE_BUTTERFLY},
             {"idx", MODE_INDEX},
             {"all", MODE_ALL},
             {"any", MODE_ANY},
             {"uni", MODE_UNIFORM},
             {"ballot", MODE_BALLOT},
             {"popc", MODE_COUNT},
             {"l", MODE_LEFT},
             {"shiftamt", MODE_SHIFT_AMOUNT},
             {"volatile", MODE_VOLATILE},
             {"relaxed", MODE_RELAXED},
             {"noinc", MODE_NO_INCREMENT},
             {"tensor", MODE_TENSOR},
             {"wait_all", MODE_COMMIT_FIRST},
             {"arrive_drop", MODE_DROP}};

struct decoder {
    struct arena *arena;
    struct ptx_kernel *kernel;
    struct ptx_instruction *instruction;
    const ptx_operand_list *written;
    const char *words[MOST_WORDS + 1];
    uint32_t groups, m, n, k;
    enum ptx_space last_space; /* a copy's source */
    bool has_float;
};

static bool is_listed(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if (at > list && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool has(const struct decoder *decoder, const char *word)
{
    return text_is_among(word, decoder->words);
}

/* Such as m16n8k16. */
static bool read_shape(struct decoder *decoder, const char *word)
{
    uint32_t *sides[] = {&decoder->m, &decoder->n, &decoder->k};
    for (int i = 0; i < 3 && *word == "mnk"[i] && ascii_is_digit(word[1]); i++) {
        char *end;
        unsigned long side = strtoul(word + 1, &end, 10);
        *sides[i] = side <= MOST_MATRIX_SIDE ? side : 0;
        word = end;
    }
    return !*word && decoder->m && decoder->n;
}

static enum ptx_space space_named(const char *word)
{
    if (text_starts_with(word, "shared"))
        return SPACE_SHARED;
    if (text_equal(word, "local") || text_starts_with(word, "param"))
        return SPACE_LOCAL;
    return text_equal(word, "global") || text_equal(word, "const") ? SPACE_GLOBAL : SPACE_GENERIC;
}

/* False where one is not known. Of two types, the first is the result's. */
static bool read_modifiers(struct decoder *decoder, const struct row *row)
{
    struct ptx_instruction *instruction = decoder->instruction;
    size_t own_words = 1;
    bool are_known = true;
    for (const char *at = row->name; *at; at++)
        own_words += *at == '.';
    for (size_t i = 1; decoder->words[i]; i++) {
        const char *word = decoder->words[i];
        if (ptx_type_width(word)) {
            instruction->width = ptx_type_width(word);
            instruction->is_signed = word[0] == 's';
            decoder->has_float |= strchr(word, 'f') || word[0] == 'e';
            if (!instruction->result_width) {
                instruction->result_width = instruction->width;
                instruction->is_result_signed = instruction->is_signed;
            }
            continue;
        }
        for (size_t j = 0; j < COUNT_OF(modes); j++)
            if (text_equal(word, modes[j].word) && instruction->mode != MODE_DROP)
                instruction->mode = modes[j].mode;
        if (space_named(word))
            decoder->last_space = space_named(word);
        if (!instruction->space)
            instruction->space = decoder->last_space;
        are_known &= i < own_words || !row->modifiers || is_listed(row->modifiers, word) ||
                     text_starts_with(word, "L1::") || text_starts_with(word, "L2::") ||
                     read_shape(decoder, word);
    }
    return are_known;
}

/* ---- Operands */

static void add(struct decoder *decoder, struct ptx_operand operand)
{
    array_push(decoder->arena, &decoder->kernel->operands, operand);
    decoder->instruction->input_count++;
}

static void add_constant(struct decoder *decoder, uint64_t bits)
{
    add(decoder, (struct ptx_operand){bits, .kind = OPERAND_CONSTANT});
}

static uint32_t add_group(struct decoder *decoder, uint32_t group)
{
    uint32_t count = 0;
    array_each(operand, decoder->written) {
        if (operand->group == group) {
            add(decoder, *operand);
            count++;
        }
    }
    return count;
}

static struct ptx_operand first_of(const struct decoder *decoder, uint32_t group)
{
    array_each(operand, decoder->written)
        if (operand->group == group)
            return *operand;
    return (struct ptx_operand){0};
}

static void add_first(struct decoder *decoder, uint32_t group)
{
    add(decoder, first_of(decoder, group));
}

static void add_first_or(struct decoder *decoder, uint32_t group, uint64_t otherwise)
{
    if (group < decoder->groups)
        add_first(decoder, group);
    else
        add_constant(decoder, otherwise);
}

/* A variable's name, where a generic address is wanted, stands for its generic address. */
static void add_address(struct decoder *decoder, uint32_t group)
{
    struct ptx_instruction *instruction = decoder->instruction;
    struct ptx_operand address = first_of(decoder, group);
    if (!instruction->space || address.space == SPACE_PARAMETER)
        instruction->space = address.space;
    add(decoder, address);
}

/* ---- Families. Each is false for a form that is not known. `next` is the first input. */

static uint8_t combination(const struct decoder *decoder)
{
    static const char *const words[] = {"and", "or", "xor", "add", "min", "max"};
    static const uint8_t opcodes[] = {PTX_AND, PTX_OR, PTX_XOR, PTX_ADD, PTX_MINIMUM, PTX_MAXIMUM};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (has(decoder, words[i]))
            return opcodes[i];
    return 0;
}

static void decode_computation(struct decoder *decoder, bool are_modifiers_known)
{
    struct ptx_instruction *instruction = decoder->instruction;
    enum ptx_opcode opcode = instruction->opcode;
    for (uint32_t group = 1; group < decoder->groups; group++)
        add_group(decoder, group);
    bool is_vector = instruction->input_count >= decoder->groups;
    bool only_moves = opcode == PTX_MOVE || opcode == PTX_SELECT;
    bool has_type = instruction->width || opcode == PTX_IS_IN_SPACE || opcode == PTX_ELECT;
    bool has_two_results = opcode == PTX_COMPARE || opcode == PTX_MOVE || opcode >= PTX_SHUFFLE;
    if (!are_modifiers_known || !has_type || (decoder->has_float && !only_moves) ||
        instruction->width > 64 || instruction->result_width > 64 || instruction->input_count > 4 ||
        (is_vector && opcode != PTX_MOVE) || (instruction->output_count > 1 && !has_two_results))
        instruction->opcode = opcode <= PTX_OPAQUE ? PTX_OPAQUE : PTX_VARYING;
    else if (opcode == PTX_MOVE && (is_vector || instruction->output_count > 1))
        instruction->opcode = is_vector ? PTX_PACK : PTX_UNPACK;
    if (opcode == PTX_COMPARE && (has(decoder, "lo") || has(decoder, "hi")))
        instruction->mode = has(decoder, "lo") ? MODE_LESS : MODE_GREATER;
    instruction->combine = combination(decoder);
    instruction->clamps = has(decoder, "clamp");
}

static uint32_t vector_length(const struct decoder *decoder)
{
    return has(decoder, "v8") ? 8 : has(decoder, "v4") ? 4 : 1 + has(decoder, "v2");
}

static bool decode_access(struct decoder *decoder, uint32_t next)
{
    struct ptx_instruction *instruction = decoder->instruction;
    add_address(decoder, next);
    instruction->columns = vector_length(decoder);
    if (instruction->opcode == PTX_ATOMIC || instruction->mode == MODE_RELAXED ||
        has(decoder, "acquire") || has(decoder, "release"))
        instruction->mode = MODE_ATOMIC;
    uint32_t values = instruction->opcode == PTX_STORE  ? add_group(decoder, 1)
                      : instruction->opcode == PTX_LOAD ? instruction->output_count
                                                        : instruction->columns;
    return instruction->width >= 8 && values == instruction->columns;
}

static bool decode_matrix(struct decoder *decoder, uint32_t next)
{
    struct ptx_instruction *instruction = decoder->instruction;
    add_address(decoder, next);
    if (instruction->opcode == PTX_MATRIX_STORE)
        add_group(decoder, 1);
    instruction->rows = has(decoder, "x4") ? 32 : has(decoder, "x2") ? 16 : 8;
    return has(decoder, "m8n8") && instruction->width == 16;
}

/* Its `rows` lie a stride apart, whichever way the matrix is laid out. */
static bool decode_tile(struct decoder *decoder, uint32_t next)
{
    struct ptx_instruction *instruction = decoder->instruction;
    uint32_t height = has(decoder, "b") ? decoder->k : decoder->m;
    uint32_t breadth = has(decoder, "a") ? decoder->k : decoder->n;
    instruction->rows = has(decoder, "col") ? breadth : height;
    instruction->columns = has(decoder, "col") ? height : breadth;
    add_address(decoder, next);
    add_first_or(decoder, 2, instruction->columns);
    return height && breadth && instruction->width >= 8;
}

static bool decode_barrier(struct decoder *decoder, uint32_t next)
{
    struct ptx_instruction *instruction = decoder->instruction;
    bool reduces = has(decoder, "red"), has_count = decoder->groups > next + 1 + reduces;
    add_first(decoder, next);
    add_first(decoder, has_count ? next + 1 : NONE);
    add_first(decoder, reduces ? decoder->groups - 1 : NONE);
    instruction->is_aligned = has(decoder, "bar") || has(decoder, "aligned");
    if (has(decoder, "arrive"))
        instruction->opcode = PTX_BARRIER_ARRIVE;
    if (combination(decoder))
        instruction->mode = has(decoder, "and") ? MODE_ALL : MODE_ANY;
    return has_count || instruction->opcode == PTX_BARRIER;
}

static bool decode_bulk_copy(struct decoder *decoder)
{
    struct ptx_instruction *instruction = decoder->instruction;
    bool is_tensor = instruction->mode == MODE_TENSOR, loads = instruction->space == SPACE_SHARED;
    bool reads = decoder->last_space == SPACE_SHARED,
         is_multicast = has(decoder, "multicast::cluster");
    uint32_t barrier = is_tensor ? 2 : 3, mask = barrier + 1 + has(decoder, "im2col");
    add_first(decoder, loads ? 0 : NONE);
    add_first(decoder, reads ? 1 : NONE);
    add_first(decoder, is_tensor ? (uint32_t)loads : 2);
    add_first(decoder, loads ? barrier : NONE);
    add_first(decoder, is_multicast ? mask : NONE);
    instruction->unit = loads ? UNIT_BULK_LOAD : UNIT_BULK_STORE;
    instruction->space = SPACE_SHARED;
    return decoder->groups >= (is_multicast ? mask + 1 : barrier + loads) &&
           (loads ? !has(decoder, "reduce") : reads);
}

/* Only matrices of 16-bit numbers can be transposed, by the last operands. */
static bool decode_wgmma(struct decoder *decoder)
{
    struct ptx_instruction *instruction = decoder->instruction;
    uint32_t items_of_a = 0;
    array_each(operand, decoder->written)
        items_of_a += operand->group == 1;
    add_first(decoder, items_of_a == 1 ? 1 : NONE);
    add_first(decoder, 2);
    add_group(decoder, items_of_a == 1 ? NONE : 1);
    instruction->is_sparse = has(decoder, "sp");
    instruction->columns = decoder->n;
    for (uint32_t i = 0; i < 2 && instruction->width == 16; i++)
        instruction->is_transposed[i] = first_of(decoder, decoder->groups - 2 + i).bits;
    return decoder->m == 64 && decoder->k * instruction->width == 256U << instruction->is_sparse;
}

static bool decode_operands(struct decoder *decoder, uint32_t next)
{
    struct ptx_instruction *instruction = decoder->instruction;
    switch (instruction->opcode) {
    case PTX_LOAD:
    case PTX_STORE:
    case PTX_ATOMIC:
        return decode_access(decoder, next);
    case PTX_MATRIX_LOAD:
    case PTX_MATRIX_STORE:
        return decode_matrix(decoder, next);
    case PTX_TILE_LOAD:
    case PTX_TILE_STORE:
        return decode_tile(decoder, next);
    case PTX_BARRIER:
        return decode_barrier(decoder, next);
    case PTX_BULK_COPY:
        return decode_bulk_copy(decoder);
    case PTX_MULTIPLY_ASYNC:
        return decode_wgmma(decoder);
    case PTX_STORE_ASYNC:
        add_address(decoder, 0);
        add_first(decoder, 2);
        instruction->columns = vector_length(decoder);
        instruction->mode = has(decoder, "red") ? MODE_ATOMIC : MODE_PLAIN;
        return instruction->width >= 8;
    case PTX_MBARRIER_ARRIVE:
        add_address(decoder, next);
        add_first_or(decoder, has(decoder, "expect_tx") ? NONE : next + 1, 1);
        add_first_or(decoder, has(decoder, "expect_tx") ? next + 1 : NONE, 0);
        return true;
    case PTX_COPY:
        add_address(decoder, 0);
        add_first(decoder, 2);
        for (uint32_t group = 1; group < decoder->groups; group++)
            add_first(decoder, group);
        return instruction->space == SPACE_SHARED;
    case PTX_MBARRIER_INIT:
    case PTX_MBARRIER_INVALIDATE:
    case PTX_MBARRIER_EXPECT:
    case PTX_MBARRIER_WAIT:
    case PTX_COPY_ARRIVE:
        add_address(decoder, next);
        add_first_or(decoder, next + 1, 0);
        return true;
    case PTX_WARP_BARRIER:
    case PTX_GROUP_WAIT:
        add_first_or(decoder, 0, 0);
        return true;
    default:
        return true;
    }
}

/* The completion of asynchronous work releases none of its thread's own accesses. */
static void decode_scopes(struct decoder *decoder)
{
    struct ptx_instruction *instruction = decoder->instruction;
    enum ptx_opcode opcode = instruction->opcode;
    bool is_fence = opcode == PTX_MEMORY_FENCE;
    bool is_wide =
        has(decoder, "cluster") || has(decoder, "gpu") || has(decoder, "gl") || has(decoder, "sys");
    enum ptx_scope_kind scope = has(decoder, "relaxed") || has(decoder, "mbarrier_init")
                                    ? SCOPE_NONE
                                : is_wide ? SCOPE_CLUSTER
                                          : SCOPE_BLOCK;
    if ((opcode >= PTX_BARRIER && opcode <= PTX_CLUSTER_ARRIVE) || opcode == PTX_MBARRIER_ARRIVE ||
        (is_fence && !has(decoder, "acquire")))
        instruction->releases = scope;
    if (opcode == PTX_CLUSTER_WAIT || opcode == PTX_MBARRIER_WAIT ||
        (is_fence && !has(decoder, "release")))
        instruction->acquires = scope;
}

static struct row row_of(const char *mnemonic, const char *first_word)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].name[0] != mnemonic[0] || !text_starts_with(mnemonic, rows[i].name))
            continue;
        char after = mnemonic[strlen(rows[i].name)];
        if (!after || after == '.')
            return rows[i];
    }
    return (struct row){"", is_listed(opaque, first_word)    ? PTX_OPAQUE
                            : is_listed(varying, first_word) ? PTX_VARYING
                            : is_listed(idle, first_word)    ? PTX_NOTHING
                                                             : PTX_UNSUPPORTED};
}

static bool has_result(const struct decoder *decoder)
{
    switch (decoder->instruction->opcode) {
    case PTX_LOAD:
    case PTX_MATRIX_LOAD:
    case PTX_TILE_LOAD:
    case PTX_MBARRIER_ARRIVE:
    case PTX_MBARRIER_WAIT:
    case PTX_MULTIPLY_ASYNC:
        return true;
    case PTX_ATOMIC:
        return has(decoder, "atom");
    case PTX_BARRIER:
        return has(decoder, "red");
    default:
        return decoder->instruction->opcode < PTX_NOTHING;
    }
}

static bool decode(struct decoder *decoder)
{
    struct ptx_instruction *instruction = decoder->instruction;
    struct row row = row_of(instruction->mnemonic, decoder->words[0]);
    instruction->opcode = row.opcode;
    instruction->unit = row.unit;
    bool are_modifiers_known = read_modifiers(decoder, &row);
    uint32_t next = has_result(decoder);
    if (decoder->groups < next + row.inputs)
        return false;
    instruction->output_count = next ? add_group(decoder, 0) : 0;
    instruction->input_count = 0;
    for (uint32_t i = 0; i < instruction->output_count; i++)
        if (ptx_outputs(decoder->kernel, instruction)[i].kind > OPERAND_REGISTER)
            return false;
    if (row.opcode < PTX_NOTHING) {
        decode_computation(decoder, are_modifiers_known);
        return true;
    }
    decode_scopes(decoder);
    bool is_global_access = row.opcode <= PTX_TILE_STORE && instruction->space == SPACE_GLOBAL;
    return (decode_operands(decoder, next) && are_modifiers_known) || is_global_access;
}

void ptx_decode(struct arena *arena, struct ptx_kernel *kernel, struct ptx_instruction *instruction,
                const ptx_operand_list *written)
{
    struct decoder decoder = {arena, kernel, instruction, written,
                              .groups = written->count ? array_last(written).group + 1 : 0};
    char words[MOST_MNEMONIC_BYTES];
    size_t length = strlen(instruction->mnemonic), count = 0;
    char *word = length < sizeof words ? memcpy(words, instruction->mnemonic, length + 1) : NULL;
    while (word && count < MOST_WORDS) {
        decoder.words[count++] = word;
        if ((word = strchr(word, '.')))
            *word++ = 0;
    }
    instruction->operands = kernel->operands.count;
    if (word || !count || !decode(&decoder)) {
        instruction->opcode = PTX_UNSUPPORTED;
        instruction->output_count = instruction->input_count = 0;
    }
}
