#pragma once

#include "dataset/jobs/progress.h"

#include <QWidget>

namespace fvrt {

/// Runs `work` on another thread behind a progress dialog that can cancel it, and returns when it
/// has ended. What `work` throws is thrown here.
void runWithProgress(QWidget* parent, const QString& title,
                     const std::function<void(const Progress&)>& work);

} // namespace fvrt
