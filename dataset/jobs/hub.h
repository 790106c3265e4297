#pragma once

#include "dataset/core/models.h"
#include "dataset/jobs/progress.h"

#include <QCoreApplication>

#include <optional>

namespace fvrt {

/// Published weights from huggingface.co, kept in the cache of Hugging Face's own clients and
/// subject to their environment variables.
class Hub {
    Q_DECLARE_TR_FUNCTIONS(Hub)
public:
    /// The weights that a repository's name stands for.
    static std::optional<Published> find(const QString& repository);
    static bool holdsWeights(const QString& folder);
    /// The folder with their config.json and model.safetensors, or empty if they are not here yet.
    static QString folder(const QString& repository);
    /// Like folder(), downloading them first if need be. Returns nothing if cancelled. Throws
    /// Error, saying which files to put where, if they cannot be had.
    static std::optional<QString> fetch(const QString& repository, const Progress& progress);

    /// What using these weights involves: the download, if one is due, and any limit on their use.
    static QString terms(const Published& weights);
};

} // namespace fvrt
