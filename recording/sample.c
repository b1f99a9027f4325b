#include "recording/sample.h"

#define DESCRIBE(name, tag, content) {tag, content},

const lp_sample_field lp_sample_fields[LP_SAMPLE_FIELD_COUNT] = {LP_SAMPLE_FIELDS(DESCRIBE)};
