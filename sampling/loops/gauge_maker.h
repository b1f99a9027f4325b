/* Reads binaries and decodes their functions, on a thread of its own, so that neither a slow file
 * system nor objdump holds up the samples. It does one order at a time. */
#pragma once

#include "sampling/process/modules.h"
#include "symbols/code/function_map.h"
#include "symbols/code/routines.h"
#include "symbols/loops/gauge.h"

enum { LP_SAMPLED_ADDRESSES = 8 };

typedef struct {
    uint64_t entry;
    uint64_t sampled[LP_SAMPLED_ADDRESSES]; /* of its latest samples; 0 where it has had fewer */
    /* What comes of it: */
    const lp_routine *routine; /* both are NULL if there is nothing to read */
    lp_gauges *gauges;
} lp_gauged_function;

/* For the map of a module's functions, or with that map for the gauges of some of them. */
typedef struct {
    const lp_module *module;
    const lp_function_map *map;
    GArray *functions; /* of lp_gauged_function */

    /* What comes of it: */
    lp_function_map *new_map; /* or NULL; for the taker to steal */
    uint64_t cost_ns;         /* of CPU time, estimated for that of other processes */
    size_t held_bytes;        /* roughly; 0 if no function has gauges */
    lp_routines *routines;
    GPtrArray *code;
} lp_gauge_order;

/* Without a map it asks for one. The module and the map must outlive the order. */
lp_gauge_order *lp_gauge_order_new(const lp_module *module, const lp_function_map *map);
void lp_gauge_order_free(lp_gauge_order *order);

/* Roughly the memory that the gauges of so much code hold, once they have been read for a while. */
size_t lp_gauge_memory_bytes(uint64_t code_bytes);

/* Whether the functions of a binary are decoded by objdump, and so had better come together. */
gboolean lp_gauges_need_objdump(const lp_function_map *map);

typedef struct lp_gauge_maker lp_gauge_maker;

/* NULL if there is no thread to be had. */
lp_gauge_maker *lp_gauge_maker_start(void);

/* Drops an order that has not been taken back. */
void lp_gauge_maker_stop(lp_gauge_maker *maker);

void lp_gauge_maker_give(lp_gauge_maker *maker, lp_gauge_order *order);

/* The order, if it is done within that time; else NULL. */
lp_gauge_order *lp_gauge_maker_take(lp_gauge_maker *maker, uint64_t patience_ns);
