#include "core/plan/catalog.h"

#include "core/base/collect.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace twinrun {
namespace {

/// The first choice is the default.
ExperimentOption choice(std::string name, std::string title, std::string help,
                        const std::vector<std::string>& choices) {
    return {std::move(name), std::move(title), std::move(help), choices.front(), choices};
}

ExperimentInfo interpolate() {
    return {.name = "interpolate",
            .description =
                "A segmentation net that ends in bilinear upsampling. The first loss is equal, "
                "then the runs drift apart: on a GPU, the upsampling's backward adds in whatever "
                "order its threads arrive.",
            .default_steps = 67,
            .switchable_ops = {"aten::upsample_bilinear2d_backward"},
            .options = {choice("upsample", "Upsampling",
                               "The report's two experiments: detached from the graph, or by "
                               "nearest neighbour. Both repeat.",
                               {"bilinear", "detached", "nearest"}),
                        {.name = "lr",
                         .title = "Learning rate",
                         .help = "The learning rate of SGD.",
                         .default_value = "0.01",
                         .maximum = 1000},
                        {.name = "blocks",
                         .title = "Blocks",
                         .help = "Blocks of convolution, batch norm and ReLU. A shallow net "
                                 "hardly amplifies rounding.",
                         .default_value = "16",
                         .minimum = 3,
                         .maximum = 200,
                         .whole = true}},
            .takes_data = true};
}

ExperimentInfo blurpool() {
    return {.name = "blurpool",
            .description =
                "A ResNet repeats until one pooling layer is swapped for an anti-aliased one: "
                "reflection padding, then a strided blur. The blur's convolution is innocent. Look "
                "for the padding's backward, where four gradients meet near each corner.",
            .default_steps = 40,
            .switchable_ops = {"aten::reflection_pad2d_backward"},
            .options = {choice("pool", "Pooling", "With the plain max-pool, the net repeats.",
                               {"blur", "plain"})},
            .takes_data = true};
}

ExperimentInfo convtranspose() {
    return {.name = "convtranspose",
            .description =
                "Two copies of a generator, with the same weights and input and no training. They "
                "are equal for ten layers, and differ from the transposed convolution on. Its "
                "windows overlap, so several terms meet in each pixel.",
            .default_steps = 5,
            .switchable_ops = {"aten::convolution"},
            .options = {
                choice("kernel", "Kernel size",
                       "At stride 2, windows of size 2 do not overlap, and the generator repeats.",
                       {"4", "2"})}};
}

ExperimentInfo maxunpool() {
    return {.name = "maxunpool",
            .description =
                "Pooling with overlapping windows, some layers, then unpooling: one input gives "
                "two results. It looks like rounding, but see how large the difference is. Several "
                "values are aimed at one cell, and the last one stays.",
            .default_steps = 5,
            .switchable_ops = {"aten::max_unpool2d"},
            .options = {choice("windows", "Windows",
                               "Separate windows never choose the same cell, and the net repeats.",
                               {"overlapping", "separate"})}};
}

ExperimentInfo avgpool() {
    return {.name = "avgpool",
            .description =
                "Average pooling is blamed, but the runs were on two machines: here, run B may use "
                "only an older CPU's instructions. The first difference is not the pooling. Each "
                "machine repeats on its own, and neither is more correct.",
            .default_steps = 40,
            .options = {choice("machines", "Machines",
                               "A on this CPU and B on an older one, or both runs on either.",
                               {"different", "this", "older"})},
            .takes_data = true,
            .needs_cpu = true,
            .environment = [](const ExperimentInfo::Strings& options, std::size_t run) {
                const std::string& machines = options.at("machines");
                const bool older = machines == "older" || (machines == "different" && run == 1);
                return older ? ExperimentInfo::Strings{{"ONEDNN_MAX_CPU_ISA", "SSE41"}}
                             : ExperimentInfo::Strings{};
            }};
}

}  // namespace

const std::vector<ExperimentInfo>& experiments() {
    static const std::vector<ExperimentInfo> all{interpolate(), blurpool(), convtranspose(),
                                                 maxunpool(), avgpool()};
    return all;
}

std::string experiment_names() {
    return join(collect(experiments(), &ExperimentInfo::name), ", ");
}

const ExperimentInfo& find_experiment(std::string_view name) {
    for (const ExperimentInfo& experiment : experiments()) {
        if (experiment.name == name) {
            return experiment;
        }
    }
    throw Error("There is no experiment '" + std::string(name) + "'; choose from " +
                experiment_names() + ".");
}

}  // namespace twinrun
