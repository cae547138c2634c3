#pragma once

#include <optional>
#include <vector>

#include "report/analysis/campaigns.h"
#include "report/analysis/ranking.h"

namespace tutti::detail {

/// How one configuration does on one model.
struct ModelLoss {
    const Trial* trial = nullptr;  ///< Null if the model did not measure it.
    double loss = not_measured;    ///< Against the model's best: 0.25 is 25% worse. NaN if it failed.
};

struct PortableRow {
    NamedValues parameters;
    std::vector<ModelLoss> transfers;  ///< One for each model.
    double worst_loss = not_measured;  ///< NaN unless it is valid on all of them.
};

/// How configurations carry over between the models that share a problem.
struct Portability {
    Campaigns models;
    Basis basis = Basis::provisional;
    std::vector<PortableRow> winners;   ///< Each model's own.
    std::optional<PortableRow> choice;  ///< The smallest worst-case loss, if any is valid on every model.
};

/// One for each problem with winners on two or more models. Without current portability finals, it uses what
/// the searches have in common, with the times of each model's own final where that has them.
std::vector<Portability> portabilities(const Campaigns& campaigns);

}  // namespace tutti::detail
