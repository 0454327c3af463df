// Made-up advice and clustering reports, of the usual kind and of every awkward one. Stateless.
#pragma once

#include <map>
#include <string>

#include "drumlin/advice.h"

namespace drumlin::report {

// A "cluster" verdict with that many candidates, of which the first three are verified.
Advice SampleAdvice(size_t candidates);

// By name.
std::map<std::string, Advice> AllSamples();
std::map<std::string, ClusteringReport> AllSampleClusterings();

}  // namespace drumlin::report
