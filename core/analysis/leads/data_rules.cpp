// Leads to where the data comes from: generators outside PyTorch, folders, files and loaders.

#include <ranges>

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

void find_in_data(const Finding& finding, Candidates& found) {
    if (!finding.has_outside_values() || finding.shows({Symptom::reordered_tensors})) {
        return;
    }
    const Rank rank = finding.origin.rank;
    for (const EventPair& listing : finding.events.all(EventKind::listing, rank)) {
        if (listing.in_both() && listing.a->result != listing.b->result) {
            const bool is_order = listing.a->given == listing.b->given;
            found[is_order ? Strength::strong : Strength::possible].push_back(
                listing.lead(is_order ? Reason::listing_order : Reason::listing_contents));
        }
    }
    const auto sets = finding.events.all(EventKind::set_order, rank);
    for (const EventPair& line : sets | std::views::reverse) {
        if (line.in_both() && line.a->given != line.b->given) {
            found[Strength::possible].push_back(line.lead(Reason::set_order));
        }
    }
    const bool fills_weights = finding.origin.op.empty() || finding.origin.op == "aten::copy_";
    for (const EventPair& load : finding.events.all(EventKind::load, rank)) {
        if (load.in_both() && load.a->result != load.b->result) {
            found[fills_weights ? Strength::likely : Strength::possible].push_back(
                load.lead(Reason::other_file));
        }
    }
    std::ranges::move(finding.generators.all_apart(rank),
                      std::back_inserter(found[Strength::likely]));
}

void find_in_batch(const Finding& finding, Candidates& found) {
    const EventPair batches = finding.events.latest(EventKind::batch, finding.origin.rank);
    const EventPair loaders = finding.events.latest(EventKind::loader, finding.origin.rank);
    if (!finding.has_outside_values() || !batches.in_both() || !loaders.in_both()) {
        return;
    }
    const bool has_other_samples = batches.a->given != batches.b->given;
    // A stream's samples have no indices to show another order.
    const bool has_indices = !batches.a->samples.empty() && batches.a->samples.front().index >= 0;
    if ((has_other_samples || !has_indices) && (value_of(*loaders.a, "in_order") == "False" ||
                                                value_of(*loaders.b, "in_order") == "False")) {
        found[Strength::strong].push_back(loaders.lead(Reason::arrival_order));
    } else if (!loaders.differences().empty()) {
        found[Strength::possible].push_back(loaders.lead(Reason::loader_settings));
    }
    const auto [in_a, in_b] = std::ranges::mismatch(batches.a->samples, batches.b->samples);
    if (has_other_samples) {
        Lead lead = loaders.lead(finding.resumed ? Reason::lost_position : Reason::other_samples);
        lead.values = {samples_of(batches)};
        found[finding.resumed ? Strength::strong : Strength::last_resort].push_back(lead);
    } else if (in_a != batches.a->samples.end() && in_b != batches.b->samples.end()) {
        // An op inside the data set has a more exact line than its method's first.
        const bool is_batch = finding.origin.op == pseudo_ops::batch;
        Lead lead = lead_to(is_batch ? batches.b->site : Site(), Reason::sample_values);
        lead.subject = has_indices ? std::to_string(in_a->index) : "";
        found[Strength::last_resort].push_back(lead);
    }
}

}  // namespace twinrun
