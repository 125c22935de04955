using System;
using System.Threading.Tasks;
using Shoal;
using Shoal.Unity;
using UnityEngine;

/// <summary>
/// Shows a prefab from an AssetBundle that Shoal delivers, and swaps it for each new release while the game
/// runs. Put it on a GameObject, and call HotUpdate from a button.
/// </summary>
public sealed class HotUpdateSample : MonoBehaviour {
  // The third failure falls back, and the fourth try loads the release that worked.
  const int Tries = 4;

  [Tooltip("The output of `shoal title`, saved as a .txt file. It names the keys and the URLs.")]
  public TextAsset titleFile;
  [Tooltip("Optional: content that ships with the app, as a folder or as FILE.apk!assets.")]
  public string shippedContent;
  public string bundlePath = "bundles/level";
  public string prefabName = "Level";

  Engine engine;
  Game game;
  AssetBundle bundle;
  GameObject shown;
  bool busy;

  /// <summary>For a bar.</summary>
  public float Fraction { get; private set; }

  /// <summary>A download that waits on a carrier's network. Call its Consent if the player agrees.</summary>
  public Job AwaitingConsent { get; private set; }

  async void Start() {
    engine = UnityHost.CreateEngine(new EngineOptions {
      Http = new UnityWebRequestTransport(),
      Limits = new Limits { MeteredSize = 20 << 20 },
    });
    game = engine.OpenGame(new GameOptions {
      Folder = Application.persistentDataPath + "/content",
      Trust = titleFile.text,
      Host = UnityHost.Versions,
      Bases = string.IsNullOrEmpty(shippedContent) ? null : new[] { shippedContent },
    });
    game.Notified += notice => {
      if (notice.Kind == NoticeKind.AwaitsConsent) AwaitingConsent = notice.Job;
      if (notice.Kind == NoticeKind.FellBack) Debug.LogWarning($"Release {notice.Reload.FromVersion} failed");
    };
    await Run(Begin);
  }

  public async void HotUpdate() => await Run(shown == null ? Begin : (Func<Task>)Swap);

  void OnDestroy() {
    Unload();
    engine?.Dispose();
  }

  // What is installed starts with no network. Else the game waits for the required groups only.
  async Task Begin() {
    game.StopPlaying();
    if (!(await game.ReadStatusAsync()).Startable) await Download().WhenPlayable;
    Reload start = await game.PlayAsync(new PlayOptions { NotAStart = Application.isEditor });
    await Load(start.Version);
  }

  // During play an update only stages, so the old bundle stays in use until the download is whole.
  async Task Swap() {
    Report report = await Download();
    if (!report.Staged) {
      Debug.Log("Nothing is new");
      return;
    }
    Unload(); // Unity reads from a bundle's file for as long as it is loaded
    string version = report.FromVersion;
    try {
      version = (await game.CommitStagedAsync()).Version;
    } catch (ShoalException error) {
      Debug.LogWarning(error.Message);
    }
    await Load(version);
  }

  async Task Load(string version) {
    for (int tried = 0; tried < Tries; tried++) {
      GameObject prefab = await LoadPrefab();
      if (prefab != null) {
        shown = Instantiate(prefab);
        game.Confirm(); // a real game confirms once the content has run for a while
        Debug.Log($"Showing {prefab.name} from release {version}");
        return;
      }
      Unload();
      version = (await game.ReportFailureAsync(bundlePath)).Version;
    }
    Debug.LogError($"Release {version} does not load, and there is none to go back to");
  }

  async Task<GameObject> LoadPrefab() {
    LocalFile file = await game.ResolveAsync(bundlePath);
    bundle = AssetBundle.LoadFromFile(file.Path, 0, (ulong)file.Offset);
    return bundle == null ? null : bundle.LoadAsset<GameObject>(prefabName);
  }

  void Unload() {
    if (shown != null) Destroy(shown);
    if (bundle != null) bundle.Unload(true);
    shown = null;
    bundle = null;
  }

  Job<Report> Download() => game.UpdateAsync(progress: new Progress<JobProgress>(now => Fraction = now.Fraction));

  async Task Run(Func<Task> step) {
    if (busy) return;
    busy = true;
    try {
      await step();
    } catch (ShoalException error) {
      Debug.LogWarning(error.Message);
    } catch (Exception) when (engine.IsDisposed) {
      // The app is quitting.
    } finally {
      busy = false;
    }
  }
}
