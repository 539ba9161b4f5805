#include "core/workflows/export/reproducer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

constexpr const char* script_template = R"("""{op} gave different results for the same inputs.

{provenance}
Needs only torch and NumPy. Exits with 1 if the results differ.
"""

import sys
from pathlib import Path

import numpy as np
import torch

DEVICE = {device}
{settings}

def load(name):
    return torch.from_numpy(np.load(Path(__file__).with_name(name)))


def run():
{inputs}    results = torch.ops.{function}(
{arguments}    )
    # An op that returns nothing has written to its arguments.
    return bits_of([{variables}] if results is None else results)


def bits_of(value):
    if isinstance(value, (list, tuple)):
        return b"".join(map(bits_of, value))
    if isinstance(value, torch.Tensor):
        return value.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().tobytes()
    return repr(value).encode()


distinct = len({{run() for _ in range(20)}})
print(f"PyTorch {{torch.__version__}} on {{DEVICE}}: {{distinct}} distinct of 20 results")
{notice}sys.exit(distinct > 1)
)";

[[noreturn]] void throw_unwritable() {
    throw Error("This op takes an argument that a reproducer cannot hold.");
}

/// Keeps what can stand in a Python string or docstring as it is.
std::string plain(std::string text) {
    std::erase_if(text, [](char letter) {
        return letter < ' ' || letter > '~' || letter == '"' || letter == '\\';
    });
    return text;
}

std::string identifier(const std::string& name) {
    const auto fits = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
    };
    if (name.empty() || name.starts_with("__") || !std::ranges::all_of(name, fits)) {
        throw_unwritable();
    }
    return name;
}

std::string tuple_of(const std::vector<std::int64_t>& numbers) {
    return fmt::format("({}{})", fmt::join(numbers, ", "), numbers.size() == 1 ? "," : "");
}

std::string to_npy(const Tensor& tensor) {
    // NumPy has no bfloat16, so the script views 16-bit integers as that.
    static const std::map<DType, char> kinds{{DType::float16, 'f'},
                                             {DType::float32, 'f'},
                                             {DType::float64, 'f'},
                                             {DType::boolean, 'b'},
                                             {DType::uint8, 'u'}};
    std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': {}}}",
                                     kinds.contains(tensor.dtype) ? kinds.at(tensor.dtype) : 'i',
                                     size_of(tensor.dtype), tuple_of(tensor.shape));
    std::string file("\x93NUMPY\x01\x00", 8);
    constexpr std::size_t alignment = 64;
    header.append(alignment - 1 - (file.size() + 2 + header.size()) % alignment, ' ') += '\n';
    file += {static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
    return file.append(header).append(reinterpret_cast<const char*>(tensor.bytes.data()),
                                      tensor.bytes.size());
}

/// Spells a call's arguments in Python.
class CallWriter {
public:
    CallWriter(std::span<const Tensor> inputs, bool moves_all)
        : inputs_(inputs), moves_all_(moves_all) {}

    void add(const CallArgument& argument) {
        const std::string name = identifier(argument.name);
        std::vector<std::string> items(argument.values.size());
        std::ranges::transform(argument.values, items.begin(),
                               [&](const CallValue& value) { return spell(value, name); });
        const std::string text = argument.is_list ? "[" + join(items, ", ") + "]" : items.at(0);
        arguments += argument.is_keyword ? fmt::format("        {}={},\n", name, text)
                                         : fmt::format("        {},  # {}\n", text, name);
    }

    std::string loads;
    std::string arguments;
    std::vector<std::string> variables;
    std::vector<NamedFile> files;

private:
    std::string spell(const CallValue& item, const std::string& name) {
        const std::string text = plain(item.text);
        switch (item.kind) {
            case CallValue::Kind::none:
                return "None";
            case CallValue::Kind::flag:
                return item.integer != 0 ? "True" : "False";
            case CallValue::Kind::integer:
                return std::to_string(item.integer);
            case CallValue::Kind::text:
                return '"' + text + '"';
            case CallValue::Kind::real:
                return std::isfinite(parse_number<double>(text).value_or(NAN))
                           ? text + (text.find_first_of(".e") == std::string::npos ? ".0" : "")
                           : "float(\"" + text + "\")";
            case CallValue::Kind::device:
                return text == "cpu" && !moves_all_ ? "\"cpu\"" : "DEVICE";
            default:
                return load(item, name);
        }
    }

    std::string load(const CallValue& item, const std::string& name) {
        if (item.kind != CallValue::Kind::tensor || item.integer != std::ssize(files) ||
            files.size() >= inputs_.size()) {
            throw_unwritable();
        }
        const Tensor& input = inputs_[files.size()];
        const std::string variable = fmt::format("{}_{}", name, variables.size());
        std::string value = "load(\"" + variable + ".npy\")";
        value += input.dtype == DType::bfloat16 ? ".view(torch.bfloat16)" : "";
        value += moves_all_ || item.on_gpu ? ".to(DEVICE)" : "";
        if (item.shape != input.shape) {
            value +=
                fmt::format(".as_strided({}, {})", tuple_of(item.shape), tuple_of(item.strides));
        }
        loads += fmt::format("    {} = {}\n", variable, value);
        files.push_back({variable + ".npy", to_npy(input)});
        return variables.emplace_back(variable);
    }

    std::span<const Tensor> inputs_;
    bool moves_all_;
};

/// Python lines that restore the settings which pick the kernel.
std::string settings_of(const RunSetup& setup, bool needs_a_gpu) {
    std::string lines = setup.threads && !needs_a_gpu
                            ? fmt::format("torch.set_num_threads({})\n", *setup.threads)
                            : "";
    for (const auto& [flag, is_on] : setup.backend_flags) {
        lines += fmt::format("torch.backends.{} = {}\n", flag, is_on ? "True" : "False");
    }
    return lines;
}

std::string provenance(const Results& results, const RunSetup& setup, const Replays& replays) {
    std::string text =
        fmt::format("twinrun saw {} distinct of {} results with PyTorch {} on {}.",
                    replays.distinct_results, replays.count, plain(setup.torch_version),
                    plain(setup.gpu.empty() ? setup.cpu : setup.gpu));
    if (replays.kernel == KernelMode::shuffled) {
        text +=
            "\nThat race was EMULATED: twinrun's own kernel added in drawn orders, as a GPU might."
            "\nThis script runs PyTorch's kernel, which needs a GPU to race.";
    } else if (replays.kernel != KernelMode::stock) {
        text += "\nThat was twinrun's own " + name_of(replays.kernel) +
                " kernel. This script runs PyTorch's.";
    }
    for (const SettingDifference& setting : results.report ? results.report->environment_differences
                                                           : std::vector<SettingDifference>()) {
        if (setting.picks_kernels) {
            text += "\nThe two runs differed in " + plain(setting.name) + ": " +
                    plain(setting.a.value_or("unset")) + " and " +
                    plain(setting.b.value_or("unset")) + ".";
        }
    }
    return text;
}

}  // namespace

std::vector<NamedFile> make_reproducer(const Results& results, const Explanation& explanation,
                                       std::span<const Tensor> inputs) {
    if (!explanation.call) {
        throw_unwritable();
    }
    const auto& [op, overload, arguments] = *explanation.call;
    // If the runs have different kernels, the one that races tells more.
    const Replays replays = std::ranges::max(explanation.replays, {}, [](const Replays& of) {
        return std::pair(of.kernel == KernelMode::shuffled, of.distinct_results);
    });
    const RunSetup setup(results.runs.front().info);
    const bool was_on_cpu = setup.gpu.empty();
    const bool needs_a_gpu = !was_on_cpu || races_on_purpose(replays.kernel);
    CallWriter writer(inputs, was_on_cpu && needs_a_gpu);
    for (const CallArgument& argument : arguments) {
        writer.add(argument);
    }
    constexpr std::string_view aten = "aten::";
    if (!op.starts_with(aten)) {
        throw Error(plain(op) + " is not PyTorch's own, so torch alone cannot reproduce it.");
    }
    writer.files.push_back(
        {"reproduce.py",
         fmt::format(
             fmt::runtime(script_template), fmt::arg("op", plain(op)),
             fmt::arg("provenance", provenance(results, setup, replays)),
             fmt::arg("device", needs_a_gpu ? R"("cuda" if torch.cuda.is_available() else "cpu")"
                                            : R"("cpu")"),
             fmt::arg("settings", settings_of(setup, needs_a_gpu)),
             fmt::arg("inputs", writer.loads),
             fmt::arg("function", join({"aten", identifier(op.substr(aten.size())),
                                        overload.empty() ? "default" : identifier(overload)},
                                       ".")),
             fmt::arg("arguments", writer.arguments),
             fmt::arg("variables", join(writer.variables, ", ")),
             fmt::arg("notice", replays.kernel == KernelMode::shuffled
                                    ? "print(\"The race that twinrun saw was emulated; only a GPU "
                                      "shows it for real.\")\n"
                                    : ""))});
    return std::move(writer.files);
}

}  // namespace twinrun
