#pragma once

#include <optional>
#include <vector>

#include "core/tensors/checkpoints/byte_source.h"

namespace twinrun {

/// How a file lays out one element.
struct ElementBytes {
    std::uint64_t size = 1;
    std::uint64_t word_size = 1;  ///< The byte order applies to groups of this many bytes.
    bool is_big_endian = false;
};

/// Where a tensor's values lie. It gives them row-major and little-endian, in memory that does not
/// grow with the tensor, whatever their order in the file.
class ValueView {
public:
    ValueView() = default;

    /// All of the bytes, as they are.
    explicit ValueView(ByteSource source);

    /// The offset and the strides count elements. Empty unless every element lies in the source.
    static std::optional<ValueView> strided(ByteSource source, ElementBytes element,
                                            std::int64_t offset,
                                            std::span<const std::int64_t> shape,
                                            std::span<const std::int64_t> strides);

    /// The same for elements that fill the source, in C's order or in Fortran's.
    static std::optional<ValueView> dense(ByteSource source, ElementBytes element,
                                          std::span<const std::int64_t> shape, bool is_fortran);

    [[nodiscard]] std::uint64_t size() const;

    /// Hands over at least one chunk. All but the last have `chunk_size` bytes, which must be a
    /// multiple of 16, so that equal values come in equal chunks from every kind of file.
    void read(std::size_t chunk_size,
              const std::function<void(std::vector<std::byte>& chunk)>& take) const;

    /// The strides are in bytes.
    struct Axis {
        std::uint64_t count = 0;
        std::uint64_t file_stride = 0;
        std::uint64_t result_stride = 0;
    };

private:
    ByteSource source_;
    std::uint64_t offset_ = 0;
    std::vector<Axis> axes_{{0, 1, 1}};  ///< They index words, not elements.
    std::uint64_t word_size_ = 1;
    bool is_big_endian_ = false;
};

}  // namespace twinrun
