/* The input is a text from a binary: a unit's compiler with its flags, or a symbol. */
#include "symbols/base/build_facts.h"
#include "symbols/base/mpi_name.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lp_fuzz_start_afresh();
    g_autofree char *text = g_strndup((const char *)data, size);

    for (lp_language language = LP_LANGUAGE_OTHER; language <= LP_LANGUAGE_FORTRAN; language++) {
        lp_build_facts facts = lp_build_facts_parse(text, language);
        g_assert_cmpuint(facts.optimisation, <=, 3);
        g_assert_false(facts.is_unoptimised);
    }

    g_autofree char *call = lp_mpi_name_of(text);
    lp_mpi_is_profiling_entry(text);
    if (call)
        lp_mpi_is_frequent_call(call);
    return 0;
}
