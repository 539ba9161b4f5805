#include "tests/simulated_gpu/ops/rounding.h"

#include <regex>

namespace twinrun::simulated {
namespace {

/// This list is kept apart from the probe's own, so that it can show a mistake in that.
bool only_moves_or_chooses(const std::string& op) {
    static const std::regex names(
        "aten::_?(foreach_)?(copy|fill|zero|cat|chunk_cat|stack|split.*|flip|roll|tri[lu]|eye|"
        "gather|take|"
        "index|index_(select|fill|copy)|masked_(fill|scatter|select)|im2col|re.*_pad.d|.*shuffle|"
        "complex|"
        "where|threshold.*|hard(tanh|shrink).*|relu|clamp.*|abs|neg|copysign|nextafter|nan_to_num|"
        "floor|ceil|trunc|fmod|frexp|a?max|a?min|aminmax|m..imum|cumm.._helper|sort|topk|unique.*|"
        "(adaptive_)?max_pool.d(_with_indices)?|max_unpool.d|amp_.*|assert_async)_?");
    static std::map<std::string, bool> known;
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    if (!known.contains(op)) {
        known[op] = std::regex_match(op, names);
    }
    return known[op];
}

bool is_exact_on_a_gpu(const HostCall& call) {
    const std::string& op = call.op.schema().name();
    if (op.find("put") != std::string::npos && call.has("accumulate")) {
        return !call["accumulate"].toBool();
    }
    if (op == "aten::scatter" || op == "aten::scatter_" || op.starts_with("aten::scatter_reduce")) {
        return !call.has("reduce") || call["reduce"].toStringRef().starts_with("am");
    }
    // IEEE 754 defines one sum or product. With a factor, a GPU may fuse the two.
    for (const std::string name : {"add", "sub", "mul"}) {
        if (op == "aten::" + name || op == "aten::" + name + "_" ||
            op.starts_with("aten::_foreach_" + name + "_") || op == "aten::_foreach_" + name) {
            return !call.has("alpha") || call["alpha"].toScalar().equal(1);
        }
    }
    if (op == "aten::div" || op == "aten::div_") {
        // A GPU multiplies by the reciprocal of a number from the host. Only those are resizable.
        return !call.has("rounding_mode") && call["other"].isTensor() &&
               !call.tensor("other").storage().resizable();
    }
    return only_moves_or_chooses(op);
}

}  // namespace

void round_as_a_gpu_might(const HostCall& call, const at::Tensor& result) {
    const std::int64_t bytes = result.element_size();
    if (!result.is_floating_point() || result.is_meta() || bytes < 2 || is_exact_on_a_gpu(call)) {
        return;
    }
    const at::Tensor bits = result.view(std::array{at::kShort, at::kInt, at::kLong}.at(bytes / 4));
    bits.bitwise_xor_(bits.bitwise_and(bytes == 2 ? 0x6 : 0xfe).ne(0));
}

}  // namespace twinrun::simulated
