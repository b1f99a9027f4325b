#include "analysis/views/rule_names.h"

#include <string.h>

const lp_rule_name lp_rule_names[] = {
    {"strided-walk", "Strided walk", "strided walks"},
    {"cache-conflicts", "Cache conflicts", "loops with cache conflicts"},
    {"memory-bandwidth", "Memory bandwidth", "loops bound by memory bandwidth"},
    {"memory-latency", "Memory latency", "loops bound by memory latency"},
    {"tlb-pressure", "TLB pressure", "loops with TLB pressure"},
    {"atomics", "Atomics", "places with atomics"},
    {"dependency-chain", "Dependency chain", "dependency chains"},
    {"division", "Division", "places bound by division"},
    {"math-calls", "Math calls", "places with math calls"},
    {"scalar-loop", "Scalar loop", "scalar loops"},
    {"unpredictable-branches", "Unpredictable branches", "places with unpredictable branches"},
    {"unoptimised-build", "Unoptimised build", NULL},
    {"load-imbalance", "Load imbalance", "uneven places"},
    {"shifting-imbalance", "Shifting imbalance", "places with shifting imbalance"},
    {"serial-code", "Serial code", "serial places"},
    {"oversubscribed", "Oversubscribed", NULL},
    {"late-rank", "Late rank", "calls with late ranks"},
    {"small-messages", "Many small messages", "places with small messages"},
    {"allocation-churn", "Allocation churn", NULL},
    {"first-touch", "First touch by one thread", NULL},
    {"tiny-writes", "Many tiny writes", "lines with tiny writes"},
    {0},
};

lp_rule_name lp_rule_named(const char *name)
{
    for (const lp_rule_name *rule = lp_rule_names; rule->name; rule++)
        if (g_str_equal(rule->name, name))
            return *rule;
    return (lp_rule_name){name, name, "places"};
}

char *lp_advice_sentence(const char *advice)
{
    char *sentence = g_strconcat(advice, ".", NULL);

    /* An identifier or a flag keeps its spelling. */
    char after_word = sentence[strspn(sentence, "abcdefghijklmnopqrstuvwxyz")];
    if (strchr(" ,.", after_word))
        sentence[0] = g_ascii_toupper(sentence[0]);
    return sentence;
}
