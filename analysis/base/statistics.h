/* Means of a few runs, how far they may be off, and whether two of them differ. */
#pragma once

typedef struct {
    double n, mean, squares; /* `squares` adds up the squared distances from the mean */
} lp_moments;

void lp_moments_add(lp_moments *moments, double value);

/* Half the width of the mean's 95% interval; NAN below two values. */
double lp_moments_margin(const lp_moments *moments);

/* The chance that Student's t with these degrees of freedom exceeds `t`. */
double lp_student_tail(double t, double freedom);

/* The t that is exceeded with this chance, which is below a half. */
double lp_student_bound(double tail, double freedom);

/* One quantity over one or more runs. */
typedef struct {
    lp_moments runs;
    double within; /* the sum of the variances that each run has on its own, from sampling */
} lp_series;

void lp_series_add(lp_series *series, double value, double variance);

/* Two means that are never negative, and the variances of those means. */
typedef struct {
    double base, new;
    double base_variance, new_variance;
    double freedom;
} lp_contrast;

/* Welch's comparison. A run is never taken as steadier than its own variance says, and a lone run
 * as no steadier than those of the other side. A side without runs has a mean of NAN. */
lp_contrast lp_contrast_of(const lp_series *base, const lp_series *new);

/* The chance of so high a `new` if it truly were `factor` times `base`. */
double lp_contrast_chance(const lp_contrast *contrast, double factor);

/* Fieller's 95% interval of new / base. `high` is infinite if `base` may be 0. */
void lp_contrast_interval(const lp_contrast *contrast, double *low, double *high);

/* Holm's adjustment: rejecting all that end up below a level errs at most that often in all. */
void lp_adjust_chances(double *chances, unsigned count);
