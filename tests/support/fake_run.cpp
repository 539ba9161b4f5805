#include "tests/support/fake_run.h"

#include <bit>
#include <cmath>
#include <utility>

#include "core/trace/journal_writer.h"

namespace twinrun::test {

FakeRun::Variable& FakeRun::variable(const std::string& name) {
    const auto buffer = static_cast<BufferId>(variables_.size() + 1);
    return variables_.try_emplace(name, Variable{.buffer = buffer}).first->second;
}

Operand FakeRun::operand_of(const std::string& name) {
    Variable& found = variable(name);
    return {static_cast<Hash>(fold(7, std::bit_cast<std::uint32_t>(found.value))),
            Layout({"float32", {{1}}, {{1}}}), found.buffer, std::exchange(found.is_new, false),
            true};
}

void FakeRun::load(const std::string& variable, float value) {
    this->variable(variable).value = value;
}

OpRecord& FakeRun::op(const std::string& name, const std::string& result,
                      const std::vector<std::string>& inputs, float offset) {
    OpRecord record{.name = Symbol(name),
                    .site = {Symbol(result + "_module"), Symbol("fake.py:7")},
                    .phase = phase};
    for (const std::string& input : inputs) {
        record.inputs.push_back(operand_of(input));
        offset += variable(input).value;
    }
    load(result, offset);
    record.outputs.push_back(operand_of(result));
    return step_.ops.emplace_back(record);
}

void FakeRun::layer(const std::string& variable, Role role) {
    const float value = this->variable(variable).value;
    LayerRecord record{.key = {LayerName(Symbol(variable)), role},
                       .ops_before = static_cast<std::uint32_t>(step_.ops.size()),
                       .operand = operand_of(variable),
                       .loss = role == Role::loss ? value : 0,
                       .summary = {.norm = std::abs(value), .sketch = {value}}};
    if (role != Role::loss && steps.size() % 2 == 0) {
        const auto bytes = std::as_bytes(std::span(&value, 1));
        record.tensor =
            std::make_shared<Tensor>(Tensor{DType::float32, {1}, {bytes.begin(), bytes.end()}});
    }
    step_.layers.push_back(record);
}

void FakeRun::find_state(const std::string& variable, Role role) {
    step_.found_state.push_back({{LayerName(Symbol(variable)), role},
                                 static_cast<std::uint32_t>(step_.ops.size()),
                                 operand_of(variable)});
}

void FakeRun::end_step(bool is_tail) {
    step_.index = std::ssize(steps);
    step_.is_tail = is_tail;
    steps.push_back(std::exchange(step_, {}));
}

void FakeRun::train_step(float noise, KernelMode kernel) {
    load("input", 1);
    find_state("weight");
    op("aten::add", "total", {"weight", "input"});
    layer("total", Role::loss);
    phase = Phase::backward;
    op("aten::upsample_bilinear2d_backward", "gradient", {"total"}, noise).kernel = {kernel};
    layer("gradient", Role::gradient);
    phase = Phase::optimizer;
    op("aten::add_", "weight", {"weight", "gradient"});
    layer("weight", Role::parameter);
    phase = Phase::forward;
    end_step();
}

void FakeRun::write_journal(const std::filesystem::path& path, bool complete) const {
    JournalWriter journal(path);
    journal.write(info);
    for (const Step& step : steps) {
        journal.write(step);
    }
    if (complete) {
        journal.write(RunEnd{});
    }
}

FakeRun trained(int count, int noisy_from, KernelMode kernel) {
    FakeRun run;
    for (int step = 0; step < count; ++step) {
        run.train_step(step >= noisy_from ? 0.5F : 0, kernel);
    }
    return run;
}

}  // namespace twinrun::test
