#pragma once

#include "dataset/core/train_options.h"
#include "dataset/jobs/progress.h"

#include <QCoreApplication>

namespace fvrt {

/// The demo project: generated images to train on, to validate on, and to label.
class Demo {
    Q_DECLARE_TR_FUNCTIONS(Demo)
public:
    /// Fills a new or empty folder; one that already holds the demo is left as it is. Returns
    /// false, leaving nothing behind, if cancelled. Safe on any thread.
    static bool create(const QString& folder, const Progress& progress);
    static bool isDemo(const QString& folder);
    /// Training that suits the demo and two cores.
    static TrainOptions options();
};

} // namespace fvrt
