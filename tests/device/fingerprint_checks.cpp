#include "tests/device/fingerprint_checks.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>

#include "core/probe/read/tensor_reader.h"
#include "tests/device/kernel_checks.h"

namespace twinrun::test {
namespace {

using probe::Also;
using probe::Use;

/// Views of a matrix of 96 by 1,024 that take each of the kernel's ways through memory.
std::vector<at::Tensor> views_of(const at::Tensor& matrix) {
    const at::Tensor line = matrix.flatten();
    return {matrix,
            matrix.t(),
            matrix[0][0],
            matrix.slice(0, 0, 0),
            matrix.slice(1, 3, 900, 7),
            matrix.slice(1, 256, 512),
            line.slice(0, 1, 5000),
            line.slice(0, 0, 2051),
            line.slice(0, 0, 37),
            matrix[0].expand({3, 1024}),
            matrix.view({2, 12, 128, 32}).permute({0, 3, 1, 2}),
            line.slice(0, 0, 3 * 35 * 3).view({3, 5, 7, 3}).permute({0, 3, 1, 2}),
            matrix.view({4, 24, 4, 16, 16}).select(2, 1).transpose(1, 2),
            matrix[1].view({2, 2, 2, 2, 2, 2, 2, 2, 4}).permute({8, 6, 4, 2, 0, 7, 5, 3, 1})};
}

void require_agreement(const probe::Reading& actual, const probe::Reading& expected) {
    const std::string what = expected.operand.layout.text();
    require(actual.operand.hash == expected.operand.hash, "Not the CPU's hash: " + what);
    require(actual.second_hash == expected.second_hash, "Not the CPU's second hash: " + what);
    require(actual.finiteness == expected.finiteness, "Not the CPU's NaNs and infinities: " + what);
    if (expected.summary) {
        const auto close = [&](double a, double b) {
            return std::abs(a - b) <= 1e-11 * expected.summary->norm;
        };
        require(actual.summary->nan_count == expected.summary->nan_count &&
                    actual.summary->infinity_count == expected.summary->infinity_count &&
                    close(actual.summary->norm, expected.summary->norm) &&
                    std::ranges::equal(actual.summary->sketch, expected.summary->sketch, close),
                "Not the CPU's sketch: " + what);
    }
}

/// Reads each tensor on the device and on the CPU, and compares them all at the end.
class Comparison {
public:
    void read(const at::Tensor& on_device, const at::Tensor& on_cpu, probe::ReadRequest request) {
        readings_.emplace_back(of_device_.read(on_device, request),
                               probe::TensorReader().read(on_cpu, request));
    }

    void launch() { of_device_.gpus().launch(); }

    void finish() {
        of_device_.finish_step();
        for (const auto& [actual, expected] : std::exchange(readings_, {})) {
            require_agreement(*actual, *expected);
        }
    }

private:
    probe::TensorReader of_device_;
    std::vector<std::pair<probe::FutureReading, probe::FutureReading>> readings_;
};

void check_layouts(Comparison& comparison, const at::Tensor& matrix, c10::Device device) {
    const std::vector<at::Tensor> on_cpu = views_of(matrix);
    const std::vector<at::Tensor> on_device = views_of(matrix.to(device));
    const bool has_signs = !matrix.is_complex() && matrix.scalar_type() != at::kBool;
    for (const probe::ReadRequest request :
         {probe::ReadRequest{Use::output},
          {.use = Use::state, .is_sketched = true},
          {Use::arrival, Also::unordered},
          {Use::output, has_signs ? Also::signs : Also::nothing}}) {
        for (std::size_t view = 0; view < on_cpu.size(); ++view) {
            comparison.read(on_device[view], on_cpu[view], request);
        }
    }
    comparison.finish();
}

void check_kept_hashes(Comparison& comparison, const at::Tensor& matrix, c10::Device device) {
    const at::Tensor on_device = matrix.to(device, at::kFloat, false, /*copy=*/true);
    for (const bool is_overwritten : {false, true}) {
        if (is_overwritten) {
            on_device.neg_();  // The reader is not told of this write.
        }
        for (const Use use : {Use::input, Use::input, Use::layer, Use::layer, Use::input}) {
            comparison.read(on_device, is_overwritten ? matrix.neg() : matrix,
                            {.use = use, .is_sketched = use == Use::layer});
            comparison.launch();
        }
    }
    comparison.finish();
}

}  // namespace

void check_fingerprints(c10::Device device) {
    at::manual_seed(0);
    const at::Tensor values = at::randn({96, 1024}).mul(20);
    Comparison comparison;
    for (const auto type : {c10::kFloat, c10::kDouble, c10::kHalf, c10::kBFloat16, c10::kLong,
                            c10::kInt, c10::kShort, c10::kChar, c10::kBool, c10::kComplexFloat}) {
        check_layouts(comparison, values.to(type), device);
    }
    check_layouts(comparison, values.round().log(), device);  // With NaNs, infinities and zeros.
    check_kept_hashes(comparison, values, device);
}

void check_huge_fingerprint(c10::Device device) {
    at::manual_seed(0);
    const at::Tensor row = at::randn({1'000'000}).to(at::kBFloat16);
    const at::Tensor on_device = row.to(device).expand({4400, -1});
    Comparison comparison;
    comparison.read(on_device, row.expand({4400, -1}), {Use::input});
    comparison.finish();
}

}  // namespace twinrun::test
