/* QEMU logs the address of each packet, and the disassembly says what each reads and writes.
 *
 * A packet stalls for a cycle where it needs early what the one before it makes late. Every vector
 * is made late, and is needed early by the multipliers, the shifter and the permuter, as in LLVM's
 * itineraries. A scalar is assumed to be made late by a load or a multiply, and needed early by
 * all.
 */
#include "compile/hexagon/check/count.h"

#include "base/ascii.h"
#include "base/map.h"
#include "base/text.h"
#include "compile/hexagon/check/run.h"

#include <stdlib.h>

enum { FILE_REGISTERS = 32 };

/* A set of registers has r0 to r31, and then v0 to v31. */
#define SCALARS UINT64_C(0xFFFFFFFF)

struct packet {
    uint64_t late, early;
    uint64_t forwarded; /* loaded as `.cur` or `.tmp` */
};

struct listing {
    ARRAY(struct packet) packets; /* all but the caller's */
    struct map by_address;
    int64_t code_bytes;
};

static const char *const NEED_VECTORS_EARLY[] = {
    "vmpy", "vmpa",  "vrmpy",   "vdmpy",  "vtmpy",   "vrsad",   "vdsad",  "vasl",     "vasr",
    "vlsr", "vrotr", "vror",    "valign", "vlalign", "vshuff(", "vdeal(", "vdelta",   "vrdelta",
    "vlut", "vpack", "vunpack", "vround", "vsxt",    "vzxt",    "vcl0",   "vnormamt", "vpopcount"};

/* Those that a text names, but not as `.new`. */
static uint64_t registers_in(const char *text)
{
    uint64_t set = 0;
    for (const char *at = text; *at; at++) {
        if (!strchr("rv", *at) || !ascii_is_digit(at[1]) || (at > text && ascii_is_word(at[-1])))
            continue;
        char *end;
        unsigned long high = strtoul(at + 1, &end, 10);
        unsigned long low =
            *end == ':' && ascii_is_digit(end[1]) ? strtoul(end + 1, &end, 10) : high;
        if (high < FILE_REGISTERS && low < FILE_REGISTERS && !text_starts_with(end, ".new"))
            set |= (UINT64_C(1) << high | UINT64_C(1) << low) << (*at == 'v' ? FILE_REGISTERS : 0);
    }
    return set;
}

static void add_instruction(struct arena *arena, struct packet *packet, const char *text)
{
    text += strspn(text, " \t{");
    const char *start = text_starts_with(text, "if (") ? text + strcspn(text, ")") : text;
    size_t length = strcspn(start, "=");
    const char *left = arena_substring(arena, start, length);
    const char *right = start + length + strspn(start + length, "= ");
    bool is_store = strstr(left, "mem");
    uint64_t made = is_store || !*right ? 0 : registers_in(left);
    packet->late |= strstr(right, "mem") || strstr(right, "mpy") ? made : made & ~SCALARS;
    packet->forwarded |= strstr(left, ".cur") || strstr(left, ".tmp") ? made : 0;
    packet->early |=
        SCALARS & registers_in(!*right || (is_store && !strchr(right, '.')) ? start : right);
    bool is_early = strstr(left, "vmemu");
    for (size_t i = 0; i < COUNT_OF(NEED_VECTORS_EARLY); i++)
        is_early |= text_starts_with(right, NEED_VECTORS_EARLY[i]);
    packet->early |= is_early ? registers_in(right) : 0;
}

/* Each word has a line, "ADDRESS: TEXT", and a brace opens a packet. */
static struct listing read_listing(struct arena *arena, const char *text)
{
    struct listing listing = {.by_address = {arena}};
    bool is_callers = false;
    for (const char **line = text_split(arena, text, '\n'); *line; line++) {
        if (text_starts_with(*line, "Disassembly of section"))
            is_callers = strstr(*line, ".caller");
        char *rest;
        uint64_t address = strtoull(*line, &rest, 16);
        if (is_callers || **line != ' ' || *rest != ':')
            continue;
        listing.code_bytes += WORD_BYTES;
        if (strchr(rest, '{')) {
            map_put(&listing.by_address, address, listing.packets.count);
            array_push(arena, &listing.packets, (struct packet){0});
        }
        for (const char **part = text_split(arena, rest + 1, ';'); *part; part++)
            if (listing.packets.count)
                add_instruction(arena, &array_last(&listing.packets), *part);
    }
    return listing;
}

/* A line is "Trace 0: HOST [BASE/ADDRESS/FLAGS/FLAGS] SYMBOL". */
static struct packet_count follow_trace(const struct listing *listing, const char *trace)
{
    struct packet_count count = {.code_bytes = listing->code_bytes};
    uint64_t late = 0;
    for (const char *at = trace; (at = strchr(at, '[')) && (at = strchr(at, '/'));) {
        uint32_t index = map_get(&listing->by_address, strtoull(at + 1, NULL, 16));
        if (index >= listing->packets.count)
            continue;
        const struct packet *packet = &listing->packets.items[index];
        count.packets++;
        count.stalls += (late & packet->early & ~packet->forwarded) != 0;
        late = packet->late & ~packet->forwarded;
    }
    return count;
}

bool count_packets(const struct build *build, const char *program, const struct call *call,
                   struct packet_count *count, makespan_error *error)
{
    const char *arguments[] = {find_llvm_tool(build->arena, "llvm-objdump", error),
                               "-d",
                               "--no-show-raw-insn",
                               "--mcpu=hexagonv66",
                               "--mattr=+hvxv66,+hvx-length128b",
                               program,
                               NULL};
    struct process_result disassembly;
    if (!*arguments || !run_tool(build, arguments, &disassembly, error))
        return false;
    struct build scratch = *build; /* a trace is large */
    scratch.arena = arena_create();
    struct outcome outcome;
    bool is_counted = run_calls(&scratch, program, TRACED, call, 1, &outcome, error) &&
                      (!*outcome.differences || fail_internal(error, "%s", *outcome.differences));
    if (is_counted) {
        struct listing listing = read_listing(scratch.arena, disassembly.output);
        *count = follow_trace(&listing, outcome.trace);
        is_counted = count->packets || fail_internal(error, QEMU " logged no packets");
    }
    arena_destroy(scratch.arena);
    return is_counted;
}
