// What small programs on shoal.h have in common. A failure ends the program.
#pragma once

#include <shoal.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

namespace shoal::testing {

class SmallHost {
 public:
  explicit SmallHost(const std::string& trust_file, const shoal_engine_options* options = nullptr) {
    std::ostringstream text;
    text << std::ifstream(trust_file).rdbuf();
    trust_ = text.str();
    check(shoal_engine_create(options, &engine, &error));
  }
  ~SmallHost() { shoal_engine_destroy(engine); }

  void check(shoal_code code) const {
    if (code == SHOAL_OK) return;
    std::cerr << shoal_code_text(code) << ": " << error.message << '\n';
    std::_Exit(code);
  }

  shoal_game* open(const std::string& source, const std::string& folder, const char* channel = nullptr) {
    const shoal_game_options options{sizeof options, folder.c_str(), source.c_str(), trust_.c_str(), channel};
    shoal_game* game = nullptr;
    check(shoal_game_open(engine, &options, &game, &error));
    return game;
  }

  shoal_job* update(shoal_game* game) {
    shoal_job* job = nullptr;
    check(shoal_update(game, nullptr, &job, &error));
    return job;
  }

  shoal_job* finish(shoal_job* job) {
    check(shoal_job_wait(job, SHOAL_FOREVER, &error));
    return job;
  }

  shoal_engine* engine = nullptr;
  shoal_error error{};

 private:
  std::string trust_;
};

}  // namespace shoal::testing
