#pragma once

#include "core/probe/portable/evaluation.h"

namespace twinrun::probe::portable {

/// Taken in two passes, since the mean of the squares less the square of the mean would cancel.
struct Moments {
    Moments(const at::Tensor& x, c10::IntArrayRef dimensions, at::ScalarType wide)
        : count(count_over(x, dimensions)),
          mean(computed(Term(sum(x, dimensions, wide)) / count, wide, at::kDouble)),
          squares(sum(square(Term(x) - Term(mean)), dimensions, wide)) {}

    double count;
    at::Tensor mean;
    at::Tensor squares;  ///< The sum of the squared distances from the mean, in float64.
};

}  // namespace twinrun::probe::portable
