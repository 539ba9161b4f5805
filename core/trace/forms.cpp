#include "core/trace/forms.h"

#include <map>
#include <numeric>

#include "core/base/checksum.h"

namespace twinrun {

std::uint64_t form_of(std::uint64_t type, std::span<const std::int64_t> shape) {
    return std::accumulate(shape.begin(), shape.end(), fold(shape.size(), type), fold);
}

bool have_equal_values(const Operand& a, const Operand& b) {
    if (a.hash == b.hash || a.layout == b.layout) {
        return a.hash == b.hash;
    }
    // As in c10::ScalarType.
    static const std::map<std::string, std::uint64_t> types{
        {"uint8", 0},   {"int8", 1},    {"int16", 2},   {"int32", 3}, {"int64", 4},
        {"float16", 5}, {"float32", 6}, {"float64", 7}, {"bool", 11}, {"bfloat16", 15}};
    const auto type = types.find(a.layout->dtype);
    const auto& shape_a = a.layout->shape;
    const auto& shape_b = b.layout->shape;
    if (type == types.end() || type->first != b.layout->dtype || !shape_a || !shape_b ||
        a.layout->element_count() != b.layout->element_count()) {
        return false;
    }
    return unfold(form_of(type->second, *shape_a), static_cast<std::uint64_t>(a.hash)) ==
           unfold(form_of(type->second, *shape_b), static_cast<std::uint64_t>(b.hash));
}

}  // namespace twinrun
