#pragma once

// Small measures that the parts of the rounding analysis share.

#include <span>

#include "core/trace/step.h"

namespace twinrun {

/// 0 if its shape is unknown.
double elements_in(const Operand& operand);

/// The gap between 1 and the next number of the operand's type. 0 for types without fractions.
double epsilon_of(const Operand& operand);

inline bool has_fractions(const Operand* operand) {
    return epsilon_of(*operand) > 0;
}

/// That of the coarsest type in which the step's forward and backward compute.
double epsilon_of(const Step& step);

/// Computes a − b / scale.
Sketch difference(const Sketch& a, const Sketch& b, double scale = 1);

double norm_of(const Sketch& sketch);

/// Estimates ‖A − B / scale‖. It is infinite unless both have as many NaNs and infinities.
double sketched_distance(const Summary& a, const Summary& b, double scale = 1);

/// 0 of no values.
double median_of(std::vector<double> values);

/// Divides, where 0 of 0 is 0.
inline double share(double part, double whole) {
    return part == 0 ? 0 : part / whole;
}

}  // namespace twinrun
