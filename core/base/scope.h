#pragma once

#include <utility>

namespace twinrun {

/// A base for classes that must be neither copied nor moved, such as those that undo something
/// when they end.
struct Immovable {
    Immovable() = default;
    Immovable(const Immovable&) = delete;
    Immovable& operator=(const Immovable&) = delete;
};

/// Gives a variable another value for as long as this lives.
template <class T>
class ScopedValue : Immovable {
public:
    ScopedValue(T& variable, T value)
        : variable_(&variable), before_(std::exchange(variable, value)) {}
    ~ScopedValue() { *variable_ = before_; }

private:
    T* variable_;
    T before_;
};

}  // namespace twinrun
