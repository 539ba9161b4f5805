#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace twinrun {

/// A name that is stored once per process. Steps repeat the same few hundred names, and as symbols
/// they cost a pointer to copy and to compare, also across runs.
class Symbol {
public:
    Symbol() = default;
    explicit Symbol(std::string_view text);

    [[nodiscard]] Symbol symbol() const { return *this; }
    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool empty() const { return entry_ == nullptr; }

    /// A checksum of the text, and so the same in every process.
    [[nodiscard]] std::uint64_t digest() const { return empty() ? 0 : entry_->second; }

    bool operator==(const Symbol&) const = default;

private:
    const std::pair<const std::string, std::uint64_t>* entry_ = nullptr;
};

}  // namespace twinrun

template <>
struct std::hash<twinrun::Symbol> {
    std::size_t operator()(twinrun::Symbol symbol) const noexcept { return symbol.digest(); }
};

namespace twinrun {

/// A structured value that is stored once per process, like a symbol. Files and reports use its
/// text, and code uses its `Parts`, which must have `text()` and `parse(text)`.
template <class Parts>
class Interned {
public:
    Interned() = default;
    explicit Interned(const Parts& parts)
        : Interned(Symbol(parts.text()), [&parts] { return parts; }) {}

    /// For text that comes from a file.
    explicit Interned(Symbol text) : Interned(text, [text] { return Parts::parse(text.text()); }) {}

    const Parts* operator->() const { return &**this; }
    const Parts& operator*() const {
        static const Parts none;
        return empty() ? none : entry_->second;
    }

    [[nodiscard]] Symbol symbol() const { return empty() ? Symbol() : entry_->first; }
    [[nodiscard]] const std::string& text() const { return symbol().text(); }
    [[nodiscard]] bool empty() const { return entry_ == nullptr; }

    bool operator==(const Interned&) const = default;

private:
    Interned(Symbol text, const std::function<Parts()>& make_parts) {
        struct Pool {
            std::mutex mutex;
            std::unordered_map<Symbol, Parts> entries;
        };
        // Never destroyed: other threads may still run ops while the process exits.
        static Pool& pool = *new Pool;
        if (!text.empty()) {
            const std::scoped_lock lock(pool.mutex);
            const auto known = pool.entries.find(text);
            entry_ =
                &*(known != pool.entries.end() ? known
                                               : pool.entries.emplace(text, make_parts()).first);
        }
    }

    const std::pair<const Symbol, Parts>* entry_ = nullptr;
};

/// A symbol or an interned value. Files hold it as a number in their table of names.
template <class T>
concept Named = requires(const T& value) { T(value.symbol()); };

}  // namespace twinrun
