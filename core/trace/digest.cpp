#include "core/trace/digest.h"

#include <cstring>

#include "core/base/checksum.h"
#include "core/trace/fields.h"

namespace twinrun {
namespace {

struct Digest {
    std::uint64_t state = 0;

    template <Plain T>
    void add(const T& value) {
        if constexpr (sizeof(T) <= sizeof(state)) {
            std::uint64_t word = 0;
            std::memcpy(&word, &value, sizeof(T));
            state = fold(state, word);
        } else {
            add_bytes(std::as_bytes(std::span(&value, 1)));
        }
    }
    void add(Symbol symbol) { state = fold(state, symbol.digest()); }
    void add(const std::string& text) { state = fold(state, checksum(text)); }

    static void add(const std::shared_ptr<const Tensor>& /*tensor*/) {}

    template <class T>
    void add(const std::vector<T>& values) {
        if constexpr (Plain<T>) {
            add_bytes(std::as_bytes(std::span(values)));
        } else {
            add(values.size());
            for (const T& value : values) {
                add(value);
            }
        }
    }

    void add(const Record auto& record) {
        visit_fields(record, [this](const auto&... fields) { (this->add(fields), ...); });
    }

    void add_bytes(std::span<const std::byte> bytes) { state = fold(state, checksum(bytes)); }
};

std::uint64_t digest_of(const auto& record) {
    Digest digest;
    digest.add(record);
    return digest.state;
}

}  // namespace

std::uint64_t digest(const Step& step) {
    return digest_of(step);
}

std::uint64_t digest(const Tensor& tensor) {
    return digest_of(tensor);
}

std::uint64_t digest(const StepComparison& step) {
    return digest_of(step);
}

std::uint64_t digest(const std::vector<LayerKey>& layers) {
    return digest_of(layers);
}

std::uint64_t digest(const RunOverview& run) {
    return digest_of(run);
}

std::uint64_t digest(const ComparisonOverview& comparison) {
    return digest_of(comparison);
}

std::uint64_t digest(const OtherRuns& others) {
    return digest_of(others);
}

}  // namespace twinrun
