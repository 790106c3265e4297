#pragma once

#include "dataset/core/train_options.h"
#include "dataset/project/project.h"

namespace fvrt {

/// The weights that a run starts from. With no model, it starts from scratch.
struct Start {
    Q_DECLARE_TR_FUNCTIONS(Start)
public:
    QString path;                       ///< a weights file, or a folder of published weights
    std::optional<Published> published; ///< to be fetched from the hub
    std::string model;                  ///< that the weights are of

    /// `from` is empty for the model's own default, "scratch", a repository's name, or anything
    /// that Runs::weightsFile() takes. Throws Error if it names nothing.
    static Start find(const Project& project, const TrainOptions& options, const QString& from);

    /// Empty for scratch.
    QString title() const;
    /// Whether `target` can begin from this: one that builds on DINOv2 needs those weights.
    bool suits(const ModelSpec& target) const;
    /// Throws Error if it cannot.
    void requireSuits(const ModelSpec& target) const;
    /// Whether the backbone of `target` would begin as published weights, or as a run's from those.
    bool pretrains(const ModelSpec& target) const;
};

} // namespace fvrt
