#pragma once

#include <algorithm>

#include "kernels/portable/index_space.h"

namespace twinrun::kernels::portable {

/// Steps through an index space in order, without a division for each position.
template <int Tensors>
class Odometer {
public:
    using Space = IndexSpace<Tensors>;

    /// Only the offsets of the first `tensors` are kept up.
    Odometer(const Space& space, std::int64_t position, int tensors = Tensors)
        : space_(&space), tensors_(tensors) {
        for (int dimension = space.rank - 1; dimension >= 0 && position > 0; --dimension) {
            move(dimension, position % space.sizes[dimension]);
            position /= space.sizes[dimension];
        }
    }

    [[nodiscard]] std::int64_t offset(int tensor) const { return offsets_[tensor]; }

    /// How many positions are left along the innermost dimension, with this one.
    [[nodiscard]] std::int64_t rest_of_row() const {
        return space_->inner_size() - digits_[std::max(space_->rank - 1, 0)];
    }

    /// The same along the dimension before the innermost.
    [[nodiscard]] std::int64_t rest_of_rows() const {
        return space_->rank < 2 ? 1 : space_->sizes[space_->rank - 2] - digits_[space_->rank - 2];
    }

    /// `rows` is less than `rest_of_rows()`.
    void skip_rows(std::int64_t rows) {
        if (rows > 0) {
            move(space_->rank - 2, rows);
        }
    }

    /// `steps` is at most `rest_of_row()`.
    void advance(std::int64_t steps) {
        for (int dimension = space_->rank - 1; dimension >= 0; --dimension) {
            if (digits_[dimension] + steps < space_->sizes[dimension]) {
                move(dimension, steps);
                return;
            }
            if (digits_[dimension] > 0) {
                move(dimension, -digits_[dimension]);
            }
            steps = 1;
        }
    }

private:
    void move(int dimension, std::int64_t steps) {
        digits_[dimension] += steps;
#pragma GCC unroll 12
        for (int tensor = 0; tensor < Tensors; ++tensor) {
            if (tensor < tensors_) {
                offsets_[tensor] += steps * space_->strides[dimension][tensor];
            }
        }
    }

    const Space* space_;
    int tensors_;
    std::array<std::int64_t, Space::most_dimensions> digits_{};
    Space::Offsets offsets_{};
};

}  // namespace twinrun::kernels::portable
