#include "kernels/fingerprint/fingerprint.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "kernels/fingerprint/fingerprint_vectors.h"

namespace twinrun::kernels {
namespace {

std::vector<float> random_floats(std::size_t count, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::normal_distribution<float> normal;
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return normal(random); });
    return values;
}

StridedView view_of(const std::vector<float>& values) {
    return contiguous_view(values.data(), ElementType::float32, std::ssize(values));
}

Fingerprint of(const std::vector<float>& values) {
    return fingerprint_on_cpu(view_of(values), Detail::full);
}

Fingerprint by_the_definition(const StridedView& view) {
    Fingerprint result;
    visit_element(view.type, [&]<class T>(T /*element*/) {
        for (std::int64_t index = 0; index < view.count(); ++index) {
            const T element = static_cast<const T*>(view.data)[view.offset_of(index)];
            result.hash += hash_term(element, index);
            result.largest_magnitude = std::max<std::uint64_t>(
                result.largest_magnitude, magnitude_bits(bit_cast<BitsOf<T>>(element)));
            add_to_sums(static_cast<double>(widen(element)), BlockPattern(index / sketch_size),
                        static_cast<int>(index % sketch_size), result,
                        [&](int sum) -> double& { return result.sketch[sum]; });
        }
    });
    return result;
}

double sketch_distance(const Fingerprint& a, const Fingerprint& b) {
    double distance = 0;
    for (int sum = 0; sum < sketch_size; ++sum) {
        distance = std::hypot(distance, a.sketch[sum] - b.sketch[sum]);
    }
    return distance;
}

void expect_agreement(const Fingerprint& a, const Fingerprint& b) {
    EXPECT_EQ(a.hash, b.hash);
    EXPECT_EQ(a.largest_magnitude, b.largest_magnitude);
    EXPECT_EQ(a.nan_count, b.nan_count);
    EXPECT_EQ(a.infinity_count, b.infinity_count);
    EXPECT_NEAR(a.sum_of_squares, b.sum_of_squares, 1e-11 * a.sum_of_squares);
    EXPECT_LE(sketch_distance(a, b), 1e-11 * std::sqrt(a.sum_of_squares));
}

TEST(Fingerprint, KeepsItsCarriesInALongRunAndHashesSignsAsBooleans) {
    const std::vector<float> values = random_floats(1'100'003, 1);
    std::vector<std::uint8_t> signs(values.size());
    std::ranges::transform(values, signs.begin(), [](float value) { return value > 0; });
    EXPECT_EQ(fingerprint_on_cpu(view_of(values), Detail::hash_only).hash,
              by_the_definition(view_of(values)).hash);
    EXPECT_EQ(
        fingerprint_on_cpu(view_of(values), Detail::signs).hash,
        by_the_definition(contiguous_view(signs.data(), ElementType::uint8, std::ssize(signs)))
            .hash);
}

TEST(Fingerprint, HashChangesWithEveryBit) {
    const auto values = random_floats(70, 1);
    std::set<std::uint64_t> hashes{of(values).hash};
    for (std::size_t index = 0; index < values.size(); ++index) {
        for (int bit = 0; bit < 32; ++bit) {
            auto changed = values;
            changed[index] = bit_cast<float>(bit_cast<std::uint32_t>(values[index]) ^ (1U << bit));
            hashes.insert(of(changed).hash);
        }
    }
    EXPECT_EQ(hashes.size(), 1 + 32 * values.size());
}

TEST(Fingerprint, HashTellsEveryOrderAndSignApart) {
    std::vector<float> values{0, 1, 2, 3, 4, 5, 6};
    std::set<std::uint64_t> hashes;
    for (bool more = true; more; more = std::ranges::next_permutation(values).found) {
        auto negated = values;
        std::ranges::transform(values, negated.begin(), std::negate());
        hashes.insert({of(values).hash, of(negated).hash});
    }
    EXPECT_EQ(hashes.size(), 2 * 5040);
}

TEST(Fingerprint, HashIsPinnedBecauseSessionsOutliveBuilds) {
    const Fingerprint fingerprint = of({1, -2, 0.5});
    EXPECT_EQ(fingerprint.hash, 0x2f75f0d3f4f1669U);
    EXPECT_EQ(draw(0, 0), 0xe220a8397b1dcdafU);  // SplitMix64's first output for seed 0.
    // That word's top five bits rotate the block by 28, and its lowest three negate.
    EXPECT_EQ(fingerprint.sketch[28], -1);
    EXPECT_EQ(fingerprint.sketch[29], 2);
    EXPECT_EQ(fingerprint.sketch[30], -0.5);
}

TEST(Fingerprint, BothHalvesOfTheHashTellPatternsOfRoundingApart) {
    // 2^18 ways to be one ULP off. Either half alone collides a few times, by chance.
    std::array<std::set<std::uint32_t>, 2> halves;
    std::set<std::uint64_t> hashes;
    for (int pattern = 0; pattern < 1 << 18; ++pattern) {
        std::vector<float> values(18);
        for (int place = 0; place < 18; ++place) {
            values[place] = (pattern >> place & 1) != 0 ? 1 + 0x1p-23F : 1;
        }
        const std::uint64_t hash = fingerprint_on_cpu(view_of(values), Detail::hash_only).hash;
        hashes.insert(hash);
        halves[0].insert(static_cast<std::uint32_t>(hash));
        halves[1].insert(static_cast<std::uint32_t>(hash >> 32));
    }
    EXPECT_EQ(hashes.size(), 1 << 18);
    EXPECT_GT(std::min(halves[0].size(), halves[1].size()), (1 << 18) - 1024);
}

TEST(Fingerprint, PositionsFourBillionApartAreNotTheSame) {
    const auto values = random_floats(100, 9);
    const auto hash_at = [&](std::int64_t first, std::int64_t begin, std::int64_t count) {
        return hash_rows({{&values[begin], ElementType::float32, count, first + begin}},
                         Hashed::bits, best_instruction_set())
            .hash;
    };
    constexpr std::int64_t wrap = std::int64_t{1} << 32;
    EXPECT_NE(hash_at(0, 0, 100), hash_at(wrap, 0, 100));
    EXPECT_EQ(hash_at(wrap - 50, 0, 100),
              hash_at(wrap - 50, 0, 40) + hash_at(wrap - 50, 40, 20) + hash_at(wrap - 50, 60, 40));
}

TEST(Fingerprint, EveryPathAgreesForEveryTypeAndSize) {
    // Read as other types, these bytes include NaNs and infinities.
    const auto floats = random_floats(200'000, 2);
    const std::vector<double> doubles(floats.begin(), floats.end());
    for (int type = 0; type <= static_cast<int>(ElementType::int64); ++type) {
        for (const std::int64_t count : {0, 1, 31, 32, 33, 511, 513, 32'768, 32'769, 99'999}) {
            SCOPED_TRACE(testing::Message() << "type " << type << ", count " << count);
            const auto element = static_cast<ElementType>(type);
            const StridedView view = contiguous_view(element == ElementType::float64
                                                         ? static_cast<const void*>(doubles.data())
                                                         : floats.data(),
                                                     element, count);
            const Fingerprint reference = by_the_definition(view);
            for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
                const auto instructions = static_cast<InstructionSet>(set);
                expect_agreement(reference,
                                 fingerprint_on_cpu(view, Detail::full, 1, instructions));
                EXPECT_EQ(fingerprint_on_cpu(view, Detail::hash_only, 1, instructions).hash,
                          reference.hash);
            }
        }
    }
}

TEST(Fingerprint, ThreadCountChangesNoBit) {
    const auto values = random_floats(300'000, 4);
    for (const int threads : {2, 3, 7}) {
        const Fingerprint threaded = fingerprint_on_cpu(view_of(values), Detail::full, threads);
        EXPECT_EQ(threaded.hash, of(values).hash);
        EXPECT_EQ(threaded.sketch, of(values).sketch);
    }
}

TEST(Fingerprint, EqualValuesInAnotherLayoutCompareEqual) {
    const auto memory = random_floats(200'000, 5);
    using Dimensions = std::vector<std::pair<std::int64_t, std::int64_t>>;
    for (const Dimensions& dimensions :
         {Dimensions{{301, 1}, {257, 301}}, Dimensions{{2, 9000}, {30, 1}, {15, 600}, {20, 30}},
          Dimensions{{37, 1}, {4100, 40}}, Dimensions{{70, 450}, {50, 1}, {9, 50}},
          Dimensions{{100, 0}, {700, 2}}, Dimensions{{3, 40'000}, {1, 5}, {35'000, 1}}}) {
        StridedView view{.data = memory.data()};
        for (const auto& [size, stride] : dimensions) {
            view.add_dimension(size, stride);
        }
        std::vector<float> packed;
        for (std::int64_t index = 0; index < view.count(); ++index) {
            std::int64_t offset = 0;
            std::int64_t inner = view.count();
            for (const auto& [size, stride] : dimensions) {
                inner /= size;
                offset += index / inner % size * stride;
            }
            packed.push_back(memory[offset]);
        }
        expect_agreement(fingerprint_on_cpu(view, Detail::full, 2), of(packed));
        expect_agreement(by_the_definition(view), of(packed));
        EXPECT_EQ(fingerprint_on_cpu(view, Detail::hash_only, 2).hash, of(packed).hash);
    }
}

TEST(Fingerprint, NaNsAndInfinitiesAreCountedAndLeaveTheSumsFinite) {
    auto values = random_floats(5000, 6);
    values[7] = values[900] = values[4999] = 0;
    const Fingerprint finite = of(values);
    values[7] = values[4999] = std::nanf("");
    values[900] = -HUGE_VALF;
    EXPECT_EQ(of(values).nan_count, 2);
    EXPECT_EQ(of(values).infinity_count, 1);
    EXPECT_LT(sketch_distance(of(values), finite), 1e-9);
}

TEST(Fingerprint, SketchSeesOneUlpInOneElement) {
    const auto a = random_floats(1'000'000, 7);
    auto b = a;
    b[123'456] = std::nextafter(a[123'456], 9.0F);
    const double ulp = b[123'456] - a[123'456];
    EXPECT_NEAR(sketch_distance(of(a), of(b)), ulp, ulp * 1e-3);
}

TEST(Fingerprint, SketchEstimatesDistancesThatAreSpreadOrInOneColumn) {
    for (const std::size_t spacing : {1, 64}) {
        int close = 0;
        for (std::uint64_t seed = 0; seed < 200; ++seed) {
            auto difference = random_floats(20'000, seed);
            for (std::size_t index = 0; index < difference.size(); ++index) {
                difference[index] *= index % spacing == 0 ? 1.0F : 0.0F;
            }
            const Fingerprint fingerprint = of(difference);
            const double ratio =
                sketch_distance(fingerprint, {}) / std::sqrt(fingerprint.sum_of_squares);
            close += ratio > 0.7 && ratio < 1.3 ? 1 : 0;
        }
        EXPECT_GE(close, 190) << "spacing " << spacing;
    }
}

}  // namespace
}  // namespace twinrun::kernels
