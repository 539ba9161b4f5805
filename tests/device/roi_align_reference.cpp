#include "tests/device/roi_align_reference.h"

#include <ATen/ops/zeros.h>
#include <torch/library.h>

namespace twinrun::test {
namespace {

/// Bins × pixels: how much of each bin's gradient goes to each pixel, in one direction.
at::Tensor shares_along(double start, double length, std::int64_t bins, std::int64_t ratio,
                        std::int64_t pixels) {
    at::Tensor shares = at::zeros({bins, pixels}, at::kDouble);
    auto cells = shares.accessor<double, 2>();
    const double bin_size = length / static_cast<double>(bins);
    const std::int64_t samples = ratio > 0 ? ratio : static_cast<std::int64_t>(std::ceil(bin_size));
    const auto last = static_cast<double>(pixels - 1);
    for (std::int64_t sample = 0; sample < bins * samples; ++sample) {
        const double position =
            start + (static_cast<double>(sample) + 0.5) * bin_size / static_cast<double>(samples);
        for (std::int64_t pixel = 0; position >= -1 && position <= last + 1 && pixel < pixels;
             ++pixel) {
            const double distance =
                std::abs(std::clamp(position, 0.0, last) - static_cast<double>(pixel));
            cells[sample / samples][pixel] +=
                std::max(0.0, 1 - distance) / static_cast<double>(samples);
        }
    }
    return shares;
}

at::Tensor backward(const at::Tensor& gradient, const at::Tensor& boxes, double scale,
                    std::int64_t bins_down, std::int64_t bins_across, std::int64_t images,
                    std::int64_t channels, std::int64_t height, std::int64_t width,
                    std::int64_t ratio, bool is_aligned) {
    const at::Tensor sums = at::zeros({images, channels, height, width}, at::kDouble);
    const at::Tensor corners = boxes.to(at::kCPU, at::kDouble);
    for (std::int64_t number = 0; number < boxes.size(0); ++number) {
        const auto box = corners.accessor<double, 2>()[number];
        const auto shares = [&](int first, std::int64_t bins, std::int64_t pixels) {
            const double length = (box[first + 2] - box[first]) * scale;
            return shares_along(box[first] * scale - (is_aligned ? 0.5 : 0),
                                is_aligned ? length : std::max(length, 1.0), bins, ratio, pixels);
        };
        sums[static_cast<std::int64_t>(box[0])].add_(
            shares(2, bins_down, height)
                .t()
                .matmul(gradient[number].to(sums.options()))
                .matmul(shares(1, bins_across, width)));
    }
    return sums.to(gradient.options());
}

}  // namespace

void define_roi_align_backward() {
    [[maybe_unused]] static const torch::Library* const library = [] {
        auto* made = new torch::Library(torch::Library::FRAGMENT, "torchvision", std::nullopt,
                                        __FILE__, __LINE__);
        made->def("_roi_align_backward",
                  torch::dispatch(c10::DispatchKey::CompositeExplicitAutograd, backward));
        return made;
    }();
}

}  // namespace twinrun::test
