/* Recording, which `run` shares with `record`. */
#pragma once

#include "cli/launch/record_options.h"

/* Returns the exit status, or dies by the program's signal. */
int lp_record(char **argv, const lp_record_variant *variant);
