#pragma once

// What a finding's leads say about its cause.

#include "core/analysis/finding.h"

namespace twinrun {

/// Whether trials can give a run the other run's values of this input.
bool is_an_input(const Evidence& lead);

/// Whether the lead is a fault of the program that a seed would only hide, such as dropout in
/// evaluation.
bool is_a_hazard(const Evidence& lead);

/// Adds those of the lead's values that the finding does not have yet.
void add_values(const Evidence& lead, Finding& origin);

/// Takes the finding's cause, certainty, values and line to change from its leads.
void settle_on_leads(Finding& origin);

/// The finding with the inputs that trials have shown to be its cause.
Finding with_tested_causes(Finding origin, std::vector<Evidence> causes);

/// The finding after trials have shown that no input is its cause.
Finding with_inputs_ruled_out(Finding origin);

}  // namespace twinrun
