// The tuned loops must give the bits of the plain functors, which are what a GPU runs.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "kernels/device/instruction_sets.h"
#include "kernels/portable/elementary.h"
#include "kernels/portable/formula.h"
#include "kernels/portable/product.h"

namespace twinrun::kernels::portable {
namespace {

const Executor plain_functors{.tuned_cpu_paths = false};

std::vector<Executor> every_tuned_path() {
    std::vector<Executor> executors;
    for (const auto set :
         {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
        for (const int threads : {1, 3}) {
            executors.push_back({.cpu_threads = threads,
                                 .cpu_instructions = std::min(set, best_instruction_set())});
        }
    }
    return executors;
}

std::vector<float> normal_numbers(std::int64_t count) {
    std::mt19937 chance(count);
    std::normal_distribution<float> normal;
    std::vector<float> numbers(count);
    std::ranges::generate(numbers, [&] { return normal(chance); });
    return numbers;
}

struct ProductSizes {
    std::int64_t batch;
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t depth;
};

/// The batch is innermost if `step` is its size, and outermost if that is 1.
std::vector<float> product_on(const Executor& executor, ProductSizes sizes, std::int64_t step,
                              bool is_right_transposed) {
    const auto [batch, rows, columns, depth] = sizes;
    const std::vector<float> left = normal_numbers(batch * rows * depth);
    const std::vector<float> right = normal_numbers(batch * columns * depth);
    std::vector<float> result(batch * rows * columns, NAN);
    Product product{ElementType::float32, left.data(), right.data(), result.data()};
    product.batch.add(
        batch, step > 1 ? ProductSpace::Offsets{1, 1, 1}
                        : ProductSpace::Offsets{rows * depth, columns * depth, rows * columns});
    product.rows.add(rows, {depth * step, 0, columns * step});
    product.columns.add(columns, {0, is_right_transposed ? depth * step : step, step});
    product.depth.add(depth, {step, is_right_transposed ? step : columns * step, 0});
    multiply(executor, product);
    return result;
}

TEST(PortableProduct, HasTheSameBitsOnEveryPath) {
    for (const ProductSizes sizes : {ProductSizes{1, 13, 71, 1200},
                                     {3, 1, 35, 129},
                                     {2, 50, 1, 7},
                                     {83, 2, 3, 1030},
                                     {1, 3, 3, 0}}) {
        for (const std::int64_t step : {std::int64_t{1}, sizes.batch}) {
            for (const bool is_transposed : {false, true}) {
                const std::vector<float> expected =
                    product_on(plain_functors, sizes, step, is_transposed);
                for (const Executor& executor : every_tuned_path()) {
                    ASSERT_EQ(product_on(executor, sizes, step, is_transposed), expected)
                        << sizes.depth;
                }
            }
        }
    }
}

/// The sums of tanh(x) over the middle dimension.
std::vector<double> sums_on(const Executor& executor, std::vector<float> x, std::int64_t groups,
                            std::int64_t columns) {
    const std::int64_t length = std::ssize(x) / groups / columns;
    const Formula formula{.length = 2,
                          .operand_count = 1,
                          .result_count = 1,
                          .instructions = {{{Opcode::load}, {Opcode::tanh}}},
                          .operands = {{{x.data()}}},
                          .results = {1}};
    SumShape shape;
    shape.kept.add(groups, {length * columns});
    shape.kept.add(columns, {1});
    shape.summed.add(length, {columns});
    std::vector<double> sums(groups * columns * shape.chunks());
    sum_chunks(executor, formula, shape, sums.data());
    return sums;
}

TEST(PortableSum, HasTheSameBitsOnEveryPath) {
    for (const auto [groups, length, columns] : {std::array<std::int64_t, 3>{3, 9000, 1},
                                                 {700, 37, 1},
                                                 {2, 45, 131},
                                                 {1, 8200, 5},
                                                 {50, 3, 1}}) {
        const std::vector<float> x = normal_numbers(groups * length * columns);
        const std::vector<double> expected = sums_on(plain_functors, x, groups, columns);
        for (const Executor& executor : every_tuned_path()) {
            ASSERT_EQ(sums_on(executor, x, groups, columns), expected) << length;
        }
    }
}

TEST(PortableSum, IsNotChangedByZerosAtEitherEnd) {
    std::vector<float> x = normal_numbers(500);
    // Terms of very different sizes make float64 round too.
    std::ranges::transform(x, x.begin(), [](float each) { return std::pow(each / 4, 9.0F); });
    const std::vector<double> expected = sums_on({}, x, 1, 1);
    for (int padding = 0; padding < 40; ++padding) {
        x.insert(x.begin(), 0);
        x.insert(x.end(), 3, 0);
        ASSERT_EQ(sums_on({}, x, 1, 1), expected);
    }
}

/// The largest error, in units of the result's last place in T.
template <class T>
double worst_ulps(double low, double high, double (*own)(double),
                  long double (*truth)(long double)) {
    constexpr int points = 3000;
    long double worst = 0;
    for (int point = 0; point < points; ++point) {
        const auto x = static_cast<T>(low + (high - low) * (point + 0.37) / points);
        const long double exact = truth(x);
        const long double ulp =
            std::ldexp(1.0L, std::ilogb(exact) + 1 - std::numeric_limits<T>::digits);
        worst = std::max(worst, std::abs(static_cast<T>(own(x)) - exact) / ulp);
    }
    return static_cast<double>(worst);
}

template <class T>
void expect_accuracy(double ulps) {
    const auto sine = [](double x) { return turned_sine<T>(x, 0); };
    const auto raised = [](double x) { return power<T>(x, 17.25); };
    const auto exactly_raised = [](long double x) { return std::pow(x, 17.25L); };
    const auto round_trip = [](double x) { return error_function<double>(inverse_error<T>(x)); };
    EXPECT_THAT(
        (std::array{
            worst_ulps<T>(-40, 40, exponential_minus_one<T>, expm1l),
            worst_ulps<T>(-1e-3, 1e-3, exponential_minus_one<T>, expm1l),
            worst_ulps<T>(0, 3, logarithm<T>, logl), worst_ulps<T>(0, 1e-38, logarithm<T>, logl),
            worst_ulps<T>(-1, 1, logarithm_of_one_plus<T>, log1pl),
            worst_ulps<T>(-1e9, 1e9, sine, sinl), worst_ulps<T>(-5, 5, arctangent<T>, atanl),
            worst_ulps<T>(-9, 9, hyperbolic_tangent<T>, tanhl),
            worst_ulps<T>(-4, 4, error_function<T>, erfl),
            worst_ulps<T>(-3, 9, complementary_error<T>, erfcl),
            worst_ulps<T>(0.1, 50, raised, exactly_raised),
            worst_ulps<T>(-1, 1, round_trip, [](long double x) { return x; })}),
        testing::Each(testing::Le(ulps)));
}

TEST(ElementaryFunctions, AreNearlyCorrectlyRoundedInFloat32AndWithinSixUlpsInFloat64) {
    expect_accuracy<float>(0.55);
    expect_accuracy<double>(6);
    const auto in_float32 = [](double x) -> double {
        return exponential<float>(static_cast<float>(x));
    };
    EXPECT_LE(worst_ulps<float>(-87, 88, in_float32, expl), 1);
    EXPECT_LE(
        worst_ulps<double>(-708, 709, [](double x) { return exponential<double>(x); }, expl), 1);
}

}  // namespace
}  // namespace twinrun::kernels::portable
