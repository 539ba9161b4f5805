#include "tests/device/kernel_checks.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/isin.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/randperm.h>
#include <ATen/ops/repeat_interleave.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/util/ScopeExit.h>

#include "core/probe/read/devices.h"
#include "core/probe/read/snapshot.h"
#include "core/probe/switch/deterministic_settings.h"
#include "tests/device/kernel_case.h"

namespace twinrun::test {
namespace {

using kernels::Executor;
using kernels::Order;

/// These leave a matrix product or an exponential to PyTorch, which has other bits on another
/// device.
bool depends_on_the_device(const KernelCase& call) {
    return call.op == "aten::convolution" || call.op == "aten::_ctc_loss_backward";
}

double largest_magnitude(const at::Tensor& tensor) {
    return tensor.numel() == 0 ? 0 : tensor.abs().max().item<double>();
}

/// The tolerance, relative to the largest value. 16-bit cells may round after each of hundreds of
/// additions, and a real race needs room for its worst order.
double tolerance_of(c10::ScalarType type, Order order) {
    if (type == c10::kDouble || type == c10::kFloat) {
        return type == c10::kDouble ? 1e-12 : 2e-5;
    }
    return (type == c10::kHalf ? 0x1p-10 : 0x1p-7) * (order == Order::atomic ? 64 : 8);
}

std::vector<Executor> launch_shapes(c10::Device device) {
    const auto plain = probe::executor_for(device);
    if (!plain) {
        throw std::runtime_error("This build has no kernels for " + device.str());
    }
    std::vector<Executor> shapes(3, *plain);
    for (std::size_t index = 0; index < shapes.size(); ++index) {
        shapes[index].cuda_block_size = 32 << (2 * index);
        shapes[index].cpu_threads = static_cast<int>(index) + 1;
        shapes[index].tuned_cpu_paths = index == 2;
    }
    return shapes;
}

/// Runs PyTorch's kernel in float64 on one thread, where the last write to a cell always wins.
probe::Results expected_results(const KernelCase& call) {
    const auto restore =
        c10::make_scope_exit([threads = at::get_num_threads()] { at::set_num_threads(threads); });
    at::set_num_threads(1);
    probe::Results results = call.as(c10::kDouble).run_dispatched();
    // Skip the grid's gradient: twinrun leaves it to PyTorch, in the input's precision.
    results.resize(call.op == "aten::grid_sampler_2d_backward" ? 1 : results.size());
    return results;
}

/// If several values are written to one cell in no fixed order, any of them may be the result.
bool is_acceptable(const KernelCase& call, Order order, const at::Tensor& result,
                   const at::Tensor& expected) {
    const auto count_contested = probe::find_adapter(call.op).count_contested_cells;
    const at::Tensor count =
        count_contested == nullptr ? at::Tensor() : count_contested(call.arguments);
    const std::int64_t contested = count.defined() ? count.item<std::int64_t>() : 0;
    const at::Tensor actual = result.cpu().to(c10::kDouble);
    if (contested == 0) {
        return largest_magnitude(actual.sub(expected)) <=
               tolerance_of(result.scalar_type(), order) *
                   std::max(1.0, largest_magnitude(expected));
    }
    const at::Tensor others = actual.masked_select(actual.ne(expected));
    const at::Tensor written = call.arguments[call.op == "aten::index_put" ? 2 : 0].toTensor();
    return others.numel() <= (order == Order::deterministic ? 0 : contested) &&
           at::isin(others, written.to(c10::kDouble).contiguous()).all().item<bool>();
}

/// Compares with PyTorch's CUDA kernel too: it is separate code, and the one that twinrun replaces.
void check_against_the_devices_own(const KernelCase& on_cpu, const KernelCase& on_device,
                                   const at::Tensor& ours) {
    if (ours.is_cuda() && ours.scalar_type() == c10::kDouble) {
        require(is_acceptable(on_cpu, Order::atomic, on_device.run_dispatched().at(0), ours.cpu()),
                "Not the values of PyTorch's CUDA kernel: " + on_device.describe());
    }
}

/// Returns whether twinrun's kernel took the case.
bool check_case(const KernelCase& exact, c10::ScalarType type, c10::Device device) {
    const KernelCase on_cpu = exact.as(type);
    const KernelCase on_device = exact.as(type, device);
    const probe::Results expected = expected_results(on_cpu);
    const std::vector<Executor> executors = launch_shapes(device);
    for (const Order order : {Order::deterministic, Order::shuffled, Order::atomic}) {
        const kernels::Schedule schedule{order, 7};
        const std::string where =
            on_device.describe() + " in order " + std::to_string(static_cast<int>(order));
        const probe::Results reference = depends_on_the_device(exact)
                                             ? on_device.run(executors.back(), schedule)
                                             : on_cpu.run({}, schedule);
        if (reference.empty()) {
            return false;
        }
        for (const Executor& executor : executors) {
            const probe::Results results = on_device.run(executor, schedule);
            for (std::size_t index = 0; index < expected.size(); ++index) {
                const at::Tensor& result = results.at(index);
                require(result.sizes() == expected[index].sizes() && result.scalar_type() == type,
                        "Wrong shape or type: " + where);
                require(is_acceptable(on_cpu, order, result, expected[index]),
                        "Not PyTorch's values: " + where);
                require(order == Order::atomic || same_bits(result, reference[index]),
                        "Not the CPU's bits: " + where);
            }
        }
    }
    check_against_the_devices_own(on_cpu, on_device, on_device.run(executors.back(), {}).at(0));
    return true;
}

/// `twinrun exec` is used together with torch.use_deterministic_algorithms(True), under which
/// PyTorch refuses many of the ops that an adapter might be built on.
void check_under_pytorchs_setting(const KernelCase& call, c10::Device device) {
    const Executor executor = launch_shapes(device).back();
    const probe::Results plain = call.run(executor, {});
    const probe::DeterministicSettings settings;
    require(std::ranges::equal(call.run(executor, {}), plain, same_bits),
            "Other bits under PyTorch's deterministic setting: " + call.describe());
}

}  // namespace

void require(bool holds, const std::string& otherwise) {
    if (!holds) {
        throw std::runtime_error(otherwise);
    }
}

bool same_bits(const at::Tensor& a, const at::Tensor& b) {
    return *probe::to_stored(probe::snapshot(a)) == *probe::to_stored(probe::snapshot(b));
}

void check_switchable_op(const std::string& op, c10::Device device, int cases) {
    at::manual_seed(0);
    std::mt19937_64 random(0);
    constexpr std::array types{c10::kDouble, c10::kFloat, c10::kHalf, c10::kBFloat16};
    int taken = 0;
    for (int index = 0; index < cases; ++index) {
        const KernelCase call = random_case(op, random);
        taken += check_case(call, types[index % types.size()], device) ? 1 : 0;
        if (index % 10 == 0) {
            check_under_pytorchs_setting(call.as(c10::kFloat, device), device);
        }
    }
    require(2 * taken >= cases, op + " left most cases to PyTorch");
}

void check_thread_counts(c10::Device device) {
    at::manual_seed(0);
    for (const KernelCase& call : benchmark_cases()) {
        const c10::Device compared = depends_on_the_device(call) ? c10::kCPU : device;
        const at::Tensor expected =
            call.as(c10::kFloat, compared).run(launch_shapes(compared)[1], {}).at(0);
        for (const int threads : {1, 2, 5, 19}) {
            require(same_bits(call.run({.cpu_threads = threads}, {}).at(0), expected),
                    call.op + " has other bits on " + std::to_string(threads) + " threads");
        }
    }
}

void check_huge_tensors(c10::Device device) {
    constexpr std::int64_t rows = 2100;
    constexpr std::int64_t width = 1 << 20;
    const auto options = at::TensorOptions(device).dtype(c10::kBFloat16);
    const at::Tensor marks =
        at::arange(rows, options.dtype(c10::kLong)).remainder(101).to(c10::kBFloat16);
    const at::Tensor source = at::empty({rows, width}, options).copy_(marks.unsqueeze(1));
    const at::Tensor shape_only = at::zeros({1}, options).expand({rows, width});
    const at::Tensor backwards = at::arange(rows, options.dtype(c10::kLong)).flip(0);
    const auto check = [&](const KernelCase& call, const at::Tensor& expected_marks) {
        for (const Executor& executor : {launch_shapes(device)[1], launch_shapes(device)[2]}) {
            const auto [least, most] = call.run(executor, {}).at(0).aminmax(1);
            require(least.equal(expected_marks) && most.equal(expected_marks),
                    "Wrong beyond 2^31 elements: " + call.op);
        }
    };
    check(
        {"aten::replication_pad1d_backward", {source, shape_only, std::vector<std::int64_t>{0, 0}}},
        marks);
    check({"aten::index_add", {shape_only, 0, backwards, source, 1}}, marks.flip(0));
}

void check_crowded_cells(c10::Device device) {
    at::manual_seed(0);
    // Segments that end before, at and after the edges of chunks, and one of many chunks.
    const at::Tensor sizes = at::tensor({1024, 1024, 1025, 2047, 1, 60'000, 1023, 3000}, at::kLong);
    const at::Tensor sorted = at::repeat_interleave(sizes);
    const at::Tensor index = sorted.index_select(0, at::randperm(sorted.numel(), at::kLong));
    using Sizes = std::vector<std::int64_t>;
    const c10::IValue none;
    for (const KernelCase& exact : std::vector<KernelCase>{
             {"aten::index_add", {at::randn({8, 3}), 0, index, at::randn({index.numel(), 3}), 1}},
             {"aten::upsample_bilinear2d_backward",
              {at::randn({2, 3, 200, 300}), Sizes{200, 300}, Sizes{2, 3, 1, 2}, false, none,
               none}}}) {
        const KernelCase call = exact.as(c10::kFloat);
        const at::Tensor expected = expected_results(call).at(0);
        const at::Tensor by_functors = call.run({.tuned_cpu_paths = false}, {}).at(0);
        require(is_acceptable(call, Order::deterministic, by_functors, expected),
                "Not PyTorch's values in crowded cells: " + call.op);
        for (Executor executor : launch_shapes(device)) {
            executor.tuned_cpu_paths = false;
            require(same_bits(exact.as(c10::kFloat, device).run(executor, {}).at(0), by_functors),
                    "Other bits in crowded cells: " + call.op);
        }
        // Only a scatter sums in chunks, which changes the order only in cells that have a chunk.
        const at::Tensor in_one_go = call.run({}, {}).at(0);
        const bool has_chunks = call.op == "aten::index_add";
        require(same_bits(by_functors.slice(0, 0, 2), in_one_go.slice(0, 0, 2)) &&
                    same_bits(by_functors, in_one_go) != has_chunks,
                "Not the stated order in crowded cells: " + call.op);
    }
}

}  // namespace twinrun::test
