#pragma once

#include "kernels/portable/elementary.h"
#include "kernels/portable/formula.h"

namespace twinrun::kernels::portable {

/// Calls `run` with the function of three values that the opcode stands for. A GPU applies that to
/// one element, and a CPU to a block of them. A comparison gives 1 or 0.
template <class T, class Run>
void with_function_of(Opcode opcode, const Run& run) {
    switch (opcode) {
        case Opcode::add:
            return run([](T a, T b, T) { return a + b; });
        case Opcode::subtract:
            return run([](T a, T b, T) { return a - b; });
        case Opcode::multiply:
            return run([](T a, T b, T) { return a * b; });
        case Opcode::divide:
            return run([](T a, T b, T) { return a / b; });
        case Opcode::fma:
            return run([](T a, T b, T c) { return std::fma(a, b, c); });
        case Opcode::negate:
            return run([](T a, T, T) { return -a; });
        case Opcode::abs:
            return run([](T a, T, T) { return std::abs(a); });
        case Opcode::copysign:
            return run([](T a, T b, T) { return with_sign_of(a, b); });
        case Opcode::sqrt:
            return run([](T a, T, T) { return std::sqrt(a); });
        case Opcode::floor:
            return run([](T a, T, T) { return std::floor(a); });
        case Opcode::rint:
            return run([](T a, T, T) { return std::rint(a); });
        case Opcode::less:
            return run([](T a, T b, T) { return a < b ? T{1} : T{0}; });
        case Opcode::less_or_equal:
            return run([](T a, T b, T) { return a <= b ? T{1} : T{0}; });
        case Opcode::equal:
            return run([](T a, T b, T) { return a == b ? T{1} : T{0}; });
        case Opcode::select:
            return run([](T a, T b, T c) { return a != 0 ? b : c; });
        case Opcode::exp:
            return run([](T a, T, T) { return exponential<T>(a); });
        case Opcode::expm1:
            return run([](T a, T, T) { return T(exponential_minus_one<T>(a)); });
        case Opcode::log:
            return run([](T a, T, T) { return T(logarithm<T>(a)); });
        case Opcode::log1p:
            return run([](T a, T, T) { return T(logarithm_of_one_plus<T>(a)); });
        case Opcode::pow:
            return run([](T a, T b, T) { return T(power<T>(a, b)); });
        case Opcode::sin:
            return run([](T a, T, T) { return T(turned_sine<T>(a, 0)); });
        case Opcode::cos:
            return run([](T a, T, T) { return T(turned_sine<T>(a, 1)); });
        case Opcode::atan:
            return run([](T a, T, T) { return T(arctangent<T>(a)); });
        case Opcode::tanh:
            return run([](T a, T, T) { return T(hyperbolic_tangent<T>(a)); });
        case Opcode::erf:
            return run([](T a, T, T) { return T(error_function<T>(a)); });
        case Opcode::erfc:
            return run([](T a, T, T) { return T(complementary_error<T>(a)); });
        case Opcode::erfinv:
            return run([](T a, T, T) { return T(inverse_error<T>(a)); });
        case Opcode::load:
        case Opcode::constant:
            return;
    }
}

template <class T, class Element>
T loaded(Element element) {
    return static_cast<T>(widen(element));
}

/// Calls `store` with a function that rounds a value to the operand's type, and with its elements.
template <class T, class Store>
void with_rounding_to(const Operand& operand, const Store& store) {
    visit_element(operand.type, [&]<class Element>(Element /*element*/) {
        if constexpr (!std::is_integral_v<Element>) {
            store([](T value) { return narrow<Element>(static_cast<Wide<Element>>(value)); },
                  static_cast<Element*>(operand.data));
        } else if constexpr (std::is_same_v<Element, std::uint8_t>) {
            store([](T value) { return static_cast<Element>(value != 0); },
                  static_cast<Element*>(operand.data));
        }
    });
}

}  // namespace twinrun::kernels::portable
