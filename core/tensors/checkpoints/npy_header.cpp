#include "core/tensors/checkpoints/npy_header.h"

#include <boost/spirit/home/x3.hpp>

#include "core/base/import_limits.h"

namespace twinrun {

std::optional<NpyHeader> parse_npy_header(std::string_view text) {
    namespace x3 = boost::spirit::x3;
    using x3::lit;
    NpyHeader header;
    bool has_order = false;
    bool has_shape = false;
    const auto set_descriptor = [&](auto& match) {
        header.descriptor.assign(_attr(match).begin(), _attr(match).end());
    };
    const auto add_size = [&](auto& match) {
        header.shape.push_back(_attr(match));
        _pass(match) = _attr(match) >= 0 && header.shape.size() <= limits::tensor_dimensions;
    };
    const auto set = [](bool& flag) { return [&flag](auto& /*match*/) { flag = true; }; };

    const auto quote = x3::omit[x3::char_("'\"")];
    const auto word = x3::raw[*(x3::char_ - quote)];
    const auto key = [&](const char* name) { return quote >> lit(name) >> quote >> ':'; };
    // A structured type is a nested list, which is kept as text. It runs up to the next key.
    const auto list_end = ']' >> -lit(',') >> ('}' | key("fortran_order") | key("shape"));
    const auto list = x3::raw['[' >> *(x3::char_ - list_end) >> ']'];
    const auto descriptor = list[set_descriptor] | (quote >> word[set_descriptor] >> quote);
    const auto order = lit("True")[set(header.fortran_order)] | "False";
    // Python 2 wrote an L after long integers.
    const auto shape = '(' >> -((x3::int64[add_size] >> -lit('L')) % ',') >> -lit(',') >> ')';
    const auto entry = (key("descr") >> descriptor) |
                       (key("fortran_order") >> order)[set(has_order)] |
                       (key("shape") >> shape)[set(has_shape)];
    const bool is_dict =
        x3::phrase_parse(text.begin(), text.end(),
                         '{' >> entry % ',' >> -lit(',') >> '}' >> x3::eoi, x3::char_(" \t\r\n"));
    return is_dict && has_order && has_shape && header.descriptor.size() >= 2
               ? std::optional(std::move(header))
               : std::nullopt;
}

}  // namespace twinrun
