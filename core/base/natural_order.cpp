#include "core/base/natural_order.h"

#include <tuple>

#include "core/base/characters.h"

namespace twinrun {
namespace {

/// Takes one character or one number, as a key under which a longer number comes later.
auto take_piece(std::string_view& text) {
    const std::size_t digits = skip_digits(text, 0);
    std::string_view piece = text.substr(0, std::max<std::size_t>(digits, 1));
    text.remove_prefix(piece.size());
    while (piece.size() > 1 && piece.front() == '0') {
        piece.remove_prefix(1);
    }
    return std::tuple(static_cast<unsigned char>(digits > 0 ? '0' : piece.front()), piece.size(),
                      piece);
}

}  // namespace

bool naturally_before(std::string_view a, std::string_view b) {
    std::string_view rest_a = a;
    std::string_view rest_b = b;
    while (!rest_a.empty() && !rest_b.empty()) {
        const auto piece_a = take_piece(rest_a);
        const auto piece_b = take_piece(rest_b);
        if (piece_a != piece_b) {
            return piece_a < piece_b;
        }
    }
    return rest_a.empty() && rest_b.empty() ? a < b : rest_a.empty();
}

}  // namespace twinrun
