#include "core/tensors/checkpoints/value_view.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/import_limits.h"

namespace twinrun {
namespace {

using Axis = ValueView::Axis;

/// Adds a product to the sum, and says whether that fitted into 63 bits.
bool add_product(std::int64_t& sum, std::int64_t a, std::int64_t b) {
    std::int64_t product = 0;
    return a >= 0 && b >= 0 && !__builtin_mul_overflow(a, b, &product) &&
           !__builtin_add_overflow(sum, product, &sum);
}

// NOLINTBEGIN(misc-no-recursion): each call goes one axis deeper, or halves an axis.
/// Copies a range of the row-major result out of a file, with few reads and few wasted bytes.
class Gatherer {
public:
    Gatherer(ReadAt read, std::uint64_t word_size, std::size_t window_size)
        : read_(std::move(read)), word_size_(word_size), window_size_(window_size) {}

    /// Takes the bytes from `begin` on of the tensor that these axes span.
    void fill(std::span<const Axis> axes, std::uint64_t offset, std::uint64_t begin,
              std::span<std::byte> to) {
        while (!to.empty()) {
            const Axis& outer = axes.front();
            const std::uint64_t row = offset + begin / outer.result_stride * outer.file_stride;
            const std::uint64_t into_row = begin % outer.result_stride;
            std::uint64_t size = to.size() / outer.result_stride * outer.result_stride;
            if (into_row == 0 && size > 0) {
                std::vector<Axis> box(axes.begin(), axes.end());
                box.front().count = size / outer.result_stride;
                fill_box(box, row, to.data());
            } else {
                size = std::min(to.size(), outer.result_stride - into_row);
                fill(axes.subspan(1), row, into_row, to.first(size));
            }
            begin += size;
            to = to.subspan(size);
        }
    }

private:
    void fill_box(std::span<Axis> box, std::uint64_t offset, std::byte* to) {
        std::uint64_t extent = word_size_;
        std::uint64_t wanted = word_size_;
        for (const Axis& axis : box) {
            extent += (axis.count - 1) * axis.file_stride;
            wanted *= axis.count;
        }
        constexpr std::uint64_t page = 4096;
        if (box.size() == 1 && box.front().file_stride == word_size_) {
            read_(offset, {to, extent});
        } else if (extent <= std::max(page, std::min(4 * wanted, window_size_))) {
            window_.resize(extent);
            read_(offset, window_);
            copy(box, window_.data(), to);
        } else {
            // Halving the axis with the longest steps makes the reads go forward through the file.
            Axis& widest = *std::ranges::max_element(
                box, {}, [](const Axis& axis) { return axis.count > 1 ? axis.file_stride : 0; });
            const std::uint64_t count = widest.count;
            widest.count = count / 2;
            fill_box(box, offset, to);
            widest.count = count - count / 2;
            fill_box(box, offset + count / 2 * widest.file_stride,
                     to + count / 2 * widest.result_stride);
            widest.count = count;
        }
    }

    void copy(std::span<const Axis> box, const std::byte* from, std::byte* to) const {
        const Axis& outer = box.front();
        if (box.size() > 2) {
            for (std::uint64_t index = 0; index < outer.count; ++index) {
                copy(box.subspan(1), from + index * outer.file_stride,
                     to + index * outer.result_stride);
            }
        } else if (const Axis rows = box.size() == 2 ? outer : Axis{1}; word_size_ == 4) {
            copy_matrix(rows, box.back(), from, to, std::integral_constant<std::size_t, 4>());
        } else if (word_size_ == 2) {
            copy_matrix(rows, box.back(), from, to, std::integral_constant<std::size_t, 2>());
        } else {
            copy_matrix(rows, box.back(), from, to, word_size_);
        }
    }

    /// Goes through a few columns at a time, so that a transposed matrix stays in the cache. With a
    /// constant `word_size`, each copy is one instruction.
    static void copy_matrix(Axis rows, Axis columns, const std::byte* from, std::byte* to,
                            auto word_size) {
        constexpr std::uint64_t strip = 8;
        for (std::uint64_t first = 0; first < columns.count; first += strip) {
            const std::uint64_t end = std::min(first + strip, columns.count);
            for (std::uint64_t row = 0; row < rows.count; ++row) {
                for (std::uint64_t column = first; column < end; ++column) {
                    std::memcpy(to + row * rows.result_stride + column * columns.result_stride,
                                from + row * rows.file_stride + column * columns.file_stride,
                                word_size);
                }
            }
        }
    }

    ReadAt read_;
    std::uint64_t word_size_;
    std::uint64_t window_size_;
    std::vector<std::byte> window_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

ValueView::ValueView(ByteSource source) : source_(std::move(source)), axes_{{source_.size, 1, 1}} {}

std::optional<ValueView> ValueView::strided(ByteSource source, ElementBytes element,
                                            std::int64_t offset,
                                            std::span<const std::int64_t> shape,
                                            std::span<const std::int64_t> strides) {
    if (shape.size() != strides.size() || shape.size() > limits::tensor_dimensions ||
        std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
        return std::nullopt;
    }
    ValueView view;
    if (element.size == 0 || std::ranges::count(shape, 0) > 0) {
        return view;
    }
    const bool has_words = element.word_size > 0 && 16 % element.word_size == 0 &&
                           element.size % element.word_size == 0;
    view.word_size_ = has_words ? element.word_size : 1;
    view.is_big_endian_ = element.is_big_endian;
    view.offset_ = offset * element.size;
    view.axes_ = {{element.size / view.word_size_, view.word_size_, view.word_size_}};

    std::int64_t last = offset;
    auto size = static_cast<std::int64_t>(element.size);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const Axis added{static_cast<std::uint64_t>(shape[axis]), strides[axis] * element.size,
                         static_cast<std::uint64_t>(size)};
        if (!add_product(last, shape[axis] - 1, strides[axis]) ||
            !add_product(size, shape[axis] - 1, size)) {
            return std::nullopt;
        }
        // Axes that follow on from each other in the file become one, and are read in one go.
        if (Axis& inner = view.axes_.front(); added.count > 1 && inner.count == 1) {
            inner = added;
        } else if (added.count == 1 || added.file_stride == inner.count * inner.file_stride) {
            inner.count *= added.count;
        } else {
            view.axes_.insert(view.axes_.begin(), added);
        }
    }
    if (offset < 0 || std::cmp_greater_equal(last, source.size / element.size)) {
        return std::nullopt;
    }
    view.source_ = std::move(source);
    return view;
}

std::optional<ValueView> ValueView::dense(ByteSource source, ElementBytes element,
                                          std::span<const std::int64_t> shape, bool is_fortran) {
    std::vector<std::int64_t> strides(shape.size());
    // If this wraps around, `strided` finds that the shape is too large.
    std::uint64_t stride = 1;
    for (std::size_t count = 0; count < shape.size(); ++count) {
        const std::size_t axis = is_fortran ? count : shape.size() - 1 - count;
        strides[axis] = static_cast<std::int64_t>(stride);
        stride *= shape[axis];
    }
    const std::uint64_t size = source.size;
    auto view = strided(std::move(source), element, 0, shape, strides);
    return view && view->size() == size ? view : std::nullopt;
}

std::uint64_t ValueView::size() const {
    return axes_.front().count * axes_.front().result_stride;
}

void ValueView::read(std::size_t chunk_size,
                     const std::function<void(std::vector<std::byte>&)>& take) const {
    std::vector<std::byte> chunk;
    if (size() == 0) {
        take(chunk);
        return;
    }
    // Values that lie in another order are gathered many chunks at a time, to save on reads.
    const bool is_in_order = axes_.size() == 1 && axes_.front().file_stride == word_size_;
    const std::size_t batch_size = chunk_size * (is_in_order ? 1 : 128);
    Gatherer gatherer(source_.open(), word_size_, batch_size);
    std::vector<std::byte> batch;
    for (std::uint64_t begin = 0; begin < size(); begin += chunk_size) {
        chunk.resize(std::min(chunk_size, size() - begin));
        if (is_in_order) {
            gatherer.fill(axes_, offset_, begin, chunk);
        } else {
            if (begin % batch_size == 0) {
                batch.resize(std::min(batch_size, size() - begin));
                gatherer.fill(axes_, offset_, begin, batch);
            }
            std::copy_n(&batch[begin % batch_size], chunk.size(), chunk.begin());
        }
        for (std::size_t at = 0; is_big_endian_ && at < chunk.size(); at += word_size_) {
            std::ranges::reverse(std::span(chunk).subspan(at, word_size_));
        }
        take(chunk);
    }
}

}  // namespace twinrun
