using UnityEngine;

namespace Shoal.Unity {
  // Passes Unity's messages on. A script reload leaves it without its loop.
  [AddComponentMenu("")]
  sealed class FrameDriver : MonoBehaviour {
    public FrameLoop Loop { get; set; }

    void Update() => Loop?.Tick();

    void OnApplicationPause(bool paused) => Loop?.SetPaused(paused);

    void OnDestroy() => Loop?.Close();
  }
}
