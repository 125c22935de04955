// The program that tests/bench/csharp.py times. It prints its figures in seconds.
using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using Shoal;

static class Timings {
  const int Calls = 20000;

  static Game Open(Engine engine, string[] words) => engine.OpenGame(new GameOptions {
    Source = words[1], Folder = words[2], Trust = File.ReadAllText(words[3])
  });

  static double SecondsEach(Action<int> call) {
    Stopwatch clock = Stopwatch.StartNew();
    for (int i = 0; i < Calls; i++) call(i);
    return clock.Elapsed.TotalSeconds / Calls;
  }

  // From loading the library to the end of its threads.
  static void Update(string[] words) {
    using (var engine = new Engine()) {
      Open(engine, words).UpdateAsync(progress: new Listener(now => {})).Wait();
    }
  }

  // Polls during a download that the cap keeps going.
  static double Poll(string[] words) {
    var options = new EngineOptions { HostPumps = true, Limits = new Limits { DownloadRate = 1 << 20 } };
    using (var engine = new Engine(options)) {
      Job<Report> job = Open(engine, words).UpdateAsync(progress: new Listener(now => {}));
      Harness.Until(() => job.Progress.Phase == Phase.Downloading || job.Progress.State == JobState.Done).Wait();
      double seconds = SecondsEach(i => engine.Pump());
      Harness.Equal(job.Progress.State, JobState.Running);
      return seconds;
    }
  }

  // Standard input names the release's files.
  static double Resolve(string[] words) {
    string[] paths = Console.In.ReadToEnd().Split('\n').Where(path => path != "").ToArray();
    using (var engine = new Engine()) {
      Game game = Open(engine, words);
      game.PlayAsync().Wait();
      return SecondsEach(i => Harness.Require(game.ResolveAsync(paths[i % paths.Length]).Task.IsCompleted));
    }
  }

  static void Main(string[] words) {
    Stopwatch clock = Stopwatch.StartNew();
    if (words[0] == "update") Update(words);
    Console.WriteLine(words[0] == "update" ? clock.Elapsed.TotalSeconds
                      : words[0] == "poll" ? Poll(words) : Resolve(words));
  }
}
