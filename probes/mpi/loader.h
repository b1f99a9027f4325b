/* Questions to the dynamic loader. They are slow, and may change errno and dlerror. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The program, or a library. */
typedef struct {
    uintptr_t base, start, end;
    const ElfW(Phdr) * segments;
    unsigned segment_count;
    const char *path; /* empty for the program */
} lp_loaded_object;

static inline bool lp_object_holds(const lp_loaded_object *object, uintptr_t address)
{
    return address >= object->start && address < object->end;
}

/* Both are false if there is none. */
bool lp_object_at(uintptr_t address, lp_loaded_object *object);
bool lp_nth_object(unsigned index, lp_loaded_object *object);

/* Whether the address lies in this library. */
bool lp_is_own_address(uintptr_t address);

/* The definition in that object or in those that it needs; or NULL. */
void *lp_symbol_under(const lp_loaded_object *object, const char *symbol);

/* The one that the object would get if this library were not there. It may have come by
 * dlopen(RTLD_LOCAL), as under Python, and then RTLD_NEXT does not see it. */
void *lp_symbol_for(const lp_loaded_object *object, const char *symbol);

/* The first in any other library. */
void *lp_symbol_anywhere(const char *symbol);
