#include "kernels/fingerprint/cuda/view_pieces.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace twinrun::kernels::cuda {
namespace {

using Dimensions = std::vector<std::pair<std::int64_t, std::int64_t>>;

/// Nothing is read, so the address need not be real.
StridedView view_at(std::uintptr_t address, const Dimensions& dimensions) {
    StridedView view{.data = std::bit_cast<const void*>(address), .type = ElementType::bfloat16};
    for (const auto& [size, stride] : dimensions) {
        view.add_dimension(size, stride);
    }
    return view;
}

/// Walks as fingerprint_jobs.h describes, and returns the address and index of the load's last
/// element.
std::pair<std::uintptr_t, std::int64_t> last_element(const ViewPiece& piece, std::uint32_t load) {
    const FingerprintJob& job = piece.job;
    std::uint32_t offset = 0;
    auto index = static_cast<std::uint32_t>(job.first_index);
    for (unsigned at = 0; at < job.rank; ++at) {
        const WalkDimension& dimension = piece.dimensions[at];
        load =
            static_cast<std::uint32_t>((std::uint64_t{load} * dimension.multiplier >> 32) + load) >>
            dimension.shift;
        offset += load * dimension.offset_step;
        index += load * dimension.index_step;
    }
    const std::uint32_t width = job.loads_vectors ? 8 : 1;
    return {
        std::bit_cast<std::uintptr_t>(job.data) + 2 * (std::uint64_t{offset} * width + width - 1),
        job.first_index >> 32 << 32 | (index + (width - 1) * job.index_step)};
}

TEST(ViewPieces, ViewsBeyondThirtyTwoBitsAreCoveredWithTheRightIndices) {
    std::mt19937_64 random(0);
    for (const Dimensions& dimensions :
         {Dimensions{{9'000'000'003, 1}}, Dimensions{{70'001, 1}, {70'003, 70'008}},
          Dimensions{{5000, 0}, {1'000'000, 1}}, Dimensions{{3, 6'000'000'000}, {16, 1}},
          Dimensions{{300, 1 << 24}, {64, 1}, {1 << 18, 64}}}) {
        for (const std::uintptr_t address : {0x1000, 0x1002}) {
            const StridedView view = view_at(address, dimensions);
            std::int64_t covered = 0;
            for (const ViewPiece& piece : pieces_of(view)) {
                ASSERT_EQ(piece.job.first_index, covered);
                covered += std::int64_t{piece.job.loads} * (piece.job.loads_vectors ? 8 : 1);
                for (int trial = 0; trial < 100; ++trial) {
                    const auto load = trial == 0 ? piece.job.loads - 1 : random() % piece.job.loads;
                    const auto [place, index] =
                        last_element(piece, static_cast<std::uint32_t>(load));
                    ASSERT_EQ(place, address + 2 * view.offset_of(index));
                    ASSERT_LT(index, covered);
                }
            }
            EXPECT_EQ(covered, view.count());
        }
    }
}

TEST(ViewPieces, ChannelsLastAndTheMiddleOfAMisalignedTensorAreReadInVectors) {
    const auto channels_last = pieces_of(view_at(0x1000, {{4, 64 * 49}, {64, 1}, {49, 64}}));
    ASSERT_EQ(channels_last.size(), 1);
    EXPECT_TRUE(channels_last[0].job.loads_vectors);

    const auto misaligned = pieces_of(view_at(0x1002, {{10'001, 1}}));
    ASSERT_EQ(misaligned.size(), 3);
    EXPECT_TRUE(misaligned[1].job.loads_vectors);
    EXPECT_EQ(misaligned[1].job.loads, 1249);
}

}  // namespace
}  // namespace twinrun::kernels::cuda
