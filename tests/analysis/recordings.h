/* Made-up recordings of cycles and instructions in four functions of the test program itself. */
#pragma once

#include "analysis/query/query.h"
#include "tests/recording/parts.h"

#include <link.h>
#include <sys/stat.h>

enum { CYCLES, INSTRUCTIONS, EVENTS };
enum { FUNCTIONS = 4, OWN_MODULE = 1 };

/* They differ, so that no linker folds them into one. */
#define FUNCTION(name, result)                                                                     \
    static int name(void)                                                                          \
    {                                                                                              \
        return result;                                                                             \
    }
FUNCTION(solve_x, 1)
FUNCTION(solve_y, 2)
FUNCTION(exchange, 3)
FUNCTION(output, 4)

static const struct {
    const char *name;
    int (*code)(void);
} functions[FUNCTIONS] = {
    {"solve_x", solve_x}, {"solve_y", solve_y}, {"exchange", exchange}, {"output", output}};

static inline int to_file_offset(struct dl_phdr_info *program, G_GNUC_UNUSED size_t size,
                                 void *data)
{
    uint64_t *place = data, address = *place - program->dlpi_addr;
    for (unsigned i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            *place = address - segment->p_vaddr + segment->p_offset;
    }
    return 1; /* the program comes first */
}

static inline uint64_t offset_of(unsigned function)
{
    uint64_t place = (uintptr_t)functions[function].code;
    dl_iterate_phdr(to_file_offset, &place);
    return place;
}

static inline lp_writer *start_recording(const char *name, const char *host)
{
    lp_writer *writer = start_part(lp_test_scratch(name), host, LP_DEFAULT_MAX_BYTES);
    const char *names[EVENTS] = {"cycles", "instructions"};
    for (unsigned i = 0; i < EVENTS; i++) {
        lp_writer_put(writer, LP_EVENT,
                      &(lp_event_record){.id = i, .name = names[i], .column = names[i]});
        lp_writer_put(writer, LP_ENCODING,
                      &(lp_encoding_record){.event = i, .config = i, .modes = LP_MODE_USER});
    }
    g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
    struct stat status = {0};
    stat("/proc/self/exe", &status);
    lp_writer_put(
        writer, LP_MODULE,
        &(lp_module_record){.id = OWN_MODULE,
                            .path = path,
                            .mtime_ns = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec});
    return writer;
}

/* `running` is the share of the time for which the event was on a counter. */
static inline void put_count(lp_writer *writer, unsigned event, uint64_t value, double running)
{
    lp_writer_put(writer, LP_COUNT,
                  &(lp_count_record){event, 0, value, running * SECOND, SECOND, 0, 0, 0, 0});
}

static inline lp_table *ask(const char *name, lp_query query, GError **error)
{
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch(name), error);
    return profile ? lp_query_run(LP_WHOLE_RUN_OF(profile), &query, error) : NULL;
}

static inline double number_at(const lp_table *table, unsigned row, const char *column)
{
    return lp_table_get(table, row, column).number;
}

/* The row of a function in a table by symbol, or -1. */
static inline int row_of(const lp_table *table, unsigned function)
{
    for (unsigned row = 0; row < table->rows->len; row++)
        if (g_strcmp0(lp_table_get(table, row, "symbol").text, functions[function].name) == 0)
            return (int)row;
    return -1;
}
