/* Sampling by timer, which needs neither hardware counters nor privileges. */
#include "profile/tracer/hot.h"

#include "base/random.h"

/* The block of the one site at a place, or NULL where the record is full. */
static struct block_record *block_at(struct record *record, struct map *sites,
                                     const struct origin *origin)
{
    uint64_t key = hash_combine(origin->module, origin->file_offset);
    uint32_t number = map_get(sites, key);
    if (number != MAP_ABSENT)
        return &record->blocks[number];
    number = record->site_count;
    if (number == MOST_BLOCKS || number == record->settings.site_capacity)
        return NULL;
    map_put(sites, key, number);
    record->sites[number] =
        (struct site){.file_offset = origin->file_offset, .module = origin->module};
    record->blocks[number] = (struct block_record){.first_site = number, .site_count = 1};
    record->block_sites[number] = number;
    record->site_count = record->block_count = record->block_site_count = number + 1;
    return &record->blocks[number];
}

void hot_sample(struct tracer *tracer, struct map *sites)
{
    struct progress *progress = &tracer->record->progress;
    threads_stop_running(tracer);
    array_each(thread, &tracer->threads) {
        struct origin origin;
        if (!threads_interrupted_at(tracer, *thread, &origin))
            continue;
        struct block_record *block =
            origin.runtime ? NULL : block_at(tracer->record, sites, &origin);
        if (block) {
            block->executions++;
            progress->instructions++;
        } else if (origin.runtime) {
            progress->runtime_instructions[origin.runtime]++;
        }
    }
}
