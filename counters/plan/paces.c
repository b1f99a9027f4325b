#include "counters/plan/paces.h"

#include <math.h>

/* Samples that fall on this many points of a loop's turn resolve it to a percent. */
enum { ENOUGH_POINTS = 100 };

/* Cores run at multiples of this, and not always at the one that was measured. */
static const double clock_step_hz = 1e8;
enum { CLOCK_STEPS_EACH_WAY = 3 };

/* Of screens, sound cards, real-time clocks and kernels. */
static const double other_rates_hz[] = {24,  30,  60,  64,   90,   120,  128,  144,   240,
                                        256, 300, 512, 1024, 2048, 4096, 8192, 44100, 48000};

typedef struct {
    double length, weight;
} pace;

/* Of paces that take a guess at the clock rate, or at the length of a loop. */
static const double guess_weight = 0.03;

/* From 10^4 to 8 x 10^9. */
static void add_round_numbers(GArray *paces, double unit, double weight)
{
    static const double digits[] = {1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 8};
    for (int exponent = 4; exponent <= 9; exponent++) {
        double scale = unit * pow(10, exponent);
        for (size_t i = 0; i < G_N_ELEMENTS(digits); i++)
            g_array_append_vals(paces, &(pace){digits[i] * scale, weight}, 1);
    }
}

static void add_times(GArray *paces, double per_second, double weight)
{
    add_round_numbers(paces, per_second / 1e9, weight);
    for (size_t i = 0; i < G_N_ELEMENTS(other_rates_hz); i++)
        g_array_append_vals(paces, &(pace){per_second / other_rates_hz[i], weight}, 1);
}

GArray *lp_paces_in_ns(void)
{
    GArray *paces = g_array_new(FALSE, FALSE, sizeof(pace));
    add_times(paces, 1e9, 1);
    return paces;
}

GArray *lp_paces_in_cycles(double clock_hz)
{
    GArray *paces = g_array_new(FALSE, FALSE, sizeof(pace));
    add_times(paces, clock_hz, 1);

    double nearest_hz = round(clock_hz / clock_step_hz) * clock_step_hz;
    for (int step = -CLOCK_STEPS_EACH_WAY; step <= CLOCK_STEPS_EACH_WAY; step++)
        if (nearest_hz + step * clock_step_hz > 0)
            add_times(paces, nearest_hz + step * clock_step_hz, step == 0 ? 1 : guess_weight);

    /* A loop may also take a round number of cycles or instructions. */
    add_round_numbers(paces, 1, guess_weight);
    return paces;
}

/* If q periods are nearly p turns, the samples fall on q points of the turn, which creep on by the
 * small difference each time. A share is then off by about 1 / (q x difference) samples. The
 * ratio's continued fraction yields each such q; the golden ratio has no close one. */
static double resonance_with(double turns_per_period)
{
    double creep_before = 1, creep = turns_per_period - floor(turns_per_period);
    double points_before = 0, points = 1, sum = 0;

    while (points < ENOUGH_POINTS) {
        if (creep == 0)
            return INFINITY;

        /* That a period is a small part of a long turn is the rate's doing, and no resonance. */
        gboolean spans_a_turn = points * turns_per_period > 0.5;
        if (spans_a_turn)
            sum += 1 / (points * creep * points * creep);

        double term = floor(creep_before / creep);
        double next_creep = creep_before - term * creep;
        double next_points = points_before + term * points;
        creep_before = creep;
        creep = fmax(next_creep, 0);
        points_before = points;
        points = next_points;
    }
    return sum;
}

double lp_resonance(uint64_t period, const GArray *paces, double limit)
{
    double sum = 0;
    for (unsigned i = 0; i < paces->len && sum <= limit; i++) {
        pace p = g_array_index(paces, pace, i);
        sum += p.weight * resonance_with((double)period / p.length);
    }
    return sum;
}
