#pragma once

#include <QCoreApplication>

namespace fvrt {

/// Shell commands that train a run on another machine, reached by ssh.
class ServerCommands {
    Q_DECLARE_TR_FUNCTIONS(ServerCommands)
public:
    struct Step {
        QString purpose;
        QString commands;
    };

    /// `server` is what ssh takes, such as name@host. Throws if the run cannot be read.
    static QList<Step> forRun(const QString& runFolder, const QString& server, int gpus);
};

} // namespace fvrt
