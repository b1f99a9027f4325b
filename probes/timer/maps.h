/* Tells the recorder what code the process has mapped. Safe in a handler, and takes no lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the recorder has been told of the code at this address. */
bool lp_maps_have(uintptr_t address);

/* `scratch` has LP_TIMER_MAPS_BYTES, for which the stack of a handler may be too small. */
void lp_maps_send(char *scratch);

/* After code may have been unmapped. */
void lp_maps_forget(void);
