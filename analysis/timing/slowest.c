#include "analysis/timing/slowest.h"

#include <math.h>

/* A slot's slowest rank is chosen by the slots around it, and then measured in the slot itself.
 * The noise that made it seem slowest is thus not counted. Short turns need a short reach, and
 * small differences a long one. */
static const unsigned reaches[] = {1, 4, 16, 64, 256};

/* Shares that differ by less are the same. */
#define TIE 0.01

typedef struct {
    float around; /* the most work that a rank has within reach */
    float sum;    /* of the shares of the ranks that have that much */
    unsigned ranks;
} choice;

struct lp_slowest {
    unsigned slots, ranks;
    double sum, most, variance; /* of the ranks' work; the last is the sum of their noises' */
    double *before;             /* room for one rank's work before each slot, and in all */
    choice *choices;            /* by reach, and then by slot */
};

lp_slowest *lp_slowest_new(unsigned slots)
{
    lp_slowest *slowest = g_new0(lp_slowest, 1);
    slowest->slots = slots;
    slowest->before = g_new0(double, slots + 1);
    slowest->choices = g_new0(choice, G_N_ELEMENTS(reaches) * slots);
    return slowest;
}

void lp_slowest_free(lp_slowest *slowest)
{
    g_free(slowest->before);
    g_free(slowest->choices);
    g_free(slowest);
}

static void offer(const lp_slowest *slowest, choice *choices, unsigned reach, const float *shares)
{
    for (unsigned slot = 0; slot < slowest->slots; slot++) {
        unsigned from = MAX(slot, reach) - reach, to = MIN(slot + reach + 1, slowest->slots);
        float around = (float)(slowest->before[to] - slowest->before[from] - shares[slot]);

        choice *best = &choices[slot];
        if (around > best->around + TIE) {
            *best = (choice){around, shares[slot], 1};
        } else if (around >= best->around - TIE) {
            best->sum += shares[slot];
            best->ranks++;
        }
    }
}

void lp_slowest_add(lp_slowest *slowest, const float *shares)
{
    for (unsigned slot = 0; slot < slowest->slots; slot++)
        slowest->before[slot + 1] = slowest->before[slot] + shares[slot];

    /* Neighbouring slots differ mostly by noise. */
    for (unsigned slot = 1; slot < slowest->slots; slot++) {
        double step = shares[slot] - shares[slot - 1];
        slowest->variance += step * step / 2;
    }

    double work = slowest->before[slowest->slots];
    slowest->ranks++;
    slowest->sum += work;
    slowest->most = fmax(slowest->most, work);

    for (size_t i = 0; i < G_N_ELEMENTS(reaches); i++)
        offer(slowest, slowest->choices + i * slowest->slots, reaches[i], shares);
}

/* How far noise may put one rank's work above the mean. The largest of n normal deviates is about
 * sqrt(2 ln n), and seldom one more. */
static double by_chance(const lp_slowest *slowest)
{
    return sqrt(slowest->variance / slowest->ranks) * (sqrt(2 * log(slowest->ranks)) + 1);
}

double lp_slowest_overall(const lp_slowest *slowest)
{
    double mean = slowest->sum / slowest->ranks;
    return slowest->most - mean > by_chance(slowest) ? slowest->most : mean;
}

double lp_slowest_by_turns(const lp_slowest *slowest)
{
    double most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(reaches) && slowest->ranks > 1; i++) {
        const choice *choices = slowest->choices + i * slowest->slots;
        double work = 0;
        for (unsigned slot = 0; slot < slowest->slots; slot++)
            work += choices[slot].sum / (double)choices[slot].ranks;
        most = fmax(most, work);
    }

    double overall = lp_slowest_overall(slowest);
    gboolean is_beyond_noise = most - slowest->sum / slowest->ranks > by_chance(slowest);
    return is_beyond_noise ? fmax(most, overall) : overall;
}
