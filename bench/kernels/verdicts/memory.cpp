// C++ that waits for memory: strides, streams, lists and atomics.
#include "driver.h"

#include <atomic>
#include <list>
#include <vector>

namespace memory
{

struct Particle {
    double position, velocity;
    double other_state[14];
};

KERNEL void drift(std::vector<Particle> &particles, double dt)
{
    for (Particle &particle : particles)
        particle.position += dt * particle.velocity; // culprit: particle_structs
}

KERNEL void drift(std::vector<double> &position, const std::vector<double> &velocity, double dt)
{
    for (size_t i = 0; i < position.size(); i++)
        position[i] += dt * velocity[i];
}

extern "C" void run_particle_structs(bool cured)
{
    constexpr long count = 200000;
    std::vector<Particle> particles(count, Particle{1, 2, {}});
    std::vector<double> position(count, 1), velocity(count, 2);

    declare({.elements = count,
             .flops = 2,
             .trip_count = count,
             .stride_bytes = sizeof(Particle),
             .footprint_bytes = 64 * count});
    while (next_pass()) {
        if (cured)
            drift(position, velocity, 0.1);
        else
            drift(particles, 0.1);
        keep(cured ? position[7] : particles[7].position);
    }
}

class Matrix
{
  public:
    Matrix(size_t rows, size_t columns)
        : rows(rows), columns(columns), values(random_doubles(rows * columns))
    {
    }

    double &operator()(size_t row, size_t column) const
    {
        return values[row * columns + column];
    }

    const size_t rows, columns;

  private:
    double *values;
};

KERNEL void add_outer_product(Matrix &a, const std::vector<double> &x, const std::vector<double> &y)
{
    for (size_t j = 0; j < a.columns; j++) {
        double factor = y[j];
        for (size_t i = 0; i < a.rows; i++)
            a(i, j) += x[i] * factor; // culprit: outer_product
    }
}

KERNEL void add_outer_product_by_rows(Matrix &a, const std::vector<double> &x,
                                      const std::vector<double> &y)
{
    for (size_t i = 0; i < a.rows; i++) {
        double factor = x[i];
        for (size_t j = 0; j < a.columns; j++)
            a(i, j) += factor * y[j];
    }
}

extern "C" void run_outer_product(bool cured)
{
    constexpr long rows = 3000, columns = 1100;
    Matrix a(rows, columns);
    std::vector<double> x(rows, 0.5), y(columns, 0.25);

    declare({.elements = rows * columns,
             .flops = 2,
             .trip_count = rows,
             .stride_bytes = 8 * columns,
             .footprint_bytes = (64 + 8) * rows});
    while (next_pass()) {
        if (cured)
            add_outer_product_by_rows(a, x, y);
        else
            add_outer_product(a, x, y);
        keep(a(7, 7));
    }
}

KERNEL void add_rows(const Matrix &a, size_t first, size_t end, double weight,
                     std::vector<double> &sum)
{
    for (size_t i = first; i < end; i++)
        for (size_t j = 0; j < a.columns; j++)
            sum[j] += weight * a(i, j); // culprit: many_products
}

// Each product reads the whole matrix. The twin uses a row for all products while it is at hand.
extern "C" void run_many_products(bool cured)
{
    constexpr long rows = 24000, columns = 1024, products = 8;
    Matrix a(rows, columns);
    std::vector<std::vector<double>> sums(products, std::vector<double>(columns));
    size_t block = cured ? 8 : rows;

    declare({.elements = rows * columns * products,
             .flops = 2,
             .trip_count = columns,
             .stride_bytes = 8,
             .footprint_bytes = 16 * columns});
    while (next_pass()) {
        for (size_t first = 0; first < rows; first += block)
            for (long k = 0; k < products; k++)
                add_rows(a, first, first + block, 0.5 + k, sums[k]);
        keep(sums[3][7]);
    }
}

struct Order {
    long quantity;
    long details[7];
};

KERNEL long total_quantity(const std::list<Order> &orders)
{
    long total = 0;
    for (const Order &order : orders) // culprit: shuffled_list
        total += order.quantity;      // culprit: shuffled_list
    return total;
}

// The twin's nodes are linked in the order in which they were allocated.
extern "C" void run_shuffled_list(bool cured)
{
    constexpr long count = 1 << 17;
    std::list<Order> made, orders;
    std::vector<std::list<Order>::iterator> nodes;
    for (long i = 0; i < count; i++)
        nodes.push_back(made.insert(made.end(), Order{i % 9, {}}));
    for (long i = 0, place = 0; i < count; i++, place = next_in_tour(place, count))
        orders.splice(orders.end(), made, nodes[cured ? i : place]);

    declare({.elements = count, .bytes = 16, .trip_count = count});
    while (next_pass())
        keep(total_quantity(orders));
}

struct Statistics {
    std::atomic<long> bytes{0};
};

KERNEL void account(const std::vector<int> &sizes, Statistics &statistics)
{
    for (int size : sizes)
        statistics.bytes += size; // culprit: atomic_counter
}

KERNEL void account_once(const std::vector<int> &sizes, Statistics &statistics)
{
    long bytes = 0;
    for (int size : sizes)
        bytes += size;
    statistics.bytes += bytes;
}

extern "C" void run_atomic_counter(bool cured)
{
    constexpr long count = 4096;
    std::vector<int> sizes(count);
    Statistics statistics;
    fill_indices(sizes.data(), count, 1500);

    declare(
        {.elements = count, .trip_count = count, .stride_bytes = 4, .footprint_bytes = 4 * count});
    while (next_pass()) {
        if (cured)
            account_once(sizes, statistics);
        else
            account(sizes, statistics);
        keep(statistics.bytes);
    }
}

} // namespace memory
