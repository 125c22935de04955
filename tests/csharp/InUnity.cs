// The Unity half of the package and its sample, on the stand-ins of doubles/.
using System;
using System.IO;
using System.Linq;
using System.Threading.Tasks;
using Shoal;
using Shoal.Unity;
using UnityEditor;
using UnityEngine;
using UnityEngine.Networking;
using static Harness;

static class InUnity {
  static Engine CreateEngine() {
    Player.Boot();
    return UnityHost.CreateEngine(new EngineOptions { Http = new UnityWebRequestTransport() });
  }

  static Job<T> Finish<T>(Job<T> job) {
    Player.RunUntil(() => job.Task.IsCompleted);
    return job;
  }

  static HotUpdateSample StartSample(string shippedContent = null) {
    Player.Boot();
    Application.persistentDataPath = Path.GetDirectoryName(Folder);
    var sample = new GameObject("Sample").AddComponent<HotUpdateSample>();
    sample.titleFile = new TextAsset(File.ReadAllText("game.title"));
    sample.shippedContent = shippedContent;
    return sample;
  }

  static void AwaitLine(string line) {
    Player.RunUntil(() => Player.Console.Any(shown => !shown.StartsWith("Shoal: ")));
    string next = Player.Console.First(shown => !shown.StartsWith("Shoal: "));
    Equal(next, line);
    Player.Console.Remove(next);
  }

  public static void Sample() {
    HotUpdateSample sample = StartSample();
    AwaitLine("Showing reef from release 1");
    sample.HotUpdate();
    AwaitLine("Nothing is new");

    Ask("publish", "2", "bundle lagoon");
    sample.HotUpdate();
    AwaitLine("Showing lagoon from release 2");

    Ask("publish", "3", "built wrongly");
    sample.HotUpdate();
    AwaitLine("Release 3 failed");
    AwaitLine("Showing lagoon from release 2");

    Ask("publish", "4", "bundle trench");
    sample.HotUpdate();
    AwaitLine("Showing trench from release 4");
    Application.Quit();

    Ask("offline");
    StartSample();
    AwaitLine("Showing trench from release 4");
    Application.Quit();
  }

  public static void SampleInAnApk() {
    StartSample(Path.GetFullPath("game.apk") + "!assets");
    AwaitLine("Showing reef from release 1");
    Application.Quit();
  }

  public static void Install() {
    Engine engine = CreateEngine();
    Equal(Finish(engine.OpenGame(Options()).UpdateAsync()).Wait().Version, "1");
    Application.Quit();
    Require(engine.IsDisposed && Player.Behaviours.Count == 0 && !AssemblyReloadEvents.IsWatched);
    Player.RunUntil(() => UnityWebRequest.Undisposed == 0);
  }

  public static void InstallWithALateStatus() {
    UnityWebRequest.TellsStatusLate = true;
    Install();
  }

  // The reports are POSTs, which need frames too.
  public static void Reporting() {
    Engine engine = CreateEngine();
    engine.SetHealthReports(File.ReadAllText("tracker.url"), "android", "wifi");
    Finish(engine.OpenGame(Options()).UpdateAsync()).Wait();
    Task heard = Task.Run(() => Ask("reported"));
    Player.RunUntil(() => heard.IsCompleted);
  }

  public static void Unreachable() {
    Job<Report> job = Finish(CreateEngine().OpenGame(Options()).UpdateAsync());
    Require(Throws<ShoalException>(() => job.Wait()).Message.Contains("Cannot connect"));

    var transport = new UnityWebRequestTransport { Prepare = request => { throw new Exception("no cleartext"); } };
    job = Finish(UnityHost.CreateEngine(new EngineOptions { Http = transport }).OpenGame(Options()).UpdateAsync());
    Require(Throws<ShoalException>(() => job.Wait()).Message.Contains("no cleartext"));
    Equal(UnityWebRequest.Undisposed, 0);
  }

  // The server stalls in mid-download until it is asked to go on.
  static Job<Report> Stall(Engine engine) {
    Job<Report> job = engine.OpenGame(Options()).UpdateAsync();
    Player.RunUntil(() => job.Progress.Phase == Phase.Downloading && UnityWebRequest.InFlight > 0);
    return job;
  }

  public static void APhonesDay() {
    Application.isMobilePlatform = true;
    Job<Report> job = Stall(CreateEngine());
    Player.Broadcast("OnApplicationPause", true);
    Equal(UnityWebRequest.InFlight, 0);

    Ask("go");
    Application.internetReachability = NetworkReachability.ReachableViaCarrierDataNetwork;
    Player.Broadcast("OnApplicationPause", false);
    Player.RunUntil(() => job.Progress.State == JobState.AwaitsConsent);
    Application.internetReachability = NetworkReachability.ReachableViaLocalAreaNetwork;
    Finish(job).Wait();
  }

  public static void AnEditorsDay() {
    foreach (bool playing in new[] { true, false }) {
      foreach (Action end in new Action[] { AssemblyReloadEvents.Reload, EditorApplication.Quit }) {
        Application.isPlaying = playing;
        Engine engine = CreateEngine();
        Job<Report> job = Stall(engine);
        end();
        Require(engine.IsDisposed && job.Task.IsCanceled && UnityWebRequest.InFlight == 0);
        Require(Player.Behaviours.Count == 0 && EditorApplication.update == null);
      }
    }
    Ask("go");
    Engine last = CreateEngine();
    Finish(last.OpenGame(Options()).UpdateAsync()).Wait();
    last.Dispose();
    Player.RunUntil(() => EditorApplication.update == null);
  }
}
