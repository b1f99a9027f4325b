// C++ that waits for the core: chains, divisions, calls, scalar code and branches.
#include "driver.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace core
{

using Values = std::vector<double>;

static Values random_values(long count)
{
    Values values(count);
    fill_doubles(values.data(), count);
    return values;
}

KERNEL double mean(const Values &values)
{
    double sum = std::accumulate(values.begin(), values.end(), 0.0); // culprit: accumulate
    return sum / values.size();
}

extern "C" void run_accumulate(bool)
{
    constexpr long count = 3000;
    Values values = random_values(count);

    declare({.elements = count,
             .flops = 1,
             .trip_count = count,
             .stride_bytes = 8,
             .footprint_bytes = 8 * count,
             .fits_l1 = true});
    while (next_pass())
        keep(mean(values));
}

KERNEL void pair_forces(const Values &squares, Values &forces)
{
    for (size_t i = 0; i < squares.size(); i++) {
        double r2 = squares[i];
        double r6 = r2 * r2 * r2;
        forces[i] = (48 / (r6 * r6) - 24 / r6) / r2; // culprit: pair_forces
    }
}

KERNEL void pair_forces_by_inverse(const Values &squares, Values &forces)
{
    for (size_t i = 0; i < squares.size(); i++) {
        double inverse2 = 1 / squares[i];
        double inverse6 = inverse2 * inverse2 * inverse2;
        forces[i] = (48 * inverse6 - 24) * inverse6 * inverse2;
    }
}

extern "C" void run_pair_forces(bool cured)
{
    constexpr long count = 1400;
    Values squares = random_values(count), forces(count);

    declare({.elements = count,
             .flops = 7,
             .trip_count = count,
             .stride_bytes = 8,
             .footprint_bytes = 16 * count,
             .fits_l1 = true});
    while (next_pass()) {
        if (cured)
            pair_forces_by_inverse(squares, forces);
        else
            pair_forces(squares, forces);
        keep(forces[7]);
    }
}

KERNEL void tone(Values &samples, double step)
{
    for (size_t i = 0; i < samples.size(); i++)
        samples[i] = 0.5 * std::sin(step * i); // culprit: tone
}

KERNEL void tone_by_recurrence(Values &samples, double step)
{
    double factor = 2 * std::cos(step), last = -0.5 * std::sin(step), now = 0;
    for (double &sample : samples) {
        sample = now;
        now = factor * now - last;
        last = sample;
    }
}

extern "C" void run_tone(bool cured)
{
    constexpr long count = 2000;
    Values samples(count);

    declare({.elements = count, .trip_count = count, .stride_bytes = 8});
    while (next_pass()) {
        if (cured)
            tone_by_recurrence(samples, 0.013);
        else
            tone(samples, 0.013);
        keep(samples[700]);
    }
}

// A store of a byte may change the vector's own pointers.
KERNEL void invert(std::vector<uint8_t> &pixels)
{
    for (size_t i = 0; i < pixels.size(); i++) // culprit: byte_vector
        pixels[i] = 255 - pixels[i];           // culprit: byte_vector
}

KERNEL void invert_range(std::vector<uint8_t> &pixels)
{
    for (uint8_t &pixel : pixels)
        pixel = 255 - pixel;
}

extern "C" void run_byte_vector(bool cured)
{
    constexpr long count = 16000;
    std::vector<uint8_t> pixels(count, 17);

    declare({.elements = count,
             .bytes = 2,
             .trip_count = count,
             .stride_bytes = 1,
             .footprint_bytes = count,
             .fits_l1 = true});
    while (next_pass()) {
        if (cured)
            invert_range(pixels);
        else
            invert(pixels);
        keep(pixels[7]);
    }
}

struct Tally {
    std::vector<int> absorbed, scattered;
};

KERNEL size_t sort_events(const Values &draws, double limit, Tally &tally)
{
    size_t absorbed = 0, scattered = 0;
    for (size_t i = 0; i < draws.size(); i++) {
        if (draws[i] < limit) // culprit: event_kinds
            tally.absorbed[absorbed++] = i;
        else
            tally.scattered[scattered++] = -i - 1;
    }
    return absorbed;
}

// The twin has the same draws, with each kind together.
extern "C" void run_event_kinds(bool cured)
{
    constexpr long count = 50000;
    Values draws = random_values(count);
    Tally tally{std::vector<int>(count), std::vector<int>(count)};
    if (cured)
        std::partition(draws.begin(), draws.end(), [](double draw) { return draw < 1.4; });

    declare({.elements = count, .trip_count = count, .stride_bytes = 8});
    while (next_pass())
        keep(sort_events(draws, 1.4, tally));
}

KERNEL void advance(Values &position, const Values &velocity, double dt)
{
    for (size_t i = 0; i < position.size(); i++) // culprit: debug_vectors
        position[i] += dt * velocity[i];         // culprit: debug_vectors
}

extern "C" void run_debug_vectors(bool)
{
    constexpr long count = 1400;
    Values position = random_values(count), velocity = random_values(count);

    declare({.elements = count, .flops = 2, .trip_count = count});
    while (next_pass()) {
        advance(position, velocity, 0.01);
        keep(position[7]);
    }
}

} // namespace core
