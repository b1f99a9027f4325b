/* The level of the memory hierarchy that served an access. */
#pragma once

#include <stdint.h>

/* From a sample's PERF_SAMPLE_DATA_SRC; NULL if that does not say. */
const char *lp_data_source_level(uint64_t data_source);
