// C++ with nothing to cure.
#include "driver.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace healthy
{

using Values = std::vector<float>;

static Values random_values(long count)
{
    Values values(count);
    fill_floats(values.data(), count);
    return values;
}

KERNEL void calibrate(const Values &raw, Values &out, float gain, float offset)
{
    auto curve = [=](float x) { return (gain * x + offset) * x; };
    std::transform(raw.begin(), raw.end(), out.begin(), curve); // healthy: transform
}

extern "C" void run_transform(bool)
{
    constexpr long count = 3072;
    Values raw = random_values(count), out(count);

    declare({.elements = count,
             .flops = 3,
             .trip_count = count,
             .stride_bytes = 4,
             .footprint_bytes = 8 * count,
             .fits_l1 = true});
    while (next_pass())
        calibrate(raw, out, 1.5F, 0.25F);
}

KERNEL float overlap(const Values &x, const Values &y)
{
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0F); // healthy: reordered_dot
}

extern "C" void run_reordered_dot(bool)
{
    constexpr long count = 3072;
    Values x = random_values(count), y = random_values(count);

    declare({.elements = count,
             .flops = 2,
             .trip_count = count,
             .stride_bytes = 4,
             .footprint_bytes = 8 * count,
             .fits_l1 = true});
    while (next_pass())
        keep(overlap(x, y));
}

} // namespace healthy
