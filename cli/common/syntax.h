/* How a command describes itself and its options, for the parser and for help. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    int (*run)(char **argv);
    const char *purpose;
} lp_command;

/* A help text that begins in lower case, as "table, csv or json", lists what a shell completes. */
#define LP_FLAG(name, letter, target, help)                                                        \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_NONE, target, help, NULL                                     \
    }
#define LP_VALUE(name, letter, target, what, help)                                                 \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_FILENAME, target, help, what                                 \
    }
#define LP_VALUES(name, letter, target, what, help)                                                \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, what                           \
    }
#define LP_SOURCE_MAP_OPTION(target)                                                               \
    LP_VALUES("source-map", 0, target, "OLD=NEW", "Look in NEW for the sources that were in OLD")

typedef struct {
    const char *operands; /* for the usage line */
    const char *purpose;
    const GOptionEntry *entries[3]; /* each ends with an empty entry; unused ones are NULL */
} lp_syntax;

#define LP_EACH_ENTRY(entry, syntax)                                                               \
    for (size_t list = 0; list < G_N_ELEMENTS((syntax)->entries) && (syntax)->entries[list];       \
         list++)                                                                                   \
        for (const GOptionEntry *(entry) = (syntax)->entries[list]; (entry)->long_name; (entry)++)

/* Such as "-o, --output DIR". */
char *lp_option_heading(const GOptionEntry *entry);
