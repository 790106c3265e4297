#pragma once

#include "app/cli/console.h"
#include "app/cli/options.h"
#include "dataset/jobs/runs.h"

namespace fvrt {

/// The translation context of the command line.
struct Cli {
    Q_DECLARE_TR_FUNCTIONS(Cli)
};

Exit runCheck(Arguments& arguments);
Exit runStats(Arguments& arguments);
Exit runHints(Arguments& arguments);
Exit runClasses(Arguments& arguments);
Exit runImport(Arguments& arguments);
Exit runExport(Arguments& arguments);
Exit runReview(Arguments& arguments);
Exit runTrain(Arguments& arguments);
Exit runCompare(Arguments& arguments);
Exit runInfo(Arguments& arguments);
Exit runBench(Arguments& arguments);
Exit runDevices(Arguments& arguments);
Exit runPredict(Arguments& arguments);
Exit runEval(Arguments& arguments);
Exit runDemo(Arguments& arguments);

// Steps that the demo shares with the commands above.

/// Returns the folder of published weights, which it downloads if need be.
QString fetchWeights(const Published& weights);
void writeRun(const RunPlan& plan);
/// Trains until the run ends; Ctrl+C stops it. Returns whether it finished, and throws if it
/// failed.
bool trainToTheEnd(const QString& runFolder, const QString& device = {});
/// Returns how many suggestions show at the default confidence.
int storeSuggestions(Project& project, const QString& weightsFile, const std::vector<int>& images,
                     const QStringList& device = {});
/// Prints the figures, or with `json` prints them together with `more`.
void reportScores(const RunScores& scores, bool json, QJsonObject more = {});

} // namespace fvrt
