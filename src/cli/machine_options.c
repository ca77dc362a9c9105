/* Choosing and adjusting the VLIW machine. */
#include "cli/machine_options.h"

const struct option machine_options[] = {
    {"machine", "NAME|FILE", "challenge (the default), dsp, or a machine file", .is_input = true},
    {"set", "FIGURE=N", "change the machine: load=3, lanes=4, scratch=2048, latency.vload=4",
     .repeats = true},
    {NULL},
};

makespan_machine *machine_from_options(const struct invocation *call, makespan_error *error)
{
    makespan_machine *machine = makespan_machine_load(option_text(call, "machine"), error);
    for (const char **setting = option_list(call, "set"); machine && *setting; setting++) {
        if (!makespan_machine_set(machine, *setting, error)) {
            makespan_machine_free(machine);
            return NULL;
        }
    }
    return machine;
}
