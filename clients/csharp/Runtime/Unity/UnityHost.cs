using UnityEngine;

namespace Shoal.Unity {
  /// <summary>Ties an engine to Unity's frames and life. Call it from the main thread.</summary>
  public static class UnityHost {
    /// <summary>For <see cref="GameOptions.Host"/>, such as "app=1.4.2,unity=2021.3.15f1".</summary>
    public static string Versions => $"app={Application.version},unity={Application.unityVersion}";

    /// <summary>
    /// The engine is pumped each frame, in edit mode too. It is metered on a carrier's network, suspended
    /// while the app is in the background, and disposed of when the app quits, play mode ends or scripts
    /// reload. Without a Log in the options, its warnings go to the console.
    /// </summary>
    public static Engine CreateEngine(EngineOptions options = null) {
      options = options?.Copy() ?? new EngineOptions();
      options.HostPumps = true;
      options.Log = options.Log ?? LogWarnings;
      if (options.Http == null && (Engine.Features & Features.Http) == 0) {
        options.Http = new UnityWebRequestTransport();
      }
      // A desktop game pauses when it loses focus. Its downloads can go on, unless they need frames.
      bool suspends = Application.isMobilePlatform || Application.isConsolePlatform || options.Http != null;
      var engine = new Engine(options);
      new FrameLoop(engine, suspends).Attach();
      return engine;
    }

    static void LogWarnings(LogLevel level, long gameId, string line) {
      if (level == LogLevel.Warning) Debug.LogWarning("Shoal: " + line);
    }
  }
}
