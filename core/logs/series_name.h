#pragma once

// What the name of a logged series says, whichever way a program spells it.

#include "core/base/words.h"

namespace twinrun {

/// Suffixes for the extra series that a reader derives from a logged one, as in "loss#repeat".
constexpr std::string_view repeat_suffix = "#repeat";  ///< Other values of a step that came again.
constexpr std::string_view before_suffix = "#before";  ///< Values from before the first step.
constexpr std::string_view missing_suffix = "#missing";  ///< Steps that should have had a value.
constexpr std::string_view text_suffix = "#text";        ///< Numbers that stand for texts.

inline bool names_training(const Words& words) {
    return has_one_of(words, {"train", "training", "trn", "tr"});
}

inline bool names_evaluation(const Words& words) {
    return has_one_of(words, {"val", "valid", "validation", "validate", "validating", "eval",
                              "evaluation", "evaluate", "evaluating", "test", "testing", "dev"});
}

inline bool names_loss(const Words& words) {
    // Mixed precision logs a loss scale, and a sum of losses their weights.
    if (words.empty() || is_one_of(words.back(), {"scale", "scaler", "weight", "time"})) {
        return false;
    }
    const bool is_cost =
        has_one_of(words, {"cost"}) && !has_one_of(words, {"time", "data", "reader"});
    return is_cost || has_one_of(words, {"nll", "objective"}) ||
           std::ranges::any_of(words, [](const std::string& word) {
               return word.starts_with("loss") || word.ends_with("loss");
           });
}

inline bool names_training_loss(const Words& words) {
    return names_loss(words) && !names_evaluation(words);
}

/// A metric such as accuracy or IoU, which is often logged for each class as well.
inline bool names_class_metric(const Words& words) {
    // "IoU" has the words "io" and "u". A threshold may end a word, as in "AP50".
    return has_one_of(words, {"f1"}) || has_phrase(words, {"io", "u"}) ||
           std::ranges::any_of(words, [](std::string_view word) {
               return is_one_of(word.substr(0, word.find_first_of("0123456789")),
                                {"acc", "accuracy", "precision", "recall", "auc", "auroc", "ap",
                                 "map", "pq", "iou", "miou", "dice"});
           });
}

/// A measure of how good a model is.
inline bool names_metric(const Words& words) {
    return names_class_metric(words) ||
           has_one_of(words,
                      {"top1",   "top5",    "mse",   "rmse",  "mae",        "mape",    "err",
                       "error",  "r2",      "psnr",  "ssim",  "lpips",      "fid",     "bleu",
                       "rouge",  "wer",     "cer",   "ppl",   "perplexity", "entropy", "kl",
                       "reward", "rewards", "score", "metric"});
}

/// Turns "rank 1/loss" into "loss".
inline std::string_view without_rank(std::string_view name) {
    return name.starts_with("rank ") ? name.substr(name.find('/') + 1) : name;
}

}  // namespace twinrun
