// report_samples FOLDER: writes the page and the fragment of each sample there.
#include <fstream>
#include <iostream>

#include "drumlin/report.h"
#include "tests/report/samples/measurements.h"
#include "tests/report/samples/samples.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: report_samples FOLDER\n";
    return 2;
  }
  std::map<std::string, std::string> pages;
  const auto add = [&pages](const std::string& prefix, const auto& samples) {
    for (const auto& [name, sample] : samples) {
      pages[prefix + name + ".html"] = drumlin::ToHtml(sample);
      pages[prefix + name + ".fragment"] = drumlin::ToHtmlFragment(sample);
    }
  };
  add("", drumlin::report::AllSamples());
  add("measured_", drumlin::report::AllSampleMeasurements());
  add("depth_", drumlin::report::AllSampleClusterings());
  for (const auto& [name, page] : pages) {
    const std::string path = std::string(argv[1]) + "/" + name;
    if (!(std::ofstream(path) << page << std::flush)) {
      std::cerr << "cannot write " << path << "\n";
      return 1;
    }
  }
  return 0;
}
