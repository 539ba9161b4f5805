// Arithmetic, elementary functions and activations, each as one formula.

#include <ATen/native/TypeProperties.h>

#include <numbers>

#include "core/probe/portable/evaluation.h"
#include "core/probe/read/tensor_types.h"

namespace twinrun::probe::portable {
namespace {

using std::numbers::pi;

/// How an op gets from its operands' type to that of its result, and what it computes in.
enum class Kind : std::uint8_t {
    arithmetic,  ///< Integers stay integers, which are left to PyTorch.
    real,        ///< Integers give the default floating-point type.
    precise      ///< The same, computed in float64 because the formula rounds several times.
};

at::ScalarType promoted_type(const Call& call, Kind kind) {
    at::native::ResultTypeState state;
    bool has_fraction = kind != Kind::arithmetic;
    for (std::size_t at = 0; at < call.arguments().size(); ++at) {
        const c10::Argument& argument = call.schema().arguments()[at];
        const c10::IValue& value = call.arguments()[at];
        if (value.isTensor() && value.toTensor().defined() && !argument.is_out()) {
            state = at::native::update_result_type_state(value.toTensor(), state);
        }
        // Numbers such as `alpha` come last, and are no operands.
        has_fraction = has_fraction || (value.isDouble() && at < 3 && !argument.kwarg_only());
    }
    const at::ScalarType type = at::native::result_type(state);
    return has_fraction && at::isIntegralType(type, true) ? c10::get_default_dtype_as_scalartype()
                                                          : type;
}

/// Calls the formula with the op's first arguments as terms, after the call itself if it wants
/// that.
template <class Formula, class... Terms>
Term apply_formula(const Formula& formula, const Call& call, const Terms&... terms) {
    if constexpr (std::is_invocable_v<Formula, Terms...>) {
        return formula(terms...);
    } else if constexpr (std::is_invocable_v<Formula, Call, Terms...>) {
        return formula(call, terms...);
    } else {
        return apply_formula(formula, call, terms..., Term::of(call.arguments()[sizeof...(terms)]));
    }
}

OpFunction elementwise_op(Kind kind, std::function<Term(const Call&)> formula) {
    return [kind, formula = std::move(formula)](const Call& call) -> std::optional<Results> {
        const at::ScalarType type = promoted_type(call, kind);
        if (!floating_type_of(type)) {
            return std::nullopt;
        }
        const at::ScalarType wide = kind == Kind::precise ? at::kDouble : wide_type(type);
        if (const at::Tensor target = call.in_place_target(); target.defined()) {
            require(target.is_floating_point());
            assign({{target, formula(call)}}, wide);
            return Results{target};
        }
        return Results{computed(formula(call), type, wide)};
    };
}

template <Kind Its, class Formula>
OpFunction op_of(Formula formula) {
    return elementwise_op(Its,
                          [formula](const Call& call) { return apply_formula(formula, call); });
}

OpFunction arithmetic(auto formula) {
    return op_of<Kind::arithmetic>(formula);
}
OpFunction real(auto formula) {
    return op_of<Kind::real>(formula);
}
OpFunction precise(auto formula) {
    return op_of<Kind::precise>(formula);
}

using X = const Term&;

Term plus_multiple(X a, double factor, X b) {
    return factor == 1 ? a + b : fma(b, factor, a);
}

Term truncated(X x) {
    return copysign(floor(abs(x)), x);
}

Term larger(X a, X b) {
    return where(equals(b, b), at_least(a, b), b);
}

Term smaller(X a, X b) {
    return where(equals(b, b), at_most(a, b), b);
}

Term clamp_between(X x, const c10::IValue& least, const c10::IValue& most) {
    require(!least.isNone() || !most.isNone());
    const Term raised = least.isNone() ? x : larger(x, Term::of(least));
    return most.isNone() ? raised : smaller(raised, Term::of(most));
}

Term raised_to(const Call& call, X x, X y) {
    static const std::map<double, Term (*)(X)> shortcuts{
        {2, square},
        {3, [](X base) { return base * base * base; }},
        {1, [](X base) { return base; }},
        {0.5, [](X base) { return sqrt(base); }},
        {-0.5, [](X base) { return 1 / sqrt(base); }},
        {-1, [](X base) { return 1 / base; }}};
    const double power = y.node().constant;
    const bool is_number = !call["exponent"].isTensor() && !std::isnan(power);
    const auto shortcut = is_number ? shortcuts.find(power) : shortcuts.end();
    return shortcut == shortcuts.end() ? pow(x, y) : shortcut->second(x);
}

Term angle_of(X y, X x) {
    const Term slope = where(equals(abs(y), abs(x)), where(equals(y, 0), 0, 1), abs(y / x));
    return copysign(where(copysign(1, x) < 0, pi - atan(slope), atan(slope)), y);
}

/// A remainder needs no rounding. But PyTorch's vectorised kernel gives a NaN, and its plain one
/// the right number, if the quotient is near the end of the type's range. Here both give the NaN.
Results remainder_towards_zero(Call& call) {
    const at::ScalarType type = promoted_type(call, Kind::arithmetic);
    if (!at::isFloatingType(type)) {
        return call.run_stock();
    }
    const Term quotient = abs(Term::of(call["self"]) / Term::of(call["other"]));
    const at::Tensor overflows =
        computed(quotient > (type == at::kDouble ? 1e300 : 1e38), at::kFloat, at::kDouble);
    const Results results = call.run_stock();
    assign(results[0], where(Term(overflows), NAN, results[0]));
    return results;
}

OpTable arithmetic_ops() {
    return {
        {"fmod", remainder_towards_zero},
        {"add", arithmetic([](const Call& call, X a, X b) {
             return plus_multiple(a, call.number("alpha"), b);
         })},
        {"sub", arithmetic([](const Call& call, X a, X b) {
             return plus_multiple(a, -call.number("alpha"), b);
         })},
        {"rsub", arithmetic([](const Call& call, X a, X b) {
             return plus_multiple(b, -call.number("alpha"), a);
         })},
        {"mul", arithmetic([](X a, X b) { return a * b; })},
        {"div", real([](const Call& call, X a, X b) {
             require(call["rounding_mode"].isNone());
             return a / b;
         })},
        {"addcmul", arithmetic([](X x, X a, X b, X value) { return fma(value * a, b, x); })},
        {"addcdiv", arithmetic([](X x, X a, X b, X value) { return x + value * a / b; })},
        {"lerp", arithmetic([](X a, X b, X weight) {
             const Term is_near_a = abs(weight) < 0.5;
             return fma(where(is_near_a, weight, weight - 1), b - a, where(is_near_a, a, b));
         })},
        {"pow", arithmetic(raised_to)},
        {"reciprocal", real([](X x) { return 1 / x; })},
        {"sqrt", real(sqrt)},
        {"rsqrt", real([](X x) { return 1 / sqrt(x); })},
        {"frac", arithmetic([](X x) { return x - truncated(x); })},
        {"round", arithmetic([](const Call& call, X x) {
             const double decimals = call.number("decimals");
             const Term scale = pow(10, std::abs(decimals));
             return decimals < 0 ? rint(x / scale) * scale : rint(x * scale) / scale;
         })},
        // PyTorch's own kernels for these disagree on the sign of a zero, or on complex numbers.
        {"abs", arithmetic(abs)},
        {"sign", arithmetic([](X x) { return (x > 0) - (x < 0); })},
        {"sgn", arithmetic([](X x) { return (x > 0) - (x < 0); })},
        {"maximum", arithmetic(larger)},
        {"minimum", arithmetic(smaller)},
        {"clamp", arithmetic([](const Call& call, X x) {
             return clamp_between(x, call["min"], call["max"]);
         })},
        {"clamp_min", arithmetic(larger)},
        {"clamp_max", arithmetic(smaller)},
    };
}

OpTable elementary_ops() {
    using std::numbers::log10e;
    using std::numbers::log2e;
    const auto cosine_of_arc = [](X x) { return sqrt((1 - x) * (1 + x)); };
    return {
        {"exp", real(exp)},
        {"exp2", real([](X x) { return pow(2, x); })},
        {"expm1", real(expm1)},
        {"log", real(log)},
        {"log1p", real(log1p)},
        // Programs round these down to count digits, so whole powers must come out exactly.
        {"log2", precise([](X x) {
             const Term result = log(x) * log2e;
             return where(equals(pow(2, rint(result)), x), rint(result), result);
         })},
        {"log10", precise([](X x) {
             const Term result = log(x) * log10e;
             return where(equals(pow(10, rint(result)), x), rint(result), result);
         })},
        {"sin", real(sin)},
        {"cos", real(cos)},
        {"tan", precise([](X x) { return sin(x) / cos(x); })},
        {"asin", precise([=](X x) { return atan(x / cosine_of_arc(x)); })},
        {"acos", precise([=](X x) { return angle_of(cosine_of_arc(x), x); })},
        {"atan", real(atan)},
        {"atan2", precise(angle_of)},
        {"sinh", precise([](X x) { return (expm1(x) - expm1(-x)) / 2; })},
        {"cosh", precise([](X x) { return (exp(x) + exp(-x)) / 2; })},
        {"tanh", real(tanh)},
        {"asinh", precise([](X x) {
             return copysign(log1p(abs(x) + abs(x) / (1 / abs(x) + sqrt(1 + 1 / square(x)))), x);
         })},
        {"acosh", precise([](X x) { return log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)); })},
        {"atanh", precise([](X x) { return (log1p(x) - log1p(-x)) / 2; })},
        {"hypot", precise([](X a, X b) {
             // A power of two keeps the squares in range, and rounds nothing.
             const Term scale = where(abs(a) + abs(b) > 0x1p500, 0x1p-600,
                                      where(abs(a) + abs(b) < 0x1p-500, 0x1p600, 1));
             return sqrt(square(a * scale) + square(b * scale)) / scale;
         })},
        {"erf", real(erf)},
        {"erfc", real(erfc)},
        {"erfinv", real(erfinv)},
    };
}

constexpr double gelu_cubic = 0.044715;
constexpr double gelu_slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

bool uses_tanh(const Call& call) {
    const std::string& approximation = call["approximate"].toStringRef();
    require(approximation == "none" || approximation == "tanh");
    return approximation == "tanh";
}

/// The approximation by tanh gates its input with the sigmoid of this.
Term gelu_logit(X x) {
    return x * fma(x * x, gelu_slope * gelu_cubic, gelu_slope);
}

Term normal_distribution(X x) {
    return 0.5 * erfc(x * (-std::numbers::sqrt2 / 2));
}

Term gelu_gradient(const Call& call, X gradient, X x) {
    if (!uses_tanh(call)) {
        return gradient * fma(x, exp(x * x * -0.5) * (gelu_slope / 4), normal_distribution(x));
    }
    const Term logit = gelu_logit(x);
    const Term slope = x * fma(x * x, 3 * gelu_slope * gelu_cubic, gelu_slope);
    return gradient * sigmoid(logit) * fma(slope, sigmoid(-logit), 1);
}

Term hard_gate(X x) {
    return at_most(at_least(x + 3, 0), 6);
}

OpTable activation_ops() {
    return {
        {"relu", arithmetic([](X x) { return at_least(x, 0); })},
        {"hardtanh",
         arithmetic([](X x, X least, X most) { return at_most(at_least(x, least), most); })},
        {"leaky_relu", arithmetic([](X x, X slope) { return where(x > 0, x, x * slope); })},
        {"leaky_relu_backward", arithmetic([](X gradient, X x, X slope) {
             return where(x > 0, gradient, gradient * slope);
         })},
        {"sigmoid", real(sigmoid)},
        {"sigmoid_backward", real([](X gradient, X y) { return gradient * (1 - y) * y; })},
        {"tanh_backward", real([](X gradient, X y) { return gradient * fma(-y, y, 1); })},
        {"silu", real([](X x) { return x / (1 + exp(-x)); })},
        {"silu_backward", real([](X gradient, X x) {
             const Term gate = sigmoid(x);
             return gradient * gate * fma(x, 1 - gate, 1);
         })},
        {"gelu", real([](const Call& call, X x) {
             return x * (uses_tanh(call) ? sigmoid(gelu_logit(x)) : normal_distribution(x));
         })},
        {"gelu_backward", real(gelu_gradient)},
        {"hardsigmoid", real([](X x) { return hard_gate(x) / 6; })},
        {"hardsigmoid_backward",
         real([](X gradient, X x) { return where(abs(x) < 3, gradient / 6, 0); })},
        {"hardswish", real([](X x) { return x * hard_gate(x) / 6; })},
        {"hardswish_backward", real([](X gradient, X x) {
             return where(x <= -3, 0, where(x < 3, gradient * (x / 3 + 0.5), gradient));
         })},
        {"elu", real([](X x, X alpha, X scale, X input_scale) {
             return scale * where(x > 0, x, alpha * expm1(x * input_scale));
         })},
        {"softplus", real([](X x, X beta, X threshold) {
             return where(x * beta > threshold, x, log1p(exp(x * beta)) / beta);
         })},
        {"mish", real([](X x) { return x * tanh(log1p(exp(x))); })},
        {"native_dropout_backward",
         real([](X gradient, X mask, X scale) { return gradient * mask * scale; })},
    };
}

}  // namespace

OpTable elementwise_ops() {
    OpTable ops = arithmetic_ops();
    ops.merge(elementary_ops());
    ops.merge(activation_ops());
    return ops;
}

}  // namespace twinrun::probe::portable
