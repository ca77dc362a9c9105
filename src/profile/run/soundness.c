/* Checking a record before it is read.
 *
 * Under QEMU the program shares its address space with the plugin, so a stray write can reach the
 * record. Each count and index must be in range, and each chain must end. A wrong figure cannot be
 * told from a right one. The plugin may be killed between any two writes, and what that leaves must
 * pass.
 */
#include "profile/run/run.h"

#include <string.h>

enum { MOST_SLICE_SHIFT = 64 - SAMPLE_BITS };

static bool is_flag(const bool *flag)
{
    return *(const uint8_t *)flag <= 1;
}

static bool is_progress_sound(const struct progress *progress)
{
    return is_flag(&progress->is_loaded) && is_flag(&progress->has_function) &&
           is_flag(&progress->is_in_exec) && is_flag(&progress->met_unemulated) &&
           is_flag(&progress->started_cold) && is_flag(&progress->has_called_exec) &&
           is_flag(&progress->has_left_processes) && progress->stop < STOP_KINDS &&
           progress->obstacle < OBSTACLE_KINDS;
}

static bool are_counts_sound(const struct record *record)
{
    return record->core_count <= MOST_CORES && record->module_count <= MOST_MODULES &&
           record->site_count <= record->settings.site_capacity &&
           record->block_count <= MOST_BLOCKS && record->sample_count <= MOST_SAMPLES &&
           record->object_count <= MOST_OBJECTS && record->checkpoint_count <= MOST_PHASES &&
           record->movement.slice_shift <= MOST_SLICE_SHIFT;
}

static bool are_sites_sound(const struct record *record)
{
    for (uint32_t i = 0; i < record->module_count; i++)
        if (!memchr(record->modules[i], '\0', MOST_NAME_BYTES))
            return false;
    for (const struct site *site = record->sites; site < record->sites + record->site_count; site++)
        if (site->module >= record->module_count || site->caller.module >= record->module_count ||
            !is_flag(&site->is_in_frame) ||
            (site->object && site->object >= record->object_count) ||
            site->last.repeated_stride >= STRIDE_KINDS)
            return false;
    for (const struct object *object = record->objects;
         object < record->objects + (record->object_count ? record->object_count : 1); object++)
        if ((object->module && object->module >= record->module_count) ||
            !memchr(object->symbol, '\0', sizeof object->symbol))
            return false;
    return true;
}

/* Each block's sites follow those of the block before it. */
static bool are_blocks_sound(const struct record *record)
{
    uint32_t next = 0;
    for (uint32_t i = 0; i < record->block_count; i++) {
        const struct block_record *block = &record->blocks[i];
        if (block->first_site != next || block->site_count > MOST_BLOCK_SITES - next)
            return false;
        for (; next < block->first_site + block->site_count; next++)
            if (record->block_sites[next] >= record->site_count)
                return false;
    }
    return true;
}

static bool is_critical_path_sound(const struct record *record)
{
    for (uint32_t at = path_last_sample(record->graphs[0].longest_path); at;
         at = record->samples[at].previous)
        if (record->samples[at].previous >= at || record->samples[at].site >= record->site_count)
            return false;
    return true;
}

static bool is_drawing_sound(const struct drawing *drawing, uint32_t site_count)
{
    if (!is_flag(&drawing->is_cut_short) || drawing->vertex_count > MOST_DRAWN_VERTICES ||
        drawing->edge_count > MOST_DRAWN_EDGES)
        return false;
    for (uint32_t i = 0; i < drawing->vertex_count; i++)
        if (drawing->vertices[i].site >= site_count || drawing->vertices[i].kind > VERTEX_STORE)
            return false;
    for (uint32_t i = 0; i < drawing->edge_count; i++)
        if (drawing->edges[i].from >= MOST_DRAWN_VERTICES ||
            drawing->edges[i].to >= MOST_DRAWN_VERTICES)
            return false;
    return true;
}

bool profile_record_is_sound(const struct record *record, const struct settings *settings)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding was copied too */
    return memcmp(&record->settings, settings, sizeof *settings) == 0 &&
           is_progress_sound(&record->progress) && are_counts_sound(record) &&
           are_sites_sound(record) && are_blocks_sound(record) && is_critical_path_sound(record) &&
           is_drawing_sound(&record->drawing, record->site_count);
}
