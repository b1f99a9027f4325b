/* Means of a few runs, and how far they may be off. */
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
