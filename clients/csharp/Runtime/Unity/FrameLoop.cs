using UnityEngine;
#if UNITY_EDITOR
using UnityEditor;
#endif

namespace Shoal.Unity {
  // Drives one engine. It has no static state, so it works with domain reload turned off too.
  sealed class FrameLoop {
    const float SecondsBetweenLinkChecks = 1;

    readonly Engine engine;
    readonly bool suspends;
    GameObject driver;
    bool metered;
    float nextLinkCheck;

    public FrameLoop(Engine engine, bool suspends) {
      this.engine = engine;
      this.suspends = suspends;
    }

    public void Attach() {
      FollowLink();
#if UNITY_EDITOR
      // The editor never unloads a native library, whose threads would outlive the scripts.
      AssemblyReloadEvents.beforeAssemblyReload += Close;
      EditorApplication.quitting += Close;
      if (!Application.isPlaying) {
        EditorApplication.update += Tick;
        return;
      }
#endif
      Application.quitting += Close;
      driver = new GameObject("Shoal") { hideFlags = HideFlags.HideInHierarchy };
      Object.DontDestroyOnLoad(driver);
      driver.AddComponent<FrameDriver>().Loop = this;
    }

    public void Tick() {
      if (engine.IsDisposed) {
        Close();
        return;
      }
      if (Time.realtimeSinceStartup >= nextLinkCheck) FollowLink();
      engine.Pump();
    }

    public void SetPaused(bool paused) {
      if (!suspends || engine.IsDisposed) return;
      if (paused) {
        engine.Suspend();
        engine.Pump(); // aborts the transport's requests, for no frame will follow
      } else {
        FollowLink();
        engine.Resume();
      }
    }

    public void Close() {
#if UNITY_EDITOR
      AssemblyReloadEvents.beforeAssemblyReload -= Close;
      EditorApplication.quitting -= Close;
      EditorApplication.update -= Tick;
#endif
      Application.quitting -= Close;
      engine.Dispose();
      if (driver != null) Object.Destroy(driver);
      driver = null;
    }

    // Only a change is passed on, so the game's own SetMetered holds until the link changes.
    void FollowLink() {
      nextLinkCheck = Time.realtimeSinceStartup + SecondsBetweenLinkChecks;
      NetworkReachability link = Application.internetReachability;
      bool onCarrier = link == NetworkReachability.ReachableViaCarrierDataNetwork;
      if (link == NetworkReachability.NotReachable || onCarrier == metered) return;
      metered = onCarrier;
      engine.SetMetered(metered);
    }
  }
}
