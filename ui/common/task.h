#pragma once

#include "dataset/jobs/progress.h"
#include "dataset/project/project.h"

#include <QWidget>

namespace fvrt {

/// Runs `work` on another thread behind a progress dialog that can cancel it, and returns when it
/// has ended. What `work` throws is thrown here.
void runWithProgress(QWidget* parent, const QString& title,
                     const std::function<void(const Progress&)>& work);

/// The same for one of a project's jobs, which cannot be cancelled. A short one shows no dialog.
void runOnProject(QWidget* parent, Project& project, const QString& title, const Project::Job& job);
void indexWithProgress(QWidget* parent, Project& project);

} // namespace fvrt
