/* Which of a loop's addresses depend on what it loads. */
#pragma once

#include "symbols/loops/accesses.h"

/* The registers that an instruction reads for its address, and those that it reads as data. */
lp_register_set lp_address_registers(const lp_operation *operation);
lp_register_set lp_data_registers(const lp_operation *operation);

/* Those that get its result: not a base register that it only advances. */
lp_register_set lp_result_registers(const lp_operation *operation);

/* Marks the accesses that are indirect or a chase. */
void lp_follow_loads(const lp_body *body, GArray *accesses);

/* The first step after this one that reads its result, within one iteration; or NULL. */
const lp_body_step *lp_first_user(const lp_body *body, const lp_body_step *step);
