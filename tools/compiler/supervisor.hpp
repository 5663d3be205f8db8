// Runs a build in a process of its own, under limits, so that a crash or a hang becomes a line in the log.
#pragma once

#include "compiler/job.hpp"

namespace fabricl::compiler {

// It fills in the job's options and folders. Every failure is in the result, and nothing is left behind.
hal::BuildResult supervise(Job& job);

}  // namespace fabricl::compiler
