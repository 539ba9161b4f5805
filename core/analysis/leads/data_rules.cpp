// Leads to where the data comes from: generators outside PyTorch, folders, files and loaders.

#include "core/analysis/leads/rules.h"

namespace twinrun {
namespace {

std::string first_indices(const Event& batch, std::size_t from) {
    constexpr std::size_t most = 4;
    std::string text;
    for (std::size_t at = from; at < std::min(batch.samples.size(), from + most); ++at) {
        text += (text.empty() ? "" : ", ") + std::to_string(batch.samples[at].index);
    }
    return text + (from + most < batch.samples.size() ? ", …" : "");
}

}  // namespace

ValueDifference samples_of(const EventPair& batches) {
    const auto from =
        static_cast<std::size_t>(std::ranges::mismatch(batches.a->samples, batches.b->samples, {},
                                                       &Sample::index, &Sample::index)
                                     .in1 -
                                 batches.a->samples.begin());
    return {"samples", first_indices(*batches.a, from), first_indices(*batches.b, from)};
}

void find_in_python(const EventHistory& events, const GeneratorHistory& generators, Rank rank,
                    Candidates& found) {
    for (const EventPair& listing : events.all(EventKind::listing, rank)) {
        if (listing.in_both() && listing.a->result != listing.b->result) {
            const bool is_order = listing.a->given == listing.b->given;
            found[is_order ? Strength::strong : Strength::possible].push_back(
                listing.lead(is_order ? Symptom::listing_order : Symptom::listing_contents));
        }
    }
    std::ranges::move(generators.all_apart(rank), std::back_inserter(found[Strength::likely]));
}

std::vector<Evidence> find_differing_inputs(const EventHistory& events, Rank rank) {
    constexpr std::size_t most = 8;
    std::vector<Evidence> inputs;
    for (const EventPair& pair : events.all(EventKind::input, rank)) {
        if (pair.in_both() && pair.a->result != pair.b->result && inputs.size() < most) {
            const InputValues a(*pair.a);
            Evidence& input =
                inputs.emplace_back(pair.lead(parse_enum<Symptom>(a.kind, "input"), {}));
            if (const InputValues b(*pair.b); a.shown != b.shown) {
                input.values = {{input.call, a.shown, b.shown}};
            }
        }
    }
    return inputs;
}

void find_in_data(const RuleInput& input, Candidates& found) {
    if (!input.has_outside_values() || input.shows({Symptom::reordered_tensors})) {
        return;
    }
    const Rank rank = input.origin.rank;
    const bool fills_weights = input.origin.op.empty() || input.origin.op == "aten::copy_";
    for (const EventPair& load : input.events.all(EventKind::load, rank)) {
        if (load.in_both() && load.a->result != load.b->result) {
            found[fills_weights ? Strength::likely : Strength::possible].push_back(
                load.lead(Symptom::other_file));
        }
    }
    find_in_python(input.events, input.generators, rank, found);
}

void find_in_batch(const RuleInput& input, Candidates& found) {
    const EventPair batches = input.events.latest(EventKind::batch, input.origin.rank);
    const EventPair loaders = input.events.latest(EventKind::loader, input.origin.rank);
    if (!input.has_outside_values() || !batches.in_both() || !loaders.in_both()) {
        return;
    }
    const bool has_other_samples = batches.a->given != batches.b->given;
    // The samples of an IterableDataset have no indices, so another order cannot be seen in those.
    const bool has_indices = !batches.a->samples.empty() && batches.a->samples.front().index >= 0;
    if ((has_other_samples || !has_indices) &&
        !(LoaderValues(*loaders.a).keeps_order && LoaderValues(*loaders.b).keeps_order)) {
        found[Strength::strong].push_back(loaders.lead(Symptom::arrival_order));
    } else if (loaders.differs()) {
        found[Strength::possible].push_back(loaders.lead(Symptom::loader_settings));
    }
    const auto [in_a, in_b] = std::ranges::mismatch(batches.a->samples, batches.b->samples);
    if (has_other_samples) {
        Evidence lead =
            loaders.lead(input.resumed ? Symptom::lost_position : Symptom::other_samples);
        lead.values = {samples_of(batches)};
        lead.subject = input.resumed && LoaderValues(*loaders.b).shuffles ? "torch" : "";
        found[input.resumed ? Strength::strong : Strength::last_resort].push_back(lead);
    } else if (in_a != batches.a->samples.end() && in_b != batches.b->samples.end()) {
        // The batch's event names only the data set's method. An op inside it has the exact line.
        const bool is_batch = input.origin.op == pseudo_ops::batch;
        Evidence lead = lead_to(is_batch ? batches.b->site : Site(), Symptom::sample_values);
        lead.subject = has_indices ? std::to_string(in_a->index) : "";
        found[Strength::last_resort].push_back(lead);
    }
}

}  // namespace twinrun
